package control

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/control/opa"
	"github.com/sigil-ci/sigil-ci/internal/scenario"
)

// Snapshot is the rules: the config and scenarios at one commit of the control
// ref. They are read from git objects, never from a working tree or a change.
type Snapshot struct {
	Commit string
	// Branch is the control ref's branch.
	Branch string
	// Config holds the defaults if the snapshot is Unconfigured.
	Config *config.Config
	// Unconfigured says why there is no usable config, if there is none.
	Unconfigured error

	repo *gitrepo.Repo
}

var (
	// ErrNoConfig is in Unconfigured if there is no file at all.
	ErrNoConfig = errors.New("no " + config.Path)
	// ErrNoFile is in the error of [Snapshot.ReadFile] if there is no such file.
	ErrNoFile   = errors.New("no such file")
	serviceName = lazyregexp.New(`^\w[\w.-]*$`)
)

// At returns the rules at commit. A missing or broken config is no
// error: it makes every decision not_configured.
func (c *Clone) At(ctx context.Context, commit, branch string) (*Snapshot, error) {
	s := &Snapshot{Commit: commit, Branch: branch, Config: config.Default(), repo: c.Repo}
	text, err := s.ReadFile(ctx, config.Path, config.MaxSize)
	if _, failed := errors.AsType[*gitrepo.Error](err); failed || ctx.Err() != nil {
		return nil, fmt.Errorf("read the config: %w", err)
	}
	if errors.Is(err, ErrNoFile) {
		err = hint.With(fmt.Errorf("%s has %w at %.7s", branch, ErrNoConfig, commit),
			"merge a config into the control branch; the gate never reads one from a pull request or a working tree")
	}
	if err == nil {
		var parsed *config.Config
		if parsed, err = config.Parse(text); err == nil {
			s.Config = parsed
			_, err = parsed.Select("")
		}
	}
	if err == nil && c.Restrict != nil {
		if err = c.Restrict(s.Config); err != nil {
			s.Config.Ledger = config.Default().Ledger // a refused config must not name a remote
		}
	}
	if s.Unconfigured = err; err == nil {
		if err := s.findScripts(ctx); err != nil {
			return nil, err
		}
		if err := s.Config.AddFolders(func() ([]string, error) { return s.repo.ListFolders(ctx, commit) }); err != nil {
			return nil, fmt.Errorf("find the folders that the config names: %w", err)
		}
	}
	return s, nil
}

// Tree returns the files of a tree or commit as if they were rules, without reading its config.
func (c *Clone) Tree(id string) *Snapshot { return &Snapshot{Commit: id, repo: c.Repo} }

// ReadFile returns a regular file of at most limit bytes.
func (s *Snapshot) ReadFile(ctx context.Context, path string, limit int64) ([]byte, error) {
	entries, err := s.repo.ListTree(ctx, s.Commit, path)
	switch {
	case err != nil:
		return nil, err
	case len(entries) != 1 || entries[0].Path != path:
		return nil, fmt.Errorf("%s at the control ref: %w", path, ErrNoFile)
	case entries[0].Mode != gitrepo.ModeFile && entries[0].Mode != gitrepo.ModeExecutable:
		return nil, hint.With(fmt.Errorf("%s is a link, not a file", path), "commit the file itself")
	case entries[0].Size > limit:
		return nil, fmt.Errorf("%s has %d bytes, and the limit is %d", path, entries[0].Size, limit)
	}
	blobs, err := s.repo.ReadBlobs(ctx, []string{entries[0].ID})
	if err != nil {
		return nil, err
	}
	return blobs[0], nil
}

// Services returns the services that a --service flag means. Without a config
// that is one stand-in, so that the status can still say what is wrong.
func (s *Snapshot) Services(flag string) ([]config.Service, error) {
	// A config that was only refused still names its statuses.
	if services, err := s.Config.Select(flag); err == nil || s.Unconfigured == nil {
		return services, err
	}
	if flag == "" {
		return []config.Service{{StatusContext: "sigil"}}, nil
	}
	if !serviceName.MatchString(flag) {
		return nil, fmt.Errorf("%q is not a service's name", flag)
	}
	return []config.Service{{Name: flag, StatusContext: "sigil/" + flag}}, nil
}

// GatedBranches lists the branches on which ALLOW is possible.
func (s *Snapshot) GatedBranches() []string {
	branches := []string{s.Branch}
	for _, branch := range s.Config.CI.BaseBranches {
		if !slices.Contains(branches, string(branch)) {
			branches = append(branches, string(branch))
		}
	}
	return branches
}

// Scenarios reads a service's scenario files.
func (s *Snapshot) Scenarios(ctx context.Context, service config.Service) (*scenario.Set, error) {
	entries, err := s.repo.ListTree(ctx, s.Commit, service.ScenarioRoots...)
	if err != nil {
		return nil, err
	}
	listing, ids := make([]scenario.Entry, len(entries)), map[string]string{}
	for i, e := range entries {
		listing[i] = scenario.Entry{Path: e.Path, Symlink: e.Mode == gitrepo.ModeSymlink, Size: e.Size}
		ids[e.Path] = e.ID
	}
	return scenario.Find(listing, service.ScenarioRoots, func(paths []string) ([][]byte, error) {
		wanted := make([]string, len(paths))
		for i, path := range paths {
			wanted[i] = ids[path]
		}
		return s.repo.ReadBlobs(ctx, wanted)
	})
}

// Rego reads the policy of a service that has one.
func (s *Snapshot) Rego(ctx context.Context, service config.Service) (opa.Policy, error) {
	settings := service.Policy.OPA
	path := string(settings.PolicyPath)
	source, err := s.ReadFile(ctx, path, config.MaxSize)
	policy := opa.Policy{Path: path, Source: source, Entrypoint: settings.Entrypoint, Timeout: settings.Timeout}
	return policy, hint.With(err, "commit the Rego file to the control branch, or correct policy_path")
}
