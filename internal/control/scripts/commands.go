package scripts

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
)

var shells = []string{"sh", "bash", "dash", "ash", "ksh", "mksh", "zsh"}

// inert commands run nothing, and make no program.
var inert = []string{":", "true", "false", "exit", "return", "unset", "umask", "ulimit", "sleep", "wait", "printf", "mkdir"}

// A wrapper runs the command that follows its own arguments.
type wrapper struct {
	// valued lists the options that take the next word.
	valued string
	// operands is how many words come between the options and the command.
	operands int
}

var wrappers = map[string]wrapper{
	"env": {valued: "-u --unset"}, "exec": {valued: "-a"}, "command": {}, "builtin": {}, "busybox": {},
	"nohup": {}, "setsid": {}, "time": {valued: "-f -o"}, "nice": {valued: "-n"}, "ionice": {valued: "-c -n"},
	"stdbuf": {valued: "-i -o -e"}, "timeout": {"-s -k --signal --kill-after", 1}, "flock": {"-w -E", 1}, "taskset": {operands: 1},
	"sudo": {valued: "-u -g"}, "gosu": {operands: 1}, "su-exec": {operands: 1}, "tini": {}, "dumb-init": {},
	"xargs": {valued: "-n -P -I -L -d -a"},
}

// run follows one command. It may change s.
func (f *finder) run(words []string, input string, s scope) []scope {
	name, args := words[0], words[1:]
	if body, defined := f.functions[name]; defined && !f.active["function "+name] {
		outer := s.args()
		s.setArgs(args)
		out := f.enter("function "+name, s, func() []scope { return f.statement(body, []scope{s}, input) })
		return f.update(out, func(after scope) { after.setArgs(outer) })
	}
	if path.IsAbs(name) && !strings.HasPrefix(name, root+"/") {
		name = path.Base(name)
	}
	w, wraps := wrappers[name]
	switch {
	case (name == "." || name == "source") && len(args) > 0:
		if args[0] == "--" && len(args) > 1 {
			args = args[1:]
		}
		return f.source(cmp.Or(f.onPath(args[0], s), args[0]), args[1:], s)
	case name == "eval":
		return f.text(strings.Join(args, " "), s)
	case name == "trap" && len(args) > 0:
		f.text(args[0], s)
	case slices.Contains(shells, name):
		f.shell(args, input, maps.Clone(s))
	case wraps:
		f.wrapped(name, w, args, input, maps.Clone(s))
	case f.builtin(name, args, input, s):
		return []scope{s}
	default:
		f.program(words, s)
	}
	f.printed = unknown
	return []scope{s}
}

// builtin does the work of the commands with which scripts find their way, and reports whether name is one.
func (f *finder) builtin(name string, args []string, input string, s scope) bool {
	operands := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return len(arg) > 1 && arg[0] == '-' })
	first := append(operands, "")[0]
	f.printed = unknown
	switch name {
	case "cd", "pushd", "popd":
		changeFolder(name, first, s)
	case "pwd":
		f.printed = s["PWD"].Str
	case "dirname":
		f.printed = path.Dir(strings.TrimSuffix(first, "/"))
		if strings.HasPrefix(first, unknown) {
			f.printed = unknown
		}
	case "basename":
		f.printed = path.Base(first)
	case "realpath", "readlink":
		f.printed = f.files.realPath(s.abs(first))
	case "echo":
		f.printed = strings.Join(operands, " ")
	case "cat":
		f.printed = input
		if first != "" {
			f.printed = contentOf + s.abs(first)
		}
	case "test", "[":
		for _, operand := range operands {
			f.tested[s.abs(operand)] = true
		}
	case "read":
		for _, variable := range operands {
			s.set(variable, unknown)
		}
	case "shift":
		n, _ := strconv.Atoi(cmp.Or(first, "1"))
		s.setArgs(s.args()[min(max(n, 0), len(s.args())):])
	case "set":
		if i := slices.Index(args, "--"); i >= 0 {
			s.setArgs(args[i+1:])
		}
	case "git":
		f.printed = root
		return slices.Contains(args, "--show-toplevel")
	default:
		return slices.Contains(inert, name)
	}
	return true
}

