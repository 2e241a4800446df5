package verdicts

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestEachRowOfTheOutcomeTable(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	const always, never, onlyFirstPasses = `{"then": 500}`, "{}", `{"statuses": [200], "then": 500}`
	// How many runs there are depends on the time, so each side's failures are counted as "all", "all but N" or "N".
	rows := map[string]struct {
		baseline, pr   string
		want           decide.Outcome
		failures, hint string
		addedLater     bool
	}{
		"passes":              {baseline: never, pr: never, want: decide.Passed},
		"fixed":               {baseline: always, pr: never, want: decide.Passed},
		"newer":               {baseline: always, pr: always, want: decide.Skipped, failures: "all, all", addedLater: true},
		"newer-but-regressed": {baseline: never, pr: always, want: decide.Regressed, failures: "all, 0", addedLater: true},
		"broken":              {baseline: always, pr: always, want: decide.AlreadyFailing, failures: "all, all"},
		"half-mended":         {baseline: always, pr: world.Failing(1), want: decide.AlreadyFailing, failures: "1, all"},
		"regressed":           {baseline: never, pr: always, want: decide.Regressed, failures: "all, 0"},
		"regressed-from-flaky": {
			baseline: `{"statuses": [200,500,500,500,500,500,500,500,500,500,500]}`,
			pr:       always, want: decide.Regressed, failures: "all, 10",
		},
		"colder":  {baseline: world.Failing(1), pr: world.Failing(4), want: decide.Regressed, failures: "4, 1", hint: "fresh start"},
		"as-cold": {baseline: world.Failing(1), pr: world.Failing(1), want: decide.Flaky, failures: "1, 1"},
		"needs-a-reset": {
			baseline: onlyFirstPasses, pr: onlyFirstPasses, want: decide.Flaky, failures: "all but 1, all but 1", hint: "reset hook",
		},
	}
	failures := func(runs result.Runs) string {
		switch runs.Total - runs.Failed {
		case 0:
			return "all"
		case 1:
			return "all but 1"
		}
		return fmt.Sprint(runs.Failed)
	}
	base, change, later := world.Project(0, world.ShadowPolicy), world.Files{}, world.Files{}
	for name, row := range rows {
		base["routes/"+name+".json"], change["routes/"+name+".json"] = row.baseline, row.pr
		tree := base
		if row.addedLater {
			tree = later
		}
		tree["scenarios/api/"+name+".lua"] = world.Checks(name, "P1")
	}
	w := world.NewWorld(t, base)
	p := w.Open(change)
	w.Land(later)
	doc := p.CI().Want("BLOCK regression low_satisfaction low_confidence")
	for _, s := range doc.Scenarios {
		row := rows[s.ID]
		if s.Outcome != row.want || s.Outcome != decide.Passed && failures(s.PR)+", "+failures(s.Baseline) != row.failures ||
			!strings.Contains(s.Hint, row.hint) || (s.Hint == "") != (row.hint == "") {
			t.Errorf("%s: got %+v, want %+v", s.ID, s, row)
		}
	}
	if want := (decide.Tally{Total: 11, Passed: 4, Failed: 6, Regressions: 4, Skipped: 1}); doc.Counts != want ||
		len(doc.Scenarios) != 11 || doc.Satisfaction != 4.0/10 || doc.Confidence != 8.0/11 {
		t.Errorf("the counts are %+v, satisfaction %v, confidence %v", doc.Counts, doc.Satisfaction, doc.Confidence)
	}
}

func TestAFaultInSomeRunsIsANewFlake(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	var requests atomic.Int32
	pr := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/r2" && requests.Add(1)%3 == 0 {
			w.WriteHeader(http.StatusInternalServerError)
		}
	}))
	defer pr.Close()
	baseline := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer baseline.Close()
	w := world.NewWorld(t, world.Project(2, "").With(world.Files{world.ConfigPath: world.ExternalConfig + "[eval]\nresponse_diff = 'off'"}))
	out := w.Open(w.Harmless()).CI("--pr-endpoint", pr.URL, "--baseline-endpoint", baseline.URL)
	if s := out.Want("REVIEW low_satisfaction new_flake low_confidence").Scenarios[1]; s.PR != (result.Runs{Total: 33, Failed: 11}) {
		t.Errorf("got %+v", s)
	}
}

func TestATimeOutAtEveryStartIsARegression(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	// The first request sends the scenario into an endless loop.
	w := world.NewWorld(t, world.Project(2, world.ShadowPolicy).
		With(world.Files{"scenarios/api/r2.lua": `return { priority = "P1", budget = { max_seconds = 3 }, run = function()
		if sigil.get("/r2").status == 202 then while true do end end
	end }`}))
	doc := w.Open(world.Files{"routes/r2.json": `{"statuses": [202]}`}).CI().Want("BLOCK regression low_satisfaction low_confidence")
	if s := doc.Scenarios[1]; s.FailureClass != "timeout" || s.PR.Failed != 1 || !strings.Contains(s.Failure, "max_seconds") {
		t.Errorf("got %+v", s)
	}
	w.WantNothingLeft()
}

