package check

import (
	"slices"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

// StepWithoutTests returns how to have changed lines run and checked if the service has no tests to add to, and "" if it has.
func (r Rules) StepWithoutTests() string {
	switch {
	case slices.ContainsFunc(r.Service.Checks, func(c config.Check) bool { return c.Format != config.FormatSARIF }):
		return ""
	case r.Service.Policy.NewScenarios == config.NewScenariosAllow:
		return decide.AddScenario
	}
	return decide.CoverByScenario
}
