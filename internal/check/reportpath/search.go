package reportpath

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
)

const (
	maxName  = 4096
	maxDepth = 64
	// maxFolders is the most folders to try for a name that many of them hold, such as index.js.
	maxFolders = 32
)

// mapping turns names into paths in the tree, by putting to in place of from. Each is "" or ends in a slash.
type mapping struct{ from, to string }

// search finds the mapping that explains a report's absolute names best, and the one for its relative names.
type search struct {
	tree *Tree
	// near ends with the tree's root, which is "".
	near []string
	seen map[string]bool
	// explains lists the names that each mapping turns into a file, and under counts all the names in each folder.
	explains map[mapping][]string
	under    map[string]int
	// rooted has the files of the names that are under a root that the tree is known to have.
	rooted map[string]string
}

func newSearch(t *Tree, near []string) *search {
	s := &search{tree: t, seen: map[string]bool{}, explains: map[mapping][]string{}, under: map[string]int{}, rooted: map[string]string{}}
	for _, folder := range append(slices.Clip(near), "") {
		if folder = strings.TrimPrefix(t.withoutRoot(clean(folder)+"/"), "./"); !slices.Contains(s.near, folder) {
			s.near = append(s.near, folder)
		}
	}
	return s
}

// add takes a name as the report has it, and returns the spelling that settle will know it by.
func (s *search) add(raw string) string {
	if len(raw) > maxName || strings.Count(raw, "/")+strings.Count(raw, `\`) > maxDepth {
		return ""
	}
	name := clean(raw)
	fits := s.fits(name)
	if len(fits) == 0 && strings.Contains(raw, "%") {
		name = clean(unescape(raw))
		fits = s.fits(name)
	}
	if s.seen[name] {
		return name
	}
	s.seen[name] = true
	if rest := s.tree.withoutRoot(name); rest != name {
		if s.tree.has(rest) {
			s.rooted[name] = rest
		}
		return name
	}
	for _, m := range fits {
		s.explains[m] = append(s.explains[m], name)
	}
	if dir, _ := path.Split(name); len(fits) > 0 || !ofDependency(dir) {
		s.under[""]++
		for folder := range splits(name) {
			s.under[folder]++
		}
	}
	return name
}

// fits lists the mappings that turn a name into a file.
func (s *search) fits(name string) []mapping {
	var fits []mapping
	try := func(from, to string) {
		m := mapping{from, to}
		if s.tree.has(m.apply(name)) && !slices.Contains(fits, m) {
			fits = append(fits, m)
		}
	}
	guess := func(from string, folders []string) {
		if len(folders) > maxFolders || ofDependency(from) {
			folders = nil
		}
		for _, to := range folders {
			if !ofDependency(to) {
				try(from, to)
			}
		}
	}
	if rest := s.tree.withoutRoot(name); rest != name {
		try(strings.TrimSuffix(name, rest), "")
		return fits
	}
	if path.IsAbs(name) {
		for root := range splits(name) {
			guess(root, s.near)
		}
		return fits
	}
	for _, folder := range s.near {
		try("", folder)
	}
	guess("", s.tree.folders()[name])
	for from, rest := range splits(name) {
		if path.Ext(name) == ".go" { // an import path
			guess(from, s.tree.modules()[rest])
		}
		if strings.Trim(from, "./") == "" && !strings.HasPrefix(rest, "../") { // relative to a build folder
			guess(from, s.near)
		}
	}
	return fits
}

func (m mapping) apply(name string) string { return path.Clean(m.to + name[len(m.from):]) }

// settle returns the folded path of each name that has one.
func (s *search) settle() map[string]string {
	found := maps.Clone(s.rooted)
	var absolute, relative []rated
	for m := range s.explains {
		switch {
		case !path.IsAbs(m.from):
			relative = append(relative, s.rate(m))
		case len(s.rooted) == 0: // otherwise the root is known, and this is another
			absolute = append(absolute, s.rate(m))
		}
	}
	for _, m := range append(choose(absolute), choose(relative)...) {
		for _, name := range s.explains[m] {
			if found[name] == "" {
				found[name] = m.apply(name)
			}
		}
	}
	return found
}

type rated struct {
	mapping
	// score grows with the names that it explains, and falls with those under its root that it does not.
	score float64
	// doubt decides between equal scores.
	doubt int
}

func (s *search) rate(m mapping) rated {
	hits, unlikely := float64(len(s.explains[m])), 2*len(s.near)
	r := rated{m, hits * hits / float64(s.under[m.from]), unlikely + 2}
	place := slices.Index(s.near, m.to)
	switch {
	case m.from == "" && place >= 0:
		r.score, r.doubt = hits, place
	case m.namesFolder():
		r.doubt = unlikely
	case m.from == "":
		r.doubt = len(s.near) + slices.IndexFunc(s.near, func(folder string) bool { return strings.HasPrefix(m.to, folder) })
	case place >= 0 && path.IsAbs(m.from):
		r.doubt += place
	}
	return r
}

// namesFolder is true if a Go module's path ends in the name of its folder, as most do.
func (m mapping) namesFolder() bool {
	return m.to != "" && m.from != "" && !path.IsAbs(m.from) && path.Base(withoutMajor(m.from)) == path.Base(withoutMajor(m.to))
}

// choose returns the best mapping unless another is as good, followed by those of the repository's other Go modules.
func choose(all []rated) []mapping {
	compare := func(a, b rated) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.doubt, b.doubt)) }
	slices.SortFunc(all, func(a, b rated) int {
		return cmp.Or(compare(a, b), cmp.Compare(a.from, b.from), cmp.Compare(a.to, b.to))
	})
	if len(all) == 0 {
		return nil
	}
	best := all[0]
	var chosen []mapping
	froms, tos := map[string]bool{}, map[string]bool{}
	for i, r := range all {
		if i == 0 || !froms[r.from] && !tos[r.to] && r.isModuleBeside(best.mapping) {
			chosen, froms[r.from], tos[r.to] = append(chosen, r.mapping), true, true
		} else if compare(r, best) == 0 {
			return nil
		}
	}
	return chosen
}

// isModuleBeside reports whether two mappings look like Go modules of one repository, and not like a module and its dependency.
func (m mapping) isModuleBeside(other mapping) bool {
	if m.from == "" || other.from == "" || path.IsAbs(m.from) {
		return false
	}
	mine, theirs := withoutMajor(m.from), withoutMajor(other.from)
	if m.to == "" {
		return theirs == mine+withoutMajor(other.to)
	}
	parent := func(module string) string {
		above, _ := path.Split(strings.TrimSuffix(module, "/"))
		return above
	}
	return m.namesFolder() && (strings.HasPrefix(mine, parent(theirs)) || strings.HasPrefix(theirs, parent(mine)))
}