func TestEachFinding(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	touchConfig := world.Files{world.ConfigPath: "# edited"}
	for name, tc := range map[string]struct {
		scenarios    int
		tables       string
		base, change world.Files
		want, status string
		says         string
	}{
		"a P0 regression within the rate": {
			scenarios: 20, change: world.Breaking("r1"), want: "BLOCK regression", status: "BLOCK — 19/20 passed, 1 failed, 1 regression",
		},
		"a P1 regression within the rate": {
			scenarios: 20, change: world.Breaking("r2"), want: "REVIEW regression", status: "REVIEW — 19/20 passed, 1 failed, 1 regression",
		},
		"P1 regressions over the rate": {scenarios: 20, change: world.Breaking("r2", "r3"), want: "BLOCK regression low_satisfaction",
			status: "BLOCK — 18/20 passed, 2 failed, 2 regressions"},
		"an intended change": {scenarios: 2,
			change: world.Breaking("r1", "r2").With(world.Files{
				"scenarios/api/r1.lua": "-- edited", "scenarios/api/r2.lua": world.Deleted,
			}),
			want:   "REVIEW regression low_satisfaction governance_files_changed",
			status: "REVIEW — 0/2 passed, 2 failed, 2 regressions; governance files changed"},
		"most already fail": {
			scenarios: 3, base: world.Breaking("r2", "r3"), want: "BLOCK low_satisfaction",
			status: "BLOCK — 1/3 passed, 2 failed, 0 regressions",
		},
		"some already fail": {
			scenarios: 3, base: world.Breaking("r2"), want: "REVIEW low_satisfaction",
			status: "REVIEW — 2/3 passed, 1 failed, 0 regressions",
		},
		"a P0 already fails": {
			scenarios: 20, base: world.Breaking("r1"), want: "REVIEW low_satisfaction",
			status: "REVIEW — 19/20 passed, 1 failed, 0 regressions",
		},
		"a flaky P0": {
			scenarios: 5, base: world.Files{"routes/r1.json": world.Failing(1)},
			want: "REVIEW shadow_mode_cap", status: "REVIEW — clean (5/5 passed); capped by shadow mode (ceiling: review)",
		},
		"runs that disagree": {
			scenarios: 2, base: world.Files{"routes/r2.json": `{"statuses": [200], "then": 500}`},
			want: "REVIEW low_confidence", status: "REVIEW — 2/2 passed; low confidence",
		},
		"a reset hook makes them agree": {scenarios: 2, tables: "[scenario.reset]\nmethod = \"POST\"\npath = \"/reset\"",
			base: world.Files{"routes/r2.json": `{"statuses": [200], "then": 500}`}, want: "REVIEW shadow_mode_cap",
			status: strings.TrimPrefix(world.CappedStatus, "sigil: ")},
		"the change exits at once": {scenarios: 1, change: world.Files{"crash-at-start": ""}, want: "BLOCK pr_deploy_failed",
			status: "BLOCK — the change does not start", says: "cannot open the database"},
		"the change never becomes healthy": {scenarios: 1,
			base:   world.Files{world.ConfigPath: world.DeployConfig("health_timeout = 5") + world.ShadowPolicy},
			change: world.Files{"never-healthy": ""},
			want:   "BLOCK pr_deploy_failed", status: "BLOCK — the change does not start", says: "503"},
		"the change does not build": {scenarios: 1,
			base:   world.Files{world.ConfigPath: world.DeployConfig(`build = "test ! -e bad"`) + world.ShadowPolicy},
			change: world.Files{"bad": ""},
			want:   "BLOCK pr_deploy_failed", status: "BLOCK — the change does not start", says: "did not build"},
		"it does not start, and edits the config": {scenarios: 1, change: touchConfig.With(world.Files{"crash-at-start": ""}),
			want:   "REVIEW pr_deploy_failed governance_files_changed",
			status: "REVIEW — the change does not start, governance files changed"},
		"the baseline does not start": {scenarios: 1, base: world.Files{"crash-at-start": ""},
			change: world.Files{"crash-at-start": world.Deleted},
			want:   "REVIEW baseline_deploy_failed", status: "REVIEW — the baseline does not start"},
		"a Lua syntax error": {scenarios: 2, base: world.Files{"scenarios/api/r2.lua": "return {\n  run = function( end }"},
			want: "REVIEW eval_incomplete", status: "REVIEW — 1/1 passed; eval incomplete", says: "scenarios/api/r2.lua:2"},
		"an endless loop past the budget": {scenarios: 1, tables: "[eval]\nbudget_seconds = 2",
			base: world.Files{"scenarios/api/r1.lua": `return { priority = "P0", run = function() while true do end end }`},
			want: "REVIEW eval_incomplete", status: "REVIEW — eval incomplete", says: "budget"},
		"an expired eval": {
			scenarios: 1, tables: "[eval]\nmax_eval_age = \"1ns\"", want: "REVIEW eval_expired",
			status: "REVIEW — 1/1 passed; eval expired",
		},
		"no scenarios": {want: "REVIEW no_scenarios", status: "REVIEW — no scenarios"},
		"no config": {base: world.Files{world.ConfigPath: world.Deleted}, change: touchConfig,
			want: "REVIEW not_configured", status: "REVIEW — not configured",
			says: "main has no .sigil/sigil.toml"},
		"a broken config": {
			tables: "min_satisfation = 0.9", want: "REVIEW not_configured", status: "REVIEW — not configured", says: "min_satisfaction",
		},
		"a never_auto path": {scenarios: 1, tables: "never_auto = [\"payment\"]\n[risk.tags]\npayment = [\"pay/**\"]",
			change: world.Files{"pay/x": ""},
			want:   "REVIEW never_auto", status: "REVIEW — 1/1 passed; tagged never_auto"},
		"a quarantined regression": {scenarios: 3, tables: "[eval]\nquarantine = { r1 = \"2999-01-01\" }", change: world.Breaking("r1"),
			want: "REVIEW shadow_mode_cap", status: strings.TrimPrefix(world.CappedStatus, "sigil: "), says: `"quarantined":true`},
		"a quarantine that has ended": {scenarios: 2, tables: "[eval]\nquarantine = { r1 = \"2020-01-01\" }", change: world.Breaking("r1"),
			want: "BLOCK regression low_satisfaction", status: "BLOCK — 1/2 passed, 1 failed, 1 regression"},
		"files saved on Windows": {scenarios: 2, base: world.Files{
			world.ConfigPath:        "\ufeff" + strings.ReplaceAll(world.DeployConfig("")+world.ShadowPolicy, "\n", "\r\n"),
			"scenarios/api/r2.lua":  world.Deleted,
			"scenarios/api/é x.lua": "\ufeff" + strings.ReplaceAll(world.Checks("r2", "P1"), "\n", "\r\n"),
		}, want: "REVIEW shadow_mode_cap", status: strings.TrimPrefix(world.CappedStatus, "sigil: ")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := world.NewWorld(t, world.Project(tc.scenarios, world.ShadowPolicy+tc.tables).With(tc.base))
			p := w.Open(w.Harmless().With(tc.change))
			out := p.CI("--service", "api")
			doc := out.Want(tc.want)
			out.WantExit(out.Exit, tc.says)
			p.WantStatus("failure", "sigil: "+tc.status)
			if doc.ModeCapped != strings.HasSuffix(tc.want, "_cap") {
				t.Errorf("mode_capped is %v", doc.ModeCapped)
			}
			w.WantNothingLeft()
		})
	}
}

