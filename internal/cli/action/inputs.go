package action

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/gate"
	"github.com/sigil-ci/sigil-ci/internal/gate/hold"
)

// Inputs are those of action.yml, apart from the secrets, which arrive under their usual variables.
type Inputs struct {
	Gate                                 gate.Options
	APIURL, PREndpoint, BaselineEndpoint string
	// FailOn is the most lenient verdict that fails the step; Undecided for none.
	FailOn decide.Verdict
}

// Inputs reads the step's inputs.
func (s *Step) Inputs() (Inputs, error) {
	var problems []error
	boolean := func(name string) *bool {
		value := s.input(name)
		if lower := strings.ToLower(value); lower == "true" || lower == "false" {
			return new(lower == "true")
		} else if value != "" {
			problems = append(problems, fmt.Errorf("the input %s is %q (want true or false)", name, value))
		}
		return nil
	}
	in := Inputs{APIURL: s.input("github-api-url"), PREndpoint: s.input("pr-endpoint"), BaselineEndpoint: s.input("baseline-endpoint")}
	in.Gate = gate.Options{
		Service: s.input("service"), ControlRef: s.input("control-ref"), EvidenceDir: s.input("evidence-dir"), Public: true,
		Job: hold.JobIn(s.getenv), Comment: boolean("comment"), AutoMerge: boolean("auto-merge"), DryRun: orZero(boolean("dry-run")),
	}
	// The Action's clone has no local branches, so a bare name can only mean origin's.
	if ref := strings.TrimPrefix(in.Gate.ControlRef, "refs/heads/"); ref != "" && !strings.HasPrefix(ref, "origin/") {
		in.Gate.ControlRef = "origin/" + ref
	}
	switch failOn := s.input("fail-on"); strings.ToLower(failOn) {
	case "", "review":
		in.FailOn = decide.Review
	case "block":
		in.FailOn = decide.Block
	case "never":
	default:
		problems = append(problems, fmt.Errorf("the input fail-on is %q (want review, block or never)", failOn))
	}
	return in, hint.With(errors.Join(problems...), "correct the step's with: block")
}

func orZero[T any](pointer *T) T { return *cmp.Or(pointer, new(T)) }

func (s *Step) input(name string) string {
	return s.runner.GetInput(strings.ReplaceAll(name, "-", "_"))
}
