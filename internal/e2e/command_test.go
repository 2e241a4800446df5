package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/cli"
	"github.com/sigil-ci/sigil-ci/internal/keys"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/ledger"
)

// outcome is how one run of the command ended.
type outcome struct {
	t              testing.TB
	exit           int
	stdout, stderr string
}

// running is a command that has been started.
type running struct {
	*exec.Cmd
	t              testing.TB
	stdout, stderr transcript
}

// transcript can be read while a process writes it.
type transcript struct {
	mu    sync.Mutex
	text  strings.Builder
	heard func(string)
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.heard != nil {
		t.heard(string(p))
	}
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

// await returns the first group of a pattern, once the command has printed it.
func (r *running) await(pattern string) string {
	r.t.Helper()
	wanted := regexp.MustCompile(pattern)
	for deadline := time.Now().Add(3 * time.Minute); ; time.Sleep(10 * time.Millisecond) {
		text := r.stdout.String() + r.stderr.String()
		if m := wanted.FindStringSubmatch(text); m != nil {
			return m[1]
		}
		if time.Now().After(deadline) || strings.Contains(text, "sigil-ci: error:") {
			r.t.Fatalf("want %s in\n%s", pattern, text)
		}
	}
}

// start starts the built command in the clone, with w.env and on the world's clock.
func (w *world) start(args ...string) *running {
	w.t.Helper()
	if w.clockAhead() != 0 {
		return w.startProgram(clockedPath, args...)
	}
	return w.startProgram(sigilPath, args...)
}

// shell runs a script as a user would type it, up to the first command that fails.
func (w *world) shell(script string) outcome {
	w.t.Helper()
	const user = `export GIT_AUTHOR_NAME=user GIT_AUTHOR_EMAIL=user@example.com GIT_COMMITTER_NAME=user GIT_COMMITTER_EMAIL=user@example.com PATH="$0:$PATH"`
	return w.startProgram("bash", "-ec", user+"\n"+script, filepath.Dir(sigilPath)).wait()
}

func (w *world) startProgram(program string, args ...string) *running {
	w.t.Helper()
	return w.startHeard(nil, program, args...)
}

// startHeard tells heard of each write to standard error, as it comes.
func (w *world) startHeard(heard func(string), program string, args ...string) *running {
	w.t.Helper()
	r := &running{Cmd: exec.Command(program, args...), t: w.t}
	r.stderr.heard = heard
	r.Dir, r.Stdout, r.Stderr, r.Env = w.clone, &r.stdout, &r.stderr, []string{"PATH=" + os.Getenv("PATH"), "CLOCK_AHEAD=" + w.clockAhead().String()}
	for name, value := range w.env {
		r.Env = append(r.Env, name+"="+value)
	}
	if err := r.Start(); err != nil {
		w.t.Fatal(err)
	}
	w.t.Cleanup(func() { _ = r.Process.Kill() })
	return r
}

func (r *running) wait() outcome {
	r.t.Helper()
	if err := r.Wait(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		r.t.Fatal(err)
	}
	return outcome{r.t, r.ProcessState.ExitCode(), r.stdout.String(), r.stderr.String()}
}

// run runs the built command.
func (w *world) run(args ...string) outcome {
	w.t.Helper()
	return w.start(args...).wait()
}

// inProcess runs the command inside the test, on the world's clock and under the race detector.
func (w *world) inProcess(args ...string) outcome {
	var stdout, stderr bytes.Buffer
	exit := cli.Run(w.t.Context(), cli.Process{Args: args, Dir: w.clone, Stdout: &stdout, Stderr: &stderr, Now: w.now, LookupEnv: func(name string) (string, bool) {
		value, ok := w.env[name]
		return value, ok
	}})
	return outcome{w.t, exit, stdout.String(), stderr.String()}
}

// ci judges the pull request, with JSON output.
func (p *pull) ci(flags ...string) outcome {
	p.t.Helper()
	return p.run(append([]string{"ci", p.name(), "--format", "json"}, flags...)...)
}

func (o outcome) String() string {
	return fmt.Sprintf("exit %d\n--- stdout\n%s--- stderr\n%s", o.exit, o.stdout, o.stderr)
}

// docs decodes each line of the output as a verdict.
func (o outcome) docs() (docs []report.Document) {
	o.t.Helper()
	for line := range strings.Lines(o.stdout) {
		var doc report.Document
		if err := json.Unmarshal([]byte(line), &doc); err != nil {
			o.t.Fatalf("%v in\n%s", err, o)
		}
		docs = append(docs, doc)
	}
	return docs
}

// summary spells a verdict as its decision and its reason codes, as in "BLOCK regression".
func summary(doc report.Document) string {
	words := []string{doc.Decision.String()}
	for _, reason := range doc.Reasons {
		words = append(words, string(reason.Code))
	}
	return strings.Join(words, " ")
}

// want checks that the output is one verdict with this summary and its exit code.
func (o outcome) want(verdict string) report.Document {
	o.t.Helper()
	docs, exit := o.docs(), map[string]int{"ALLOW": 0, "REVIEW": 1, "BLOCK": 2}[strings.Fields(verdict)[0]]
	if len(docs) != 1 || summary(docs[0]) != verdict || o.exit != exit {
		o.t.Fatalf("want %s, got %s", verdict, o)
	}
	return docs[0]
}

// wantExit checks the exit code, and that the output holds each of the texts.
func (o outcome) wantExit(exit int, texts ...string) outcome {
	o.t.Helper()
	if o.exit != exit {
		o.t.Fatalf("want exit %d, got %s", exit, o)
	}
	for _, text := range texts {
		if !strings.Contains(o.stdout+o.stderr, text) {
			o.t.Errorf("want %q in %s", text, o)
		}
	}
	return o
}

// earnTrust merges five clean pull requests by hand, which with window = 1 makes the next decision's trust MEDIUM.
func (w *world) earnTrust() {
	w.t.Helper()
	for range 5 {
		p := w.open(w.harmless())
		p.ci("--auto-merge=false").wantExit(1)
		p.merge("squash")
	}
}

// trustedWorld returns a project in auto mode at MEDIUM. tables follow [policy.api].
func trustedWorld(t testing.TB, tables string) *world {
	t.Helper()
	w := newWorld(t, project(2, autoPolicy+tables))
	w.seedTrust(w.identity)
	return w
}

// seedTrust gives the ledger the five good samples that earnTrust would, at a fraction of its cost.
func (w *world) seedTrust(gate *keys.Identity) {
	w.t.Helper()
	ctx, at := w.t.Context(), w.now().Add(-time.Minute)
	batch := ledger.Batch{Entries: []ledger.Entry{{Kind: ledger.KindScanComplete, Service: "api", Scan: &ledger.Scan{Through: at, Tips: map[string]string{w.trunk: w.tip(w.trunk)}}}}}
	for pr := seededPull; pr < seededPull+5; pr++ {
		head := fmt.Sprintf("%040d", pr)
		batch.Entries = append(batch.Entries,
			ledger.Entry{Kind: ledger.KindEvalDecision, Service: "api", PR: pr, Decision: &ledger.Decision{Head: head, Base: w.trunk, Verdict: ledger.Review, Clean: true, Risk: 1}},
			ledger.Entry{Kind: ledger.KindPROutcome, Service: "api", PR: pr, Outcome: &ledger.Outcome{Event: ledger.Merged, Head: head, Base: w.trunk, Commit: head, At: at}})
	}
	book := must(ledger.Open(ctx, ledger.Options{Dir: w.t.TempDir(), URL: w.pushURL(), Branch: ledgerBranch, Key: gate.SigningKey(), Now: w.now}))
	must(book.Append(ctx, func(*ledger.View) (ledger.Batch, error) { return batch, nil }))
}

const seededPull = 9001

// wantNothingLeft checks that no temporary file or process of the world's commands remains.
func (w *world) wantNothingLeft() {
	w.t.Helper()
	for _, entry := range must(os.ReadDir(w.tmp)) {
		w.t.Errorf("%s was left in the temporary folder", entry.Name())
	}
	for _, process := range w.processes() {
		w.t.Errorf("a process was left: %s", process)
	}
}

// processes lists, on Linux, those that work in the world's temporary folder or have a mount from it.
func (w *world) processes() (found []string) {
	for _, dir := range must(filepath.Glob("/proc/[0-9]*")) {
		mounts, _ := os.ReadFile(dir + "/mountinfo")
		cwd, _ := os.Readlink(dir + "/cwd")
		line, _ := os.ReadFile(dir + "/cmdline")
		if name := filepath.Base(filepath.Dir(w.tmp)) + "/tmp"; strings.Contains(string(mounts)+cwd+string(line), name) {
			found = append(found, string(line))
		}
	}
	return found
}

// runProgram runs another program, which must succeed, with env besides PATH.
func runProgram(t testing.TB, dir string, env files, argv ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH")}
	for name, value := range env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", argv[0], err, out)
	}
	return string(out)
}
