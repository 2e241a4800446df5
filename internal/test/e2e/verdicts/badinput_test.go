package verdicts

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestBadUsageNamesTheCauseAndTheWayOut(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Project(1, world.ShadowPolicy))
	p, closed := w.Open(w.Harmless()), w.Open(w.Harmless())
	closed.Merge("squash")
	refuse := func(says string, args ...string) {
		t.Helper()
		if out := w.Run(args...).WantExit(3, "sigil-ci: error: ", says, "sigil-ci: hint: "); out.Stdout != "" {
			t.Errorf("a refusal wrote to standard output: %s", out)
		}
	}
	w.WantNoWrites(func() {
		refuse("acme/api", "ci", "acme/api")
		refuse("acme/api#x", "acme/api#x")
		refuse("needs a pull request", "ci")
		refuse("--comet", "ci", p.Name(), "--comet")
		refuse("want one of text, json", "ci", p.Name(), "--format", "xml")
		refuse(`"web"`, "ci", p.Name(), "--service", "web")
		refuse("99", "ci", "acme/api#99")
		refuse("no longer open", "ci", closed.Name())
		refuse("has no commit", "ci", p.Name(), "--sha", strings.Repeat("ab", 20))
		refuse("origin/nope does not exist", "ci", p.Name(), "--control-ref", "origin/nope")
		refuse("is on github.example", "ci", "https://github.example/acme/api/pull/1")
		refuse("exists", "ci", p.Name(), "--evidence-dir", ".")
		refuse("unknown command", "keys", "lits")
		w.Env["GITHUB_TOKEN"] = "ghs_wrong"
		refuse("401", "ci", p.Name())
		delete(w.Env, "GITHUB_TOKEN")
		refuse("there is no GitHub token", "ci", p.Name())
		w.Env["GITHUB_TOKEN"], w.Clone = "twin-gate", w.Tmp
		refuse("not a git repository", "ci", p.Name())
	})
	w.WantNothingLeft()
}

func TestGitHubBeingDown(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Project(1, world.ShadowPolicy))
	p := w.Open(w.Harmless())

	gone := httptest.NewServer(nil)
	gone.Close()
	p.CI("--github-api-url", gone.URL).WantExit(3, "connection refused", "hint:")

	// The final status is refused on every attempt, and then GitHub is back.
	w.Fault(`"kind": "error", "method": "POST", "path": "/repos/*/statuses/*", "skip": 1, "count": 4`)
	p.CI().WantExit(3, "was not posted", `"decision":"REVIEW"`)
	if got := w.Status(p.Head, "sigil/api"); got.State != "failure" {
		t.Errorf("the status was left as %+v", got)
	}

	w.Env["GITHUB_TOKEN"] = w.Token(`"contents": "write", "statuses": "read", "pull_requests": "write"`)
	w.Open(w.Harmless()).CI().WantExit(3, "statuses: write")
	w.WantNothingLeft()
}

func TestAHeadThatCannotBeFetched(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Project(1, world.ShadowPolicy))
	p := w.Open(w.Harmless())
	// Refs can be listed, and every request for objects fails.
	w.Before.Store(new(func(r *http.Request) {
		body := world.Must(io.ReadAll(r.Body))
		if r.Body = io.NopCloser(bytes.NewReader(body)); bytes.Contains(body, []byte("command=fetch")) {
			w.Fault(`"kind": "error", "git": true, "count": 1`)
		}
	}))
	p.CI().WantExit(1, "fetch the commit "+p.Head[:7])
	if got := w.Status(p.Head, "sigil/api"); got.State != "failure" {
		t.Errorf("the status is %+v", got)
	}
}

func TestASignalEndsTheStatusAndLeavesNothing(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	for name, tc := range map[string]struct {
		signal os.Signal
		build  string
		busy   string
	}{
		"Ctrl-C in a scenario": {os.Interrupt, "", world.ServicePath()},
		"SIGTERM in the build": {syscall.SIGTERM, `build = "sleep 600"`, "sleep"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			world.NeedSandbox(t)
			w := world.NewWorld(t, world.Project(1, "").With(world.Files{
				world.ConfigPath: world.DeployConfig(tc.build) + world.AutoPolicy,
			}))
			p := w.Open(world.Files{"routes/r1.json": `{"hang": true}`})
			run := e2e.Start(w, "ci", p.Name(), "--format", "json", "--comment")
			world.WaitFor(t, "the work began", func() bool { return strings.Contains(strings.Join(w.Processes(), " "), tc.busy) })
			p.WantStatus("pending", "sigil: evaluating")
			if err := run.Process.Signal(tc.signal); err != nil {
				t.Fatal(err)
			}
			run.Finish().WantExit(1, "the run was interrupted").Want("REVIEW eval_incomplete")
			p.WantStatus("failure", "sigil: REVIEW — eval incomplete")
			w.WantNothingLeft()
		})
	}
}

func TestWithoutASandbox(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Project(1, "").With(world.Files{
		world.ConfigPath: world.DeployConfig(`isolation = "sandbox"`) + world.ShadowPolicy,
	}))
	p := w.Open(w.Harmless())
	w.Env["PATH"] = e2e.PathWithOnly(t, "git", "sh")
	p.CI().WantExit(1, "there is no sandbox", `isolation = \"none\"`).Want("REVIEW eval_incomplete")
	w.Run("eval", p.Head).WantExit(2, "--no-sandbox")
	w.Run("eval", p.Head, "--no-sandbox").WantExit(0, "ran without a sandbox")
	w.Land(world.Files{world.ConfigPath: world.DeployConfig(`isolation = "none"`) + world.ShadowPolicy})
	p.CI().Want("REVIEW shadow_mode_cap")
	w.WantNothingLeft()
}
