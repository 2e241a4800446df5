package opa_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/control/opa"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
)

func ask(t *testing.T, source string, timeout time.Duration) (decide.RegoAnswer, error) {
	friday := time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)
	input := opa.InputFor("api", decide.Facts{}, opa.PullRequest{Author: "bot"}, opa.Change{Risk: decide.R2}, friday)
	return policyOf(source, timeout).Ask(t.Context(), input)
}

func policyOf(source string, timeout time.Duration) opa.Policy {
	return opa.Policy{Path: "policy.rego", Source: []byte(source), Entrypoint: "data.sigil.decide", Timeout: timeout}
}

func TestAnswers(t *testing.T) {
	const header = "package sigil\n"
	for _, c := range []struct {
		source  string
		verdict decide.Verdict
		message string
	}{
		{header + `decide := "allow"`, decide.Allow, ""},
		{"\uFEFFpackage sigil\r\ndecide := \"BLOCK\"\r\n", decide.Block, ""},
		{header + `decide := {"decision": "review", "message": input.change.risk}`, decide.Review, "r2"},
		{header + `decide := "review" if time.weekday(time.now_ns()) == "Friday"`, decide.Review, ""},
		{header + `decide := "block" if count(input.pull_request.labels) == count(input.change.tags)`, decide.Block, ""},
		{header + `decide := "block" if "no_scenarios" in input.findings`, decide.Block, ""},
		{header + `decide := "block" if count(input.checks) == 0`, decide.Block, ""},
	} {
		want := decide.RegoAnswer{Verdict: c.verdict, Message: c.message}
		if got, err := ask(t, c.source, time.Minute); err != nil || got != want {
			t.Errorf("%s\ngave %+v, %v; want %+v", c.source, got, err, want)
		}
	}
}

func TestAPolicySeesTheChecksAndTheirFindings(t *testing.T) {
	finding := decide.Finding{Key: decide.Key{Code: "regression", Subject: "checkout"}, Message: "it broke", File: "checkout.lua", Line: 3}
	checks := []decide.Check{decide.Finished("scenarios", []decide.Finding{finding}), decide.Finished("holdouts", nil)}
	input := opa.InputFor("api", decide.Facts{Eval: decide.Eval{Checks: checks}}, opa.PullRequest{}, opa.Change{}, time.Now())
	const source = `package sigil
checks := [sprintf("%s %s with %d", [c.name, c.status, count(c.findings)]) | some c in input.checks]
findings := [sprintf("%s in %s at %s:%d: %s", [f.code, f.subject, f.file, f.line, f.message]) | some f in input.checks[_].findings]
decide := {"decision": "review", "message": concat("; ", array.concat(checks, findings))}`
	const want = "scenarios failed with 1; holdouts passed with 0; regression in checkout at checkout.lua:3: it broke"
	if got, err := policyOf(source, time.Minute).Ask(t.Context(), input); err != nil || got.Message != want {
		t.Errorf("it gave %+v, %v", got, err)
	}
}

func TestWhatIsNoAnswerIsAnError(t *testing.T) {
	for rules, want := range map[string]string{
		`decide := `:                                     "policy.rego:2",
		`decide := "allow" if false`:                     "is undefined",
		`other := "allow"`:                               "is undefined",
		`decide := true`:                                 "not a string",
		`decide := "fine"`:                               `unknown decision "fine"`,
		`decide := {"message": "no"}`:                    "no decision",
		`decide := {"decision": "allow", "block": true}`: `unknown key "block"`,
		"decide := \"allow\" if true\ndecide := \"block\" if true":             "conflicting values",
		"default decide := \"allow\"\ndecide := \"block\" if to_number(\"x\")": "to_number",
	} {
		got, err := ask(t, "package sigil\n"+rules, time.Minute)
		if err == nil || !strings.Contains(err.Error(), want) || got.Verdict != decide.Undecided {
			t.Errorf("%s\ngave %+v, %v; want an error with %q", rules, got, err, want)
		}
	}
}

// The calls have no address in them, so that nothing is dialled even if one compiled.
func TestAPolicyCannotReachOutside(t *testing.T) {
	for _, call := range []string{
		`http.send({})`, `net.lookup_ip_addr("")`, `opa.runtime()`, `rand.intn("a", 2)`,
		`json.verify_schema({})`, `json.match_schema({}, {})`,
	} {
		_, err := ask(t, "package sigil\ndecide := \"allow\" if "+call, time.Minute)
		if err == nil || !strings.Contains(err.Error(), "undefined function") {
			t.Errorf("%s gave %v", call, err)
		}
	}
}

func TestASlowPolicyTimesOut(t *testing.T) {
	need.Slow(t)
	const slow = "package sigil\nn := numbers.range(1, 2000)\n" +
		"decide := \"allow\" if { some a in n; some b in n; some c in n; a + b + c < 0 }"
	if _, err := ask(t, slow, 200*time.Millisecond); err == nil || !strings.Contains(err.Error(), "no answer within 200ms") {
		t.Errorf("it gave %v", err)
	}
}

func TestAPolicyCannotTakeTheGatesMemory(t *testing.T) {
	need.Slow(t)
	const want = "policy.rego needed more than 512 MiB of memory"
	for name, value := range map[string]string{
		"bit by bit": `[s | some i in numbers.range(1, 2000); s := sprintf("%999999d", [i])]`,
		"at once":    `concat(sprintf("%999999d", [1]), ["" | some _ in numbers.range(1, 2000)])`,
	} {
		_, err := ask(t, "package sigil\ndecide := \"allow\" if count("+value+") > 0", 5*time.Minute)
		if err == nil || err.Error() != want {
			t.Errorf("%s: it gave %v", name, err)
		}
	}
}

func TestALongMessageIsCutAndItsDecisionKept(t *testing.T) {
	const rule = `decide := {"decision": "block", "message": concat("<é", ["" | some _ in numbers.range(1, 50000)])}`
	got, err := ask(t, "package sigil\n"+rule, time.Minute)
	if err != nil || got.Verdict != decide.Block || len(got.Message) > 9000 || !strings.HasSuffix(got.Message, "é<…") {
		t.Errorf("it gave %s with %d bytes, %v", got.Verdict, len(got.Message), err)
	}
}

func TestAnAnswerWithManyFaultsAlwaysGivesTheSameError(t *testing.T) {
	for range 5 {
		_, err := ask(t, "package sigil\n"+`decide := {"e": 1, "d": 1, "c": 1, "b": 1, "a": 1}`, time.Minute)
		if err == nil || !strings.Contains(err.Error(), `unknown key "a"`) {
			t.Fatalf("it gave %v", err)
		}
	}
}

func TestCheckCompilesAndDoesNotEvaluate(t *testing.T) {
	policy := opa.Policy{Path: "policy.rego", Entrypoint: "data.sigil.decide", Timeout: time.Minute}
	if policy.Source = []byte("package sigil\ndecide := 1 / 0"); policy.Check(t.Context()) != nil {
		t.Errorf("it gave %v", policy.Check(t.Context()))
	}
	policy.Source = []byte("package sigil\ndecide :=")
	if err := policy.Check(t.Context()); err == nil || !strings.Contains(err.Error(), "does not compile") {
		t.Errorf("it gave %v", err)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	if cancel(); !errors.Is(policy.Check(cancelled), context.Canceled) {
		t.Errorf("it gave %v", policy.Check(cancelled))
	}
}
