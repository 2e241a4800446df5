package testfiles

import (
	"maps"
	"slices"
	"strings"
)

// whatShips returns the packages that are not there for tests alone, and all that they import.
func (c *goCode) whatShips() map[*goPackage]bool {
	tested := c.reach(c.importedByTests())
	programs := c.programs(tested)
	var roots []*goPackage
	for _, p := range c.packages {
		private := p.module != nil && (programs[p.module] || under(strings.TrimPrefix(p.dir, p.module.dir+"/"), "internal"))
		if forTests := tested[p] && private && !p.isMain; p.outsideGlobs && !forTests {
			roots = append(roots, p)
		}
	}
	for _, m := range c.modules {
		roots = append(roots, c.resolve(m.tools())...)
	}
	shipped := c.reach(roots)
	for p := range shipped {
		if p.unread {
			return c.reach(slices.Collect(maps.Values(c.packages)))
		}
	}
	return shipped
}

// importedByTests leaves out a package that only its own tests import: they test it, and do not use it.
func (c *goCode) importedByTests() (found []*goPackage) {
	for _, p := range c.packages {
		imports := p.testImports
		if !p.outsideGlobs {
			imports = slices.Concat(imports, p.imports)
		}
		found = append(found, slices.DeleteFunc(c.resolve(imports), func(other *goPackage) bool { return other == p })...)
	}
	return found
}

// programs returns the modules that outsiders plainly do not import: those in which all that nothing imports is a main package.
// A package in the module's own folder marks a library, and an example does not make a program of one.
func (c *goCode) programs(tested map[*goPackage]bool) map[*goModule]bool {
	var mains []*goPackage
	programs := map[*goModule]bool{}
	for _, p := range c.packages {
		if p.isMain && p.outsideGlobs && !under(p.dir, "example", "examples", "_example", "_examples") {
			mains, programs[p.module] = append(mains, p), true
		}
	}
	used := c.reach(mains)
	for _, p := range c.packages {
		if p.module != nil && p.outsideGlobs && !p.isMain && (p.dir == p.module.dir || !used[p] && !tested[p]) {
			delete(programs, p.module)
		}
	}
	return programs
}

// reach returns the packages, with all that their code imports.
func (c *goCode) reach(from []*goPackage) map[*goPackage]bool {
	reached := map[*goPackage]bool{}
	for queue := slices.Clone(from); len(queue) > 0; queue = queue[1:] {
		if p := queue[0]; !reached[p] {
			reached[p] = true
			queue = append(queue, c.resolve(p.imports)...)
		}
	}
	return reached
}

// tools lists the packages of go.mod's tool lines, which a build may run.
func (m *goModule) tools() (paths []string) {
	if m.file != nil {
		for _, tool := range m.file.Tool {
			paths = append(paths, tool.Path)
		}
	}
	return paths
}
