package action

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/gate/reconcile"
	"github.com/sigil-ci/sigil-ci/internal/report"
)

// job is the runner's side of one step.
type job struct {
	step *Step
	log  *bytes.Buffer
	dir  string
}

func newJob(t *testing.T, payload string, env map[string]string) job {
	j := job{log: &bytes.Buffer{}, dir: t.TempDir()}
	all := map[string]string{"RUNNER_TEMP": j.dir, "GITHUB_REPOSITORY": "acme/api"}
	for name, text := range map[string]string{"GITHUB_EVENT_PATH": payload, "GITHUB_OUTPUT": "", "GITHUB_STEP_SUMMARY": ""} {
		all[name] = filepath.Join(j.dir, name)
		if err := os.WriteFile(all[name], []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	maps.Copy(all, env)
	j.step = New(func(name string) string { return all[name] }, j.log)
	return j
}

func (j job) file(name string) string {
	text, _ := os.ReadFile(filepath.Join(j.dir, name))
	return string(text)
}

func (j job) output(name string) string {
	if m := regexp.MustCompile(`(?m)^` + name + `<<.*\n(.*)\n`).FindStringSubmatch(j.file("GITHUB_OUTPUT")); m != nil {
		return m[1]
	}
	return ""
}

func verdict(v decide.Verdict) report.Report {
	return report.Report{Subject: "acme/api#1", Result: result.Result{ID: "eval-" + v.String()}, Decision: decide.Decision{Verdict: v}}
}

func eventFor(kind reconcile.Kind) Event { return Event{Work: reconcile.Work{Kind: kind}} }

func TestInputsBecomeTheGatesOptions(t *testing.T) {
	for ref, want := range map[string]string{"": "", "main": "origin/main", "refs/heads/v1": "origin/v1", "origin/main": "origin/main"} {
		env := map[string]string{"INPUT_CONTROL_REF": ref, "INPUT_AUTO_MERGE": "False", "INPUT_DRY_RUN": "TRUE", "INPUT_SERVICE": "api"}
		in, err := newJob(t, "", env).step.Inputs()
		o := in.Gate
		if err != nil || o.ControlRef != want || o.Service != "api" || !o.DryRun || !o.Public {
			t.Errorf("control-ref %q: got %+v, %v", ref, o, err)
		}
		if o.Comment != nil || o.AutoMerge == nil || *o.AutoMerge {
			t.Errorf("comment is %v and auto-merge %v, want unset and false", o.Comment, o.AutoMerge)
		}
	}
	for text, want := range map[string]decide.Verdict{"": decide.Review, "Block": decide.Block, "never": decide.Undecided} {
		if in, err := newJob(t, "", map[string]string{"INPUT_FAIL_ON": text}).step.Inputs(); err != nil || in.FailOn != want {
			t.Errorf("fail-on %q: got %v, %v", text, in.FailOn, err)
		}
	}
}

func TestEveryBadInputIsNamed(t *testing.T) {
	_, err := newJob(t, "", map[string]string{"INPUT_COMMENT": "yes", "INPUT_FAIL_ON": "allow"}).step.Inputs()
	want := `the input comment is "yes" (want true or false)` + "\n" + `the input fail-on is "allow" (want review, block or never)`
	if fmt.Sprint(err) != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestAPullRequestsEventJudgesItsHeadAndKnowsOutsiders(t *testing.T) {
	const payload = `{"action": "labeled", "pull_request": {"number": 7, "head": {"sha": "abc", "repo": {"full_name": %q}}}}`
	for _, tc := range []struct{ event, from, actor, outsider string }{
		{"pull_request", "ACME/api", "ann", ""},
		{"pull_request", "ann/api", "ann", "this pull request comes from a fork"},
		{"pull_request_target", "ann/api", "ann", ""},
		{"pull_request", "acme/api", "dependabot[bot]", "Dependabot started this run"},
	} {
		env := map[string]string{"GITHUB_EVENT_NAME": tc.event, "GITHUB_ACTOR": tc.actor}
		e, err := newJob(t, fmt.Sprintf(payload, tc.from), env).step.Event()
		if err != nil || e.Work.Kind != reconcile.JudgePull || e.Work.Pull != 7 || e.Head != "abc" || e.outsider != tc.outsider {
			t.Errorf("%+v: got %+v, %v", tc, e, err)
		}
	}
}

func TestAnEventWithNothingToJudgeIsAnError(t *testing.T) {
	for event, want := range map[string]string{
		"": "not a step of a workflow", "release": "nothing to judge on the event release", "pull_request": "pull request",
	} {
		_, err := newJob(t, "{}", map[string]string{"GITHUB_EVENT_NAME": event}).step.Event()
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", event, err, want)
		}
	}
}

func TestWhichVerdictFailsTheStep(t *testing.T) {
	allow, review, block := verdict(decide.Allow), verdict(decide.Review), verdict(decide.Block)
	accepted := review
	accepted.Resolution = "approved"
	for name, tc := range map[string]struct {
		work     reconcile.Kind
		failOn   decide.Verdict
		verdicts []report.Report
		want     decide.Verdict
		decision string
	}{
		"an allow passes":                {reconcile.JudgePull, decide.Review, []report.Report{allow}, decide.Allow, "ALLOW"},
		"the strictest service counts":   {reconcile.JudgePull, decide.Review, []report.Report{review, block}, decide.Block, "BLOCK"},
		"fail-on block passes a review":  {reconcile.JudgePull, decide.Block, []report.Report{review}, decide.Allow, "REVIEW"},
		"fail-on never passes a block":   {reconcile.JudgePull, decide.Undecided, []report.Report{block}, decide.Allow, "BLOCK"},
		"an accepted group passes":       {reconcile.JudgeGroup, decide.Review, []report.Report{accepted}, decide.Allow, "REVIEW"},
		"an accepted pull request fails": {reconcile.JudgePull, decide.Review, []report.Report{accepted}, decide.Review, "REVIEW"},
		"other work gives no decision":   {reconcile.RecordOutcomes, decide.Review, []report.Report{block}, decide.Allow, ""},
	} {
		j := newJob(t, "", nil)
		got, err := j.step.Conclude(eventFor(tc.work), tc.failOn, tc.verdicts, nil)
		if err != nil || got != tc.want || j.output("decision") != tc.decision {
			t.Errorf("%s: fails on %v with the output %q, %v", name, got, j.output("decision"), err)
		}
		documents, err := os.ReadFile(j.output("report-json"))
		if err != nil || bytes.Count(documents, []byte("\n")) != len(tc.verdicts) {
			t.Errorf("%s: report-json holds %s, %v", name, documents, err)
		}
	}
}

func TestAnErrorNeverLeavesAllowAsTheOutput(t *testing.T) {
	j, fork := newJob(t, "", nil), eventFor(reconcile.JudgePull)
	fork.outsider = "this pull request comes from a fork"
	_, err := j.step.Conclude(fork, decide.Review, []report.Report{verdict(decide.Allow)}, ghclient.ErrForbidden)
	if !errors.Is(err, ghclient.ErrForbidden) || j.output("decision") != "REVIEW" {
		t.Errorf("the decision is %q, with %v", j.output("decision"), err)
	}
	want := "::error title=sigil-ci::GitHub did not let the gate post, because " + fork.outsider
	if !strings.Contains(j.log.String(), want) {
		t.Errorf("the log lacks %q:\n%s", want, j.log)
	}
	if summary := j.file("GITHUB_STEP_SUMMARY"); !strings.HasPrefix(summary, "### sigil: the run did not finish") {
		t.Errorf("the summary is %q", summary)
	}
}

func annotations(t *testing.T, findings ...decide.Finding) []string {
	j, v := newJob(t, "", nil), verdict(decide.Review)
	v.Result.Checks = []decide.Check{decide.Finished(result.BehaviourCheck, findings)}
	if _, err := j.step.Conclude(eventFor(reconcile.JudgePull), decide.Review, []report.Report{v}, nil); err != nil {
		t.Fatal(err)
	}
	return slices.Collect(strings.Lines(j.log.String()))
}

func TestAFindingWithAFileBecomesAnAnnotation(t *testing.T) {
	key := decide.Key{Code: decide.BehaviourChanged, Subject: "GET /orders"}
	got := annotations(t,
		decide.Finding{Key: key, Message: "total changed", File: "scenarios/api/order.lua", Line: 4},
		decide.Finding{Key: key, Message: "it has no file"},
		decide.Finding{Key: key, Message: "id is gone", File: "main.go", Blocks: true},
		decide.Finding{Key: key, Message: "a range", File: "a,b\n::error::.go", Line: 3, EndLine: 5})
	want := []string{
		"::error file=main.go,line=1,title=behaviour_changed%3A GET /orders::id is gone\n",
		"::warning file=scenarios/api/order.lua,line=4,title=behaviour_changed%3A GET /orders::total changed\n",
		"::warning endLine=5,file=a%2Cb%0A%3A\\%3Aerror%3A%3A.go,line=3,title=behaviour_changed%3A GET /orders::a range\n",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnnotationsAreFewAndCannotHoldACommand(t *testing.T) {
	finding := decide.Finding{Key: decide.Key{Code: decide.BehaviourChanged}, File: "a.lua", Message: "x\n::notice::y"}
	got := annotations(t, slices.Repeat([]decide.Finding{finding}, 12)...)
	if len(got) != 10 || slices.ContainsFunc(got, func(line string) bool { return !strings.HasPrefix(line, "::warning ") }) {
		t.Errorf("got %q, want ten warnings", got)
	}
}

func TestEachLineOfASecretIsMasked(t *testing.T) {
	j := newJob(t, "", map[string]string{
		"GITHUB_TOKEN": "dummy-token", "AGE_KEY": "# a comment\ndummy-key\n", "SIGIL_APP_PRIVATE_KEY": "-----BEGIN\none\r\ntwo\n-----END",
	})
	if want := "::add-mask::dummy-token\n::add-mask::dummy-key\n::add-mask::one\n::add-mask::two\n"; j.log.String() != want {
		t.Errorf("got %q, want %q", j.log, want)
	}
}
