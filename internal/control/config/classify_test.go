package config_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

const monorepo = external + `
[services.api]
paths = ["api/**", "shared/**"]
[services.web]
paths = ["web/**", "shared/**"]
[services.web.deploy]
backend = "compose"
compose.compose_template = "Ops/compose.yml"
[policy.jobs.opa]
enabled = false
policy_path = "rules"
[[scenarios]]
path = "checks"
[[scenarios]]
path = "web/e2e/"
service = "web"
[risk.path_rules]
r1 = ["prompts/**"]
r2 = ["api/db/**"]
r3 = ["api/Auth/**"]
[risk.tags]
payment = ["**/billing/**"]
schema = ["**/*.sql"]
`

func TestServiceSelection(t *testing.T) {
	selected := func(text, flag string) (summary []string) {
		services, err := parse(t, text).Select(flag)
		if err != nil {
			return []string{err.Error(), hint.Of(err)}
		}
		for _, s := range services {
			summary = append(summary, fmt.Sprint(s.Name, " ", s.StatusContext, " ", s.Deploy.Backend, " ", s.ScenarioRoots))
		}
		return summary
	}
	api, jobs := "api sigil/api external [checks/api]", "jobs sigil/jobs external [checks/jobs]"
	web := "web sigil/web compose [checks/web web/e2e]"
	withDefault := `default_service = "web"` + "\n" + monorepo
	equal(t, "no flag", selected(monorepo, ""), []string{api, jobs, web})
	equal(t, "a default", selected(withDefault, ""), []string{web})
	equal(t, "the flag beats the default", selected(withDefault, "api"), []string{api})
	equal(t, "named by its scenarios", selected(external+"[[scenarios]]\nservice = \"a\"\npath = \"t\"", ""),
		[]string{"a sigil/a external [t]"})
	equal(t, "unknown", selected(monorepo, "apo")[0], `unknown service "apo" (.sigil/sigil.toml names api, jobs, web)`)
	equal(t, "none", selected(external, "")[0], ".sigil/sigil.toml names no service")
}

func TestGovernancePaths(t *testing.T) {
	c := parse(t, monorepo)
	governed := []string{
		".sigil/sigil.toml", ".SIGIL/x.rego", ".sigil", ".sigil/types", ".sigil/types.lua", ".ſigil/x",
		"scenarios/api/a.lua", "Scenarios/README.md", "checks/lib/a.lua", "WEB/E2E/a.lua", ".github/workflows/ci.yml",
		"action.yml", "tools/x/Action.YAML", "docs/CODEOWNERS", "rules/a.rego", "ops/compose.yml",
	}
	ordinary := []string{
		".sigil/types/sigil.lua", ".sigilx/a", "api/scenarios/a.lua", "checks2/a", "transaction.yml", "Ops/compose.yml.bak", "web/e2e.go",
	}
	equal(t, "governance", c.Classify(append(ordinary, governed...)).Governance, governed)
	equal(t, "the config", c.Classify([]string{".Sigil/Sigil.toml", ".github/x"}).EditsConfig, true)
	equal(t, "not the config", c.Classify(governed[1:]).EditsConfig, false)

	inTypes := parse(t, external+"[policy.a.opa]\npolicy_path = \".sigil/types/p.rego\"")
	equal(t, "a policy among the types", len(inTypes.Classify([]string{".sigil/types/p.rego"}).Governance), 1)
}

func TestRiskTagsAndAffectedServices(t *testing.T) {
	c := parse(t, monorepo)
	for _, row := range []struct {
		paths          string
		risk           decide.Risk
		tags, affected string
	}{
		{"", decide.R0, "", "api jobs web"},
		{"README.md", decide.R0, "", "api jobs web"},
		{"web/docs/a.md", decide.R0, "", "jobs web"},
		{"web/a.MD", decide.R1, "", "jobs web"},
		{"prompts/a.md", decide.R1, "", "api jobs web"},
		{"web/e2e/README.md", decide.R1, "", "api jobs web"},
		{"api/action.yml", decide.R1, "", "api jobs web"},
		{"api/main.go api/a.md", decide.R1, "", "api jobs"},
		{"api/main.go go.mod", decide.R1, "", "api jobs web"},
		{"API/main.go", decide.R1, "", "api jobs web"},
		{"shared/a.go", decide.R1, "", "api jobs web"},
		{"api/db/1.SQL api/Billing/a.go", decide.R2, "payment schema", "api jobs"},
		{"api/auth/README.md api/db/a.go", decide.R3, "", "api jobs"},
	} {
		changes := c.Classify(strings.Fields(row.paths))
		var affected []string
		for _, service := range c.ServiceNames() {
			if changes.Affects(service) {
				affected = append(affected, service)
			}
		}
		equal(t, row.paths+": risk", changes.Risk, row.risk)
		equal(t, row.paths+": tags", strings.Join(changes.Tags, " "), row.tags)
		equal(t, row.paths+": affected", strings.Join(affected, " "), row.affected)
	}
	equal(t, "nothing classified", config.PathClasses{}.Affects("api"), true)
	equal(t, "r0 emptied", parse(t, "risk.path_rules.r0 = []").Classify([]string{"a.md"}).Risk, decide.R1)
}

func BenchmarkClassify(b *testing.B) {
	c := parse(b, monorepo)
	for _, n := range []int{1_000, 10_000} {
		paths := make([]string, n)
		for i := range paths {
			paths[i] = fmt.Sprintf("api/pkg%d/file%d.go", i%50, i)
		}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				c.Classify(paths)
			}
		})
	}
}
