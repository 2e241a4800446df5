package config_test

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"filippo.io/age"
	"github.com/google/go-cmp/cmp"
	"golang.org/x/crypto/ssh"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

const (
	external = "[deploy]\nbackend = \"external\"\n"
	process  = "[deploy]\nbackend = \"process\"\nprocess.command = \"./server\"\n"
)

func parse(t testing.TB, text string) *config.Config {
	t.Helper()
	c, err := config.Parse([]byte(text))
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return c
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(config.Config{})); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestDefaults(t *testing.T) {
	c := parse(t, "default_service = \"api\"\n"+process)
	service, err := c.Service("api")
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "service", service, config.Service{
		Name: "api", ScenarioRoots: []string{"scenarios/api"}, StatusContext: "sigil/api",
		Coverage: config.Coverage{Mode: config.CoverageReview, Mutants: 60},
		Explore:  config.Explore{Time: 20 * time.Second},
		Deploy: config.Deploy{
			Backend: "process", Isolation: "sandbox", Network: "none",
			BuildNetwork: "public", BuildTimeout: 900 * time.Second, StartupTimeout: 120 * time.Second,
			HealthTimeout: 30 * time.Second, TeardownTimeout: 600 * time.Second,
			Process:   config.Process{Command: "./server", WorkingDir: "."},
			Container: config.Container{Dockerfile: "Dockerfile", Context: "."},
			Compose:   config.Compose{Command: "docker compose"},
		},
		Policy: config.Policy{
			MinSatisfaction: 0.95, MinConfidence: 0.8, MaxRegressionRate: 0.05,
			Window: 10, MaxHumanOverride: 0.1, MaxBadRate: 0.02, TrustDecayDays: 7, Settle: 24 * time.Hour,
			NewScenarios: config.NewScenariosReview, OPA: config.OPA{Entrypoint: "data.sigil.decide", Timeout: 30 * time.Second},
		},
		MaxEvalAge: 24 * time.Hour, MaxLedgerStaleness: time.Minute,
	})
	equal(t, "eval", c.Eval, config.Eval{
		Subject: "head", Budget: 600 * time.Second, ScenarioConcurrency: 1,
		MaxEvalAge: 24 * time.Hour, ResponseDiff: "breaking",
	})
	equal(t, "holdout", c.Holdout, config.Holdout{Feedback: "count", MaxAttempts: 3, MaxAttemptsPerAuthor: 50})
	equal(t, "ledger", c.Ledger, config.Ledger{Remote: "origin", Branch: "sigil/ledger", MaxStalenessForAllow: time.Minute})
	equal(t, "ci", c.CI, config.CI{StatusContext: "sigil/{service}", ApprovalResolvesReview: true})
}

func TestWrittenValuesReplaceOnlyTheirOwnDefaults(t *testing.T) {
	c := parse(t, process+`isolation = "none"
cache = ["~/.cache/go-build/"]
health_timeout = 0.5
[scenario.reset]
path = "/reset"
[eval]
max_eval_age = "1h"
allowed_origins = ["HTTPS://Example.com/"]
[policy.api]
mode = "auto"
min_satisfaction = 1
max_regression_rate = 0
audit_rate = 0.25
never_auto = ["payment"]
settle = "0s"
opa.policy_path = "./policy/a.rego"
[ledger]
max_staleness_for_allow = "5s"
[ci]
approval_resolves_review = false
`)
	service, _ := c.Service("api")
	equal(t, "policy", service.DecidePolicy(), decide.Policy{
		Mode: decide.ModeAuto, MinSatisfaction: 1, MinConfidence: 0.8, AuditRate: 0.25, NeverAuto: []string{"payment"},
		MaxEvalAge: time.Hour, MaxLedgerStaleness: 5 * time.Second,
	})
	equal(t, "settle", service.Policy.Settle, 0)
	equal(t, "opa", service.Policy.OPA, config.OPA{
		Enabled: true, PolicyPath: "policy/a.rego", Entrypoint: "data.sigil.decide", Timeout: 30 * time.Second,
	})
	equal(t, "network", service.Deploy.Network, config.NetworkHost)
	equal(t, "cache", service.Deploy.Cache, []config.HomePath{".cache/go-build"})
	equal(t, "health_timeout", service.Deploy.HealthTimeout, 500*time.Millisecond)
	equal(t, "reset", c.Scenario.Reset, []config.ResetHook{{Method: "POST", Path: "/reset"}})
	equal(t, "origins", c.Eval.AllowedOrigins, []config.Origin{"https://example.com"})
	equal(t, "approval", c.CI.ApprovalResolvesReview, false)
}

