package wire_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/evidence"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/chance"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

func goodJob() wire.Job {
	return wire.Job{Invocation: "inv", Targets: []wire.Target{{Origin: "http://pr.invalid"}}, Runs: 3, Concurrency: 1, Budget: time.Minute}
}

// runs makes a run of each letter: p passes, f fails and t times out.
func runs(letters string) (all []wire.Run) {
	for i, letter := range letters {
		switch letter {
		case 'p':
			all = append(all, wire.Run{Passed: true})
		case 'f':
			all = append(all, wire.Run{Failure: &wire.Failure{Class: wire.Assertion, Message: fmt.Sprint("run ", i)}})
		case 't':
			all = append(all, wire.Run{Failure: &wire.Failure{Class: wire.Timeout}})
		}
	}
	return all
}

func resultOf(sides ...string) *wire.FileResult {
	result := &wire.FileResult{}
	for _, letters := range sides {
		result.Runs = append(result.Runs, runs(letters))
	}
	return result
}

func TestBadJobsAreRefused(t *testing.T) {
	job := goodJob()
	job.Services, job.Resets = map[string]string{"mail": "http://mail.invalid"}, []wire.Reset{{}, {Service: "mail"}}
	if err := job.Validate(); err != nil {
		t.Errorf("a good job gave %v", err)
	}
	for _, c := range []struct {
		want   string
		change func(*wire.Job)
	}{
		{"no invocation id", func(j *wire.Job) { j.Invocation = "" }},
		{"0 targets", func(j *wire.Job) { j.Targets = nil }},
		{"3 targets", func(j *wire.Job) { j.Targets = slices.Repeat(j.Targets, 3) }},
		{"above 0", func(j *wire.Job) { j.Runs = 0 }},
		{"above 0", func(j *wire.Job) { j.Concurrency = 0 }},
		{"above 0", func(j *wire.Job) { j.Budget = 0 }},
		{"above 1 GiB", func(j *wire.Job) { j.MemoryLimit = wire.MaxMemory + 1 }},
		{"not an http or https origin", func(j *wire.Job) { j.AllowedOrigins = []string{"shop:80"} }},
		{"not an http or https origin", func(j *wire.Job) { j.Targets = append(j.Targets, wire.Target{}) }},
		{"run concurrently", func(j *wire.Job) { j.Concurrency, j.Resets = 2, []wire.Reset{{}} }},
		{`unknown service "mail"`, func(j *wire.Job) { j.Resets = []wire.Reset{{Service: "mail"}} }},
	} {
		job := goodJob()
		c.change(&job)
		if err := job.Validate(); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestThePlanHasTheDigestOfTheBytesAndNotTheOneClaimed(t *testing.T) {
	job := goodJob()
	job.Holdouts, job.Scenarios = 2, []scenario.File{{ID: "a", Source: []byte("text"), Digest: "claimed"}}
	want := evidence.Plan{
		Invocation: "inv", Sides: 1, Runs: 3, Concurrency: 1, Holdouts: 2,
		Files: []evidence.File{{ID: "a", Digest: scenario.Digest([]byte("text"))}},
	}
	if diff := cmp.Diff(want, job.Plan()); diff != "" {
		t.Error(diff)
	}
}

func TestOnlySecretValuesAreSecrets(t *testing.T) {
	job := wire.Job{Env: map[string]wire.EnvValue{"USER": {Value: "ann"}, "TOKEN": {Value: "dummy", Secret: true}}}
	if got := job.Secrets(); !slices.Equal(got, []string{"dummy"}) {
		t.Errorf("got %q", got)
	}
}

func TestFailuresAreCountedRunByRun(t *testing.T) {
	for want, result := range map[chance.Failures]*wire.FileResult{
		{}: resultOf("fff"),
		{Runs: 5, Change: 2, Baseline: 1, Both: 1}: resultOf("fffpp", "ppffp"),
		{Runs: 2, Baseline: 1, Costly: true}:       resultOf("pp", "pt"),
	} {
		if got := result.Failures(); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestAResultIsSummedUpBySide(t *testing.T) {
	result := resultOf("pff", "fpp")
	if got := fmt.Sprint(result.Counts()); got != "[{3 2} {3 1}]" {
		t.Errorf("the counts are %s", got)
	}
	if got := result.Failure(); got == nil || got.Message != "run 1" {
		t.Errorf("the first failure is %+v", got)
	}
	if got := resultOf("ppp", "fff").Failure(); got != nil {
		t.Errorf("the baseline's failure was taken for the change's: %+v", got)
	}
	unloaded := wire.FileResult{LoadError: &wire.Failure{Class: wire.Capability}}
	if unloaded.Failure() != unloaded.LoadError || unloaded.Counts() != nil {
		t.Errorf("a file that did not load has the failure %+v and the counts %v", unloaded.Failure(), unloaded.Counts())
	}
}

func TestRepliesNeverLeaveTheRunner(t *testing.T) {
	result := resultOf("p")
	result.Runs[wire.PR][0].Exchanges = []diff.Exchange{{Endpoint: "MARKER"}}
	if text, err := json.Marshal(wire.Report{Result: result}); err != nil || strings.Contains(string(text), "MARKER") {
		t.Errorf("got %s, %v", text, err)
	}
}

func TestAFailureIsLaidOutWithThePartsThatItHas(t *testing.T) {
	whole := &wire.Failure{
		Message: "a.lua:2: expectation failed", Description: "It is created", Source: "expect(r.status == 201)",
		Comparison: &wire.Comparison{Left: wire.Value{Value: "500"}, Right: wire.Value{Value: "201"}},
		Chain:      []wire.Value{{Expr: "r", Value: "{}"}},
	}
	for want, failure := range map[string]*wire.Failure{
		"a.lua: broken": {Message: "a.lua: broken"},
		"a.lua:2: expectation failed\n  --- It is created\n  expect(r.status == 201)\n  left:  500\n  right: 201\n  r = {}": whole,
	} {
		if got := failure.Text(); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}

func TestNotesLeaveOutTheChecksThatPassed(t *testing.T) {
	notes := wire.Notes{
		Logs:        []string{"a log"},
		Checks:      []wire.Check{{Label: "held", Passed: true}, {Label: "false"}, {Label: "raised", Error: "boom"}},
		Attachments: []wire.Attachment{{Name: "text", Value: "x"}, {Name: "bytes", Value: "/w==", Base64: true}},
	}
	want := []string{"a log", "check failed: false", "check failed: raised: boom", "attachment text: x", "attachment bytes (base64): /w=="}
	if diff := cmp.Diff(want, notes.Lines()); diff != "" {
		t.Error(diff)
	}
}
