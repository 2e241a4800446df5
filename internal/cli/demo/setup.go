package demo

import (
	"context"
	"embed"
	"net/http"
	"os"
	"path/filepath"
	"strconv"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/base/sandbox"
	"github.com/sigil-ci/sigil-ci/internal/base/shell"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

//go:embed all:shop
var embedded embed.FS

// tour is the state of one run of the demo.
type tour struct {
	options  Options
	dir      string
	clone    *gitrepo.Repo
	env      map[string]string
	chapters int
	// recipients can open a holdout: the command's key, and the App's for this repository.
	recipients []string
	// pages is the App's address, if there is one.
	pages string
	// unconfined is true where there is no sandbox.
	unconfined bool
}

// setUp creates the repository on the twin, with the service, its tests and its scenarios on main.
func (t *tour) setUp(ctx context.Context) error {
	t.say("A fake GitHub is running at %s, with the repository %s:\na small Go service with two tests and four scenarios.",
		t.options.GitHub, repository)
	isolation := config.IsolationSandbox
	if err := sandbox.Probe(ctx); err != nil {
		isolation = config.IsolationNone
		t.unconfined = true
		t.say("\nThere is no sandbox here (%v), so the demo runs its own example without one.", err)
	}
	identity, err := keys.Generate()
	if err != nil {
		return err
	}
	t.env = map[string]string{"GITHUB_API_URL": t.options.GitHub, "GITHUB_TOKEN": "twin-gate", keys.Variable: identity.FileText()}

	work, std := filepath.Join(t.dir, "shop"), filepath.Join(t.dir, "std")
	if err := os.CopyFS(t.dir, embedded); err != nil {
		return err
	}
	if err := t.copyStandardLibrary(ctx, std); err != nil {
		return err
	}
	var created struct {
		ID       int64
		CloneURL string `json:"clone_url"`
	}
	if err := t.call(ctx, maintainer, http.MethodPost, "/orgs/acme/repos", `{"name":"shop"}`, &created); err != nil {
		return err
	}
	apps, err := identity.ForRepository(created.ID)
	if err != nil {
		return err
	}
	t.recipients = []string{identity.Recipient(), apps.Recipient()}
	t.clone = &gitrepo.Repo{
		Dir: work, Env: []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"},
		Config: append(gitrepo.TokenAuth(t.options.GitHub, maintainer),
			gitrepo.Setting{Key: "user.name", Value: "demo"}, gitrepo.Setting{Key: "user.email", Value: "demo@example.com"}),
	}
	if err := t.git(ctx, []string{"init", "--initial-branch=main"}, []string{"remote", "add", "origin", created.CloneURL}); err != nil {
		return err
	}
	return t.commitAndPush(ctx, "main", "Start the shop",
		edit{"go.mod", "", "module shop\n\ngo 1.22\n"}, // an embedded folder cannot hold one
		edit{"main.go", "github.com/sigil-ci/sigil-ci/internal/cli/demo/shop", "shop"},
		edit{".sigil/go.sh", "@STD@", shell.Word(std)},
		edit{config.Path, "@STD@", strconv.Quote(std)},
		edit{config.Path, "@ISOLATION@", strconv.Quote(string(isolation))})
}
