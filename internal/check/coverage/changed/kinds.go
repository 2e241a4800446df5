package changed

import (
	"bytes"
	"errors"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"gopkg.in/yaml.v3"

	"github.com/sigil-ci/sigil-ci/internal/check/coverage/source"
)

// kind is what a file's name says of it.
type kind int

const (
	// other might be code in an unknown language, and settings cannot be.
	other kind = iota
	settings
	code
	// page is a template or markup, verbatim is text that is served as it is, and asset is served whole.
	page
	verbatim
	asset
	// paperwork is for people, or for their editors and git.
	paperwork
)

func oneOf(word, list string) bool { return word != "" && strings.Contains(" "+list+" ", " "+word+" ") }

func inFolder(name, list string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(name), "/"), func(part string) bool { return oneOf(strings.ToLower(part), list) })
}

func inServedFolder(name string) bool { return inFolder(name, "static public assets www wwwroot") }

// split returns a file's name in lower case, without and then with only its extension.
func split(name string) (stem, ext string) {
	base := strings.ToLower(path.Base(name))
	return strings.TrimSuffix(base, path.Ext(base)), strings.TrimPrefix(path.Ext(base), ".")
}

func kindOf(name string) kind {
	stem, ext := split(name)
	image, prose := oneOf(ext, "png jpg jpeg gif webp avif ico bmp svg pdf"), oneOf(ext, "rst adoc")
	isTemplate := oneOf(ext, "tmpl tpl gotmpl gohtml j2 jinja jinja2 ejs hbs handlebars mustache njk erb twig liquid")
	switch {
	case source.LanguageOf(name).IsCode():
		return code
	case stem == "" && oneOf(ext, "gitignore editorconfig mailmap gitkeep git-blame-ignore-revs"),
		(ext == "" || ext == "txt" || prose) &&
			oneOf(stem, "license licence license-mit license-apache copying notice "+
				"authors contributors contributing changelog changes readme"),
		(image || prose) && (strings.HasPrefix(name, "docs/") || strings.HasPrefix(name, "doc/")) && !inServedFolder(name):
		return paperwork
	case isSettings(stem, ext), isTemplate && isSettings(split(stem)):
		return settings
	case isTemplate, oneOf(ext, "html htm xhtml"), oneOf(ext, "txt xml") && inFolder(name, "templates"):
		return page
	case oneOf(ext, "css svg webmanifest"), oneOf(ext, "txt xml json") && inServedFolder(name):
		return verbatim
	case image, oneOf(ext, "woff woff2 ttf otf eot mp3 mp4 webm ogg wav"):
		return asset
	}
	return other
}

func isSettings(stem, ext string) bool {
	named := func(word string) bool { return strings.Contains(stem, word) }
	return oneOf(ext, "sql lock sum mod yaml yml toml ini cfg conf env properties mk dockerfile") ||
		oneOf(stem, "makefile gnumakefile dockerfile containerfile .env") ||
		oneOf(ext, "json xml txt") && slices.ContainsFunc([]string{"config", "settings", "package", "lock", "requirements"}, named)
}

// isMigration reports whether a file is likely to be applied once, and remembered by its name.
func isMigration(name string) bool {
	return InMigrations(name) && path.Base(name) != "__init__.py" || strings.IndexAny(path.Base(name), "0123456789") == 0
}

// InMigrations reports whether a file is in a folder of migrations. No run on an empty database shows what one does to real data.
func InMigrations(name string) bool { return inFolder(name, "migrations migration migrate alembic") }

var altersSchema = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(drop\s+(table|schema|database)|(alter|truncate)\s+table)\s+\S`)
})

// Migrates reports whether a file is in a folder of migrations, or the change writes one into a string of its code.
func (f File) Migrates() bool {
	lines := map[int]bool{}
	for _, h := range f.Hunks {
		for _, line := range h.Lines {
			lines[line.Number] = !f.OnBaseline
		}
	}
	isSQL := func(t source.Token) bool { return lines[t.Line] && t.IsQuoted() && altersSchema().MatchString(t.Text) }
	return InMigrations(f.Path) || slices.ContainsFunc(f.Units(), func(u *source.Unit) bool { return slices.ContainsFunc(u.Tokens, isSQL) })
}

// onlyMarksPackage reports whether a file is an __init__.py with no code on either side.
func onlyMarksPackage(e edit) bool {
	isEmpty := func(v version) bool { return len(source.Parse(e.path, v.content).Root.Children) == 0 }
	return path.Base(e.path) == "__init__.py" && isEmpty(e.old) && isEmpty(e.new)
}

// isFoundByName reports whether a runtime or a framework is likely to load a file for its name or its place, with no import to say so.
func isFoundByName(name string) bool {
	stem, _ := split(name)
	return inFolder(name, "pages routes commands templatetags plugins initializers") || strings.HasSuffix(stem, ".config") ||
		oneOf(stem, "__init__ __main__ main index app server admin apps models settings urls tasks wsgi asgi middleware page route layout")
}

// onlyComments reports whether a YAML file, a Makefile or a Dockerfile surely means the same as before. SQL never does:
// tools read its comments, and keep checksums of it.
func onlyComments(e edit) bool {
	var meaning func(text string) (string, bool)
	switch stem, ext := split(e.path); {
	case !e.old.exists() || !e.new.exists():
		return false
	case ext == "yaml" || ext == "yml":
		meaning = yamlMeaning
	case ext == "mk", ext == "" && oneOf(stem, "makefile dockerfile containerfile"):
		meaning = withoutCommentLines
	default:
		return false
	}
	before, sureBefore := meaning(string(e.old.content))
	after, sureAfter := meaning(string(e.new.content))
	return sureBefore && sureAfter && before == after
}

// withoutCommentLines keeps a comment that could be a directive, or part of a longer line.
func withoutCommentLines(text string) (meaning string, sure bool) {
	var kept strings.Builder
	continued, first := false, true
	for line := range strings.Lines(text) {
		continues := strings.HasSuffix(strings.TrimSpace(line), `\`)
		isComment := line == "\n" || line == "#\n" || strings.HasPrefix(line, "# ") && !strings.Contains(line, "=")
		// A Dockerfile's directives count only at its very start.
		if !isComment || continued || continues || first && strings.Contains(text, "# syntax") {
			kept.WriteString(line)
		}
		continued, first = continues, false
	}
	return kept.String(), !strings.Contains(text, "<<") && !strings.Contains(text, "define") && !strings.Contains(text, "escape")
}

func yamlMeaning(text string) (meaning string, sure bool) {
	// A template acts inside comments too, and a first line such as "#cloud-config" is read.
	if strings.Contains(strings.ReplaceAll(text, "${{", ""), "{{") || strings.Contains(text, "{%") || strings.Contains(text, "<%") ||
		strings.Contains(text, "#@") || strings.HasPrefix(text, "#") && !strings.HasPrefix(text, "# ") {
		return "", false
	}
	var out bytes.Buffer
	for documents := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if err := documents.Decode(&document); err != nil {
			return out.String(), errors.Is(err, io.EOF)
		}
		writeYAML(&out, &document)
	}
}

func writeYAML(out *bytes.Buffer, n *yaml.Node) {
	out.Write([]byte{0, byte(n.Kind), byte(n.Style)})
	out.WriteString(strings.Join([]string{n.Tag, n.Anchor, n.Value}, "\x00"))
	for _, child := range n.Content {
		writeYAML(out, child)
	}
	out.WriteString("\x00end")
}
