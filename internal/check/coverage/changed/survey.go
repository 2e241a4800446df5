package changed

import (
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
	"github.com/sigil-ci/sigil-ci/internal/check/coverage/source"
)

// survey answers what a finished comparison says of the change as a whole.
type survey struct {
	*comparison
	// newOf gives the change's version of a unit of the baseline.
	newOf map[*source.Unit]*source.Unit
	// functions holds the names of those in the baseline's changed files, and redeclared those whose signatures change.
	functions, redeclared map[string]bool
	// fresh holds the text of the new and edited units of each declaration, or of a file outside its declarations.
	fresh map[*source.Unit]*strings.Builder
	// searchRoom bounds how many bytes of that are searched. Past it nothing is found.
	searchRoom int
}

func newSurvey(c *comparison) *survey {
	s := &survey{
		comparison: c, newOf: map[*source.Unit]*source.Unit{}, functions: map[string]bool{}, redeclared: map[string]bool{},
		fresh: map[*source.Unit]*strings.Builder{}, searchRoom: 256 << 20,
	}
	called := func(u *source.Unit) string { return u.Name[strings.LastIndex(u.Name, ".")+1:] }
	oldText := map[*source.Unit]string{}
	for _, v := range c.versions {
		s.newOf[v.was], oldText[v.is] = v.is, v.was.Text
		if v.was.Kind == source.Function && v.was.Name != "" && v.was.Text != v.is.Text {
			if s.redeclared[called(v.was)] = true; oneOf(v.was.Name, "__init__ constructor") {
				s.redeclared[v.was.Parent.Name] = true
			}
		}
	}
	for _, f := range c.before {
		if f.other != nil {
			s.newOf[f.Root] = f.other.Root
		}
		for u := range f.Root.Inside() {
			if u.Kind == source.Function && u.Name != "" {
				s.functions[called(u)] = true
			}
		}
	}
	for _, f := range c.after {
		for u := range f.Root.Inside() {
			// An edited unit counts only for what it has gained.
			if old, wasThere := oldText[u]; !wasThere || len(u.Text) > len(old) {
				if s.fresh[ownerOf(u)] == nil {
					s.fresh[ownerOf(u)] = &strings.Builder{}
				}
				s.fresh[ownerOf(u)].WriteString(" " + u.Text + " \n")
			}
		}
	}
	return s
}

// ownerOf returns the declaration that a unit is or is in, or else its file's root.
func ownerOf(u *source.Unit) *source.Unit {
	for u.Name == "" && u.Parent != nil {
		u = u.Parent
	}
	return u
}

// isNewNear reports whether new code in the same declaration as a unit has a text, which may so have moved there.
func (s *survey) isNewNear(u *source.Unit, text string) bool {
	fresh := s.fresh[ownerOf(u)]
	if fresh == nil {
		return false
	}
	s.searchRoom -= fresh.Len()
	return s.searchRoom > 0 && strings.Contains(fresh.String(), " "+text+" ")
}

// isRoute matches the start of a statement in which every name, also a local one, is a handler or its middleware.
var isRoute = lazyregexp.New(`^(\w+ \. )+(?i:get|post|put|patch|delete|all|use|handle|handlefunc) \( "([A-Z]+ )?/[^"]*" , `)

// isFunction reports whether a part of a baseline's unit is a function, or a name from outside its function that may be one.
func (s *survey) isFunction(f *codeFile, u *source.Unit, p source.Part) bool {
	names, rest := p.Path()
	if len(names) == 0 || len(rest) > 0 {
		return p.IsFunction()
	}
	first, last := names[0], names[len(names)-1]
	switch origin := f.namesIn(f.Root)[first]; {
	case last == strings.ToUpper(last), len(source.Words(p)) == 0:
		return false
	case len(names) > 1 && s.functions[last], oneOf(strings.ToLower(last), "mux router handler"), isRoute.MatchString(u.Text):
		return true
	case f.isLocal(first, u):
		return false
	case origin != nil:
		return origin.Kind == source.Function || !origin.HoldsValue()
	}
	// Go has the names of a package's other files without an import.
	return f.Language.IsGo() && !oneOf(first, goBuiltins)
}
