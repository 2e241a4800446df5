package source

import (
	"path"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

type family int

const (
	unknown family = iota
	golang
	python
	// script is JavaScript and TypeScript, and braced any other language with C's comments and blocks.
	script
	braced
	// byLine has whole-line comments, and nothing else that is read.
	byLine
)

// Language is how a kind of file is written. The zero value is for a file that is not known to be code.
type Language struct {
	// Name is the same for files between which code can move.
	Name string

	family family
	// comment starts one that runs to the end of the line.
	comment string
	// unsure matches syntax that the scanner does not know.
	unsure *lazyregexp.Regexp

	jsx, types, preprocessed, newlineEnds, tripleQuotes, longStrings bool
	// characters is true if a single quote starts a character, or nothing, and not a string.
	characters bool
}

var (
	rawC      = lazyregexp.New(`R"[^ ()\\\n]*\(|//.*\\\n|\?\?/`)
	rawJava   = lazyregexp.New(`\\u+00(0[aAdD]|2[27aAfF]|5[cC])`)
	rawCSharp = lazyregexp.New(`@\$?"|""""`)
	rawRust   = lazyregexp.New(`\b[bc]?r(#+"|"[^"]*\\")`)
	rawSwift  = lazyregexp.New(`#"|#/`)
	rawDart   = lazyregexp.New(`\br("[^"]*\\"|'[^']*\\')`)
	rawPHP    = lazyregexp.New("\\?>|<<<|`|\\* @[A-Z]")
	rawRuby   = lazyregexp.New(`<<[~-]?["'A-Za-z_]|(?m)^=begin|^__END__|%[a-zA-Z]?[({\[][^)}\]\n]*$|/x\b`)
	rawLua    = lazyregexp.New(`\[=*\[`)
	rawElixir = lazyregexp.New(`"""|'''|~[a-zA-Z]`)
)

// LanguageOf goes by a file's name.
func LanguageOf(name string) Language {
	c := Language{family: braced, comment: "//", characters: true}
	switch ext := strings.TrimPrefix(path.Ext(name), "."); ext {
	case "go":
		return Language{Name: "Go", family: golang}
	case "py":
		return Language{Name: "Python", family: python, comment: "#", tripleQuotes: true}
	case "js", "mjs", "cjs", "jsx":
		return Language{Name: "JavaScript", family: script, comment: "//", newlineEnds: true, jsx: true}
	case "ts", "mts", "cts", "tsx":
		return Language{Name: "JavaScript", family: script, comment: "//", newlineEnds: true, jsx: ext == "tsx", types: true}
	case "rb":
		return Language{Name: "Ruby", family: byLine, comment: "#", unsure: rawRuby}
	case "lua":
		return Language{Name: "Lua", family: byLine, comment: "--", unsure: rawLua}
	case "ex":
		return Language{Name: "Elixir", family: byLine, comment: "#", unsure: rawElixir}
	case "c", "h", "cc", "cpp", "cxx", "hh", "hpp":
		c.Name, c.unsure, c.preprocessed = "C", rawC, true
	case "cs":
		c.Name, c.unsure, c.preprocessed, c.tripleQuotes = "C#", rawCSharp, true, true
	case "java":
		c.Name, c.unsure, c.tripleQuotes = "Java", rawJava, true
	case "kt":
		c.Name, c.newlineEnds, c.tripleQuotes = "Kotlin", true, true
	case "scala":
		return Language{Name: "Scala", family: byLine} // its indentation can matter
	case "swift":
		c.Name, c.unsure, c.newlineEnds, c.tripleQuotes = "Swift", rawSwift, true, true
	case "rs":
		c.Name, c.unsure, c.longStrings = "Rust", rawRust, true
	case "dart":
		c.Name, c.unsure, c.tripleQuotes, c.characters = "Dart", rawDart, true, false
	case "php":
		c.Name, c.unsure, c.longStrings, c.characters = "PHP", rawPHP, true, false
	default:
		return Language{}
	}
	return c
}

// IsCode reports whether the language is known.
func (l Language) IsCode() bool { return l.family != unknown }

// IsGo reports whether it is Go.
func (l Language) IsGo() bool { return l.family == golang }

// IsScripted reports whether it is Python, JavaScript or TypeScript, in which no compiler has to notice a missing file or name.
func (l Language) IsScripted() bool { return l.family == python || l.family == script }

// LoadsFiles reports whether a program loads each file by its name, and not a folder of them at once.
func (l Language) LoadsFiles() bool {
	return l.family != golang && l.family != braced || l.Name == "PHP"
}

func (l Language) unsureOf(text string) bool { return l.unsure != nil && l.unsure.MatchString(text) }
