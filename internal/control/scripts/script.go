package scripts

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// A start is how a file comes to be run.
type start int

const (
	// byShell: a shell is given it, so it is a script whatever it holds.
	byShell start = iota
	// byKernel: it is executed, so its content decides.
	byKernel
)

// script follows a file in a process of its own, and reports whether it is a shell script.
func (f *finder) script(name string, how start, args []string, s scope) bool {
	scripts := f.locate(s.abs(name), how)
	for _, file := range scripts {
		child, functions := maps.Clone(s), maps.Clone(f.functions)
		child.set("0", file.named)
		child.setArgs(args)
		f.follow(file, child)
		f.functions = functions
	}
	return len(scripts) > 0
}

// source follows a file in the present shell.
func (f *finder) source(name string, args []string, s scope) (out []scope) {
	for _, file := range f.locate(s.abs(name), byShell) {
		inner := maps.Clone(s)
		if len(args) > 0 {
			inner.setArgs(args)
		}
		out = f.merge(out, f.update(f.follow(file, inner), func(after scope) {
			after["BASH_SOURCE"], after["@"] = s["BASH_SOURCE"], s["@"]
		}))
	}
	if len(out) == 0 {
		return []scope{s}
	}
	return out
}

func (f *finder) follow(file target, s scope) []scope {
	// A script that is there is no guess, and neither is what it names.
	defer func(was bool) { f.guessing = was }(f.guessing)
	f.guessing = false
	s["BASH_SOURCE"] = list([]string{file.named})
	return f.enter(file.path, s, func() []scope { return f.text(f.files.content(file), s) })
}

// locate notes the scripts that an absolute path or pattern names, and returns those that exist.
func (f *finder) locate(name string, how start) (scripts []target) {
	name, inside := inRepository(name)
	if !inside {
		return nil
	}
	targets := []target{f.files.resolve(name)}
	if isPattern := strings.ContainsAny(name, "*?[") && doublestar.ValidatePattern(name); isPattern && !targets[0].exists {
		targets = f.files.match(name)
		if !f.guessing && (how == byShell || hasShellExtension(name)) {
			f.found[name] = true
		}
	}
	for _, file := range targets {
		switch {
		case file.exists && (how == byShell || f.isShell(file)):
			scripts = append(scripts, file)
		case !file.exists && !f.guessing && (how == byShell || f.mayBecomeShell(file)):
			// A link in place of one of its folders would bring it in too.
			for folder := path.Dir(file.path); folder != "."; folder = path.Dir(folder) {
				f.found[escape(folder)] = true
			}
		default:
			continue
		}
		for _, one := range append(file.links, file.path) {
			if one != "" {
				f.found[escape(one)] = true
			}
		}
	}
	return scripts
}

// inRepository returns a path from the repository's root, with wildcards for what is unknown.
// A name of which nothing is known could be any file, and is left to harness.
func inRepository(name string) (_ string, inside bool) {
	if strings.Contains(name, contentOf) {
		return "", false
	}
	if rest, anywhere := strings.CutPrefix(name, unknown+"/"); anywhere {
		name = root + "/**" + path.Clean("/"+rest)
	}
	name, inside = strings.CutPrefix(name, root+"/")
	name = strings.ReplaceAll(name, unknown, "*")
	return name, inside && strings.Trim(name, "*/") != ""
}

// isShell reports whether executing a file runs a shell on it.
func (f *finder) isShell(file target) bool {
	content := f.files.content(file)
	line, _, _ := strings.Cut(content, "\n")
	if interpreter, declared := strings.CutPrefix(line, "#!"); declared {
		for word := range strings.FieldsSeq(interpreter) {
			if name := path.Base(word); name != "env" && name != "busybox" && word[0] != '-' && !strings.Contains(word, "=") {
				return slices.Contains(shells, name)
			}
		}
	}
	// A shell runs text that the kernel refuses.
	bare := path.Ext(file.path) == "" && file.Size <= maxScript && !strings.Contains(content, "\x00") && (file.Executable || !f.guessing)
	return bare || hasShellExtension(file.path)
}

// mayBecomeShell tells an absent script, which a change could add, from a program that is yet to be built.
func (f *finder) mayBecomeShell(file target) bool {
	if hasShellExtension(file.named) || hasShellExtension(file.path) {
		return true
	}
	return file.path != "" && path.Ext(file.path) == "" && (!f.mayHaveBuilt || f.tested[file.named])
}

var escape = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`).Replace
