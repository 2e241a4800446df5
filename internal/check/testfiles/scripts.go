package testfiles

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

// A script past maxScript is taken for a bundle, and is not read. If the rest exceed maxScripts, any file may be imported.
const maxScript, maxScripts = 2 << 20, 256 << 20

var (
	pythonImport = lazyregexp.New(`^(?:from\s+([\w.]+)\s+)?import\b[ \t]*(\((?:#.*|[^)#])*|(?:\\\r?\n|[^\n#;])*)`)
	scriptImport = lazyregexp.New("^(?:from|import|require)\\s*\\(?\\s*[\"'`]([^\"'`\\n]+)")
)

func isScript(file string) bool {
	return slices.Contains([]string{".py", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx"}, path.Ext(file))
}

// shipsImported reports whether Python or JavaScript outside the globs imports a file, directly or through others.
func (s *source) shipsImported(ctx context.Context, file string) (bool, error) {
	if s.imported != nil {
		return s.imported[file], nil
	}
	files, err := s.tree.Files(ctx)
	if err != nil {
		return false, err
	}
	var queue []string
	var size int64
	imported, modules := map[string]bool{}, map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		switch {
		case !isScript(name) || under(path.Dir(name), "node_modules", "site-packages"):
		case config.MatchAny(s.globs, name):
			for _, module := range modulesOf(name) {
				modules[module] = append(modules[module], name)
			}
		case files[name].Size <= maxScript:
			queue, size = append(queue, name), size+files[name].Size
		}
	}
	if size > maxScripts {
		for _, name := range slices.Concat(slices.Collect(maps.Values(modules))...) {
			imported[name] = true
		}
		queue = nil
	}
	for len(queue) > 0 {
		batch := queue[:min(len(queue), filesAtOnce)]
		contents, err := s.tree.Read(ctx, batch, maxScript)
		if err != nil {
			return false, err
		}
		queue = queue[len(batch):]
		for importer, content := range contents {
			for _, module := range importsOf(importer, string(content)) {
				for _, name := range modules[module] {
					if !imported[name] && (path.Ext(name) == ".py") == (path.Ext(importer) == ".py") {
						imported[name], queue = true, append(queue, name)
					}
				}
			}
		}
	}
	s.imported = imported
	return imported[file], nil
}

// modulesOf lists the paths, without an extension, by which a file is imported.
func modulesOf(file string) []string {
	module := strings.TrimSuffix(file, path.Ext(file))
	if name := path.Base(module); name == "__init__" || name == "index" {
		return []string{module, path.Dir(module)}
	}
	return []string{module}
}

// importsOf lists the paths, without an extension, that a file's imports may name.
func importsOf(file, text string) (modules []string) {
	if path.Ext(file) == ".py" {
		return pythonImportsOf(file, text)
	}
	for _, word := range []string{"from", "import", "require"} {
		for _, rest, found := strings.Cut(text, word); found; _, rest, found = strings.Cut(rest, word) {
			at := len(text) - len(rest) - len(word)
			match := scriptImport.FindStringSubmatch(text[at:min(len(text), at+500)])
			if match == nil {
				continue
			}
			name := match[1]
			if isScript(name) {
				name = strings.TrimSuffix(name, path.Ext(name))
			}
			if strings.HasPrefix(name, ".") {
				modules = append(modules, path.Join(path.Dir(file), name))
			} else if strings.Contains(name, "/") {
				modules = append(modules, fromRoots(file, strings.TrimLeft(name, "@~#/"))...)
			}
		}
	}
	return modules
}

func pythonImportsOf(file, text string) (modules []string) {
	for rest := strings.TrimPrefix(text, "\ufeff"); rest != ""; {
		rest = strings.TrimLeft(rest, " \t")
		var match []string
		if strings.HasPrefix(rest, "from") || strings.HasPrefix(rest, "import") {
			match = pythonImport.FindStringSubmatch(rest)
		}
		if match != nil {
			rest = rest[len(match[0]):]
			from := strings.TrimLeft(match[1], ".")
			for _, name := range strings.FieldsFunc(match[2], func(r rune) bool { return strings.ContainsRune(" \t\r\n,(\\", r) }) {
				// Importing a module runs the packages above it too.
				module := path.Join(".", strings.ReplaceAll(from+"."+name, ".", "/"))
				for ; module != "."; module = path.Dir(module) {
					if dots := len(match[1]) - len(from); dots > 0 {
						modules = append(modules, path.Join(file, strings.Repeat("../", dots), module))
					} else {
						modules = append(modules, fromRoots(file, module)...)
					}
				}
			}
		}
		end := strings.IndexAny(rest, "\n;:")
		if end < 0 {
			break
		}
		rest = rest[end+1:]
	}
	return modules
}

// fromRoots puts a module in each folder that a search may start from: those above the importer, and their src.
func fromRoots(importer, module string) (modules []string) {
	for dir := importer; dir != "."; {
		dir = path.Dir(dir)
		modules = append(modules, path.Join(dir, module), path.Join(dir, "src", module))
	}
	return modules
}
