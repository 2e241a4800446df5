package probe

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/check/goembed"
)

// goSources reads the Go files around the watched ones, each once.
type goSources struct {
	tree    *os.Root
	folders map[string]*goFolder
}

// A goFolder is the Go files of a folder, whatever their build tags.
type goFolder struct {
	texts  [][]byte
	embeds []string
	// declared holds package-level declarations by name, and initializers the values of variables. Both are parsed when needed.
	declared     map[string][]ast.Node
	initializers []ast.Node
	used         map[string]bool
}

func (s *goSources) folder(name string) *goFolder {
	if s.folders[name] != nil {
		return s.folders[name]
	}
	folder := &goFolder{}
	s.folders[name] = folder
	for _, entry := range list(s.tree, name) {
		if path.Ext(entry.Name()) != ".go" {
			continue
		}
		text := read(s.tree, path.Join(name, entry.Name()))
		folder.texts, folder.embeds = append(folder.texts, text), append(folder.embeds, goembed.Patterns(text)...)
	}
	return folder
}

// embeds reports whether a program holds a file's text, which an overlay would change.
func (s *goSources) embeds(name string) bool {
	for dir := name; dir != path.Dir(dir); {
		dir = path.Dir(dir)
		if goembed.Match(s.folder(dir).embeds, strings.TrimPrefix(name, dir+"/")) {
			return true
		}
	}
	return false
}

func (f *goFolder) parse() {
	if f.declared != nil {
		return
	}
	f.declared = map[string][]ast.Node{}
	for _, text := range f.texts {
		syntax, _ := parser.ParseFile(token.NewFileSet(), "", string(text), parser.SkipObjectResolution)
		ast.Inspect(syntax, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.FuncDecl:
				f.declared[goFuncKey(node)] = append(f.declared[goFuncKey(node)], node)
			case *ast.TypeSpec:
				f.declared[node.Name.Name] = append(f.declared[node.Name.Name], node.Name)
			case *ast.ValueSpec:
				for _, name := range node.Names {
					f.declared[name.Name] = append(f.declared[name.Name], name)
				}
				for _, value := range node.Values {
					f.initializers = append(f.initializers, value)
				}
			default:
				return true
			}
			return false
		})
	}
}

// goFuncKey is a function's name, or a method's after a dot.
func goFuncKey(f *ast.FuncDecl) string {
	if f.Recv != nil {
		return "." + f.Name.Name
	}
	return f.Name.Name
}

// hidesBuiltins reports whether the package gives its own meaning to a name that the probe's code needs.
func (f *goFolder) hidesBuiltins() bool {
	f.parse()
	return slices.ContainsFunc([]string{"int", "uint8", "nil"}, func(name string) bool { return f.declared[name] != nil })
}

// usedByInitializers returns the keys of all functions that package variables may refer to, however indirectly.
func (f *goFolder) usedByInitializers() map[string]bool {
	if f.used != nil {
		return f.used
	}
	f.parse()
	f.used = map[string]bool{}
	for queue := slices.Clone(f.initializers); len(queue) > 0; queue = queue[1:] {
		ast.Inspect(queue[0], func(node ast.Node) bool {
			var key string
			switch node := node.(type) {
			case *ast.Ident:
				key = node.Name
			case *ast.SelectorExpr:
				key = "." + node.Sel.Name
			}
			if key != "" && !f.used[key] {
				f.used[key] = true
				queue = append(queue, f.declared[key]...)
			}
			return true
		})
	}
	return f.used
}
