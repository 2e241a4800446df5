package config_test

import (
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

func TestAServicesOwnChecksAndCoverageReplaceTheCommonOnes(t *testing.T) {
	all := parse(t, `
deploy.backend = "none"
checks = [{ name = "unit", command = "make test" }, { name = "go", command = "go test -json", format = "go-test" }]
coverage = { mode = "report", max_unrun_lines = 3 }
[services]
common = {}
none = { checks = [] }
own = { checks = { name = "own", command = "x", format = "junit", tests = [] }, coverage.ignore = ["gen/**"] }
`).AllServices()
	const timeout = 900 * time.Second
	equal(t, "the common checks", all[0].Checks, []config.Check{
		{Name: "unit", Command: "make test", Format: config.FormatExit, Timeout: timeout},
		{Name: "go", Command: "go test -json", Format: config.FormatGoTest, Tests: config.UsualTests, Timeout: timeout},
	})
	equal(t, "no checks", all[1].Checks, []config.Check{})
	equal(t, "its own checks", all[2].Checks, []config.Check{
		{Name: "own", Command: "x", Format: config.FormatJUnit, Tests: []config.Glob{}, Timeout: timeout},
	})
	equal(t, "the common coverage", all[1].Coverage, config.Coverage{Mode: config.CoverageReport, MaxUnrunLines: 3, Mutants: 60})
	equal(t, "its own coverage", all[2].Coverage,
		config.Coverage{Mode: config.CoverageReview, Ignore: []config.Glob{"gen/**"}, Mutants: 60})
}

func TestWhichFilesAServiceAnswersFor(t *testing.T) {
	includes := parse(t, `
deploy = { backend = "none", harness = ["pytest.ini"] }
services = { api.paths = ["api/**", "shared/**"], web.paths = ["web/**", "shared/**"] }
risk.path_rules.r3 = ["api/prompts/**"]
`).ScopeOf("api").Includes()
	for path, want := range map[string]bool{
		"api/a.go": true, "shared/a.go": true, "unclaimed.sql": true, "api/prompts/a.md": true,
		"web/a.js": false, "api/README.md": false, "pytest.ini": false, "scenarios/api/a.lua.age": false, ".sigil/types/sigil.lua": false,
	} {
		equal(t, path, includes(path), want)
	}
}
