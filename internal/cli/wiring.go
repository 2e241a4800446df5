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
	"sync"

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
	"github.com/sigil-ci/sigil-ci/ledger"
)

// wiring opens what a command works with: the workspace, a judge, the gate and GitHub.
type wiring struct {
	env environment
	out *console
	// background is work that an eval leaves running, and that the run waits for before it ends.
	background sync.WaitGroup
}

// workspace opens the clone that the command runs in.
func (w *wiring) workspace(ctx context.Context, o evalOptions) (*judge.Workspace, error) {
	repo, err := gitrepo.Open(ctx, w.env.dir)
	if err != nil {
		return nil, err
	}
	return w.workspaceIn(ctx, repo, o)
}

func (w *wiring) workspaceIn(ctx context.Context, repo *gitrepo.Repo, o evalOptions) (*judge.Workspace, error) {
	if o.evidenceDir != "" {
		if err := evidence.CheckNew(w.env.path(o.evidenceDir)); err != nil {
			return nil, err
		}
	}
	ws := &judge.Workspace{Clone: control.Clone{Repo: repo}, Now: w.env.now, Version: version()}
	ws.Identity, ws.NoIdentity = keys.Load(w.env.get)
	ws.Host = eval.Host{
		CacheDir: ws.Clone.StateDir("cache"), Hidden: []string{repo.Dir}, LookupEnv: w.env.lookup, ProbeSandbox: sandbox.Probe,
		PREndpoint: o.prEndpoint, BaselineEndpoint: o.baselineEndpoint,
		Progress: w.out.progress, Finished: w.out.countOnBar, Background: w.background.Go,
	}
	if top, err := gitrepo.WorkTree(ctx, w.env.dir); err == nil {
		ws.Host.Hidden = append(ws.Host.Hidden, top)
	}
	if saved, err := keys.SavedPath(); err == nil {
		ws.Host.Hidden = append(ws.Host.Hidden, filepath.Dir(saved))
	}
	// A cache outside the clone outlives it, as CI's clones are short-lived.
	if root := w.env.get("SIGIL_CACHE_DIR"); root != "" {
		origin, err := repo.RemoteURL(ctx, control.Origin)
		if err != nil {
			return nil, err
		}
		ws.Host.CacheDir = filepath.Join(w.env.path(root), fmt.Sprintf("%.8x", sha256.Sum256([]byte(origin))))
	}
	return ws, nil
}

// localWorkspace is the workspace of a command that does not call GitHub. Git
// still gets the token, if there is one, since a CI clone may hold no credentials.
func (w *wiring) localWorkspace(ctx context.Context, o evalOptions) (*judge.Workspace, error) {
	ws, err := w.workspace(ctx, o)
	if err != nil || w.token() == "" {
		return ws, err
	}
	endpoints, err := ghclient.ParseEndpoints(w.env.get("GITHUB_API_URL"))
	if err != nil {
		return nil, fmt.Errorf("GITHUB_API_URL: %w", err)
	}
	ws.Clone.Repo = ws.Clone.Repo.With(gitrepo.TokenAuth(endpoints.Web, w.token())...)
	return ws, nil
}

// localJudge loads the rules for a command that works on the clone alone.
func (w *wiring) localJudge(ctx context.Context, controlRef string, o evalOptions) (*judge.Judge, error) {
	ws, err := w.localWorkspace(ctx, o)
	if err != nil {
		return nil, err
	}
	rules, err := ws.Clone.Local(ctx, controlRef)
	if err != nil {
		return nil, err
	}
	return ws.Judge(rules), nil
}

// currentJudge loads the rules as they are on origin now, for a command that reads or writes the ledger.
func (w *wiring) currentJudge(ctx context.Context, controlRef string) (*judge.Judge, error) {
	ws, err := w.localWorkspace(ctx, evalOptions{})
	if err != nil {
		return nil, err
	}
	rules, _, err := ws.Clone.Current(ctx, controlRef)
	if err != nil {
		return nil, err
	}
	return ws.Judge(rules), rules.Unconfigured
}

