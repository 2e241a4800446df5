package changed

import (
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/check/coverage/source"
)

// dropErrorChecks notes the Go calls whose error a declaration used to look at, and now ignores.
func (s *survey) dropErrorChecks(f *codeFile) {
	for _, was := range f.Root.Children {
		is := s.newOf[was]
		if is == nil || was.Kind != source.Function {
			continue
		}
		calls := goCallsIn(was)
		before, after := countUses(calls), countUses(goCallsIn(is))
		for _, c := range calls {
			name := c.callee.Name()
			nowIgnored := after[name][ignored] > before[name][ignored] && after[name][heeded] < before[name][heeded]
			if c.use == heeded && nowIgnored && !s.redeclared[lastName(c.callee)] {
				f.drop(c.unit, c.callee, "the check of the error from "+name)
			}
		}
	}
}

// errorUse is what a statement does with the last result of its call.
type errorUse int

const (
	ignored errorUse = iota
	heeded
)

// goCall is a statement that is one call, with or without something to take its results.
type goCall struct {
	unit   *source.Unit
	callee source.Part
	use    errorUse
}

// countUses gives, for each callee's name, the number of calls with each errorUse.
func countUses(calls []goCall) map[string][2]int {
	uses := map[string][2]int{}
	for _, c := range calls {
		counts := uses[c.callee.Name()]
		counts[c.use]++
		uses[c.callee.Name()] = counts
	}
	return uses
}

func goCallsIn(function *source.Unit) (calls []goCall) {
	givesError := strings.Contains(function.Text, " error ")
	for u := range function.Inside() {
		use, tokens := ignored, u.Tokens
		assigns := slices.IndexFunc(tokens, func(t source.Token) bool { return t.Text == "=" || t.Text == ":=" })
		opens := slices.IndexFunc(tokens, func(t source.Token) bool { return t.Text == "(" })
		switch {
		case tokens[0].Text == "return" && givesError:
			use, tokens = heeded, tokens[1:]
		case 0 < assigns && assigns < opens:
			if last := tokens[assigns-1].Text; strings.Contains(strings.ToLower(last), "err") {
				use = heeded
			} else if last != "_" {
				continue
			}
			tokens = tokens[assigns+1:]
		}
		if names, rest := source.Part(tokens).Path(); len(names) > 0 && len(rest) > 0 && rest[0].Text == "(" {
			calls = append(calls, goCall{u, tokens, use})
		}
	}
	return calls
}
