package scripts

import (
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
)

const (
	// root is where a sandbox shows the repository, so a line may use the same absolute paths.
	root = "/sigil/src"
	// unknown stands for text that only a real run could tell.
	unknown = "\uE000"
	// contentOf, followed by a path, stands for that file's text.
	contentOf = unknown + "\uE001"
)

// scope is the shell's variables on one way through a script. $PWD is the working folder.
type scope map[string]expand.Variable

func newScope(dir string) scope {
	return scope{
		"PWD": text(dir), "HOME": text("/sigil/home"), "TMPDIR": text("/tmp"), "PORT": text("8080"),
		"SHELL": text("/bin/sh"), "BASH": text("/bin/bash"), "0": text("sh"),
	}
}

func text(value string) expand.Variable {
	return expand.Variable{Set: true, Kind: expand.String, Str: value}
}

func list(values []string) expand.Variable {
	return expand.Variable{Set: true, Kind: expand.Indexed, List: append([]string{}, values...)}
}

func (s scope) Get(name string) expand.Variable {
	switch n, err := strconv.Atoi(name); {
	case err == nil && n > 0 && n <= len(s.args()):
		return text(s.args()[n-1])
	case name == "#":
		return text(strconv.Itoa(len(s.args())))
	case name == "*":
		return s["@"]
	}
	return s[name]
}

func (s scope) Set(name string, value expand.Variable) error {
	s[name] = value
	return nil
}

func (s scope) Each(visit func(string, expand.Variable) bool) { maps.All(s)(visit) }

func (s scope) set(name, value string) { s[name] = text(value) }
func (s scope) args() []string         { return s["@"].List }
func (s scope) setArgs(args []string)  { s["@"] = list(args) }

// abs returns a path that starts with "/" or with unknown.
func (s scope) abs(name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	if strings.HasPrefix(name, unknown) {
		return name
	}
	if dir := s["PWD"].Str; strings.HasPrefix(dir, unknown) {
		return dir + "/" + name
	}
	return path.Join(s["PWD"].Str, name)
}

func (s scope) equal(other scope) bool {
	return maps.EqualFunc(s, other, func(a, b expand.Variable) bool { return a.Str == b.Str && slices.Equal(a.List, b.List) })
}
