// Package opa runs a team's Rego policy, in a child process with limits on its time
// and memory. A policy sees its [Input] and nothing else, and its answer can only
// tighten a decision.
package opa

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
)

// Policy is one Rego file, and the rule in it that answers.
type Policy struct {
	Path       string
	Source     []byte
	Entrypoint string
	Timeout    time.Duration
}

// Check reports whether the policy compiles.
func (p Policy) Check(ctx context.Context) error {
	_, err := request{Policy: p}.send(ctx)
	return err
}

// Ask evaluates the policy. No answer, or one of another shape, is an error.
func (p Policy) Ask(ctx context.Context, input Input) (decide.RegoAnswer, error) {
	encoded, err := json.Marshal(input)
	if err != nil {
		return decide.RegoAnswer{}, fmt.Errorf("encode the input of %s: %w", p.Path, err)
	}
	out, err := request{Policy: p, Input: encoded, Time: input.Time}.send(ctx)
	return decide.RegoAnswer{Verdict: out.Verdict, Message: out.Message}, err
}
