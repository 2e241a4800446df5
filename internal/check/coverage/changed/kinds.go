package changed

import (
	"path"
	"slices"
	"strings"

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

// isFoundByName reports whether a runtime or a framework is likely to load a file for its name or its place, with no import to say so.
func isFoundByName(name string) bool {
	stem, _ := split(name)
	return inFolder(name, "pages routes commands templatetags plugins initializers") || strings.HasSuffix(stem, ".config") ||
		oneOf(stem, "__init__ __main__ main index app server admin apps models settings urls tasks wsgi asgi middleware page route layout")
}
