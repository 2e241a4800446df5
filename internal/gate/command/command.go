// Package command reads the /sigil commands that people write in comments.
package command

import (
	"errors"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/ledger"
)

// maxReason bounds what one comment can add to the ledger, in characters.
const maxReason = 500

// Overrides are the rulings that an override can make.
var Overrides = []ledger.Ruling{ledger.RuleAllow, ledger.RuleIntended, ledger.RuleReview, ledger.RuleBlock}

// Command is what a person asked for.
type Command struct {
	To ledger.Ruling
	// EvalID is empty for a rerun.
	EvalID string
	Reason string
}

// ErrUsage means that a comment addresses the gate, and is no command.
var ErrUsage = errors.New("write /sigil override EVAL_ID allow|intended|review|block REASON, or /sigil rerun")

// Addressed reports whether a comment starts with /sigil. One that quotes a
// command, or mentions it further down, does not.
func Addressed(body string) bool {
	words := strings.Fields(body)
	return len(words) > 0 && strings.EqualFold(words[0], "/sigil")
}

// Parse reads a comment that is Addressed to the gate.
func Parse(body string) (Command, error) {
	words := strings.Fields(body)
	switch {
	case !Addressed(body) || len(words) < 2:
	case strings.EqualFold(words[1], "rerun"):
		return Command{To: ledger.RuleRerun, Reason: Reason(strings.Join(words[2:], " "))}, nil
	case strings.EqualFold(words[1], "override") && len(words) >= 5:
		// The comment shows the id in backticks, and people copy them along.
		c := Command{EvalID: strings.ToLower(strings.Trim(words[2], "`")), To: ledger.Ruling(strings.ToLower(words[3])), Reason: Reason(strings.Join(words[4:], " "))}
		if slices.Contains(Overrides, c.To) && c.EvalID != "" {
			return c, nil
		}
	}
	return Command{}, ErrUsage
}

// Reason returns a person's words as the ledger keeps them: on one line, and bounded.
func Reason(text string) string {
	runes := []rune(strings.Join(strings.Fields(text), " "))
	return string(runes[:min(len(runes), maxReason)])
}
