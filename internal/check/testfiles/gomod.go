package testfiles

import (
	"context"
	"go/version"
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

// isTestModuleFile reports whether a changed go.mod or go.sum leaves the modules that ship as they were.
//
// What another module imports cannot be seen from here. So once shipped code imports any, a new version of any module may ship.
// A module that is only added or removed does not, if shipped code imports what it did: go.mod lists all that this reaches.
func isTestModuleFile(ctx context.Context, pr, baseline *source, file string) (bool, error) {
	now, err := pr.goCode(ctx)
	if err != nil {
		return false, err
	}
	before, err := baseline.goCode(ctx)
	if err != nil {
		return false, err
	}
	dir := path.Dir(file)
	a, b := now.modules[dir], before.modules[dir]
	if shared := now.workspace && !under(dir, "testdata"); !shared && !now.shipsFrom(a) && !before.shipsFrom(b) {
		return config.MatchAny(pr.globs, file), nil
	}
	if a == nil || b == nil || a.file == nil || b.file == nil || !slices.Equal(directives(a.file), directives(b.file)) {
		return false, nil
	}
	imports, known := now.foreignImports(a)
	importsBefore, knownBefore := before.foreignImports(b)
	if !known || !knownBefore || !maps.Equal(imports, importsBefore) {
		return false, nil
	}
	if len(imports) == 0 {
		return true, nil
	}
	kept, same := keptRequirements(a.file, b.file, imports)
	if listsAll := a.file.Go != nil && version.Compare("go"+a.file.Go.Version, "go1.17") >= 0; !same || !listsAll || now.workspace {
		return false, nil
	}
	sums, err := pr.checksums(ctx, dir, kept)
	if err != nil {
		return false, err
	}
	sumsBefore, err := baseline.checksums(ctx, dir, kept)
	return maps.Equal(sums, sumsBefore), err
}

func (c *goCode) shipsFrom(m *goModule) bool {
	for p := range c.shipped {
		if m != nil && p.module == m {
			return true
		}
	}
	return false
}

// directives lists all that a go.mod says, but for its requirements and comments.
func directives(f *modfile.File) (lines []string) {
	for _, statement := range f.Syntax.Stmt {
		switch s := statement.(type) {
		case *modfile.Line:
			lines = append(lines, strings.Join(s.Token, " "))
		case *modfile.LineBlock:
			for _, line := range s.Line {
				lines = append(lines, strings.Join(slices.Concat(s.Token, line.Token), " "))
			}
		}
	}
	return slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, "require ") })
}

// foreignImports returns the packages of other modules that a module's shipped code imports, and whether all of it was read.
func (c *goCode) foreignImports(m *goModule) (_ map[string]bool, known bool) {
	foreign := map[string]bool{}
	for _, tool := range m.tools() {
		foreign[tool] = true
	}
	for p := range c.shipped {
		if p.module != m && !c.workspace {
			continue
		}
		if p.unread {
			return nil, false
		}
		for _, imported := range p.imports {
			own := slices.ContainsFunc(c.resolve([]string{imported}), func(other *goPackage) bool { return other.module == m })
			if !own && !m.isStandard(imported) {
				foreign[imported] = true
			}
		}
	}
	return foreign, true
}

// isStandard goes by the missing dot, which a module that is replaced by a folder may lack too.
func (m *goModule) isStandard(imported string) bool {
	first, _, _ := strings.Cut(imported, "/")
	provides := func(r *modfile.Require) bool { return within(imported, r.Mod.Path) }
	return !strings.Contains(first, ".") && !slices.ContainsFunc(m.file.Require, provides)
}

func within(imported, module string) bool { return strings.HasPrefix(imported+"/", module+"/") }

// keptRequirements returns each "module version" that both files require, and whether the rest only came or went, unimported.
func keptRequirements(a, b *modfile.File, imports map[string]bool) (kept map[string]bool, same bool) {
	versionsIn := func(f *modfile.File) map[string][]string {
		versions := map[string][]string{}
		for _, r := range f.Require {
			versions[r.Mod.Path] = append(versions[r.Mod.Path], r.Mod.Version)
		}
		return versions
	}
	now, before, kept := versionsIn(a), versionsIn(b), map[string]bool{}
	for _, r := range slices.Concat(a.Require, b.Require) {
		module := r.Mod.Path
		if slices.Equal(now[module], before[module]) {
			kept[module+" "+r.Mod.Version] = true
			continue
		}
		imported := slices.ContainsFunc(slices.Collect(maps.Keys(imports)), func(name string) bool { return within(name, module) })
		if imported || now[module] != nil && before[module] != nil {
			return nil, false
		}
	}
	return kept, true
}

// checksums returns go.sum's lines for the contents of the given versions of modules.
func (s *source) checksums(ctx context.Context, dir string, versions map[string]bool) (map[string]bool, error) {
	file := path.Join(dir, "go.sum")
	contents, err := s.tree.Read(ctx, []string{file}, maxGoFile)
	lines := map[string]bool{}
	for line := range strings.Lines(string(contents[file])) {
		if fields := strings.Fields(line); len(fields) == 3 && versions[fields[0]+" "+fields[1]] {
			lines[strings.Join(fields, " ")] = true
		}
	}
	return lines, err
}
