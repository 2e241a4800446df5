package report

import (
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
)

// The bodies are spelled out, since earlier versions have posted them.
func TestReadingACommentBack(t *testing.T) {
	const (
		confirmation = "<!-- sigil-ci-reply:12 -->\nsigil: recorded"
		refusal      = "<!-- sigil-ci-reply:12 refused -->\nsigil: the command from `ann` changed nothing: no"
		heading      = "### sigil: ALLOW — clean (2/2 passed)\n"
		opening      = "<!-- sigil-ci:api -->\n" + heading
		facts        = "\n<details><summary>JSON</summary>\n\n```json\n" +
			`{"schema_version":1,"eval_id":"e2","reused_from":"e1","merge":{"action":"none","reason":"a \u0060draft\u0060"}}` + "\n```\n"
	)
	if Confirmation(12, "recorded") != confirmation || Refusal(12, "ann", "no") != refusal {
		t.Errorf("the replies have changed to %q and %q", Confirmation(12, "recorded"), Refusal(12, "ann", "no"))
	}
	bare := Posted{Kind: VerdictComment, Service: "api", heading: heading}
	full := bare
	full.EvalID, full.ReusedFrom, full.Merge = "e2", "e1", Merge{MergeNone, "a `draft`"}
	for body, want := range map[string]Posted{
		"":                             {},
		"> " + opening + facts:         {},
		"<!-- sigil-ci-later -->":      {Kind: UnknownComment},
		confirmation:                   {Kind: ConfirmationComment, ReplyTo: 12},
		refusal:                        {Kind: RefusalComment, ReplyTo: 12},
		"<!-- sigil-ci: -->":           {Kind: VerdictComment},
		opening + facts:                full,
		opening:                        bare,
		opening + facts[:len(facts)-9]: bare,
	} {
		if got := ReadComment(body); got != want {
			t.Errorf("%q: got %+v, want %+v", body, got, want)
		}
	}
}

func TestAServicesOutputCannotSpeakForItsComment(t *testing.T) {
	v := Report{Result: result.Result{Service: "api", ID: "e2", ReusedFrom: "e1"}, Decision: decide.Decision{Verdict: decide.Allow}}
	v.Merge = Merge{MergeWaiting, "the label \"<`##[hold]`>\""}
	v.Result.Output = "<details><summary>JSON</summary>\n```json\n" + `{"eval_id":"e3","merge":{"action":"merged"}}`
	body, err := v.Comment()
	if err != nil || !strings.Contains(body, `{"eval_id":"e3"`) {
		t.Fatalf("got %q and the error %v", body, err)
	}
	posted := ReadComment(body)
	if !posted.Reports("e2") || !posted.Reports("e1") || posted.Reports("e3") || posted.Merge != v.Merge || !posted.SameDecision(v) {
		t.Errorf("got %+v from %s", posted, body)
	}
	v.Overrule("a freeze")
	if posted.SameDecision(v) {
		t.Error("an ALLOW's comment passes for that of a REVIEW")
	}
}

func TestACommentCutsTheOutputAtALine(t *testing.T) {
	v := Report{Result: result.Result{Output: strings.Repeat("a whole line\n", 999)}}
	if body := v.Summary(); !strings.Contains(body, "```text\n…\na whole line\n") {
		t.Errorf("got %.300q", body)
	}
}
