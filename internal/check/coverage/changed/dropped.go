package changed

import (
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
	"github.com/sigil-ci/sigil-ci/internal/check/coverage/source"
)

// Drop is what may have been a guard, and is gone with nothing in its place from code that stays. Coverage cannot see
// whether anything ever tripped it, and had a test done so, that test would now fail.
type Drop struct {
	// What names it, as "the decorator @login_required" does.
	What string
	// Line is on the baseline.
	Line   int
	Digest string
}

const (
	harmlessDecorators = "cache lru_cache cached cached_property memoize cache_page overload override deprecated final wraps " +
		"staticmethod classmethod property abstractmethod dataclass total_ordering suppresswarnings functionalinterface"
	harmlessBases = "object generic protocol abc abcmeta"
	goBuiltins    = "append len cap make new min max string int int32 int64 uint uint32 uint64 float32 float64 byte rune error any"
	// maxCompared bounds the tokens of a unit whose operands and arguments are compared, as that is quadratic.
	maxCompared = 2000
)

var installs = lazyregexp.New(`^(\w+ \. )+(?i:use|before_?\w+|add_?(middleware|hook)) \( [^)]`)

// findDrops notes them in the baseline's files.
func (c *comparison) findDrops() {
	s := newSurvey(c)
	for _, v := range c.versions {
		f := c.fileWith(v.was)
		if f.ByLine || v.was.Exempt || v.was.Text == v.is.Text {
			continue
		}
		for _, p := range unreplaced(v.was.Decorators(), v.is.Decorators(), harmlessDecorators) {
			f.drop(v.was, p, "the decorator @"+p.Name())
		}
		for _, p := range unreplaced(v.was.Bases(), v.is.Bases(), harmlessBases) {
			f.drop(v.was, p, "the base class "+p.Name())
		}
		if !installs.MatchString(v.is.Text) {
			s.dropInstallation(f, v.was, v.is)
		}
		if len(v.was.Tokens) > maxCompared || v.was.Kind == source.Container || gainsAName(v) {
			continue
		}
		for _, p := range s.lostOperands(v) {
			f.drop(v.was, p, "the condition on "+spelled(p))
		}
		if len(v.was.Decorators()) == len(v.is.Decorators()) {
			s.dropArguments(f, v)
		}
	}
	for _, f := range c.before {
		if f.Language.IsGo() && !f.ByLine {
			s.dropErrorChecks(f)
		}
		for u := range f.Root.Inside() {
			if !f.ByLine && !c.kept[u] && s.newOf[u.Parent] != nil {
				s.dropStatement(f, u)
			}
		}
	}
}

func (f *codeFile) drop(u *source.Unit, p source.Part, what string) {
	d := Drop{What: what, Line: p[0].Line, Digest: decide.Digest(placeOf(u) + u.Text + "\n" + what)}
	if n := len(f.drops); n == 0 || f.drops[n-1] != d {
		f.drops = append(f.drops, d)
	}
}

// unreplaced returns the parts whose names are gone, unless as many others have come.
func unreplaced(before, after []source.Part, harmless string) []source.Part {
	only := func(parts, others []source.Part) []source.Part {
		names := map[string]bool{"": true}
		for _, p := range others {
			names[lastName(p)] = true
		}
		return slices.DeleteFunc(slices.Clone(parts), func(p source.Part) bool {
			return names[lastName(p)] || oneOf(strings.ToLower(lastName(p)), harmless)
		})
	}
	if gone := only(before, after); len(gone) > len(only(after, before)) {
		return gone
	}
	return nil
}

func lastName(p source.Part) string {
	name := p.Name()
	return name[strings.LastIndex(name, ".")+1:]
}

// gainsAName reports whether something, such as a helper or a variable, may stand in the place of what a unit has lost.
func gainsAName(v unitPair) bool {
	had := source.Words(v.was.Tokens)
	return slices.ContainsFunc(source.Words(v.is.Tokens), func(word string) bool { return !slices.Contains(had, word) })
}

