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
	gate.Options
	APIURL, PREndpoint, BaselineEndpoint string
	// FailOn is the most lenient verdict that fails the step; Undecided for none.
	FailOn decide.Verdict
}

// Inputs reads the step's inputs.
func (s *Step) Inputs() (Inputs, error) {
	in := Inputs{APIURL: s.input("github-api-url"), PREndpoint: s.input("pr-endpoint"), BaselineEndpoint: s.input("baseline-endpoint")}
	in.Options = gate.Options{Service: s.input("service"), ControlRef: s.input("control-ref"), EvidenceDir: s.input("evidence-dir"), Public: true}
	in.Job = hold.JobIn(s.getenv)
	// The Action's clone has no local branches, so a bare name can only mean origin's.
	if ref := strings.TrimPrefix(in.ControlRef, "refs/heads/"); ref != "" && !strings.HasPrefix(ref, "origin/") {
		in.ControlRef = "origin/" + ref
	}
	var dryRun *bool
	var problems []error
	for name, into := range map[string]**bool{"comment": &in.Comment, "auto-merge": &in.AutoMerge, "dry-run": &dryRun} {
		switch value := s.input(name); strings.ToLower(value) {
		case "":
		case "true", "false":
			*into = new(strings.EqualFold(value, "true"))
		default:
			problems = append(problems, fmt.Errorf("the input %s is %q (want true or false)", name, value))
		}
	}
	in.DryRun = dryRun != nil && *dryRun
	var known bool
	failOn := cmp.Or(s.input("fail-on"), "review")
	if in.FailOn, known = map[string]decide.Verdict{"review": decide.Review, "block": decide.Block, "never": decide.Undecided}[strings.ToLower(failOn)]; !known {
		problems = append(problems, fmt.Errorf("the input fail-on is %q (want review, block or never)", failOn))
	}
	return in, hint.With(errors.Join(problems...), "correct the step's with: block")
}

func (s *Step) input(name string) string {
	return s.runner.GetInput(strings.ReplaceAll(name, "-", "_"))
}
