package cli

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/base/sandbox"
	"github.com/sigil-ci/sigil-ci/internal/control"
	"github.com/sigil-ci/sigil-ci/internal/eval"
	"github.com/sigil-ci/sigil-ci/internal/gate"
	"github.com/sigil-ci/sigil-ci/internal/judge"
	"github.com/sigil-ci/sigil-ci/internal/scenario/evidence"
)

// workspace opens the clone that the command runs in.
func (in *invocation) workspace(ctx context.Context, flags evalFlags) (*judge.Workspace, error) {
	repo, err := gitrepo.Open(ctx, in.Dir)
	if err != nil {
		return nil, err
	}
	return in.workspaceIn(ctx, repo, flags)
}

func (in *invocation) workspaceIn(ctx context.Context, repo *gitrepo.Repo, flags evalFlags) (*judge.Workspace, error) {
	if flags.evidenceDir != "" {
		if err := evidence.CheckNew(in.path(flags.evidenceDir)); err != nil {
			return nil, err
		}
	}
	w := &judge.Workspace{Clone: control.Clone{Repo: repo}, Now: in.Now, Version: version()}
	w.Identity, w.NoIdentity = keys.Load(in.getenv)
	w.Host = eval.Host{
		CacheDir: w.Clone.StateDir("cache"), Hidden: []string{repo.Dir}, LookupEnv: in.LookupEnv, ProbeSandbox: sandbox.Probe,
		PREndpoint: flags.prEndpoint, BaselineEndpoint: flags.baselineEndpoint, Progress: in.progress, Finished: in.newBar().count, Background: in.chores.Go,
	}
	if top, err := gitrepo.WorkTree(ctx, in.Dir); err == nil {
		w.Host.Hidden = append(w.Host.Hidden, top)
	}
	if saved, err := keys.SavedPath(); err == nil {
		w.Host.Hidden = append(w.Host.Hidden, filepath.Dir(saved))
	}
	// A cache outside the clone outlives it, as CI's clones are short-lived.
	if root := in.getenv("SIGIL_CACHE_DIR"); root != "" {
		origin, err := repo.RemoteURL(ctx, control.Origin)
		if err != nil {
			return nil, err
		}
		w.Host.CacheDir = filepath.Join(in.path(root), fmt.Sprintf("%.8x", sha256.Sum256([]byte(origin))))
	}
	return w, nil
}

// localWorkspace is the workspace of a command that does not call GitHub. Git
// still gets the token, if there is one, since a CI clone may hold no credentials.
func (in *invocation) localWorkspace(ctx context.Context, flags evalFlags) (*judge.Workspace, error) {
	w, err := in.workspace(ctx, flags)
	if err != nil {
		return nil, err
	}
	if token := strings.TrimSpace(in.getenv("GITHUB_TOKEN")); token != "" {
		endpoints, err := ghclient.ParseEndpoints(in.getenv("GITHUB_API_URL"))
		if err != nil {
			return nil, fmt.Errorf("GITHUB_API_URL: %w", err)
		}
		w.Clone.Repo = w.Clone.Repo.With(gitrepo.TokenAuth(endpoints.Web, token)...)
	}
	return w, nil
}

// gateFor returns the gate of a named repository or, with no name, of the clone's origin.
func (in *invocation) gateFor(ctx context.Context, name, apiURL string, options gate.Options) (*gate.Gate, error) {
	github, err := in.github(apiURL)
	if err != nil {
		return nil, err
	}
	workspace, err := in.workspace(ctx, evalFlags{})
	if err != nil {
		return nil, err
	}
	if name == "" {
		if name, err = workspace.Clone.OriginName(ctx); err != nil {
			return nil, hint.With(err, "name the repository as OWNER/REPO")
		}
	}
	repo, err := ghclient.ParseRepo(name)
	if err != nil {
		return nil, err
	}
	return gate.New(*workspace, github, repo, options), nil
}

func apiURLFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("github-api-url", "", "GitHub's REST root (default: $GITHUB_API_URL, else https://api.github.com)")
}

// github returns a client with the environment's credentials. An App's come first.
func (in *invocation) github(apiURL string) (*ghclient.Client, error) {
	options := ghclient.Options{APIURL: cmp.Or(apiURL, in.getenv("GITHUB_API_URL")), Now: in.Now}
	appID, privateKey := strings.TrimSpace(in.getenv("SIGIL_APP_ID")), in.getenv("SIGIL_APP_PRIVATE_KEY")
	if appID == "" && privateKey == "" {
		if options.Token = strings.TrimSpace(in.getenv("GITHUB_TOKEN")); options.Token == "" {
			return nil, hint.With(errors.New("there is no GitHub token"), "set GITHUB_TOKEN, or SIGIL_APP_ID with SIGIL_APP_PRIVATE_KEY")
		}
		return ghclient.New(options)
	}
	var err error
	if options.AppID, err = strconv.ParseInt(appID, 10, 64); err != nil || privateKey == "" {
		return nil, hint.With(errors.New("the App's credentials are incomplete"), "set SIGIL_APP_ID to the App's number, and SIGIL_APP_PRIVATE_KEY to the text of its .pem file")
	}
	options.PrivateKey = []byte(privateKey)
	return ghclient.New(options)
}