func changeFolder(command, to string, s scope) {
	from, stack := s["PWD"].Str, s["DIRSTACK"].List
	switch {
	case command == "popd" && len(stack) > 0:
		to, s["DIRSTACK"] = stack[0], list(stack[1:])
	case command == "pushd":
		s["DIRSTACK"] = list(append([]string{from}, stack...))
	case to == "-":
		to = s["OLDPWD"].Str
	}
	s.set("PWD", s.abs(to))
	s.set("OLDPWD", from)
}

// shell follows a shell, given its arguments.
func (f *finder) shell(args []string, input string, s scope) {
	var options string
	for len(args) > 0 && (strings.HasPrefix(args[0], "-") || strings.HasPrefix(args[0], "+")) {
		option := args[0]
		args = args[1:]
		long := strings.HasPrefix(option, "--")
		if !long {
			options += option
		}
		switch {
		case len(args) == 0:
		case option == "--rcfile" || option == "--init-file":
			f.source(args[0], nil, s)
			args = args[1:]
		case !long && strings.ContainsAny(option, "oO"):
			args = args[1:]
		}
	}
	if startup := s["BASH_ENV"].Str; startup != "" {
		f.source(startup, nil, s)
	}
	switch {
	case len(args) == 0 || strings.Contains(options, "s"):
		s.setArgs(args)
		f.text(input, s)
	case strings.Contains(options, "c"):
		s.set("0", append(slices.Clone(args), "sh")[1])
		s.setArgs(args[min(2, len(args)):])
		f.text(args[0], s)
	default:
		f.script(args[0], byShell, args[1:], s)
	}
}

func (f *finder) wrapped(name string, w wrapper, args []string, input string, s scope) {
	for ; len(args) > 0; args = args[1:] {
		arg, next := args[0], append(slices.Clone(args), "")[1]
		variable, value, assigns := strings.Cut(arg, "=")
		switch {
		case name == "command" && strings.EqualFold(arg, "-v"):
			return
		case name == "env" && (arg == "-S" || arg == "--split-string"), name == "flock" && arg == "-c":
			f.text(strings.Join(args[1:], " "), s)
			return
		case name == "env" && (arg == "-C" || arg == "--chdir") && next != "":
			changeFolder("cd", next, s)
			args = args[1:]
		case name == "env" && variable == "--chdir":
			changeFolder("cd", value, s)
		case slices.Contains(strings.Fields(w.valued), arg) && next != "":
			args = args[1:]
		case strings.HasPrefix(arg, "-"):
		case assigns && !strings.Contains(variable, "/"):
			s.set(variable, value)
		case w.operands > 0:
			w.operands--
		default:
			f.run(args, input, s)
			return
		}
	}
}

// program follows a command that may be a script, or may run one that its arguments name.
func (f *finder) program(words []string, s scope) {
	name := words[0]
	if !strings.Contains(name, "/") {
		name = f.onPath(name, s)
	}
	if name == "" || !f.script(name, byKernel, words[1:], s) {
		f.mayHaveBuilt = true
	}
	defer func(was bool) { f.guessing = was }(f.guessing)
	f.guessing = true
	// What these run is a package.
	compiles := slices.Contains([]string{"go", "cargo"}, path.Base(words[0]))
	for i := 1; i < len(words); i++ {
		arg := words[i]
		follows := !compiles && slices.Contains([]string{"run", "exec", "--"}, words[i-1])
		switch {
		case slices.Contains(shells, path.Base(arg)):
			f.shell(words[i+1:], "", maps.Clone(s))
		case strings.Contains(arg, " ") && slices.ContainsFunc(strings.Fields(arg), suggestsShell):
			f.text(arg, s)
		case hasShellExtension(arg), follows && strings.Contains(arg, "/"):
			f.script(arg, byKernel, words[i+1:], s)
		}
	}
}

func suggestsShell(word string) bool { return hasShellExtension(word) || slices.Contains(shells, word) }

func hasShellExtension(name string) bool {
	return slices.Contains(shells, strings.TrimPrefix(path.Ext(name), "."))
}

// onPath returns the repository's file that a bare name means, or "".
func (f *finder) onPath(name string, s scope) string {
	for folder := range strings.SplitSeq(s["PATH"].Str, ":") {
		if folder == "" || strings.Contains(name, "/") {
			continue
		}
		candidate := s.abs(folder + "/" + name)
		if inside, ok := strings.CutPrefix(candidate, root+"/"); ok && f.files.resolve(inside).exists {
			return candidate
		}
	}
	return ""
}
