package fault

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/check/coverage/changed"
	"github.com/sigil-ci/sigil-ci/internal/check/coverage/source"
)

// alike holds the sets of tokens that can stand for each other, and then mean something else.
var alike = [][]string{
	{"<", "<=", ">", ">=", "==", "!="}, {"+", "-", "*", "/", "//", "%"}, {"+=", "-=", "*=", "/="}, {"++", "--"},
	{"&&", "||"}, {"and", "or"}, {"true", "false"}, {"True", "False"}, {"min", "max"},
}

// meansOther reports whether one token cannot be another's spelling. A length is above 0 if it is not 0.
func meansOther(a, b string, beforeZero bool) bool {
	if x, y := numberOf(a), numberOf(b); x != nil && y != nil {
		return *x != *y
	}
	loosely := strings.NewReplacer("===", "==", "!==", "!=")
	if a, b = loosely.Replace(a), loosely.Replace(b); a == b || beforeZero && (a+b == ">!=" || b+a == ">!=") {
		return false
	}
	return slices.ContainsFunc(alike, func(set []string) bool { return slices.Contains(set, a) && slices.Contains(set, b) })
}

func numberOf(text string) *float64 {
	if n, err := strconv.ParseInt(text, 0, 64); err == nil {
		return new(float64(n))
	}
	if x, err := strconv.ParseFloat(text, 64); err == nil {
		return &x
	}
	return nil
}

// Undoing returns the fault that puts back the old form of a unit's token, if the two are numbers, truths or operators of a kind.
// Such an edit cannot be a refactoring.
func (f *File) Undoing(u *source.Unit, token int, old source.Token) (_ Fault, found bool) {
	now := u.Tokens[token]
	beforeZero := token+1 < len(u.Tokens) && u.Tokens[token+1].Text == "0"
	// A token that has no fault of its own is in a log, a type or the like.
	own, found := f.ofToken[tokenID{u, token}]
	if !found || !meansOther(old.Text, now.Text, beforeZero) {
		return Fault{}, false
	}
	own.Kind, own.Coarse, own.edit = Undone, false, replacing(own.start, own.end, old.Text)
	return own, true
}

// neutral are the functions that only convert a value, and that a tidier spelling often does without.
var neutral = []string{
	"len", "list", "tuple", "dict", "str", "bool", "iter", "keys", "range", "format", "string", "byte", "String", "Sprint", "Sprintf",
	"toString", "Boolean", "resolve",
}

// AddsOrRemoves reports whether a statement's edits only add an operand, an argument or a call, or only take away
// a call, a setting or the wait for the whole statement.
func AddsOrRemoves(u *source.Unit, edits []changed.Replacement) bool {
	adds := !slices.ContainsFunc(edits, func(r changed.Replacement) bool { return len(r.Old) > 0 }) &&
		slices.ContainsFunc(edits, func(r changed.Replacement) bool { return hasEffect(u.Tokens[r.From:r.To]) })
	removes := !slices.ContainsFunc(edits, func(r changed.Replacement) bool { return r.From < r.To }) &&
		slices.ContainsFunc(edits, func(r changed.Replacement) bool {
			return calls(r.Old) || isSetting(r.Old) || r.From == 0 && spelled(r.Old) == " await"
		})
	return adds || removes
}

// UndoingAll returns the fault that puts a statement back as it was, if it has some edits and they are on one line.
func (f *File) UndoingAll(u *source.Unit, edits []changed.Replacement) (_ Fault, found bool) {
	if len(edits) == 0 || u.Kind == source.Function || len(f.faults[u]) == 0 {
		return Fault{}, false
	}
	from, to := min(edits[0].From, len(u.Tokens)-1), edits[len(edits)-1].To
	if u.Tokens[from].Line != u.Tokens[max(from, to-1)].Line {
		return Fault{}, false
	}
	// Each edit reaches from the end of the token before it, so that no space is left over.
	endOf := func(token int) int {
		if token < 0 || u.Tokens[token].Line != u.Tokens[from].Line {
			return f.offset(u.Tokens[from])
		}
		return min(f.offset(u.Tokens[token])+len(u.Tokens[token].Text), len(f.content))
	}
	start := endOf(edits[0].From - 1)
	kept := f.text(f.lineStarts[u.Tokens[from].Line-1], start)
	line, at := kept, start
	for _, r := range edits {
		line = joined(line+f.text(at, max(at, endOf(r.From-1))), spelled(r.Old))
		at = max(at, endOf(r.To-1))
		if r.To == len(u.Tokens) {
			continue
		}
		// What follows must not grow together with what now stands before it, as in "returnname" or "a--b".
		next := f.offset(u.Tokens[r.To])
		tight := endsInTightSign(r.Old) && strings.IndexAny(u.Tokens[r.To].Text, "+-*/") != 0
		if tight || strings.HasSuffix(line, "(") || strings.HasSuffix(line, "[") {
			at = max(at, next)
		} else if at == next && !opens(line) && !strings.ContainsRune(",;:.)]}([", rune(f.content[at])) {
			line += " "
		}
	}
	undoing := replacing(start, at, line[len(kept):])
	if len(edits) == 1 && len(edits[0].Old) == 0 && to-from > 1 {
		undoing.applied = cmp.Or(f.withoutEffect(u.Tokens[from:to]), undoing.applied)
	}
	return Fault{Kind: Undone, Unit: u, From: from, To: max(from+1, to), edit: undoing, file: f}, true
}