func TestGovernancePaths(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Project(1, world.ShadowPolicy+"[[scenarios]]\npath = \"scenarios\"\n[[scenarios]]\npath = \"checks\"").
		With(world.Files{"docs/CODEOWNERS": "* @owner\n"}))
	for _, path := range []string{
		".sigil/x", ".SIGIL/x", "scenarios/other/x.lua", "checks/api/x.txt", ".GitHub/workflows/x.yml", "a/b/action.yaml", "CODEOWNERS",
	} {
		w.Open(world.Files{path: "x"}).CI().WantExit(1, path).Want("REVIEW governance_files_changed")
	}
	w.Open(world.Files{"docs/CODEOWNERS": world.Deleted, "docs/owners.txt": "* @owner\n"}).CI().Want("REVIEW governance_files_changed")
	w.Open(world.Files{".sigil/types/sigil.lua": "x"}).CI().Want("REVIEW shadow_mode_cap")

	many := world.Files{"zz/.keep": "", ".github/last": ""}
	for i := range 5000 {
		many[fmt.Sprintf(".a/%d/%d", i/100, i)] = ""
	}
	w.Open(many).CI().WantExit(1, ".github/last").Want("REVIEW governance_files_changed")
}

func TestTheMergeResultAsSubject(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Project(2, world.ShadowPolicy+"[eval]\nsubject = \"merge\"").With(world.Files{
		"routes/r1.json": `{"clashes": ["a", "b"]}`,
	}))
	clashing, conflicting := w.Open(world.Files{"a": "1"}), w.Open(world.Files{"b": "mine"})
	tip := w.Land(world.Files{"b": "theirs"})
	if doc := clashing.CI().Want("BLOCK regression low_satisfaction"); doc.BaselineSHA != tip {
		t.Errorf("the baseline is %s, not the tip", doc.BaselineSHA)
	}
	conflicting.CI().Want("REVIEW merge_conflict")
	conflicting.WantStatus("failure", "sigil: REVIEW — merge conflict")
}

