package reportpath

import (
	"iter"
	"net/url"
	"path"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// fold gives the ways of writing one path the same spelling.
func fold(name string) string { return norm.NFC.String(strings.ReplaceAll(name, `\`, "/")) }

// fromLatin1 spells a path as it reads if a tool wrote it in Latin-1, as lcov does.
func fromLatin1(name string) string {
	return strings.Map(func(r rune) rune {
		if r >= utf8.RuneSelf && r <= unicode.MaxLatin1 {
			return utf8.RuneError
		}
		return r
	}, name)
}

// clean turns a path or file URI from any system into a folded Unix path. "C:\a" becomes "/c:/a".
func clean(name string) string {
	name = strings.TrimSpace(name)
	if len(name) > 5 && strings.EqualFold(name[:5], "file:") {
		name = "/" + unescape(strings.TrimPrefix(name[5:], "//localhost"))
	}
	name = fold(name)
	if rest := strings.TrimLeft(name, "/"); len(rest) > 1 && rest[1] == ':' && (len(rest) == 2 || rest[2] == '/') {
		name = "/" + strings.ToLower(rest[:1]) + rest[1:]
	}
	return path.Clean(name)
}

func unescape(name string) string {
	if plain, err := url.PathUnescape(name); err == nil {
		return plain
	}
	return name
}

// splits yields a path cut after each of its slashes, from the left.
func splits(name string) iter.Seq2[string, string] {
	return func(yield func(folder, rest string) bool) {
		for i := range len(name) {
			if name[i] == '/' && !yield(name[:i+1], name[i+1:]) {
				return
			}
		}
	}
}

// ofDependency reports whether a folder, which ends in a slash, is one where toolchains and package managers keep others' code.
func ofDependency(folder string) bool {
	for _, system := range []string{"/usr/", "/lib/", "/nix/store/", "/rustc/", "/Library/", "/Applications/"} {
		if strings.HasPrefix(folder, system) && !strings.HasPrefix(folder, "/usr/src/app/") { // where many images keep their own code
			return true
		}
	}
	previous := ""
	for part := range strings.SplitSeq(folder, "/") {
		switch part {
		case "node_modules", "bower_components", "site-packages", "dist-packages", "vendor", "gems", "_deps", "hostedtoolcache",
			"Program Files", "Program Files (x86)", ".cargo", ".rustup", ".m2", ".gradle", ".nuget", ".yarn", ".conan", ".conan2":
			return true
		}
		_, version, _ := strings.Cut(part, "@v")
		if previous == "pkg" && part == "mod" || previous == "lib" && strings.HasPrefix(part, "python") || startsWithDigit(version) {
			return true
		}
		previous = part
	}
	return false
}

func startsWithDigit(text string) bool { return text != "" && '0' <= text[0] && text[0] <= '9' }

// withoutMajor drops the "v2/" from the end of a Go module's path.
func withoutMajor(module string) string {
	parent, last := path.Split(strings.TrimSuffix(module, "/"))
	if number, versioned := strings.CutPrefix(last, "v"); versioned && number != "" && strings.Trim(number, "0123456789") == "" {
		return parent
	}
	return module
}
