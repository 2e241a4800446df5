package e2e

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/judge"
	"github.com/sigil-ci/sigil-ci/internal/keys"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/internal/result"
)

// hiddenWorld is a project whose files ending in .age are sealed to the gate. tables follow the config, with $SIGNER for the gate's.
func hiddenWorld(t testing.TB, tree files, tables string) *world {
	t.Helper()
	id := must(keys.Generate())
	tree = tree.with(files{configPath: fmt.Sprintf("%s\n%s\n[keys]\nci = %q\n", tree[configPath], strings.ReplaceAll(tables, "$SIGNER", judge.SignerOf(id)), id.Recipient())})
	for path, content := range tree {
		if strings.HasSuffix(path, ".age") {
			tree[path] = string(must(keys.Seal([]byte(content), []string{id.Recipient()})))
		}
	}
	return newWorldOn(t, "main", id, tree)
}

// withHoldout adds the route "secret", which only a holdout looks at.
func withHoldout(tree files) files {
	return tree.with(files{"routes/secret.json": "{}", "scenarios/api/hidden.lua.age": checks("secret", "P1")})
}

// marker is in every part of the planted holdout.
const marker = "Zq7xKw9PvM"

// spellings returns the marker as it would appear in the usual encodings, at any offset.
func spellings() []string {
	forms := []string{marker, strings.ToLower(marker), hex.EncodeToString([]byte(marker))}
	for offset := range 3 {
		encoded := base64.RawStdEncoding.EncodeToString([]byte(strings.Repeat("x", offset) + marker))
		forms = append(forms, encoded[4:len(encoded)-2])
	}
	return forms
}

func TestAHoldoutLeaksNowhere(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	tree := files{
		configPath:             deployConfig(`build = "mkdir -p ~/.cache/tool && date > ~/.cache/tool/built"`+"\ncache = [\"~/.cache/tool\"]") + shadowPolicy,
		"routes/parrot.json":   `{"parrot": true}`,
		"routes/verdict.json":  "{}",
		"scenarios/api/r1.lua": `return { priority = "P0", run = function() sigil.log(sigil.get("/parrot").body) end }`,
		"scenarios/api/lib/helper-" + marker + ".lua.age": `return "helper-` + marker + `"`,
		"scenarios/api/name-" + marker + ".lua.age": strings.ReplaceAll(`return {
			title = "title-@", tags = { "tag-@" }, priority = "P0", budget = { max_seconds = 2 },
			run = function()
				sigil.log("log-@")
				local res = sigil.post("/parrot", { field = "body-@", helper = require("lib.helper-@") }, { query = { q = "query-@" }, headers = { ["x-a"] = "header-@" } })
				expect(res.body:find("body-@", 1, true))
				--- description-@
				expect((sigil.get("/verdict").status == 200 and "expected-@" or res.body) == "expected-@", "message-@")
			end,
		}`, "@", marker),
	}
	for name, tc := range map[string]struct{ route, feedback, want string }{
		"pass":       {`{"body": "1"}`, "count", "REVIEW shadow_mode_cap"},
		"fail":       {`{"then": 500}`, "count", "BLOCK holdout_failed"},
		"fail steps": {`{"then": 500}`, "steps", "BLOCK holdout_failed"},
		"crash":      {`{"exit": true}`, "steps", "BLOCK holdout_failed"},
		"time-out":   {`{"hang": true}`, "steps", "BLOCK holdout_failed"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := hiddenWorld(t, tree, fmt.Sprintf("[holdout]\nfeedback = %q", tc.feedback))
			// The clone has no files checked out, since the holdout's own name is among them.
			w.clone = w.freshClone("--no-checkout")
			p := w.open(files{"routes/verdict.json": tc.route})
			first := p.ci("--comment", "--evidence-dir", "evidence")
			doc := first.want(tc.want)
			// The next eval's visible scenario asks the service what it has heard.
			next := w.open(files{"routes/parrot.json": `{"parrot": true, "then": 202}`, "scenarios/api/name-" + marker + ".lua.age": deleted})
			public := map[string]string{"JSON": first.String(), "text": w.run(p.name()).String(), "eval": w.run("eval", p.head).String(), "the next run": next.ci("--comment").String()}
			for _, pr := range []*pull{p, next} {
				public[pr.name()] = fmt.Sprint(w.statuses(pr.head), pr.gateComments())
			}
			ledger := w.tip("sigil/ledger")
			public["the ledger"] = w.git(w.desk, "log", "--patch", "--text", ledger)
			for _, dir := range []string{filepath.Join(w.clone, "evidence"), filepath.Join(w.clone, ".git", "sigil"), w.tmp, w.env["HOME"]} {
				if err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
					if err == nil && entry.Type().IsRegular() {
						public[path] = path + string(must(os.ReadFile(path)))
					}
					return err
				}); err != nil {
					t.Fatal(err)
				}
			}
			var searched []string
			for place, text := range public {
				searched = append(searched, filepath.Base(place))
				if slices.ContainsFunc(spellings(), func(form string) bool { return strings.Contains(text, form) }) {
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
			w.clone = w.freshClone()
			w.run("report", doc.EvalID).wantExit(0, "name-"+marker, "title-"+marker, "log-"+marker, "body-"+marker)
			if steps := fmt.Sprint(doc.Holdouts.Steps); steps != map[string]string{"count": "[]", "steps": "[{holdout_001 [step_1: pass step_2: fail]}]"}[tc.feedback] && name != "crash" {
				t.Errorf("the steps are %s", steps)
			}
			if body := p.gateComments()[0].Body; !strings.Contains(body, "`sigil-ci report "+doc.EvalID+"` opens it for `ci`") {
				t.Errorf("the comment is %s", body)
			}
		})
	}
}

