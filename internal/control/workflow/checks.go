package workflow

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

// Role is what a job has to do with the gate.
type Role int

// The roles.
const (
	// Unrelated jobs do not run the gate.
	Unrelated Role = iota
	// Mixed jobs run it, and also something else that could fail, such as the tests.
	Mixed
	// Dedicated jobs do nothing but set the gate up, run it or wake it.
	Dedicated
)

// Check is a job as it shows among a commit's check runs.
type Check struct {
	Role Role
	// RunsTwice is true if both a push and its pull request start the job, each on a different tree.
	RunsTwice bool
	// name is a regular expression.
	name string
}

// Named reports whether GitHub could give the job's check run this name.
func (c Check) Named(name string) bool {
	matched, err := regexp.MatchString("^"+c.name+"$", name)
	return err == nil && matched
}

// Checks lists the check runs that the workflows' jobs make, apart from jobs that could be called anything.
func Checks(all []Workflow) (checks []Check) {
	for _, w := range all {
		twice := w.RunsOn("push") && (w.RunsOn("pull_request") || w.RunsOn("pull_request_target"))
		for _, job := range w.Jobs {
			name, known := job.namePattern()
			called := slices.IndexFunc(all, func(other Workflow) bool { return job.Uses == "./"+other.Path })
			switch {
			case !known:
			case job.Uses == "":
				checks = append(checks, Check{job.role(), twice, name})
			case called < 0:
				checks = append(checks, Check{Unrelated, twice, name + " / .*"})
			default:
				for _, inner := range all[called].Jobs {
					if innerName, known := inner.namePattern(); known {
						checks = append(checks, Check{inner.role(), twice, name + " / " + innerName})
					}
				}
			}
		}
	}
	return checks
}

var expression = lazyregexp.New(`\$\{\{.*?\}\}`)

// namePattern allows for the values of expressions, and those of a matrix, which GitHub adds in brackets.
func (j Job) namePattern() (pattern string, known bool) {
	literals := expression.Split(cmp.Or(j.Name, j.ID), -1)
	known = strings.TrimSpace(strings.Join(literals, "")) != ""
	for i, literal := range literals {
		literals[i] = regexp.QuoteMeta(literal)
	}
	pattern = strings.Join(literals, ".*")
	if !j.Strategy.Matrix.IsZero() {
		pattern += `( \(.*\))?`
	}
	return pattern, known
}

func (j Job) role() Role {
	switch {
	case len(j.Steps) == 1 && strings.TrimSpace(j.Steps[0].Run) == "true":
		return Dedicated // the signal of the hardened pair, which exists only to end
	case !slices.ContainsFunc(j.Steps, Step.runsGate):
		return Unrelated
	case slices.ContainsFunc(j.Steps, func(s Step) bool { return !s.runsGate() && !s.setsUp() }):
		return Mixed
	}
	return Dedicated
}

var (
	setUpAction  = lazyregexp.New(`^actions/(checkout|cache|upload-artifact|create-github-app-token)\b|^[\w.-]+/([\w.-]*-)?setup\b`)
	setUpCommand = lazyregexp.New(`^(#|$|(sudo )?(apt-get|sysctl) |go install |corepack )`)
)

// setsUp reports whether a step only fetches or installs, and so says nothing about the change.
func (s Step) setsUp() bool {
	if s.Uses != "" {
		return setUpAction.MatchString(s.Uses)
	}
	commands := strings.FieldsFunc(s.Run, func(r rune) bool { return r == '\n' || r == ';' || r == '&' })
	return !slices.ContainsFunc(commands, func(command string) bool { return !setUpCommand.MatchString(strings.TrimSpace(command)) })
}
