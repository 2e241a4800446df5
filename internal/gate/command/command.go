// Package command reads the /sigil commands that people write in comments.
//
// A command that holds a pull request back counts on any line. One that lets it
// through must open the comment, so that no example or pasted text can be one.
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

// HoldsBack reports whether the command can only make the gate stricter.
func (c Command) HoldsBack() bool { return c.To == ledger.RuleReview || c.To == ledger.RuleBlock }

// The reasons why a comment that addresses the gate is not obeyed.
var (
	ErrUsage    = errors.New("write /sigil override EVAL_ID allow|intended|review|block REASON, or /sigil rerun")
	ErrNotFirst = errors.New("allow, intended and rerun count only at the very start of a comment; write the command in a new one")
	ErrNotPlain = errors.New("a command in code, a list, a quotation or HTML is not obeyed; start a line of plain text with it")
)

// Addressed reports whether a comment is owed an answer: it is to be obeyed, or told why not.
func Addressed(body string) bool {
	commands, err := Parse(body)
	return len(commands) > 0 || err != nil
}

// Parse returns the commands to obey, in the order in which to record them. With
// none and no error, the comment is not for the gate.
func Parse(body string) ([]Command, error) {
	var lenient, strict []Command
	var problem error
	mentions := mentionsIn(body)
	opensWithCommand := len(mentions) > 0 && mentions[0].first && mentions[0].plain
	for _, m := range mentions {
		c, valid := parseWords(m.words)
		switch {
		case !m.plain:
			// An example gets no reply, but whoever tries to stop a merge must hear that it did not work.
			if m.first || valid && c.HoldsBack() {
				problem = ErrNotPlain
			}
		case !valid:
			problem = ErrUsage
		case c.HoldsBack():
			strict = append(strict, c)
		case opensWithCommand:
			lenient = append(lenient, c)
		default:
			problem = ErrNotFirst
		}
	}
	switch {
	case len(strict) > 0:
		// The last override is the one in force, so a block goes after a review.
		slices.SortStableFunc(strict, func(a, b Command) int { return strings.Compare(string(b.To), string(a.To)) })
		return strict, nil
	case problem != nil:
		return nil, problem
	}
	return lenient, nil
}

// parseWords reads the words after /sigil.
func parseWords(words []string) (Command, bool) {
	switch {
	case len(words) > 0 && strings.EqualFold(words[0], "rerun"):
		return Command{To: ledger.RuleRerun, Reason: Reason(strings.Join(words[1:], " "))}, true
	case len(words) < 3 || !strings.EqualFold(words[0], "override"):
		return Command{}, false
	}
	// The comment shows the id in backticks, and people copy them along.
	c := Command{
		EvalID: strings.ToLower(strings.Trim(words[1], "`")),
		To:     ledger.Ruling(strings.ToLower(strings.TrimRight(words[2], "`:,.!"))),
		Reason: Reason(strings.Join(words[3:], " ")),
	}
	return c, slices.Contains(Overrides, c.To) && c.EvalID != "" && (c.Reason != "" || c.HoldsBack())
}

// Reason returns a person's words as the ledger keeps them: on one line, and bounded.
func Reason(text string) string {
	runes := []rune(strings.Join(strings.Fields(text), " "))
	return string(runes[:min(len(runes), maxReason)])
}
