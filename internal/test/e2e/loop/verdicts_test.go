package loop

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestACleanChangeInShadowMode(t *testing.T) {
	t.Parallel()
	w := world.NewWorld(t, world.Project(2, world.ShadowPolicy))
	baseline, p := w.Tip("main"), w.Open(w.Harmless())
	w.Land(w.Harmless())

	var out world.Outcome
	calls := w.APICalls(func() { out = p.CI("--service", "api", "--comment") })
	doc := out.Want("REVIEW shadow_mode_cap")
	p.WantStatus("failure", world.CappedStatus)
	if first := w.Statuses(p.Head)[1]; first.State != "pending" || first.Description != "sigil: evaluating" {
		t.Errorf("the first status was %+v", first)
	}
	if doc.HeadSHA != p.Head || doc.BaselineSHA != baseline || !doc.ModeCapped ||
		*doc.ModeCapReason != "shadow_mode_cap" || doc.ModeCeiling != "review" ||
		doc.Satisfaction != 1 || doc.Confidence != 1 || doc.Counts.Passed != 2 || doc.DecideError != nil {
		t.Errorf("unexpected %s", out)
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal([]byte(out.Stdout), &fields); err != nil {
		t.Fatal(err)
	}
	for name := range strings.FieldsSeq(`schema_version service eval_id head_sha baseline_sha decision reasons
		policy_mode mode_ceiling mode_capped mode_cap_reason decide_error trust_level satisfaction confidence counts
		scenarios holdouts provenance dry_run report_url merge warnings`) {
		if fields[name] == nil {
			t.Errorf("the JSON lacks %s", name)
		}
	}

	path, linked := strings.CutPrefix(w.Status(p.Head, "sigil/api").TargetURL, w.URL+"/acme/api/blob/sigil/ledger/")
	if page := w.Git(w.Desk, "show", w.Tip("sigil/ledger")+":"+path); !linked || !strings.Contains(page, doc.EvalID) {
		t.Errorf("the status links to %q, which holds %q", path, page)
	}
	if comments := p.GateComments(); len(comments) != 1 || !strings.Contains(comments[0].Body, "capped by shadow mode") {
		t.Errorf("the comments are %+v", comments)
	}

	if writes := slices.DeleteFunc(slices.Clone(calls), func(c world.Call) bool { return !c.Write }); len(calls) > 7 || len(writes) > 3 {
		t.Errorf("a first verdict took %d calls and %d writes: %+v", len(calls), len(writes), calls)
	}
	t.Logf("a first verdict took %d API calls", len(calls))
	w.WantNoWrites(func() { p.CI("--comment").Want("REVIEW shadow_mode_cap") })
	w.WantNothingLeft()
}

func TestARegressionIsBlockedAndNothingSpeaksOfACap(t *testing.T) {
	t.Parallel()
	w := world.NewWorld(t, world.Project(8, world.ShadowPolicy+"[ci]\ncomment = true"))
	p := w.Open(world.Breaking("r1"))
	out := w.Run(p.Name()).WantExit(2, "BLOCK", "scenarios/api/r1.lua:4",
		`expect(sigil.get("/r1").status == 200)`, "left:  500", "right: 200", "Next: ")
	p.WantStatus("failure", "sigil: BLOCK — 7/8 passed, 1 failed, 1 regression")
	prose, rest, _ := strings.Cut(p.GateComments()[0].Body, "<details>")
	rest, facts, _ := strings.Cut(rest, "<summary>JSON")
	if !strings.Contains(prose, "left:  500") || !strings.Contains(prose, "sigil-ci check --service api\n") ||
		!strings.Contains(facts, `"mode_capped":false`) {
		t.Errorf("the comment is %s%s", prose, facts)
	}
	if text := out.Stdout + prose + rest; strings.Contains(text, "cap") || strings.Contains(text, "ceiling") {
		t.Errorf("it speaks of a cap: %s", text)
	}

	p.Push(world.Files{"routes/r1.json": `{"then": 200}`})
	p.CI().Want("REVIEW shadow_mode_cap")
	if comments := p.GateComments(); len(comments) != 1 || !strings.Contains(comments[0].Body, "clean (8/8 passed)") {
		t.Errorf("the comment was not edited in place: %+v", comments)
	}
}
