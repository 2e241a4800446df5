package eval

import (
	"crypto/sha256"
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/added"
	"github.com/sigil-ci/sigil-ci/internal/check/behaviour"
	"github.com/sigil-ci/sigil-ci/internal/check/command"
	"github.com/sigil-ci/sigil-ci/internal/check/coverage"
	"github.com/sigil-ci/sigil-ci/internal/check/holdouts"
	"github.com/sigil-ci/sigil-ci/internal/check/mutation"
	"github.com/sigil-ci/sigil-ci/internal/check/scenarios"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

// Checks returns the checks of an eval, in the order in which they run.
func Checks(r check.Rules) []check.Check {
	checks := append(command.For(r), scenarios.For(r), behaviour.For(r))
	return append(append(checks, added.For(r)...),
		coverage.For(r),
		mutation.For(r),
		holdouts.For(r),
	)
}

// Deadline is the longest that an eval of these checks can take, within its time-outs.
func Deadline(d config.Deploy, checks []check.Check) time.Duration {
	longest := d.BuildTimeout + d.StartupTimeout + d.HealthTimeout + d.TeardownTimeout
	for _, c := range checks {
		longest += c.Needs().Time
	}
	return longest
}

// InputHash identifies all that an eval's results depend on. It covers trees and
// not commits, so that an empty commit has the same inputs.
func (r Request) InputHash() (string, error) {
	type declared struct {
		Name   string
		Inputs check.Check
	}
	var checks []declared
	for _, c := range r.Checks {
		if field := unexportedIn(reflect.TypeOf(c)); field != "" {
			return "", fmt.Errorf("internal error: the input %s of the check %s is not exported", field, c.Name())
		}
		checks = append(checks, declared{c.Name(), c})
	}
	p, d := r.Blank.Provenance, r.Service.Deploy
	encoded, err := json.Marshal(struct {
		Service, Subject, Baseline, Set, Evaluator string
		Deploy                                     config.Deploy
		Templates                                  map[string][]byte
		Checks                                     []declared
		// The rate settles whether later checks are skipped.
		MaxRegressionRate float64
		BuildEnvWithheld  bool
	}{
		r.Service.Name, p.SubjectTree, p.BaselineTree, p.ScenarioSet, p.Evaluator, d, r.Templates, checks,
		r.Service.Policy.MaxRegressionRate, p.FromFork && len(d.BuildEnv) > 0,
	})
	return fmt.Sprintf("%.16x", sha256.Sum256(encoded)), err
}

// unexportedIn names a field that JSON would leave out, so that a changed setting would reuse an old result.
func unexportedIn(t reflect.Type) string {
	switch kind := t.Kind(); {
	case t.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
	case kind == reflect.Pointer, kind == reflect.Slice, kind == reflect.Array, kind == reflect.Map:
		return unexportedIn(t.Elem())
	case kind == reflect.Struct:
		for field := range t.Fields() {
			if !field.IsExported() {
				return field.Name
			}
			if inner := unexportedIn(field.Type); inner != "" {
				return inner
			}
		}
	}
	return ""
}