func TestMistakesNameLineCauseAndWayOut(t *testing.T) {
	const unit = "[[checks]]\nname = \"unit\"\ncommand = \"make test\"\n"
	for _, row := range []struct {
		text        string
		line        int
		cause, next string
	}{
		{"[eval]\n\nsubject = head", 3, "invalid TOML", "quotes"},
		{"[ci]\ncomment = true\ncomment = false", 3, "invalid TOML", "once"},
		{"[[checks]]\ncommand = \"x\"", 1, "checks.name is required", `"unit"`},
		{"[[checks]]\nname = \"unit\"", 1, "checks.command is required", "go test"},
		{unit + unit, 5, `"unit", which another check has`, "choose another"},
		{"[[checks]]\nname = \"Coverage\"\ncommand = \"x\"", 2, `"Coverage", which another check has`, "holdouts"},
		{unit + "report = \"out.xml\"", 4, `checks.report has no effect with format = "exit"`, `"junit"`},
		{unit + "format = \"sarif\"\ncoverage = \"a\"", 5, "checks.coverage has no effect", "runs the tests"},
		{unit + "format = \"junit\"\nreport = \"/tmp/a.xml\"", 5, "can match no path", "root"},
		{unit + "uses_service = true\n[deploy]\nbackend = \"none\"", 4, "uses_service needs a service", "backend"},
		{"[deploy]\nbackend = \"none\"\nhealth_check = \"/\"", 3, `has no effect with backend = "none"`, "remove"},
		{"[ci]\ncoment = true", 2, "unknown key ci.coment", `"comment"`},
		{"[ci]\nComment = true", 2, "unknown key ci.Comment", `"comment"`},
		{"[ci]\nzzz = 1\naaa = 1", 2, "ci.zzz", "the keys here are"},
		{"\n[polcy.api]", 2, "unknown key polcy", `"policy"`},
		{external + `default_service = "api"`, 3, "unknown key deploy.default_service", "top level"},
		{"[eval]\nmin_satisfaction = 1", 2, "unknown key", "[policy.SERVICE]"},
		{"[policy]\nmode = \"auto\"", 2, "policy.mode belongs to no service", "[policy.SERVICE]"},
		{"[[scenarios]]\npath = \"a\"\n[[scenarios]]\npth = \"b\"", 4, "scenarios.pth", `"path"`},
		{"[[scenario.reset]]\npath = \"/a\"\n[[scenario.reset]]\npath = \"/b\"\n[scenario.reset.headers]\n\"a b\" = \"c\"",
			6, "HTTP header", "spaces"},
		{"[policy.api]\nmode = \"automerge\"", 2, `"automerge" (want shadow, advisory or auto)`, `"auto"`},
		{"[policy.api]\nmin_satisfaction = 95", 2, "95 is out of range (want 0 to 1)", "0.95"},
		{"[policy.api]\nmin_satisfaction = nan", 2, "out of range", "0.95"},
		{"[policy.api]\nwindow = 0", 2, "out of range", "default"},
		{"[policy.api]\nwindow = 1.5", 2, "want a whole number, found 1.5", "digits"},
		{"[policy.api]\nsettle = \"7d\"", 2, "want a duration", "48h"},
		{"[policy.api]\nnever_auto = \"payment\"", 2, "want a list", "brackets"},
		{"[eval]\ndiff_ignore = [\"header a b\"]", 2, "not a JSON path", "header x-build"},
		{"[eval]\nmax_eval_age = 24", 2, "want a duration, found 24", "unit"},
		{"[eval]\nmax_eval_age = \"0s\"", 2, "positive", "unit"},
		{"[eval]\nbudget_seconds = 9223372036854775807", 2, "out of range", "default"},
		{"[eval]\nquarantine = { \"a/b\" = \"soon\" }", 2, `eval.quarantine."a/b": want a date`, "2030-01-31"},
		{"[eval]\nallowed_origins = [\"https://example.com/path\"]", 2, "want an origin", "https://"},
		{"[eval]\ndenied_capabilities = [\"exce\"]", 2, "unknown value", `"exec"`},
		{"[eval]\nscenario_concurrency = 2\n[scenario.reset]\npath = \"/r\"", 2, "reset hooks", "set it to 1"},
		{"[scenario.reset]\npath = \"/r\"\nservice = \"db\"", 3, "not in [eval] services", "origin"},
		{"[scenario.reset]\npath = \"//example.com/r\"", 2, "URL path", "/test/reset"},
		{"[scenario.env]\nA = 1", 2, "want a string or", "quotes"},
		{"[scenario.env]\nA = { from = \"AGE_KEY\" }", 2, "own secret", "separate"},
		{"[scenario.env]\n\"A=B\" = \"c\"", 2, "not a variable's name", "letters"},
		{"[ci]\ncomment = \"true\"", 2, "want true or false", "quotes"},
		{"[ci]\napprovers = [\"@reviewer\"]", 2, "login", "without"},
		{"[ci]\nbase_branches = [\"release/*\"]", 2, "not a branch name", "wildcards"},
		{"[ci]\nstatus_context = \"a@b\"", 2, `no "@"`, "default"},
		{"ci = 1", 1, "want a table", "[ci]"},
		{"[ledger]\nremote = \"--upload-pack=x\"", 2, "remote's name", "origin"},
		{"[ledger.signers]\nci = \"ssh-ed25519 AAAA\"", 2, "Ed25519", "ssh-ed25519"},
		{"[risk.path_rules]\nr3 = [\n  \"a/**\",\n  \"b/[\",\n]", 4, "not a valid glob", "close"},
		{"[risk.path_rules]\nr3 = [\"auth/\"]", 2, "can match no path", "folder/**"},
		{"[risk.tags]\npay = [\"!a\"]", 2, "negated", "list"},
		{"[[scenarios]]\npath = \"a/../../b\"", 2, "leaves the repository", "root"},
		{"[[scenarios]]\npath = \"/etc\"", 2, "leaves the repository", "root"},
		{"[[scenarios]]\npath = \"./\"", 2, "repository's root", "folder"},
		{external + "[[scenarios]]\n[[scenarios]]\nservice = \"api\"\npath = \"scenarios/api/x\"", 6, "overlaps", "remove"},
		{external + "[policy.\"../x\"]", 3, "cannot be a service's name", "letters"},
		{external + "[policy.api]\n[services.API]", 3, "letter case", "same way"},
		{external + "[policy.a]\n[policy.b]\n[ci]\nstatus_context = \"gate\"", 6, "must contain {service}", "sigil/{service}"},
		{external + "[policy.a.opa]\nenabled = true", 3, "policy_path is required", ".rego"},
		{external + "health_check = \"http://localhost/health\"", 3, "URL path", "/health"},
		{external + "build = \"make\"", 3, "no effect", "remove"},
		{external + "[deploy.process]", 3, "no effect", "backend"},
		{"\n[policy.api]", 2, "nothing says how to start", "[deploy]"},
		{"\n[deploy]", 2, "deploy.backend is required", "process"},
		{"[services.a.deploy]\nbackend = \"process\"", 1, "services.a.deploy.process.command is required", "./server"},
		{"[deploy]\nbackend = \"compose\"", 1, "compose_template is required", "compose"},
		{process + "isolation = \"none\"\nnetwork = \"none\"", 5, "only the sandbox", "remove"},
		{process + "network = \"host\"\nprocess.port = 8080", 5, "share the host's network", "$PORT"},
		{process + "process.port = 80", 4, "below 1024", "$PORT"},
		{process + "process.env.PORT = \"3000\"", 4, "set by the gate", "remove"},
		{process + "cache = [\"~/../x\"]", 4, "build's home", "~/"},
		{process + "cache = [\"~/go\", \"~/go/pkg\"]", 4, "overlaps", "outer"},
		{process + "stubs = [\"Pay Pal\"]", 4, "not a stub's name", `"payments"`},
		{process + "stubs = [\"a-b\", \"a_b\"]", 4, "STUB_A_B is that of an earlier stub", "rename"},
		{process + "stubs = [" + strings.Repeat("'a', ", 17) + "]", 4, "more than 16 stubs", "path"},
		{process + "stubs = ['pay']\nprocess.env.STUB_PAY = 'x'", 5, "env.STUB_PAY is set by the gate", "remove"},
		{process + "stubs = ['pay']\nprocess.env.URL = '${STUB_PAYS}'", 5, "uses ${STUB_PAYS}", "STUB_PAY"},
		{process + "stubs = ['pay']\nprocess.args = ['${STUB_MAIL}']", 5, "uses ${STUB_MAIL}", "add the stub"},
		{external + "stubs = ['pay']", 3, `stubs cannot be used with backend = "external"`, `"process"`},
		{"[deploy]\nbackend = 'none'\nstubs = ['pay']", 3, `stubs cannot be used with backend = "none"`, "remove"},
		{process + "toolchains = [\"tools\"]", 4, "absolute", "/opt"},
		{"\n" + strings.Repeat("a.", 400_000) + "a = 1", 2, "nested", "remove"},
		{"a = " + strings.Repeat("[", 1_000_000), 1, "invalid TOML", "brackets"},
		{"#" + strings.Repeat("x", config.MaxSize), 0, "1 MiB", "shorten"},
		{"\xff\xfe[\x00", 0, "not UTF-8", "save"},
	} {
		t.Run(row.cause, func(t *testing.T) {
			_, err := config.Parse([]byte(row.text))
			prefix := fmt.Sprintf(".sigil/sigil.toml:%d: ", row.line)
			if row.line == 0 {
				prefix = ".sigil/sigil.toml: "
			}
			if err == nil || !strings.HasPrefix(err.Error(), prefix) || !strings.Contains(err.Error(), row.cause) ||
				!strings.Contains(hint.Of(err), row.next) {
				t.Errorf("got %v (hint: %s)\nwant %s…%s… (hint: …%s…)", err, hint.Of(err), prefix, row.cause, row.next)
			}
		})
	}
}

