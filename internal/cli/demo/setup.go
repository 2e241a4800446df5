package demo

import (
	"bytes"
	"context"
	"embed"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/base/sandbox"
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
	// pages is the App's address, if there is one.
	pages string
}

// setUp creates the repository on the twin, with the service and its scenarios on main.
func (t *tour) setUp(ctx context.Context) error {
	t.say("A fake GitHub is running at %s, with the repository %s:\na small Go service and four scenarios.", t.options.GitHub, repository)
	isolation := config.IsolationSandbox
	if err := sandbox.Probe(ctx); err != nil {
		isolation = config.IsolationNone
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
	tools, err := t.compileStandardLibrary(ctx, std)
	if err != nil {
		return err
	}
	var created struct {
		CloneURL string `json:"clone_url"`
	}
	if err := t.call(ctx, maintainer, http.MethodPost, "/orgs/acme/repos", `{"name":"shop"}`, &created); err != nil {
		return err
	}
	t.clone = &gitrepo.Repo{
		Dir: work, Env: []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"},
		Config: append(gitrepo.TokenAuth(t.options.GitHub, maintainer),
			gitrepo.Setting{Key: "user.name", Value: "demo"}, gitrepo.Setting{Key: "user.email", Value: "demo@example.com"}),
	}
	if err := t.git(ctx, []string{"init", "--initial-branch=main"}, []string{"remote", "add", "origin", created.CloneURL}); err != nil {
		return err
	}
	return t.commitAndPush(ctx, "main", "Start the shop",
		edit{config.Path, "@TOOLS@", strconv.Quote(tools)}, edit{config.Path, "@STD@", strconv.Quote(std)},
		edit{config.Path, "@ISOLATION@", strconv.Quote(string(isolation))})
}

// compileStandardLibrary puts the packages that the shop imports into dir, and
// returns the folder of Go's compiler. A sandbox starts with an empty build
// cache, and would spend the whole tour on them; the user's cache has them ready.
func (t *tour) compileStandardLibrary(ctx context.Context, dir string) (tools string, err error) {
	listing, err := t.goCommand(ctx, "list", "-export", "-deps", "-f", "{{if .Export}}{{.ImportPath}}={{.Export}}{{end}}",
		"encoding/json", "log", "net/http")
	if err != nil {
		return "", err
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return "", err
	}
	var importcfg bytes.Buffer
	for i, line := range strings.Split(listing, "\n") {
		name, cached, _ := strings.Cut(line, "=")
		archive, err := os.ReadFile(cached)
		if err != nil {
			return "", err
		}
		path := filepath.Join(dir, strconv.Itoa(i)+".a")
		if err := os.WriteFile(path, archive, 0o644); err != nil {
			return "", err
		}
		fmt.Fprintf(&importcfg, "packagefile %s=%s\n", name, path)
	}
	if err := os.WriteFile(filepath.Join(dir, "importcfg"), importcfg.Bytes(), 0o644); err != nil {
		return "", err
	}
	return t.goCommand(ctx, "env", "GOTOOLDIR")
}

func (t *tour) goCommand(ctx context.Context, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir, cmd.Stderr = t.dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", hint.With(fmt.Errorf("go %s: %w %s", args[0], err, &stderr),
			"the demo builds a Go service, so it needs Go 1.22 or later on PATH")
	}
	return strings.TrimSpace(string(out)), nil
}
