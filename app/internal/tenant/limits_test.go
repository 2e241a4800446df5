package tenant

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

const plainDeploy = "[deploy]\nbackend = \"process\"\nprocess.command = \"./server\"\n"

// restricted holds each key that can reach beyond a sandbox, with a config that does so and the way out that its refusal names.
// eval.denied_capabilities is restricted too, but by adding to it.
var restricted = map[string]struct{ config, hint string }{
	"deploy.backend":                  {"[deploy]\nbackend = \"external\"", "--allow external"},
	"deploy.build_env":                {plainDeploy + `build_env.X = { from = "DUMMY" }`, "--allow-env DUMMY"},
	"deploy.build_network":            {plainDeploy + `build_network = "host"`, "--allow host-network"},
	"deploy.build_hosts":              {plainDeploy + `build_hosts = ["db.example"]`, "--allow build-hosts"},
	"deploy.memory":                   {plainDeploy + `memory = "100 TiB"`, "--allow memory"},
	"deploy.submodules":               {plainDeploy + `submodules = true`, "--allow submodules"},
	"deploy.container.dockerfile":     {"[deploy]\nbackend = \"container\"", "--allow image-builds"},
	"deploy.compose.compose_template": {"[deploy]\nbackend = \"compose\"\ncompose.compose_template = \"c.yml\"", "--allow image-builds"},
	"deploy.isolation":                {plainDeploy + `isolation = "none"`, "--allow no-isolation"},
	"deploy.network":                  {plainDeploy + `network = "host"`, "--allow host-network"},
	"deploy.toolchains":               {plainDeploy + `toolchains = ["/opt/tool"]`, "--allow toolchains"},
	"eval.allowed_origins":            {plainDeploy + "[eval]\nallowed_origins = [\"https://a.example\"]", "--allow origins"},
	"eval.services":                   {plainDeploy + "[eval]\nservices.a = \"https://a.example\"", "--allow origins"},
	"ledger.remote":                   {plainDeploy + "[ledger]\nremote = \"/srv/ledger.git\"", "remove remote from [ledger]"},
	"scenario.env":                    {plainDeploy + "[scenario.env]\nX = { from = \"DUMMY\" }", "--allow-env DUMMY"},
	"deploy.compose.compose_command": {
		"[deploy]\nbackend = \"compose\"\ncompose = { compose_template = \"c.yml\", compose_command = \"./mine\" }", "--allow no-isolation",
	},
}

// harmless holds the keys that any repository may set on a shared host, by the reason.
var harmless = map[string]string{
	"they run, or name files, only inside a sandbox or a container": `
		deploy.build deploy.cache deploy.health_check deploy.health_headers
		checks.command checks.report checks.coverage checks.uses_service
		deploy.process.command deploy.process.args deploy.process.env deploy.process.working_dir deploy.process.port
		deploy.container.context deploy.container.port
		deploy.compose.service deploy.compose.port`,
	"they send requests only to a side, or to an origin that eval.services was allowed to name": `
		scenario.reset.method scenario.reset.path scenario.reset.service scenario.reset.headers scenario.reset.body
		scenario.reset.expected_status`,
	"a stub answers only its own side, and connects to nothing": `deploy.stubs`,
	"they only take time, which the job's own time-out bounds": `
		checks.timeout deploy.build_timeout deploy.startup_timeout deploy.health_timeout deploy.teardown_timeout
		eval.runs_per_scenario eval.budget_seconds eval.scenario_concurrency policy.*.opa.timeout_seconds
		coverage.mutants explore.seconds`,
	"a policy runs with no network, files or environment": `policy.*.opa.enabled policy.*.opa.policy_path policy.*.opa.entrypoint`,
	"they name the repository's own services, files and branches": `
		default_service services.*.paths scenarios.path scenarios.service deploy.harness deploy.lfs ledger.branch ci.base_branches
		risk.path_rules.r0 risk.path_rules.r1 risk.path_rules.r2 risk.path_rules.r3 risk.tags`,
	"they are public keys": `keys ledger.signers`,
	"they decide only the repository's own verdicts and merges": `
		eval.subject eval.quarantine eval.max_eval_age eval.response_diff eval.diff_ignore ledger.max_staleness_for_allow
		checks.name checks.format checks.tests coverage.mode coverage.max_unrun_lines coverage.ignore
		holdout.feedback holdout.max_attempts holdout.max_attempts_per_author
		policy.*.mode policy.*.min_satisfaction policy.*.min_confidence policy.*.max_regression_rate policy.*.window
		policy.*.max_human_override policy.*.max_bad_rate policy.*.trust_decay_days policy.*.settle policy.*.audit_rate
		policy.*.never_auto policy.*.auto_authors policy.*.new_scenarios
		ci.status_context ci.comment ci.auto_merge ci.merge_method ci.approvers ci.approval_resolves_review ci.allow_self_override
		ci.ignore_checks`,
}

// reviewedChoices holds the words that restrict was written for. A new one can reach further, just as a new key can.
var reviewedChoices = map[string]string{
	"deploy.backend":           "process container compose external none",
	"deploy.isolation":         "sandbox none",
	"deploy.network":           "none host",
	"deploy.build_network":     "public host none",
	"eval.denied_capabilities": "http property exec judge intent browser db wasm wasm.*",
}