func TestFileAsEditorsSaveIt(t *testing.T) {
	clean := process + "build = \"\"\"\nmake\nmake server\n\"\"\"\n[policy.api]\nmode = \"shadow\"\n[[scenarios]]\npath = \"prüf fälle\"\n"
	saved := "\uFEFF" + strings.NewReplacer("\n", "\r\n", "shadow", "Shadow").Replace(clean)
	equal(t, "config", parse(t, saved), parse(t, clean))
}

func TestKeysAsPeoplePasteThem(t *testing.T) {
	identity, err := age.GenerateX25519Identity()
	if err != nil {
		t.Fatal(err)
	}
	public, err := ssh.NewPublicKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)).Public())
	if err != nil {
		t.Fatal(err)
	}
	recipient, signer := identity.Recipient().String(), strings.TrimSpace(string(ssh.MarshalAuthorizedKey(public)))
	c := parse(t, fmt.Sprintf("keys.ci = %q\nledger.signers.ci = %q", "# ci\n"+recipient+"\n", signer+" a comment\n"))
	equal(t, "recipient", string(c.Keys["ci"]), recipient)
	equal(t, "signer", string(c.Ledger.Signers["ci"]), signer)

	_, err = config.Parse(fmt.Appendf(nil, "keys.ci = %q", identity))
	if err == nil || strings.Contains(err.Error()+hint.Of(err), identity.String()[:20]) {
		t.Errorf("a private key must be refused and not repeated: %v", err)
	}
}

