package doctor

import (
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/cli/setup"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/scenario"
)

const addTests = `add the command that runs your tests to [[checks]], with a name, a command and a format`

// testChecks leaves out the scanners.
func testChecks(service config.Service) []config.Check {
	return slices.DeleteFunc(slices.Clone(service.Checks), func(check config.Check) bool { return check.Format == config.FormatSARIF })
}

// enoughEvidence notes what is wrong with a service's number and kind of scenarios. It reports whether there are any that could run.
func (c *checker) enoughEvidence(service config.Service, set *scenario.Set) bool {
	all, tested := slices.Concat(set.Visible, set.Holdouts), len(testChecks(service)) > 0
	write := "write a scenario under " + service.ScenarioRoots[0] + "/"
	switch none := service.Deploy.Backend == config.BackendNone; {
	case none && len(all) > 0:
		c.add("scenarios", Failed, "remove them, or choose a backend that starts the service",
			`%s has %s, such as %s, and backend = "none" starts no service for them`,
			service.Name, decide.Count(len(all), "scenario"), all[0].Path)
		return false
	case none:
		return false
	case len(all) == 0 && tested:
		c.add("scenarios", Warning, write, "%s has none, so no replies are compared, and only its own tests judge a change", service.Name)
		return false
	case len(all) == 0:
		c.add("scenarios", Failed, write+", or "+addTests, "%s has none, and no tests either", service.Name)
		return false
	case tested || slices.ContainsFunc(all, func(f scenario.File) bool { return !setup.IsPlaceholder(f.Source) }):
	case service.Policy.Mode == decide.ModeAuto:
		c.add("mode", Failed, addTests+", or "+write+`; until then, set mode = "shadow"`,
			"%s is in auto mode, and its only evidence is %s, which asks only whether it answers", service.Name, all[0].Path)
	}
	return true
}

func (c *checker) checks(service config.Service) {
	tests := testChecks(service)
	if len(tests) == 0 {
		state, consequence := Warning, "so your own tests count for nothing"
		if service.Deploy.Backend == config.BackendNone {
			state, consequence = Failed, "and starts no service, so nothing can judge a change"
		}
		c.add("checks", state, addTests, "%s has no check that runs tests, %s", service.Name, consequence)
		return
	}
	var names []string
	for _, check := range service.Checks {
		names = append(names, check.Name)
	}
	c.ok("checks", "%s runs %s", service.Name, strings.Join(names, ", "))
	for _, check := range tests {
		if len(check.Tests) == 0 && check.Format.ListsTests() || !slices.ContainsFunc(tests, namesTests) {
			c.add("checks", Warning, `name its test files, as in tests = ["tests/**"]`,
				"%s has no tests globs, so a change that rewrites a test to pass goes unnoticed", check.Name)
		}
	}
}

func namesTests(check config.Check) bool { return len(check.Tests) > 0 }
