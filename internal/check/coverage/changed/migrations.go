package changed

import (
	"path"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
	"github.com/sigil-ci/sigil-ci/internal/check/coverage/source"
)

// isMigration reports whether a file is likely to be applied once, and remembered by its name.
func isMigration(name string) bool {
	return InMigrations(name) && path.Base(name) != "__init__.py" || strings.IndexAny(path.Base(name), "0123456789") == 0
}

// InMigrations reports whether a file is in a folder of migrations. No run on an empty database shows what one does to real data.
func InMigrations(name string) bool { return inFolder(name, "migrations migration migrate alembic") }

var altersSchema = lazyregexp.New(`(?i)\b(drop\s+(table|schema|database)|(alter|truncate)\s+table)\s+\S`)

// Migrates reports whether a file is in a folder of migrations, or the change writes one into a string of its code.
func (f File) Migrates() bool {
	lines := map[int]bool{}
	for _, h := range f.Hunks {
		for _, line := range h.Lines {
			lines[line.Number] = !f.OnBaseline
		}
	}
	isSQL := func(t source.Token) bool { return lines[t.Line] && t.IsQuoted() && altersSchema.MatchString(t.Text) }
	return InMigrations(f.Path) || slices.ContainsFunc(f.Units(), func(u *source.Unit) bool { return slices.ContainsFunc(u.Tokens, isSQL) })
}

// onlyMarksPackage reports whether a file is an __init__.py with no code on either side.
func onlyMarksPackage(e edit) bool {
	isEmpty := func(v version) bool { return len(source.Parse(e.path, v.content).Root.Children) == 0 }
	return path.Base(e.path) == "__init__.py" && isEmpty(e.old) && isEmpty(e.new)
}