func TestAnAuthorWhoOverfitsGetsFewAttemptsAndNoAllow(t *testing.T) {
	t.Parallel()
	w := hiddenWorld(t, withHoldout(project(2, autoPolicy)), "")
	w.earnTrust()
	w.open(w.harmless()).ci().want("ALLOW")

	p, feedback := w.open(breaking("secret")), 0
	for variant := range 50 {
		// The last ones would pass, but by then the author has had its attempts.
		p.push(files{"routes/secret.json": fmt.Sprintf(`{"then": %d, "body": "%d"}`, map[bool]int{true: 200, false: 500}[variant >= 45], variant)})
		if out := p.ci(); variant < 3 {
			out.want("BLOCK holdout_failed")
			p.wantStatus("failure", "sigil: BLOCK — 2/3 passed, 1 failed, 1 regression; holdout failed")
			feedback++
		} else if doc := out.want("REVIEW attempts_exhausted"); doc.Holdouts.State != result.HoldoutsExhausted || doc.Counts.Total != 2 {
			feedback++
		}
	}
	if feedback != 3 {
		t.Errorf("the author heard from the holdouts %d times", feedback)
	}
	p.review("reviewer", "APPROVE")
	p.ci().want("REVIEW attempts_exhausted")
	p.wantStatus("failure", "sigil: REVIEW — 2/2 passed; attempts exhausted")
	p.say("reviewer", "/sigil rerun")
	p.ci().want("ALLOW")
}

func TestNewPullRequestsDrawOnTheAuthorsAttempts(t *testing.T) {
	t.Parallel()
	w := hiddenWorld(t, withHoldout(project(1, shadowPolicy)), "[holdout]\nmax_attempts_per_author = 2")
	var runs []*running
	for range 4 {
		runs = append(runs, w.start("ci", w.open(breaking("secret").with(w.harmless())).name(), "--format", "json"))
	}
	var got []string
	for _, run := range runs {
		got = append(got, summary(run.wait().docs()[0]))
	}
	slices.Sort(got)
	if want := "[BLOCK holdout_failed BLOCK holdout_failed REVIEW attempts_exhausted REVIEW attempts_exhausted]"; fmt.Sprint(got) != want {
		t.Errorf("four overlapping runs gave %v", got)
	}
}

