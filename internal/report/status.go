package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
)

// The status descriptions that do not vary.
const (
	StatusEvaluating   = "sigil: evaluating"
	StatusNotAffected  = "sigil: not affected"
	StatusDecideFailed = "sigil: decide failed, needs review"
)

const maxDescription = 140

// Description returns the commit status's text, of at most 140 characters.
func (v Report) Description() string {
	switch {
	case v.NotAffected:
		return StatusNotAffected
	case v.Decision.Has(decide.DecideFailed):
		return StatusDecideFailed
	}
	return clip(fmt.Sprintf("sigil: %s — %s", v.Decision.Verdict, v.summary()), maxDescription)
}

// summary gives the counts, and the other reasons in a few words.
func (v Report) summary() string {
	if v.NotAffected {
		return "not affected"
	}
	var parts []string
	if v.Decision.Clean() {
		parts = append(parts, "clean ("+passes(v.Result.Facts(0))+")")
	} else {
		parts = counts(v.Result.Facts(0))
	}
	if built := len(v.Result.BuiltFeatures()); built > 0 && !v.Decision.Has(decide.HoldoutFailed) {
		parts = append(parts, "fulfils "+decide.Count(built, "feature"))
	}
	if _, capped := v.Decision.Cap(); capped {
		parts = append(parts, fmt.Sprintf("capped by %s mode (ceiling: review)", v.Mode))
	}
	var others []string
	for _, r := range v.Decision.Reasons {
		if words := r.Code.Words(); words != "" {
			others = append(others, words)
		}
	}
	if len(others) > 0 {
		parts = append(parts, strings.Join(others, ", "))
	}
	return strings.Join(parts, "; ")
}

// passes counts what speaks for a change: its scenarios and tests, or else the commands that name no tests.
func passes(e decide.Eval) string {
	t, tests := e.Tally(), e.Tests().Passed
	scenarios := fmt.Sprintf("%d/%d passed", t.Passed, t.Counted())
	commands := 0
	for _, c := range e.Checks {
		if c.Counted && !c.Failing() {
			commands++
		}
	}
	switch {
	case t.Counted() > 0 && tests > 0:
		return scenarios + ", " + decide.Count(tests, "test")
	case tests > 0:
		return decide.Count(tests, "test") + " passed"
	case t.Counted() == 0 && commands > 0:
		return decide.Count(commands, "check") + " passed"
	case t.Counted() == 0:
		return ""
	}
	return scenarios
}

// counts gives the scenarios and the tests apart, if any of either failed.
func counts(e decide.Eval) (parts []string) {
	t, tests := e.Tally(), e.Tests()
	if passed := passes(e); t.Failed+tests.Failed == 0 && passed != "" {
		return []string{passed}
	}
	switch passed := fmt.Sprintf("%d/%d passed", t.Passed, t.Counted()); {
	case t.Failed > 0:
		parts = append(parts, fmt.Sprintf("%s, %d failed, %s", passed, t.Failed, decide.Count(t.Regressions, "regression")))
	case t.Counted() > 0:
		parts = append(parts, passed)
	}
	switch passed := decide.Count(tests.Passed, "test") + " passed"; {
	case tests.Failed > 0:
		parts = append(parts, fmt.Sprintf("%s, %d failed", passed, tests.Failed))
	case tests.Passed > 0:
		parts = append(parts, passed)
	}
	return parts
}

// WithSuffix adds words to a description, and cuts the description if both do not fit.
func WithSuffix(description, suffix string) string {
	return clip(description, maxDescription-len(suffix)) + suffix
}

// StatusWithdrawn is the description for a decision that has become stricter since it was recorded.
func StatusWithdrawn(d decide.Decision) string {
	var words []string
	for _, r := range d.Reasons {
		words = append(words, wordsFor(r.Code))
	}
	if _, capped := d.Cap(); capped {
		words = []string{"no longer in auto mode"}
	}
	return fmt.Sprintf("sigil: %s — %s", d.Verdict, strings.Join(words, ", "))
}

// wordsFor names a code where no counts stand beside it.
func wordsFor(code decide.Code) string {
	return cmp.Or(code.Words(), strings.ReplaceAll(string(code), "_", " "))
}

// clip shortens text to at most limit characters.
func clip(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return text
}
