package changed

import (
	"slices"

	"github.com/sigil-ci/sigil-ci/internal/check/coverage/source"
)

// namesIn returns what a file, or a function in it, binds.
func (f *codeFile) namesIn(scope *source.Unit) map[string]*source.Unit {
	if f.names == nil {
		f.names = map[*source.Unit]map[string]*source.Unit{}
	}
	if f.names[scope] == nil {
		f.names[scope] = f.Names(scope)
	}
	return f.names[scope]
}

// isLocal reports whether a function around a unit binds a name.
func (f *codeFile) isLocal(name string, u *source.Unit) bool {
	for ; u != nil; u = u.Parent {
		if u.Kind == source.Function && f.namesIn(u)[name] != nil {
			return true
		}
	}
	return false
}

// markLostNames counts a line as edited if it uses a name that its file had, and that the file where it now is lacks.
func (c *comparison) markLostNames() {
	for _, v := range c.versions {
		before, after := c.fileWith(v.was), c.fileWith(v.is)
		if !after.Language.IsScripted() || v.is.IsImport() {
			continue
		}
		for _, use := range after.Uses(v.is) {
			origin := before.namesIn(before.Root)[use.Text]
			lost := origin != nil && origin != v.was && !origin.Exempt && after.namesIn(after.Root)[use.Text] == nil
			if lost && use.Text != v.is.Name && !after.isLocal(use.Text, v.is) {
				if i, listed := slices.BinarySearch(c.edited[v.is], use.Line); !listed {
					c.edited[v.is] = slices.Insert(c.edited[v.is], i, use.Line)
				}
			}
		}
	}
}

// markReceivers finds the files to which a declaration has moved from another.
func (c *comparison) markReceivers(declarations []declarationPair) {
	for _, d := range declarations {
		if d.old.home != d.new.home && !d.new.Exempt && d.new.file.Language.IsScripted() {
			d.new.file.receivedFrom = d.old.file.Path
		}
	}
}

func (c *comparison) fileWith(u *source.Unit) *codeFile {
	for u.Parent != nil {
		u = u.Parent
	}
	return c.files[u]
}