func TestATreeThatFailedKeepsItsFailure(t *testing.T) {
	t.Parallel()
	w := hiddenWorld(t, withHoldout(project(1, shadowPolicy)), "")
	change := files{"routes/secret.json": failing(5)}
	p := w.open(change)
	first := p.ci().want("REVIEW holdout_failed")
	kept := func(out outcome) {
		t.Helper()
		if doc := out.want("REVIEW holdout_failed"); doc.EvalID != first.EvalID && doc.ReusedFrom != first.EvalID || out.stderr != "" {
			t.Errorf("it was rolled again: %s", out)
		}
	}
	kept(p.ci())
	p.push(nil)
	kept(p.ci("--evidence-dir", "evidence"))
	kept(w.open(change).ci())

	p.say("reviewer", "/sigil rerun")
	if out := p.ci(); out.want("REVIEW holdout_failed").ReusedFrom != "" || !strings.Contains(out.stderr, "running the holdouts") {
		t.Errorf("the rerun ran nothing: %s", out)
	}
}

func TestHoldoutsThatCannotCount(t *testing.T) {
	t.Parallel()
	w := hiddenWorld(t, withHoldout(project(2, shadowPolicy)), "")
	p := w.open(breaking("secret"))
	unavailable := func(out outcome, verdict string, state result.HoldoutState) {
		t.Helper()
		if doc := out.want(verdict); doc.Counts.Passed != 2 || doc.Counts.Total != 2 || doc.Holdouts.State != state || doc.Holdouts.Failed != 0 {
			t.Errorf("unexpected %s", out)
		}
	}
	token := w.env["GITHUB_TOKEN"]
	w.env["GITHUB_TOKEN"] = w.token(`"contents": "read", "statuses": "write", "pull_requests": "write"`)
	unavailable(p.ci("--evidence-dir", "withheld"), "REVIEW holdouts_unavailable", result.HoldoutsWithheld)
	w.run("evidence", "verify", "withheld").wantExit(2)
	w.env["GITHUB_TOKEN"], w.env["GITHUB_ACTIONS"] = token, "true"
	unavailable(p.ci("--dry-run"), "REVIEW holdouts_unavailable", result.HoldoutsUnavailable)
	delete(w.env, "GITHUB_ACTIONS")
	p.ci("--dry-run").want("BLOCK holdout_failed")

	delete(w.env, "AGE_KEY")
	unavailable(p.ci(), "REVIEW holdouts_unavailable decide_failed", result.HoldoutsUnavailable)
	w.env["AGE_KEY"] = must(keys.Generate()).FileText()
	unavailable(p.ci().wantExit(1, "not sealed to this key"), "REVIEW holdouts_unavailable", result.HoldoutsUnavailable)
}

func TestHoldoutsAreSkippedOnceTheVisibleResultsBlock(t *testing.T) {
	t.Parallel()
	w := hiddenWorld(t, withHoldout(project(2, shadowPolicy)), "")
	out := w.open(breaking("r1", "secret")).ci()
	if doc := out.want("BLOCK regression low_satisfaction"); doc.Holdouts.State != result.HoldoutsSkipped || strings.Contains(out.stderr, "holdouts") {
		t.Errorf("unexpected %s", out)
	}
}

func TestABrokenHoldoutIsIncompleteAndUnnamed(t *testing.T) {
	t.Parallel()
	w := hiddenWorld(t, project(1, shadowPolicy).with(files{"scenarios/api/" + marker + ".lua.age": "return " + marker + " +"}), "")
	out := w.open(w.harmless()).ci()
	if doc := out.want("REVIEW eval_incomplete"); strings.Contains(out.String(), marker) {
		t.Errorf("it leaks: %s", out)
	} else {
		w.run("report", doc.EvalID).wantExit(0, marker+".lua.age:1")
		w.env["AGE_KEY"] = must(keys.Generate()).FileText()
		w.run("report", doc.EvalID).wantExit(3)
	}
}