func TestOnlyGatedBasesCanAllow(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.TrustedWorld(t, "[ci]\nbase_branches = [\"release\"]")
	for base, want := range map[string]string{"release": "ALLOW", "side": "REVIEW base_not_gated"} {
		w.Commit(base, w.Tip("main"), w.Harmless())
		p := w.OpenAgainst(base, w.Harmless())
		p.CI().Want(want)
		if posted := w.Statuses(p.Head); posted[0].Context != "sigil/api@"+base || w.Status(p.Head, "sigil/api").State != "" {
			t.Errorf("the statuses are %+v", posted)
		}
	}
}

func TestTheExternalBackend(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	answering := func(status int) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }))
		t.Cleanup(server.Close)
		return server.URL
	}
	good, bad := answering(http.StatusOK), answering(http.StatusTeapot)
	w := world.NewWorld(t, world.Project(1, "").With(world.Files{
		world.ConfigPath: world.ExternalConfig,
	}))
	p := w.Open(w.Harmless())
	p.CI().WantExit(1, "--pr-endpoint").Want("REVIEW eval_incomplete")
	p.CI("--pr-endpoint", good, "--baseline-endpoint", good).Want("REVIEW shadow_mode_cap")
	p.CI("--pr-endpoint", bad, "--baseline-endpoint", good).WantExit(2, "418").Want("BLOCK regression low_satisfaction")
}

func TestScenariosGetTheirVariablesAndSecretsStayMasked(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Project(1, world.ShadowPolicy+"[scenario.env]\nPLAIN = \"literal\"\nKEY = { from = \"TEST_KEY\" }").
		With(world.Files{
			"scenarios/api/lib/keyed.lua": `return function(path) return sigil.post(path, { key = sigil.env("KEY") }) end`,
			"scenarios/api/r1.lua": `local keyed = require("lib.keyed")
			return { priority = "P0", run = function()
				expect(sigil.env("PLAIN") == "literal" and sigil.env("GITHUB_TOKEN") == nil and #sigil.env("KEY") == 16)
				expect(keyed("/r1").body == "")
			end }`,
		}))
	w.Env["TEST_KEY"] = "dummy-secret-123"
	out := w.Open(world.Files{"routes/r1.json": `{"parrot": true}`}).CI().WantExit(2, "r1.lua:4", "key")
	if strings.Contains(out.String(), w.Env["TEST_KEY"]) {
		t.Errorf("the secret is in %s", out)
	}
}

func TestAConfigWrittenForSigil(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	recipient := world.Must(keys.Generate()).Recipient()
	w := world.NewWorld(t, world.Project(1, world.ShadowPolicy+fmt.Sprintf(`opa = { policy_path = ".sigil/p.rego", required = true }
[judge]
model = "any"
[generate]
[browser]
[feedback]
[observability.otlp]
[attestation]
enabled = false
[ledger]
backend = "git"
auto_sync = true
sync_retry = 3
[keys]
ci = { public_key = %q, role = "ci" }`, recipient)).With(world.Files{".sigil/p.rego": "package sigil\ndecide := \"allow\""}))
	if got := w.Open(w.Harmless()).CI().Want("REVIEW shadow_mode_cap").Warnings; len(got) != 1 ||
		!strings.Contains(got[0], "[judge], [generate], [browser], [feedback], [observability]") {
		t.Errorf("the warnings are %q", got)
	}
	w.Run("keys", "list").WantExit(0, recipient)
	for text, says := range map[string]string{
		"[security]":                    ":2: [security] is not supported",
		"[[plugins]]":                   ":2: [plugins] is not supported",
		"[attestation]\nenabled = true": ":2: an enabled [attestation] is not supported",
		"[services.a.deploy]\nbackend = \"Kubernetes\"\nkubernetes.namespace = \"a\"": ":3: the kubernetes backend is not supported",
		"policy.a.opa.required = true": "is required, and no policy is enabled",
		"keys.a = { role = \"ci\" }":   "takes public_key and role",
		"ledger.auto_sync = \"yes\"":   "ledger.auto_sync",
	} {
		world.WriteFiles(t, w.Clone, world.Files{world.ConfigPath: "\n" + text})
		w.Run("scenario", "list").WantExit(3, says)
	}
}
