package opa

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/clip"
	"github.com/sigil-ci/sigil-ci/internal/base/memlimit"
)

// childCommand is the hidden command of this program that runs a policy.
const childCommand = "__rego"

// The child's exit statuses, when it gives no reply.
const (
	exitBroken = 3
	exitMemory = 4
	exitLate   = 5
)

const (
	maxMemory = 512 << 20
	// maxText is where a policy's message, or an error's, is cut.
	maxText = 8 << 10
)

// request is the child's standard input.
type request struct {
	Policy Policy
	// Input is empty if the policy is only to be compiled.
	Input json.RawMessage `json:",omitempty"`
	Time  time.Time
}

// reply is the child's standard output.
type reply struct {
	Verdict decide.Verdict `json:",omitzero"`
	Message string
	Error   string
}

// Any program that can ask a policy can also be the child, with no help from its main function.
func init() {
	if len(os.Args) > 1 && os.Args[1] == childCommand {
		os.Exit(childMain())
	}
}

func childMain() int {
	memlimit.Enforce(maxMemory, exitMemory)
	var req request
	if len(os.Args) > 2 || json.NewDecoder(os.Stdin).Decode(&req) != nil {
		fmt.Fprintf(os.Stderr, "sigil-ci: error: %s is run by the gate itself, not by hand\n", childCommand)
		return exitBroken
	}
	// The parent holds the pipe open for as long as it lives.
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(exitBroken)
	}()
	// Timed here, so that a slow start is not the policy's, and by an exit, as not every built-in can be cancelled.
	time.AfterFunc(req.Policy.Timeout, func() { os.Exit(exitLate) })

	answer, err := req.evaluate(context.Background())
	out := reply{Verdict: answer.Verdict, Message: clip.Text(answer.Message, maxText)}
	if err != nil {
		out = reply{Error: clip.Text(err.Error(), maxText)}
	}
	if json.NewEncoder(os.Stdout).Encode(out) != nil {
		return exitBroken
	}
	return 0
}
