package command

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
	"github.com/sigil-ci/sigil-ci/internal/check/probe"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/side"
)

// maxSelected keeps a selection within what a variable can hold.
const maxSelected = 200

// command returns the command of a check for one run.
func (how options) command(settings config.Check) side.Command {
	c := side.Command{Line: settings.Command, Timeout: cmp.Or(how.limit, settings.Timeout), Env: map[string]string{}}
	switch {
	case how.rerun != nil:
		c.Timeout = min(c.Timeout, how.rerun.Timeout)
		if probe.Select(c.Env, how.rerun.Tests); how.rerun.EachTest {
			probe.EachTest(c.Env)
		}
		if how.rerun.FailFast {
			probe.FailFast(c.Env)
			addTo(&c, "PYTEST_ADDOPTS", "-x")
		}
		// That vet dislikes a mutant says nothing of the tests.
		if settings.Format == config.FormatGoTest {
			addTo(&c, "GOFLAGS", "-vet=off")
		}
	case !how.measured:
		c.Env[probe.OffVariable] = "1"
	}
	leaveOut(&c, settings.Format, how.leaveOut)
	runOnly(&c, settings.Format, how.only)
	return c
}

// leaveOut asks a command's test runner not to run some tests. A runner may not listen.
func leaveOut(c *side.Command, format config.Format, tests []*entry) {
	switch {
	case len(tests) == 0:
	case format == config.FormatGoTest:
		addTo(c, "GOFLAGS", "-skip="+goPattern(tests))
	default:
		var names []string
		for _, e := range tests {
			names = append(names, e.Name)
		}
		list, _ := json.Marshal(names) // strings always can be
		c.Env[probe.SkipVariable] = string(list)
	}
}

var pytestName = lazyregexp.New(`^test\w*`)

// canRunOnly reports whether some subjects are suites, or look like tests of go test or pytest, and are few enough to name.
func canRunOnly(format config.Format, subjects []*entry) bool {
	unnamed := func(e *entry) bool {
		return e.Level == wholeCommand || isTest(e) && format != config.FormatGoTest && !pytestName.MatchString(e.Name)
	}
	return 0 < len(subjects) && len(subjects) <= maxSelected && !slices.ContainsFunc(subjects, unnamed)
}

// runOnly asks go test or pytest to run little besides some subjects. Another runner runs them all.
// A suite needs none of its tests, as both runners build and load it whatever they are asked to run.
func runOnly(c *side.Command, format config.Format, subjects []*entry) {
	tests := slices.DeleteFunc(slices.Clone(subjects), func(e *entry) bool { return !isTest(e) })
	switch {
	case !canRunOnly(format, subjects):
	case format == config.FormatGoTest:
		addTo(c, "GOFLAGS", "-run="+cmp.Or(goPattern(tests), "^$"))
	default:
		var names []string
		for _, e := range tests {
			names = append(names, pytestName.FindString(e.Name))
		}
		addTo(c, "PYTEST_ADDOPTS", "-k '"+cmp.Or(strings.Join(names, " or "), "none and not none")+"'")
	}
}

func goPattern(tests []*entry) string {
	var patterns []string
	for _, e := range tests {
		patterns = append(patterns, "^"+strings.ReplaceAll(regexp.QuoteMeta(e.Name), "/", "$/^")+"$")
	}
	return strings.Join(patterns, "|")
}

// addTo adds flags to whatever a variable holds in the side. They hold tests' names, so they stay out of the line itself.
func addTo(c *side.Command, variable, flags string) {
	added := "SIGIL_" + variable
	if c.Env[added] == "" {
		c.Line = "export " + variable + `="$` + variable + " $" + added + "\"\n" + c.Line
	}
	c.Env[added] = strings.TrimSpace(c.Env[added] + " " + flags)
}