func TestQuarantineEndsAfterItsLastDay(t *testing.T) {
	eval := parse(t, `eval.quarantine = { quoted = "2030-01-31", bare = 2030-01-31 }`).Eval
	end := time.Date(2030, 2, 1, 0, 0, 0, 0, time.UTC)
	for _, id := range []string{"quoted", "bare"} {
		equal(t, id+" on the last day", eval.Quarantined(id, end.Add(-time.Second)), true)
		equal(t, id+" after it", eval.Quarantined(id, end), false)
	}
	equal(t, "unlisted", eval.Quarantined("other", time.Time{}), false)
}

func TestPastedCharactersAreNamed(t *testing.T) {
	for _, text := range []string{"\ndefault_service =\u00a0\"api\"", "\ndefault_service = “api”"} {
		_, err := config.Parse([]byte(text))
		if e, ok := errors.AsType[*config.Error](err); !ok || e.Line != 2 ||
			!strings.Contains(e.Hint(), "no-break space or a curly quote") {
			t.Errorf("%q gives %v", text, err)
		}
	}
}

func TestResolveEnv(t *testing.T) {
	env := parse(t, `scenario.env = { A = "plain", B = { from = "SET" }, C = { from = "UNSET" } }`).Scenario.Env
	got := env.Resolve(func(name string) (string, bool) { return "dummy", name == "SET" })
	equal(t, "env", got, config.ResolvedEnv{
		Values: map[string]string{"A": "plain", "B": "dummy"}, Secrets: []string{"dummy"}, Missing: []string{"UNSET"},
	})
}

