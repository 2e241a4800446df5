package coverage

import (
	"path"
	"slices"

	"github.com/sigil-ci/sigil-ci/internal/check/coverage/changed"
	"github.com/sigil-ci/sigil-ci/internal/check/coverage/source"
	"github.com/sigil-ci/sigil-ci/internal/check/profile"
)

// evidence is what was recorded of one side.
type evidence struct {
	records []record
	// texts holds those that were sought, and is true for those that a reply had.
	texts map[string]bool
}

// record is a profile, which also says of each package that it describes whether that ran.
type record struct {
	files    profile.Profile
	packages map[packageID]bool
}

// packageID stands for the files of one language in one folder.
type packageID struct{ folder, language string }

func packageOf(file string) packageID { return packageID{path.Dir(file), source.LanguageOf(file).Name} }

func (e *evidence) add(p profile.Profile) {
	packages := map[packageID]bool{}
	for name, file := range p {
		id := packageOf(name)
		packages[id] = packages[id] || file.Loaded
	}
	e.records = append(e.records, record{p, packages})
}

// readingsOf returns one for each profile that knows of a file. A line has run if any says so.
func (e evidence) readingsOf(f changed.File) (readings []*reading) {
	if f.Source == nil {
		return nil
	}
	for _, r := range e.records {
		file, known := r.files[f.Path]
		for _, ran := range file.Lines {
			file.Loaded = file.Loaded || ran
		}
		switch {
		case f.Source.Excluded:
			file.Loaded = file.Loaded && len(file.Lines) > 0 // its package may have run without it
		case !file.Loaded && !f.Source.Language.LoadsFiles() && (f.Source.Language.IsGo() || len(file.Lines) == 0):
			file.Loaded, known = r.packages[packageOf(f.Path)]
		}
		if known {
			readings = append(readings, &reading{File: file, states: map[*source.Unit]map[int]bool{}, entered: map[*source.Unit]bool{}})
		}
	}
	return readings
}

// reading applies what one profile says of a file to its units, also to the lines that it leaves out.
type reading struct {
	profile.File
	states  map[*source.Unit]map[int]bool
	entered map[*source.Unit]bool
}

func (r *reading) ran(line changed.Line) bool {
	return r.Loaded && !slices.ContainsFunc(line.Units, func(u *source.Unit) bool { return !r.unitRan(u, line.Number) })
}

func (r *reading) unitRan(u *source.Unit, line int) bool {
	ran, described := r.statesOf(u)[line]
	switch {
	case u.Kind == source.Foreign:
		return false
	case u.Kind == source.Declaration, u.IsImport() && u.Outer(): // a compiler may map a function of its own to an import
		return true
	case u.Kind == source.Function && len(u.Children) > 0 && !u.PassesError && (u.Name != "" || line >= lastLine(u)):
		// Defining a function tries nothing of its signature or its decorators.
		return (ran || !described) && r.enters(u)
	case u.Kind == source.Label:
		return r.leadsOn(u)
	case u.PassesError && !ran:
		// The branch may share the line, and does not have to run.
		return r.reaches(u)
	case described:
		return ran
	case u.Continues:
		return r.endRan(u.Previous)
	}
	return u.Outer() || r.enters(u)
}

func firstLine(u *source.Unit) int {
	return u.Tokens[max(0, slices.IndexFunc(u.Tokens, func(t source.Token) bool { return !t.IsPunctuation() }))].Line
}

func lastLine(u *source.Unit) int {
	for _, t := range slices.Backward(u.Tokens) {
		if !t.IsPunctuation() {
			return t.Line
		}
	}
	return 0
}

// statesOf gives each line of a unit its own state, or else that of the line which it continues. It is empty if no line has one.
func (r *reading) statesOf(u *source.Unit) map[int]bool {
	if r.states[u] == nil {
		r.states[u] = map[int]bool{}
		lines := u.Lines()
		if first := slices.IndexFunc(lines, func(line int) bool { _, described := r.Lines[line]; return described }); first >= 0 {
			last := r.Lines[lines[first]]
			for _, line := range lines {
				if ran, described := r.Lines[line]; described {
					last = ran
				}
				r.states[u][line] = last
			}
		}
	}
	return r.states[u]
}

// began reports whether a unit has surely begun to run.
func (r *reading) began(u *source.Unit) bool {
	return u.Kind != source.Label && r.statesOf(u)[firstLine(u)] || r.enters(u)
}

// enters reports whether anything in a unit's body ran.
func (r *reading) enters(u *source.Unit) bool {
	entered, known := r.entered[u]
	if !known {
		entered = slices.ContainsFunc(u.Children, r.began)
		r.entered[u] = entered
	}
	return entered
}

// maxLook bounds the search along siblings for one whose state is known.
const maxLook = 1000

func (r *reading) leadsOn(label *source.Unit) bool {
	u := label
	for i := 0; i < maxLook && u.Kind == source.Label && len(u.Children) == 0 && u.Next != nil; i++ {
		u = u.Next
	}
	return r.began(u) || u == label && len(u.Children) == 0 && r.statesOf(u)[firstLine(u)]
}

// reaches reports whether a condition was tested, going by the statements beside it.
func (r *reading) reaches(u *source.Unit) bool {
	isCase := func(u *source.Unit) bool { return u.Kind == source.Label && len(u.Children) == 0 }
	for i, next := 0, u.Next; i < maxLook && next != nil && !isCase(next); i, next = i+1, next.Next {
		if r.began(next) {
			return true
		}
	}
	return u.Next == nil && u.Previous != nil && len(u.Previous.Children) == 0 && r.began(u.Previous)
}

// endRan gives the state of the statement that a later unit continues.
func (r *reading) endRan(u *source.Unit) bool {
	for i := 0; i < maxLook && u.Continues && len(r.statesOf(u)) == 0; i++ {
		u = u.Previous
	}
	states := r.statesOf(u)
	return states[firstLine(u)] || len(states) == 0 && u.Outer()
}