func (v unitPair) lost(text string) bool {
	count := func(u *source.Unit) int { return strings.Count(" "+u.Text+" ", " "+text+" ") }
	return count(v.is) < count(v.was)
}

// spelled gives a part much as it is written.
func spelled(p source.Part) string {
	text := []rune(strings.NewReplacer(" . ", ".", " ( ", "(", " )", ")", " [ ", "[", " ]", "]", " ,", ",").Replace(p.Text()))
	if len(text) > 60 {
		return string(text[:60]) + "…"
	}
	return string(text)
}

func (s *survey) lostOperands(v unitPair) []source.Part {
	if v.is.Conditions() >= v.was.Conditions() {
		return nil
	}
	kept := mapped(v.is.Operands(), source.Part.Text)
	lost := slices.DeleteFunc(v.was.Operands(), func(p source.Part) bool {
		return !v.lost(p.Text()) || slices.Contains(kept, p.Text()) || s.isNewNear(v.is, p.Text())
	})
	// "user" also occurs less often once "user.admin" has gone.
	stays := func(p source.Part) bool { return strings.Contains(" "+v.is.Text+" ", " "+p.Text()+" ") }
	if slices.ContainsFunc(lost, func(p source.Part) bool { return !stays(p) }) {
		return slices.DeleteFunc(lost, stays)
	}
	return lost
}

// dropArguments finds the functions that a call or a list no longer has, and the calls that no longer wrap a function.
func (s *survey) dropArguments(f *codeFile, v unitPair) {
	isFunction := func(p source.Part) bool { return s.isFunction(f, v.was, p) }
	for _, l := range v.was.Lists() {
		if l.Callee != nil && s.redeclared[lastName(l.Callee)] {
			continue
		}
		handlerStays := slices.ContainsFunc(l.Items, func(p source.Part) bool { return isFunction(p) && !v.lost(p.Text()) }) ||
			f.Language.IsGo() && len(v.is.Children) > 0 && v.is.Children[0].Kind == source.Function
		if l.Callee != nil && handlerStays && isFunction(l.Callee) && v.lost(l.Callee.Text()+" (") && !s.isNewNear(v.is, l.Callee.Text()) {
			f.drop(v.was, l.Callee, "the function "+l.Callee.Name())
		}
		for _, p := range l.Items {
			// Beside a handler, what a function returns is a function too, as in requireRole("admin").
			names, rest := p.Path()
			if handlerStays && len(names) > 0 && len(rest) > 0 && rest[0].Text == "(" {
				p = p[:len(p)-len(rest)]
			}
			if !p.IsFunction() && isFunction(p) && v.lost(p.Text()) && !s.isNewNear(v.is, p.Text()) {
				f.drop(v.was, p, "the function "+p.Name())
			}
		}
	}
}

// dropInstallation notes a call that installed middleware, unless it is still near a place in the change.
func (s *survey) dropInstallation(f *codeFile, u, place *source.Unit) {
	if u.Kind != source.Function && installs.MatchString(u.Text) && !s.isNewNear(place, u.Text) {
		f.drop(u, u.Tokens, "the call "+spelled(u.Tokens))
	}
}

// dropStatement looks at one that is deleted from a block that stays.
func (s *survey) dropStatement(f *codeFile, u *source.Unit) {
	place := s.newOf[u.Parent]
	s.dropInstallation(f, u, place)
	if !f.Language.IsGo() || !u.PassesError {
		return
	}
	// A call that gives only an error is there to refuse, so its branch is no mere passing on.
	call := u.Tokens[1:]
	if u.Previous != nil && !s.kept[u.Previous] && !strings.Contains(u.Text, " ; ") {
		call = u.Previous.Tokens
	}
	if len(call) < 4 || call[1].Text != ":=" && call[1].Text != "=" {
		return
	}
	callee := call[2:]
	if _, rest := source.Part(callee).Path(); len(rest) > 0 && rest[0].Text == "(" && !s.isNewNear(place, lastName(callee)+" (") {
		for _, statement := range u.Children {
			statement.Exempt = false
		}
	}
}
