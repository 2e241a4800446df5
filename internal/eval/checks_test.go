package eval

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/side"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// fake is a check that does as it is told.
type fake struct {
	Label    string
	Wants    check.Needs
	Unready  error
	Findings []decide.Finding
	Err      error
	Work     func(context.Context, *check.Eval) error `json:"-"`
}

func (f fake) Name() string       { return f.Label }
func (f fake) Needs() check.Needs { return f.Wants }

func (f fake) Prepare(_ context.Context, e *check.Eval) (check.Run, error) {
	return func(ctx context.Context) ([]decide.Finding, error) {
		if f.Work != nil {
			return f.Findings, f.Work(ctx, e)
		}
		return f.Findings, f.Err
	}, f.Unready
}

// requestFor compares two trees, each of which is a file that holds its name.
func requestFor(deploy string, checks ...check.Check) Request {
	c := world.Must(config.Parse([]byte("default_service = 'api'\n[deploy]\n" + deploy)))
	return Request{
		Config: c, Service: world.Must(c.Service("api")), Checks: checks, Now: time.Now,
		Blank: result.Result{Provenance: result.Provenance{SubjectTree: "change", BaselineTree: "baseline"}},
		Export: func(_ context.Context, tree, dir string, _ func(string) bool) error {
			return os.WriteFile(filepath.Join(dir, "name"), []byte(tree), 0o600)
		},
	}
}

const external = "backend = 'external'"

// The external sides of these tests are never started, so nothing is dialled.
var quietHost = Host{
	LookupEnv: os.LookupEnv, Progress: func(string) {}, PREndpoint: "http://127.0.0.1:1", BaselineEndpoint: "http://127.0.0.1:1",
}

// outline gives each check's status, and then each gap's cause.
func outline(r result.Result) string {
	var words []string
	for _, c := range r.Checks {
		status := string(c.Status)
		if c.AfterBlock {
			status += " after a block"
		}
		words = append(words, status)
	}
	for _, gap := range r.Gaps {
		words = append(words, gap.Cause)
	}
	return strings.Join(words, ", ")
}