// opens reports whether a word needs no space after some text. After the indentation, one would add to that.
func opens(text string) bool {
	return text == "" || strings.ContainsAny(text[len(text)-1:], " \t([{.!")
}

// endsInTightSign is true of "a+", which was written with no space after it either.
func endsInTightSign(tokens []source.Token) bool {
	text := spelled(tokens)
	return len(tokens) > 1 && slices.Contains([]string{"+", "-", "*", "/", "%"}, tokens[len(tokens)-1].Text) && text[len(text)-2] != ' '
}

func joined(text, more string) string {
	if opens(text) {
		more = strings.TrimLeft(more, " ")
	}
	return text + more
}

// withoutEffect spells an added operand with its && or || so that it decides nothing. Go would refuse to leave its names unused.
func (f *File) withoutEffect(added []source.Token) string {
	decided := map[string]string{"&&": "(true || %s)", "||": "(false && (%s))"}
	first, last := added[0], added[len(added)-1]
	switch end := f.offset(last) + len(last.Text); {
	case end > len(f.content):
	case decided[first.Text] != "":
		return " " + first.Text + fmt.Sprintf(decided[first.Text], f.text(f.offset(added[1]), end))
	case decided[last.Text] != "":
		return " " + fmt.Sprintf(decided[last.Text], f.text(f.offset(first), f.offset(last))) + last.Text
	}
	return ""
}

// hasEffect is false for tokens that may only give a type or a qualifier.
func hasEffect(tokens []source.Token) bool {
	if len(tokens) == 0 || slices.Contains([]string{":", "as", "satisfies", "<"}, tokens[0].Text) {
		return false
	}
	return calls(tokens) || slices.ContainsFunc(tokens, func(t source.Token) bool {
		return t.IsQuoted() || swapped[t.Text] != "" || opposites[t.Text] != "" || slices.Contains([]string{",", "?", "??", "if"}, t.Text)
	})
}

// isSetting is true of an argument, an item or a term that holds a literal or arithmetic. A bare name may go with its parameter,
// and an operand of "and" or "or" is for coverage to miss, which knows where it may have moved.
func isSetting(tokens []source.Token) bool {
	has := func(texts ...string) bool {
		return slices.ContainsFunc(tokens, func(t source.Token) bool { return slices.Contains(texts, t.Text) })
	}
	hasLiteral := slices.ContainsFunc(tokens, func(t source.Token) bool {
		return t.IsQuoted() || numberOf(t.Text) != nil || flipped[t.Text] != ""
	})
	return hasEffect(tokens) && !has("and", "or", "&&", "||") && (hasLiteral || len(tokens) > 1 && has("+", "-", "/", "%"))
}

func calls(tokens []source.Token) bool {
	for i := 1; i < len(tokens); i++ {
		if name := source.Words(tokens[i-1 : i]); tokens[i].Text == "(" && name != nil && !slices.Contains(neutral, name[0]) {
			return true
		}
	}
	return false
}

// spelled joins tokens as they stood, on one line. A space keeps a first word from the one before it.
func spelled(tokens []source.Token) string {
	var text strings.Builder
	for i, t := range tokens {
		if i == 0 && !t.IsPunctuation() && t.Text != "." || i > 0 && t.Column != tokens[i-1].Column+len(tokens[i-1].Text) {
			text.WriteByte(' ')
		}
		text.WriteString(t.Text)
	}
	return text.String()
}
