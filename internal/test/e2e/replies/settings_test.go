package replies

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func answering(body string) world.Files {
	return world.Files{"routes/r1.json": fmt.Sprintf(`{"body": %q}`, body)}
}

func TestWhichKindsNeedAPerson(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	const clean, changed = "REVIEW shadow_mode_cap", "REVIEW behaviour_changed"
	for setting, want := range map[string]struct{ lost, added string }{
		"":                         {changed, clean},
		"response_diff = 'review'": {changed, changed},
		"response_diff = 'report'": {clean, clean},
	} {
		w := world.NewWorld(t, world.Project(1, world.ShadowPolicy+"[eval]\n"+setting).With(answering(`{"a": 1}`)))
		lost, added := w.Open(answering(`{}`)).CI().Want(want.lost), w.Open(answering(`{"a": 1, "b": 2}`)).CI().Want(want.added)
		if got := slices.Concat(listed(lost), listed(added)); !slices.Equal(got, []string{"breaking GET /r1 a", "additive GET /r1 b"}) {
			t.Errorf("with %q: got %q", setting, got)
		}
	}
}

func TestHeadersAndCookiesCanBeIgnored(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	page := func(body string) world.Files {
		return world.Files{"routes/r1.json": fmt.Sprintf(`{"page": true, "body": %q}`, body)}
	}
	const setting = "[eval]\ndiff_ignore = ['cookie heard', 'header Location']"
	w := world.NewWorld(t, world.Project(1, world.ShadowPolicy+setting).With(page("one")))
	got := listed(w.Open(page("two")).CI().Want("REVIEW behaviour_changed"))
	if !slices.Equal(got, []string{"breaking GET /r1"}) {
		t.Errorf("got %q", got)
	}
}

func TestAFailureThatTheScenarioCatchesIsACrash(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Project(2, world.ShadowPolicy+"[scenario.env]\nKEY = { from = 'TEST_KEY' }").With(world.Files{
		"routes/drop.json": "{}", "routes/hang.json": "{}",
		"scenarios/api/r2.lua": world.ScenarioOf(`expect(sigil.get("/r2").status == 200)
			pcall(sigil.put, "/drop?key=" .. sigil.env("KEY"), { key = sigil.env("KEY") })
			pcall(sigil.get, "/hang", { timeout_ms = 200 })`),
	}))
	w.Env["TEST_KEY"] = "dummy-secret-123"
	out := w.Open(world.Files{"routes/drop.json": `{"drop": true}`, "routes/hang.json": `{"hang": true}`}).CI()
	doc := out.Want("REVIEW behaviour_changed")
	if got := listed(doc); !slices.Equal(got, []string{"crash GET /hang", "crash PUT /drop"}) || strings.Contains(out.String(), "dummy-") {
		t.Fatalf("got %q in %s", got, out)
	}
	const want = `curl -i -X PUT "$SIGIL_ENV_URL"'/drop?key=***' -H 'Content-Type: application/json' --data-raw '{"key":"***"}'`
	if got := doc.ResponseChanges[0].Request; got != want {
		t.Errorf("got %s", got)
	}
}

func TestAChangeAtTheEndOfALargeReplyIsFound(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	ending := func(last string) world.Files {
		return answering(fmt.Sprintf(`{"items":[%s{}],%s}`, strings.Repeat(`{"id":1},`, 120_000), last))
	}
	w := world.NewWorld(t, world.Project(1, world.ShadowPolicy).With(ending(`"total":1`)))
	got := listed(w.Open(ending(`"total":null`)).CI().Want("REVIEW behaviour_changed"))
	if !slices.Equal(got, []string{"breaking GET /r1 total"}) {
		t.Errorf("got %q", got)
	}
}