func TestWhichChecksRun(t *testing.T) {
	built := check.Needs{Sides: check.Built}
	review := []decide.Finding{{Key: decide.Key{Code: decide.NewFlake}}}
	block := []decide.Finding{{Key: decide.Key{Code: decide.NewFlake}, Blocks: true}}
	reader, user, follower := fake{}, fake{Wants: built}, fake{Wants: check.Needs{Follows: true}}
	asker := fake{Work: func(_ context.Context, e *check.Eval) error {
		if e.MayUseSides() {
			return errors.New("it used them")
		}
		return nil
	}}
	for name, c := range map[string]struct {
		checks []check.Check
		want   string
	}{
		"one that asks for sides": {[]check.Check{fake{Findings: review}, asker}, "failed, incomplete, it used them"},
		"it asks after a block":   {[]check.Check{fake{Findings: block}, asker}, "failed, passed after a block"},
		"it asks after a gap":     {[]check.Check{fake{Unready: errors.New("no key")}, asker}, "incomplete, passed, no key"},
		"a review stops nothing":  {[]check.Check{fake{Findings: review}, user}, "failed, passed"},
		"a block stops the sides": {[]check.Check{fake{Findings: block}, reader, user}, "failed, passed, skipped after a block"},
		"a gap stops them too": {
			[]check.Check{fake{Err: errors.New("it broke")}, reader, user}, "incomplete, incomplete, skipped, it broke",
		},
		"one that follows them": {
			[]check.Check{follower, fake{Findings: block}, follower}, "passed, failed, skipped after a block",
		},
		"it follows no gap": {
			[]check.Check{follower, fake{Unready: errors.New("no key")}, follower}, "passed, incomplete, skipped, no key",
		},
		"one that cannot begin": {[]check.Check{user, fake{Unready: errors.New("no key")}, user}, "passed, incomplete, passed, no key"},
		"nothing to check": {
			[]check.Check{fake{Unready: check.ErrNothingToCheck}, fake{Err: check.ErrNothingToCheck}}, "skipped, skipped",
		},
		"nothing, and an error": {
			[]check.Check{fake{Err: fmt.Errorf("%w, or so", check.ErrNothingToCheck)}}, "incomplete, there is nothing to check, or so",
		},
		"a code with no row": {
			[]check.Check{fake{Findings: []decide.Finding{{Key: decide.Key{Code: "new"}}}}},
			`incomplete, a check gave "new", which is not the code of a check's finding`,
		},
		"one after a hidden one": {
			[]check.Check{fake{Wants: check.Needs{Hidden: true}}, fake{Label: "late", Findings: review}},
			"passed, incomplete, internal error: the check late comes after a hidden one, or has nothing to run",
		},
	} {
		if got := outline(Run(t.Context(), quietHost, requestFor(external, c.checks...)).Result); got != c.want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestSidesAreBuiltOnceAndOnlyIfNeeded(t *testing.T) {
	builds := filepath.Join(t.TempDir(), "builds")
	deploy := fmt.Sprintf("backend = 'process'\nisolation = 'none'\nbuild = 'echo >> %s'\nprocess.command = 'false'", builds)
	Run(t.Context(), quietHost, requestFor(deploy, fake{}, fake{Wants: check.Needs{Follows: true}},
		fake{Wants: check.Needs{Sides: check.Started}, Unready: check.ErrNothingToCheck}))
	if _, err := os.Stat(builds); err == nil {
		t.Error("something was built for checks that need no sides")
	}
	var seen string
	command := fake{Wants: check.Needs{Sides: check.Built}, Work: func(ctx context.Context, e *check.Eval) error {
		pr, prErr := e.PR.Run(ctx, side.Command{Line: "cat name"})
		baseline, err := e.Baseline.Files(ctx, "name")
		seen += fmt.Sprintf("%s %s;", pr.Stdout, baseline["name"])
		return errors.Join(prErr, err)
	}}
	got := outline(Run(t.Context(), quietHost, requestFor(deploy, command, command)).Result)
	if got != "passed, passed" || seen != "change baseline;change baseline;" || world.ReadFile(builds) != "\n\n" {
		t.Errorf("got %s, saw %q, after the builds %q", got, seen, world.ReadFile(builds))
	}
}

func TestACheckThatOverrunsIsAGap(t *testing.T) {
	defer func(was time.Duration) { overrun = was }(overrun)
	overrun = 0
	waits := func(ctx context.Context, _ *check.Eval) error {
		<-ctx.Done()
		return nil
	}
	outcome := Run(t.Context(), quietHost, requestFor(external,
		fake{Label: "slow", Wants: check.Needs{Time: time.Millisecond}, Work: waits}))
	if got := outline(outcome.Result); got != "incomplete, the check slow ran out of time" || outcome.Transient {
		t.Errorf("got %s, transient %v", got, outcome.Transient)
	}

	builds := fake{Label: "builds", Wants: check.Needs{TakesSetupTime: true}, Work: func(ctx context.Context, _ *check.Eval) error {
		time.Sleep(50 * time.Millisecond)
		return ctx.Err()
	}}
	request := requestFor(external, builds)
	request.Service.Deploy.BuildTimeout = time.Hour
	if got := Run(t.Context(), quietHost, request).Result.Checks[0].Status; got != decide.CheckPassed {
		t.Errorf("with the build's time to spare, the check is %s", got)
	}
}

func TestACheckThatCannotBeginForNowIsRetried(t *testing.T) {
	if !Run(t.Context(), quietHost, requestFor(external, fake{Unready: check.Transient{Err: errors.New("an outage")}})).Transient {
		t.Error("it is not transient")
	}
}

func TestTheDeadlineAddsUpTheBudgets(t *testing.T) {
	deploy := config.Deploy{BuildTimeout: 1, StartupTimeout: 2, HealthTimeout: 4, TeardownTimeout: 8}
	if got := Deadline(deploy, []check.Check{fake{Wants: check.Needs{Time: 16}}, fake{Wants: check.Needs{Time: 32}}}); got != 63 {
		t.Errorf("got %d", got)
	}
}

type secretive struct {
	check.Check
	Rules []struct{ limit int }
}

func TestTheInputHashCoversWhatChecksDeclare(t *testing.T) {
	hash := func(edit func(*Request)) string {
		r := requestFor(external, fake{Label: "a"})
		edit(&r)
		return world.Must(r.InputHash())
	}
	plain := hash(func(*Request) {})
	if hash(func(r *Request) { r.Blank.ID, r.Blank.Provenance.Head = "id", "commit" }) != plain {
		t.Error("another commit of the same tree has other inputs")
	}
	for name, edit := range map[string]func(*Request){
		"a setting":     func(r *Request) { r.Checks[0] = fake{Label: "a", Wants: check.Needs{Time: 1}} },
		"another check": func(r *Request) { r.Checks = append(r.Checks, fake{}) },
		"the tree":      func(r *Request) { r.Blank.Provenance.SubjectTree = "other" },
		"the baseline":  func(r *Request) { r.Blank.Provenance.BaselineTree = "other" },
		"the scenarios": func(r *Request) { r.Blank.Provenance.ScenarioSet = "other" },
		"the evaluator": func(r *Request) { r.Blank.Provenance.Evaluator = "other" },
		"the build":     func(r *Request) { r.Service.Deploy.Build = "make" },
		"the stubs":     func(r *Request) { r.Service.Deploy.Stubs = []config.StubName{"pay"} },
		"a template":    func(r *Request) { r.Templates = map[string][]byte{"a": nil} },
	} {
		if hash(edit) == plain {
			t.Errorf("%s is left out", name)
		}
	}
	_, err := requestFor(external, secretive{fake{}, []struct{ limit int }{{1}}}).InputHash()
	if err == nil || !strings.Contains(err.Error(), "limit") {
		t.Errorf("a setting that the hash cannot see gave %v", err)
	}
}