func TestKeepingHoldouts(t *testing.T) {
	t.Parallel()
	w := newWorld(t, project(2, shadowPolicy+"# A remark that must survive.\n"))
	ci, path := w.env["AGE_KEY"], func(name string) string { return filepath.Join(w.clone, name) }
	w.run("scenario", "seal", "scenarios/api/r2.lua").wantExit(3, "keys add-self")
	delete(w.env, "AGE_KEY")
	w.run("keys", "add-self", "reviewer").wantExit(0, "saved a new identity")
	w.run("scenario", "seal", "scenarios/api/r2.lua").wantExit(0, "already in git history")
	w.run("scenario", "seal", "routes/x.lua").wantExit(3, "no service's scenario folder")

	w.env["EDITOR"] = `f() { stat -c %a "$1" "$(dirname "$1")"; sed -i s,/\",/r1\", "$1"; }; f`
	w.run("scenario", "edit", "scenarios/api/new").wantExit(0, "600\n700\n", "sealed scenarios/api/new.lua.age")
	sealed := must(os.ReadFile(path("scenarios/api/new.lua.age")))
	w.env["EDITOR"] = "false"
	w.run("scenario", "edit", "scenarios/api/new.lua.age").wantExit(3, "is unchanged")
	w.run("keys", "remove", "reviewer").wantExit(3, "nobody who can open")
	w.run("keys", "add", "ci", strings.Split(ci, "\n")[1]).wantExit(3, "want one age public key")
	if !bytes.Equal(sealed, must(os.ReadFile(path("scenarios/api/new.lua.age")))) {
		t.Error("a refused command changed a holdout")
	}
	w.wantNothingLeft()

	w.run("keys", "add", "ci", w.identity.Recipient()).wantExit(0, "sealed 2 files again")
	w.run("keys", "list").wantExit(0, "reviewer", "(yours)", w.identity.Recipient())
	w.run("scenario", "open", "scenarios/api/new.lua.age").wantExit(0, `sigil.get("/r1")`)
	w.run("keys", "remove", "reviewer").wantExit(0)
	w.run("scenario", "open", "scenarios/api/new.lua.age").wantExit(3, "not sealed to this key", "keys add")
	if text := string(must(os.ReadFile(path(configPath)))); !strings.Contains(text, "# A remark that must survive.") {
		t.Errorf("the config is now %s", text)
	}

	w.git(w.clone, "add", "--all")
	w.git(w.clone, "commit", "--message", "Hide two scenarios")
	w.git(w.clone, "push", w.pushURL(), "HEAD:main")
	w.env["AGE_KEY"] = ci
	if doc := w.open(breaking("r2")).ci().want("BLOCK holdout_failed"); doc.Holdouts.Total != 2 || doc.Holdouts.Failed != 1 || len(doc.Scenarios) != 1 {
		t.Errorf("unexpected %+v", doc)
	}
}

func TestReplay(t *testing.T) {
	t.Parallel()
	w := hiddenWorld(t, withHoldout(project(21, shadowPolicy+"[scenario.env]\nWANT = { from = \"WANT\" }")).with(files{
		"scenarios/api/r2.lua": `return { priority = "P1", run = function()
			local drawn = math.random(1e9)
			expect(sigil.get("/r2").status == 200 or drawn == 0, "drew " .. drawn)
		end }`,
		"scenarios/api/r3.lua": `return { priority = "P1", run = function() expect(sigil.env("WANT") == nil) end }`,
	}), "")
	doc := w.open(breaking("r2")).ci().want("REVIEW regression")
	other := w.open(breaking("r2").with(w.harmless())).ci().want("REVIEW regression")
	failure := func(d report.Document) string {
		return d.Scenarios[slices.IndexFunc(d.Scenarios, func(s result.Scenario) bool { return s.Outcome == decide.Regressed })].Failure
	}
	if doc.Provenance.Seed == other.Provenance.Seed || failure(doc) == failure(other) {
		t.Fatalf("two trees drew the same: %s", failure(doc))
	}

	w.land(files{"scenarios/api/r2.lua": deleted})
	w.clone = w.freshClone("--depth=1")
	w.wantNoWrites(func() { w.run("replay", doc.EvalID).wantExit(0, "SAME", "0 differences in 21 visible scenarios") })
	w.env["WANT"] = "something"
	var replay report.Replay
	if err := json.Unmarshal([]byte(w.run("replay", doc.EvalID, "--format", "json").wantExit(1).stdout), &replay); err != nil {
		t.Fatal(err)
	}
	if want := []report.Difference{{What: "r3", Was: "passed", Now: "already_failing"}}; !slices.Equal(replay.Differences, want) {
		t.Errorf("the differences are %+v", replay.Differences)
	}
	w.run("replay", "20260101-000000000000").wantExit(3, "has no eval")
}
