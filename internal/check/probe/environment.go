package probe

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// An environment is a program's variables, as "NAME=value".
type environment []string

func (e environment) get(name string) string {
	for _, entry := range slices.Backward(e) {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value
		}
	}
	return ""
}

func (e *environment) set(name, value string) {
	*e = append(slices.DeleteFunc(*e, func(entry string) bool { return strings.HasPrefix(entry, name+"=") }), name+"="+value)
}

func (e *environment) prepend(name, value, separator string) {
	if old := e.get(name); old != "" {
		value += separator + old
	}
	e.set(name, value)
}

// wrap puts the folder of a program's wrapper first on PATH, unless that would make a missing program seem installed.
func (e *environment) wrap(program, folder string) {
	installed := slices.ContainsFunc(filepath.SplitList(e.get("PATH")), func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, program))
		return err == nil
	})
	if installed {
		e.prepend("PATH", folder, ":")
	}
}
