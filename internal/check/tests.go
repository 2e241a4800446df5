package check

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check/testfiles"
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

// TestGlobs returns the globs of the tests of all the service's checks.
func (r Rules) TestGlobs() (globs []config.Glob) {
	for _, command := range r.Service.Checks {
		globs = append(globs, command.Tests...)
	}
	return globs
}

// ChangedTests is [testfiles.Changed], which reads all of a Go project, done once for all the checks that ask. They share its result.
func (e *Eval) ChangedTests(ctx context.Context, globs []config.Glob) (map[string]bool, error) {
	key := fmt.Sprintf("%q", globs)
	if tests, known := e.changedTests[key]; known {
		return tests, nil
	}
	if e.Given.Trees.PR == nil {
		return nil, errors.New("the eval has no trees")
	}
	tests, err := testfiles.Changed(ctx, e.Given.Trees, globs)
	if err != nil {
		return nil, err
	}
	if e.changedTests == nil {
		e.changedTests = map[string]map[string]bool{}
	}
	e.changedTests[key] = tests
	return tests, nil
}
