package loop

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestAHoldoutLeaksNowhere(t *testing.T) {
	t.Parallel()
	world.NeedSandbox(t)
	const cachedBuild = `build = "mkdir -p ~/.cache/tool && date > ~/.cache/tool/built"` + "\ncache = [\"~/.cache/tool\"]"
	tree := world.Files{
		world.ConfigPath:       world.DeployConfig(cachedBuild) + world.ShadowPolicy,
		"routes/parrot.json":   `{"parrot": true}`,
		"routes/verdict.json":  "{}",
		"scenarios/api/r1.lua": `return { priority = "P0", run = function() sigil.log(sigil.get("/parrot").body) end }`,
		"scenarios/api/lib/helper-" + world.Marker + ".lua.age": `return "helper-` + world.Marker + `"`,
		"scenarios/api/name-" + world.Marker + ".lua.age": strings.ReplaceAll(`return {
			title = "title-@", tags = { "tag-@" }, priority = "P0", budget = { max_seconds = 2 },
			run = function()
				sigil.log("log-@")
				local res = sigil.post("/parrot", { field = "body-@", helper = require("lib.helper-@") },
					{ query = { q = "query-@" }, headers = { ["x-a"] = "header-@" } })
				expect(res.body:find("body-@", 1, true))
				--- description-@
				expect((sigil.get("/verdict").status == 200 and "expected-@" or res.body) == "expected-@", "message-@")
			end,
		}`, "@", world.Marker),
	}
	for name, tc := range map[string]struct{ route, feedback, want string }{
		"pass":                    {`{"body": "1"}`, "count", "REVIEW shadow_mode_cap"},
		"fail":                    {`{"then": 500}`, "count", "BLOCK holdout_failed"},
		"fail steps":              {`{"then": 500}`, "steps", "BLOCK holdout_failed"},
		"crash":                   {`{"exit": true}`, "steps", "BLOCK holdout_failed"},
		"an exit after the reply": {`{"parrot": true, "exitAfterMS": 0, "exitStatus": 7}`, "count", "BLOCK holdout_failed"},
		"a panic":                 {`{"parrot": true, "panic": true}`, "steps", "BLOCK holdout_failed"},
		"a recovered panic":       {`{"parrot": true, "panic": true, "recover": true}`, "count", "BLOCK holdout_failed"},
		"a cold start":            {`{"parrot": true, "statuses": [500]}`, "count", "BLOCK holdout_failed"},
		"a page that passes":      {`{"parrot": true, "page": true}`, "count", "REVIEW shadow_mode_cap"},
		"a page that fails":       {`{"parrot": true, "page": true, "then": 500}`, "steps", "BLOCK holdout_failed"},
		"time-out":                {`{"hang": true}`, "steps", "BLOCK holdout_failed"},
	} {
		t.Run(name, func(t *testing.T) {
			if name != "fail" {
				need.Slow(t)
			}
			t.Parallel()
			w := world.HiddenWorld(t, tree, fmt.Sprintf("[holdout]\nfeedback = %q", tc.feedback))
			// The clone has no files checked out, since the holdout's own name is among them.
			w.Clone = w.FreshClone("--no-checkout")
			p := w.Open(world.Files{"routes/verdict.json": tc.route})
			first := p.CI("--comment", "--evidence-dir", "evidence")
			doc := first.Want(tc.want)
			// The next eval's visible scenario asks the service what it has heard.
			next := w.Open(world.Files{
				"routes/parrot.json":                              `{"parrot": true, "then": 202}`,
				"scenarios/api/name-" + world.Marker + ".lua.age": world.Deleted,
			})
			public := map[string]string{
				"JSON":         first.String(),
				"text":         w.Run(p.Name()).String(),
				"eval":         w.Run("eval", p.Head).String(),
				"the next run": next.CI("--comment").String(),
			}
			for _, pr := range []*world.Pull{p, next} {
				public[pr.Name()] = fmt.Sprint(w.Statuses(pr.Head), pr.GateComments())
			}
			ledger := w.Tip("sigil/ledger")
			public["the ledger"] = w.Git(w.Desk, "log", "--patch", "--text", ledger)
			for _, dir := range []string{
				filepath.Join(w.Clone, "evidence"), filepath.Join(w.Clone, ".git", "sigil"), w.Tmp, w.Env["HOME"],
			} {
				if err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
					if err == nil && entry.Type().IsRegular() {
						public[path] = path + string(world.Must(os.ReadFile(path)))
					}
					return err
				}); err != nil {
					t.Fatal(err)
				}
			}
			var searched []string
			for place, text := range public {
				searched = append(searched, filepath.Base(place))
				if slices.ContainsFunc(world.Spellings(), func(form string) bool { return strings.Contains(text, form) }) {
					t.Errorf("the holdout leaks into %s:\n%.2000s", place, text)
				}
			}
			if !slices.Contains(searched, "built") || !slices.Contains(searched, "journal.jsonl") {
				t.Errorf("the build cache or the journal is not among %q", searched)
			}
			if doc.Holdouts.Failed == 0 {
				return
			}
			// The markers were really there to be leaked.
			w.Clone = w.FreshClone()
			w.Run("report", doc.EvalID).WantExit(0, "name-"+world.Marker, "title-"+world.Marker, "log-"+world.Marker, "body-"+world.Marker)
			wantSteps := map[string]string{"count": "[]", "steps": "[{holdout_001 [step_1: pass step_2: fail]}]"}
			if steps := fmt.Sprint(doc.Holdouts.Steps); steps != wantSteps[tc.feedback] && name != "crash" {
				t.Errorf("the steps are %s", steps)
			}
			if body := p.GateComments()[0].Body; !strings.Contains(body, "`sigil-ci report "+doc.EvalID+"` opens it for `ci`") {
				t.Errorf("the comment is %s", body)
			}
		})
	}
}