// withWorkingJudge loads the rules from the working tree for as long as use runs, for a command that tries them out.
func (w *wiring) withWorkingJudge(ctx context.Context, o evalOptions, use func(*judge.Judge) error) error {
	ws, err := w.localWorkspace(ctx, o)
	if err != nil {
		return err
	}
	if !w.env.inActions() {
		ws.Host.NoSandbox = eval.RunUnconfined
	}
	rules, remove, err := ws.Clone.WorkingTree(ctx, w.env.dir)
	if err != nil {
		return err
	}
	defer remove()
	if rules.Unconfigured != nil {
		return rules.Unconfigured
	}
	return use(ws.Judge(rules))
}

// ledger opens a judge's ledger for reading.
func (w *wiring) ledger(ctx context.Context, j *judge.Judge) (_ *ledger.Ledger, err error) {
	if j.Identity == nil && len(j.Rules.Config.Ledger.Signers) == 0 {
		return nil, fmt.Errorf("[ledger.signers] is empty, so only the gate's own key can vouch for the ledger: %w", j.NoIdentity)
	}
	if j.Ledger.RepositoryID, err = w.originID(ctx, j); err != nil {
		return nil, err
	}
	return j.Ledger.Open(ctx)
}

// originID returns GitHub's id of origin, or 0 if there is no token for its host. It is
// 0 too if the ledger is kept elsewhere, since origin may then be a person's fork.
func (w *wiring) originID(ctx context.Context, j *judge.Judge) (int64, error) {
	if w.token() == "" || j.Rules.Config.Ledger.Remote != control.Origin {
		return 0, nil
	}
	github, err := w.github("")
	if err != nil {
		return 0, err
	}
	name, onGitHub := strings.CutPrefix(j.Clone.OriginPage(ctx), github.Endpoints().Web+"/")
	if !onGitHub {
		return 0, nil
	}
	repo, err := ghclient.ParseRepo(name)
	if err != nil {
		return 0, err
	}
	found, err := github.Repository(ctx, repo)
	if err != nil {
		return 0, fmt.Errorf("find which repository the ledger must belong to: %w", err)
	}
	return found.ID, nil
}

// gate returns the gate of a named repository or, with no name, of the clone's origin.
func (w *wiring) gate(ctx context.Context, name, apiURL string, options gate.Options) (*gate.Gate, error) {
	github, err := w.github(apiURL)
	if err != nil {
		return nil, err
	}
	ws, err := w.workspace(ctx, evalOptions{})
	if err != nil {
		return nil, err
	}
	if name == "" {
		if name, err = ws.Clone.OriginName(ctx); err != nil {
			return nil, hint.With(err, "name the repository as OWNER/REPO")
		}
	}
	repo, err := ghclient.ParseRepo(name)
	if err != nil {
		return nil, err
	}
	return gate.New(*ws, github, repo, options), nil
}

func (w *wiring) token() string { return strings.TrimSpace(w.env.get("GITHUB_TOKEN")) }

// github returns a client with the environment's credentials. An App's come first.
func (w *wiring) github(apiURL string) (_ *ghclient.Client, err error) {
	options := ghclient.Options{APIURL: cmp.Or(apiURL, w.env.get("GITHUB_API_URL")), Now: w.env.now}
	appID, privateKey := strings.TrimSpace(w.env.get("SIGIL_APP_ID")), w.env.get("SIGIL_APP_PRIVATE_KEY")
	if appID == "" && privateKey == "" {
		if options.Token = w.token(); options.Token == "" {
			return nil, hint.With(errors.New("there is no GitHub token"), "set GITHUB_TOKEN, or SIGIL_APP_ID with SIGIL_APP_PRIVATE_KEY")
		}
		return ghclient.New(options)
	}
	if options.AppID, err = strconv.ParseInt(appID, 10, 64); err != nil || privateKey == "" {
		return nil, hint.With(errors.New("the App's credentials are incomplete"),
			"set SIGIL_APP_ID to the App's number, and SIGIL_APP_PRIVATE_KEY to the text of its .pem file")
	}
	options.PrivateKey = []byte(privateKey)
	return ghclient.New(options)
}