// keysOf adds the keys below a table to found. The name that a user gives a table is written as "*".
func keysOf(s *config.Schema, dotted string, found map[string]*config.Schema) {
	named, _ := s.Others.(*config.Schema)
	switch {
	case len(s.AnyOf) > 0 && s.AnyOf[0].Items != nil:
		keysOf(s.AnyOf[0].Items, dotted, found)
	case named != nil && len(named.Properties) > 0:
		keysOf(named, dotted+".*", found)
	case len(s.Properties) > 0:
		for name, member := range s.Properties {
			keysOf(member, strings.TrimPrefix(dotted+"."+name, "."), found)
		}
	default:
		// A service's own tables have the keys of the shared ones.
		if own, ok := strings.CutPrefix(dotted, "services.*."); ok && strings.Contains(own, ".") {
			dotted = own
		}
		found[dotted] = s
	}
}

func TestEveryKeyOfTheConfigIsRestrictedOrHarmless(t *testing.T) {
	keys := map[string]*config.Schema{}
	keysOf(config.JSONSchema(), "", keys)
	sorted := append(slices.Collect(maps.Keys(restricted)), "eval.denied_capabilities")
	for _, listed := range harmless {
		sorted = append(sorted, strings.Fields(listed)...)
	}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if !slices.Contains(sorted, key) {
			t.Errorf("the config has a new key, %s. If it can reach the host, the network or another repository, refuse it in "+
				"Limits.restrict and list it in restricted. If not, list it in harmless, under the reason", key)
		}
	}
	for i, key := range sorted {
		if keys[key] == nil || slices.Contains(sorted[:i], key) {
			t.Errorf("%s is not a key of the config, or is listed twice", key)
		}
	}
	for key, want := range reviewedChoices {
		schema := keys[key]
		if schema.Items != nil {
			schema = schema.Items
		}
		if got := strings.Join(schema.Enum, " "); got != want {
			t.Errorf("%s now takes %q. Check Limits.restrict against that, and then update reviewedChoices", key, got)
		}
	}
}

func parse(t *testing.T, text string) *config.Config {
	t.Helper()
	c, err := config.Parse([]byte("default_service = \"api\"\n" + text))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestARestrictedKeyNeedsItsOwnAllowance(t *testing.T) {
	for key, c := range restricted {
		t.Run(key, func(t *testing.T) {
			allowance, allowable := strings.CutPrefix(c.hint, "--allow ")
			others := Limits{Allowed: slices.DeleteFunc(slices.Clone(Allowances), func(name string) bool { return name == allowance })}
			others.Env = map[string]string{"OTHER": "dummy"}
			// The second service is neither the default nor the first by name.
			inSecondService := plainDeploy + strings.Replace(c.config, "[deploy]", "[services.web.deploy]", 1)
			for _, text := range []string{c.config, inSecondService} {
				if err := others.restrict(parse(t, text)); err == nil || !strings.Contains(hint.Of(err), c.hint) {
					t.Errorf("%s\ngave %v, with the hint %q", text, err, hint.Of(err))
				}
			}
			own := Limits{Allowed: []string{allowance}, Env: map[string]string{"DUMMY": ""}}
			if strings.Contains(c.config, "compose_command") {
				own.Allowed = append(own.Allowed, imageBuilds)
			}
			allowable = allowable || strings.HasPrefix(c.hint, "--allow-env ")
			if err := own.restrict(parse(t, c.config)); (err == nil) != allowable {
				t.Errorf("with %s it gave %v", c.hint, err)
			}
		})
	}
}

func TestAnOrdinaryConfigNeedsNoAllowanceButForImages(t *testing.T) {
	images := Limits{Allowed: []string{imageBuilds}}
	for text, limits := range map[string]Limits{
		plainDeploy + "build_env.X = \"literal\"\n[scenario.env]\nY = \"literal\"":                                          {},
		plainDeploy + "build_network = \"none\"\nmemory = \"64 MiB\"\nlfs = true":                                           {},
		"[deploy]\nbackend = \"container\"":                                                                                 images,
		"[deploy]\nbackend = \"compose\"\ncompose.compose_template = \"c.yml\"":                                             images,
		"[deploy]\nbackend = \"compose\"\ncompose = { compose_template = \"c.yml\", compose_command = \"docker-compose\" }": images,
	} {
		if err := limits.restrict(parse(t, text)); err != nil {
			t.Errorf("%s\ngave %v", text, err)
		}
	}
}

func TestExecIsDeniedUnlessItIsAllowed(t *testing.T) {
	for allowed, want := range map[string]string{"toolchains": "db exec", "exec": "db"} {
		c := parse(t, plainDeploy+"[eval]\ndenied_capabilities = [\"db\"]")
		err := Limits{Allowed: []string{allowed}}.restrict(c)
		if got := strings.Join(c.Eval.DeniedCapabilities, " "); err != nil || got != want {
			t.Errorf("with --allow %s, %q are denied, %v; want %q", allowed, got, err, want)
		}
	}
}
