package e2e

import (
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// waitFor polls until something has happened.
func waitFor(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("this never happened: %s", what)
		}
	}
}

func TestBadUsageNamesTheCauseAndTheWayOut(t *testing.T) {
	t.Parallel()
	w := newWorld(t, project(1, shadowPolicy))
	p, closed := w.open(w.harmless()), w.open(w.harmless())
	closed.merge("squash")
	refuse := func(says string, args ...string) {
		t.Helper()
		if out := w.run(args...).wantExit(3, "sigil-ci: error: ", says, "sigil-ci: hint: "); out.stdout != "" {
			t.Errorf("a refusal wrote to standard output: %s", out)
		}
	}
	w.wantNoWrites(func() {
		refuse("acme/api", "ci", "acme/api")
		refuse("acme/api#x", "acme/api#x")
		refuse("needs a pull request", "ci")
		refuse("--comet", "ci", p.name(), "--comet")
		refuse("want one of text, json", "ci", p.name(), "--format", "xml")
		refuse(`"web"`, "ci", p.name(), "--service", "web")
		refuse("99", "ci", "acme/api#99")
		refuse("no longer open", "ci", closed.name())
		refuse("has no commit", "ci", p.name(), "--sha", strings.Repeat("ab", 20))
		refuse("origin/nope does not exist", "ci", p.name(), "--control-ref", "origin/nope")
		refuse("is on github.example", "ci", "https://github.example/acme/api/pull/1")
		refuse("exists", "ci", p.name(), "--evidence-dir", ".")
		refuse("unknown command", "keys", "lits")
		w.env["GITHUB_TOKEN"] = "ghs_wrong"
		refuse("401", "ci", p.name())
		delete(w.env, "GITHUB_TOKEN")
		refuse("there is no GitHub token", "ci", p.name())
		w.env["GITHUB_TOKEN"], w.clone = "twin-gate", w.tmp
		refuse("not a git repository", "ci", p.name())
	})
	w.wantNothingLeft()
}

func TestGitHubBeingDown(t *testing.T) {
	t.Parallel()
	w := newWorld(t, project(1, shadowPolicy))
	p := w.open(w.harmless())

	gone := httptest.NewServer(nil)
	gone.Close()
	p.ci("--github-api-url", gone.URL).wantExit(3, "connection refused", "hint:")

	// The final status is refused on every attempt, and then GitHub is back.
	w.fault(`"kind": "error", "method": "POST", "path": "/repos/*/statuses/*", "skip": 1, "count": 4`)
	p.ci().wantExit(3, "was not posted", `"decision":"REVIEW"`)
	if got := w.status(p.head, "sigil/api"); got.State != "failure" {
		t.Errorf("the status was left as %+v", got)
	}

	w.env["GITHUB_TOKEN"] = w.token(`"contents": "write", "statuses": "read", "pull_requests": "write"`)
	w.open(w.harmless()).ci().wantExit(3, "statuses: write")
	w.wantNothingLeft()
}

func TestAHeadThatCannotBeFetched(t *testing.T) {
	t.Parallel()
	w := newWorld(t, project(1, shadowPolicy))
	p := w.open(w.harmless())
	// Listing the refs takes two requests; every fetch after it fails.
	w.fault(`"kind": "error", "git": true, "skip": 2`)
	p.ci().wantExit(1, "fetch the commit "+p.head[:7])
	if got := w.status(p.head, "sigil/api"); got.State != "failure" {
		t.Errorf("the status is %+v", got)
	}
}

func TestASignalEndsTheStatusAndLeavesNothing(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		signal os.Signal
		build  string
		busy   string
	}{
		"Ctrl-C in a scenario": {os.Interrupt, "", servicePath},
		"SIGTERM in the build": {syscall.SIGTERM, `build = "sleep 600"`, "sleep"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			needSandbox(t)
			w := newWorld(t, project(1, "").with(files{configPath: deployConfig(tc.build) + autoPolicy}))
			p := w.open(files{"routes/r1.json": `{"hang": true}`})
			run := w.start("ci", p.name(), "--format", "json", "--comment")
			waitFor(t, "the work began", func() bool { return strings.Contains(strings.Join(w.processes(), " "), tc.busy) })
			p.wantStatus("pending", "sigil: evaluating")
			if err := run.Process.Signal(tc.signal); err != nil {
				t.Fatal(err)
			}
			run.wait().wantExit(1, "the run was interrupted").want("REVIEW eval_incomplete")
			p.wantStatus("failure", "sigil: REVIEW — eval incomplete")
			w.wantNothingLeft()
		})
	}
}

func TestWithoutASandbox(t *testing.T) {
	t.Parallel()
	w := newWorld(t, project(1, "").with(files{configPath: deployConfig(`isolation = "sandbox"`) + shadowPolicy}))
	p := w.open(w.harmless())
	w.env["PATH"] = pathWithOnly(t, "git", "sh")
	p.ci().wantExit(1, "there is no sandbox", `isolation = \"none\"`).want("REVIEW eval_incomplete")
	w.run("eval", p.head).wantExit(0, "ran without a sandbox")
	w.land(files{configPath: deployConfig(`isolation = "none"`) + shadowPolicy})
	p.ci().want("REVIEW shadow_mode_cap")
	w.wantNothingLeft()
}

// pathWithOnly returns a PATH on which only the given programs are found.
func pathWithOnly(t *testing.T, programs ...string) string {
	dir := t.TempDir()
	for _, name := range programs {
		if err := os.Symlink(must(exec.LookPath(name)), filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}
