package testfiles

import (
	"context"
	"go/parser"
	"go/token"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

const (
	maxGoFile = 32 << 20
	// filesAtOnce bounds how much of a large tree is in memory.
	filesAtOnce = 2000
)

// goCode is the Go packages of a tree, under every build constraint at once. Packages and modules are listed by folder.
type goCode struct {
	packages map[string]*goPackage
	modules  map[string]*goModule
	// folders gives the folders that a module path may stand for.
	folders map[string][]string
	shipped map[*goPackage]bool
	// workspace is set if a go.work lets one module's requirements choose another's versions.
	workspace bool
}

type goModule struct {
	dir, path string
	// file is nil if go.mod cannot be read.
	file *modfile.File
}

type goPackage struct {
	dir string
	// module is nil outside any.
	module *goModule
	// imports are those of its code, and testImports those of its _test.go files.
	imports, testImports []string
	// hasCode is set by a file that is no _test.go, and outsideGlobs by one that no glob matches either.
	hasCode, outsideGlobs, isMain bool
	// unread is set if some of its code is a link or too large, and so may import anything.
	unread bool
}

func (s *source) goCode(ctx context.Context) (*goCode, error) {
	if s.code != nil {
		return s.code, nil
	}
	files, err := s.tree.Files(ctx)
	if err != nil {
		return nil, err
	}
	code := &goCode{packages: map[string]*goPackage{}, modules: map[string]*goModule{}, folders: map[string][]string{}}
	var wanted []string
	for _, file := range slices.Sorted(maps.Keys(files)) {
		name := path.Base(file)
		code.workspace = code.workspace || name == "go.work"
		if (name == "go.mod" || strings.HasSuffix(name, ".go")) && !under(path.Dir(file), "vendor") {
			wanted = append(wanted, file)
		}
	}
	for batch := range slices.Chunk(wanted, filesAtOnce) {
		contents, err := s.tree.Read(ctx, batch, maxGoFile)
		if err != nil {
			return nil, err
		}
		for _, file := range batch {
			if content, read := contents[file]; path.Base(file) == "go.mod" {
				code.addModule(file, content)
			} else {
				code.addFile(file, content, read, config.MatchAny(s.globs, file))
			}
		}
	}
	for _, p := range code.packages {
		p.module = code.moduleOf(p.dir)
	}
	code.shipped = code.whatShips()
	s.code = code
	return code, nil
}

func (c *goCode) addModule(file string, content []byte) {
	m := &goModule{dir: path.Dir(file), path: modfile.ModulePath(content)}
	if m.path == "" {
		m.path = "\x00" + m.dir // no import names it
	}
	c.modules[m.dir], c.folders[m.path] = m, append(c.folders[m.path], m.dir)
	parsed, err := modfile.Parse(file, content, nil)
	if err != nil || parsed.Module == nil {
		return
	}
	m.file = parsed
	for _, r := range parsed.Replace {
		if modfile.IsDirectoryPath(r.New.Path) {
			c.folders[r.Old.Path] = append(c.folders[r.Old.Path], path.Join(m.dir, r.New.Path))
		}
	}
}

func (c *goCode) addFile(file string, content []byte, read, matches bool) {
	p := c.packages[path.Dir(file)]
	if p == nil {
		p = &goPackage{dir: path.Dir(file)}
		c.packages[p.dir] = p
	}
	// A file whose imports do not parse is in no build, so what was read up to the error is enough.
	parsed, _ := parser.ParseFile(token.NewFileSet(), file, string(content), parser.ImportsOnly|parser.SkipObjectResolution)
	var imports []string
	for _, spec := range parsed.Imports {
		if imported, err := strconv.Unquote(spec.Path.Value); err == nil {
			imports = append(imports, imported)
		}
	}
	if strings.HasSuffix(file, "_test.go") {
		p.testImports = append(p.testImports, imports...)
		return
	}
	p.imports, p.hasCode = append(p.imports, imports...), true
	p.outsideGlobs = p.outsideGlobs || !matches
	p.isMain = p.isMain || parsed.Name.Name == "main"
	p.unread = p.unread || !read
}

func (c *goCode) moduleOf(dir string) *goModule {
	for c.modules[dir] == nil && dir != "." {
		dir = path.Dir(dir)
	}
	return c.modules[dir]
}

// resolve returns the packages of this tree that import paths may name.
func (c *goCode) resolve(imports []string) (found []*goPackage) {
	for _, imported := range imports {
		for prefix := imported; prefix != "." && prefix != "/"; prefix = path.Dir(prefix) {
			for _, folder := range c.folders[prefix] {
				if p := c.packages[path.Join(folder, strings.TrimPrefix(imported, prefix))]; p != nil {
					found = append(found, p)
				}
			}
		}
	}
	return found
}

// under reports whether a folder is, or is inside, one with any of the names.
func under(dir string, names ...string) bool {
	return slices.ContainsFunc(strings.Split(dir, "/"), func(part string) bool { return slices.Contains(names, part) })
}