func TestManualLoadsAndNamesEveryKey(t *testing.T) {
	read := func(page string) string {
		text, err := os.ReadFile("../../../docs/" + page)
		if err != nil {
			t.Fatal(err)
		}
		examples := regexp.MustCompile("(?s)```toml\n(.*?)```").FindAllStringSubmatch(string(text), -1)
		if len(examples) == 0 {
			t.Errorf("%s has no example", page)
		}
		for _, example := range examples {
			parse(t, example[1])
		}
		return string(text)
	}
	read("deploy.md")
	read("checks.md")
	manual := read("configuration.md")
	var walk func(reflect.Type)
	walk = func(typ reflect.Type) {
		switch typ.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map:
			walk(typ.Elem())
		case reflect.Struct:
			for field := range typ.Fields() {
				if key := field.Tag.Get("toml"); key != "" {
					if !regexp.MustCompile("[`\\[.]" + key + "[`\\].]").MatchString(manual) {
						t.Errorf("the manual lacks %s", key)
					}
					walk(field.Type)
				}
			}
		default:
		}
	}
	walk(reflect.TypeFor[config.Config]())
}

// Property: a config is refused with a way out, or each of its services resolves.
func FuzzParse(f *testing.F) {
	f.Add(process + "[policy.api]\nmode = \"auto\"\n[[scenarios]]\nservice = \"b\"\n[services.c]\npaths = [\"c/**\"]")
	f.Add("scenario = { reset = [{ path = \"/a\", headers = { a = \"b\" } }], env.A.from = \"B\" }\n\"\" = [[], [1]]")
	f.Fuzz(func(t *testing.T, text string) {
		c, err := config.Parse([]byte(text))
		if err != nil {
			if e, ok := errors.AsType[*config.Error](err); !ok || e.Hint() == "" {
				t.Fatalf("no way out: %v", err)
			}
			return
		}
		for _, name := range c.ServiceNames() {
			if service, err := c.Service(name); err != nil || service.Deploy.Backend == "" {
				t.Fatalf("%q does not resolve: %v", name, err)
			}
		}
	})
}
