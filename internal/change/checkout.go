package change

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
	"github.com/sigil-ci/sigil-ci/internal/control"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

// Checkout writes the files of sides.
type Checkout struct {
	Clone *control.Clone
	// Control is the commit whose .gitmodules counts. A change's own could have the gate fetch anything that its token can read.
	Control string
	Deploy  config.Deploy
	// FromFork limits submodules to those that anybody can read, since the build can pass them on.
	FromFork bool
}

// Write writes a tree into an empty folder, with its submodules and its files in Git LFS if the config asks for them.
// If only is set, it writes just the files that only picks.
func (c Checkout) Write(ctx context.Context, tree, dir string, only func(path string) bool) error {
	left, err := c.Clone.Repo.Export(ctx, tree, dir, only)
	wantsObjects, wantsModules := c.Deploy.LFS && len(left.Pointers) > 0, c.Deploy.Submodules && len(left.Submodules) > 0
	if err != nil || !wantsObjects && !wantsModules {
		return err
	}
	online, err := c.Clone.Online(ctx)
	if err == nil && wantsObjects {
		err = online.FillPointers(ctx, control.Origin, tree, dir, left.Pointers)
	}
	if err != nil || !wantsModules {
		return err
	}
	for _, module := range left.Submodules {
		source, err := c.holderOf(ctx, online, module)
		if err == nil {
			picked := func(name string) bool { return only == nil || only(module.Path+"/"+name) }
			// Export made this folder before any link, so the path holds none.
			_, err = source.Export(ctx, module.ID, filepath.Join(dir, module.Path), picked)
		}
		if err != nil {
			return fmt.Errorf("get the submodule %q: %w", module.Path, err)
		}
	}
	return nil
}

// holderOf returns a repository that has a submodule's commit: the user's own copy, or else one that the gate fetches into.
func (c Checkout) holderOf(ctx context.Context, online *gitrepo.Repo, module gitrepo.Entry) (*gitrepo.Repo, error) {
	name, written, err := c.declaration(ctx, module.Path)
	if err != nil {
		return nil, err
	}
	own := filepath.Join(online.Dir, "modules", name)
	if _, err := os.Stat(filepath.Join(own, "HEAD")); err == nil && filepath.IsLocal(name) && !c.FromFork {
		if repo, err := gitrepo.InitBare(ctx, own); err == nil {
			if _, err := repo.TreeOf(ctx, module.ID); err == nil {
				return repo, nil
			}
		}
	}
	return c.fetch(ctx, online, written, module.ID)
}

func (c Checkout) fetch(ctx context.Context, online *gitrepo.Repo, written, commit string) (*gitrepo.Repo, error) {
	origin, originErr := online.RemoteURL(ctx, control.Origin)
	settings, err := online.TransportSettings(ctx)
	if err = errors.Join(originErr, err, os.MkdirAll(c.Clone.StateDir("submodules"), 0o750)); err != nil {
		return nil, err
	}
	address := submoduleAddress(origin, written)
	protocols, next := "https:http:ssh", "push the submodule's commit, and give the gate a token that can read that repository too"
	if c.FromFork {
		settings = []gitrepo.Setting{{Key: "credential.helper"}, {Key: "http.extraHeader"}}
		protocols, next = "https:http", "a pull request that may come from a fork gets only public submodules: push it to a branch here"
	}
	if filepath.IsAbs(strings.TrimPrefix(origin, "file://")) {
		protocols += ":file"
	}
	// Both sides ask at once, and git cannot make one repository twice.
	dir := c.Clone.StateDir("submodules", fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, address, c.FromFork))))
	lock := flock.New(dir + ".lock")
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, err
	}
	defer lock.Close()
	repo, err := gitrepo.InitBare(ctx, dir)
	if err != nil {
		return nil, err
	}
	repo = repo.With(settings...).WithEnv("GIT_ALLOW_PROTOCOL=" + protocols)
	if err := repo.Fetch(ctx, address, commit); err != nil {
		return nil, hint.With(err, next)
	}
	// The next fetch leaves out what a ref reaches.
	_, err = repo.Run(ctx, "update-ref", "refs/sigil/latest", commit)
	return repo, err
}

// declaration returns the name and the address that the control ref gives the submodule at a path.
func (c Checkout) declaration(ctx context.Context, at string) (name, address string, _ error) {
	// A file that is missing or broken declares nothing.
	listed, _ := c.Clone.Repo.Run(ctx, "config", "--no-includes", "-z", "--list", "--blob", c.Control+":.gitmodules")
	settings := map[string]string{}
	for record := range strings.SplitSeq(listed, "\x00") {
		key, value, _ := strings.Cut(record, "\n")
		settings[key] = value
		if section, isPath := strings.CutSuffix(key, ".path"); isPath && path.Clean(value) == at {
			name = strings.TrimPrefix(section, "submodule.")
		}
	}
	if address = settings["submodule."+name+".url"]; address == "" {
		return "", "", hint.With(errors.New("the control ref's .gitmodules gives no address for it"),
			"merge its entry in .gitmodules first: the gate fetches from no address that a change names")
	}
	return name, address, nil
}

var sshAddress = lazyregexp.New(`^(?:ssh://)?git@([\w.-]+)[:/](.+)$`)

// submoduleAddress resolves a relative address. One on origin's host is reached as origin is, since a token is no SSH key.
func submoduleAddress(origin, written string) string {
	u, err := url.Parse(origin)
	isURL := err == nil && u.Host != ""
	if strings.HasPrefix(written, "./") || strings.HasPrefix(written, "../") {
		if isURL {
			return u.JoinPath(written).String()
		}
		origin = strings.TrimPrefix(origin, "file://")
		start := strings.IndexByte(origin, ':') + 1 // as in git@host:owner/name
		return origin[:start] + path.Join(origin[start:], written)
	}
	if m := sshAddress.FindStringSubmatch(written); m != nil && isURL && u.Scheme != "ssh" && strings.EqualFold(m[1], u.Hostname()) {
		u.Path = "/" + m[2]
		return u.String()
	}
	return written
}
