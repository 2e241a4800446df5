package side

import (
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/sandbox"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

const shell = "/bin/sh"

func (s *processSide) buildCommand() sandbox.Command {
	// With -e, a build of several lines fails at the first that does.
	c := s.command([]string{shell, "-ec", s.spec.Config.Build}, true)
	c.Env = override(append(c.Env, s.view.DownloadEnv()...), s.spec.BuildEnv.Values)
	return c
}

func (s *processSide) serviceCommand() sandbox.Command {
	process := s.spec.Config.Process
	port := strconv.Itoa(s.address.port)
	expand := strings.NewReplacer("${PORT}", port).Replace

	args := []string{shell, "-c", expand(strings.TrimSpace(process.Command))}
	if len(process.Args) > 0 {
		args[2] += ` "$@"`
		args = append(args, "sh")
		for _, arg := range process.Args {
			args = append(args, expand(arg))
		}
	}
	env := map[string]string{"PORT": port}
	for name, value := range process.Env {
		env[name] = expand(value)
	}

	c := s.command(args, s.spec.Config.Network == config.NetworkHost)
	c.Dir = filepath.Join(c.Dir, string(process.WorkingDir))
	c.Env = override(c.Env, env)
	c.Port, c.Listener = s.address.port, s.address.listener
	return c
}

// command holds what the build and the service have in common.
func (s *processSide) command(args []string, network bool) sandbox.Command {
	c := sandbox.Command{Executable: s.spec.Executable, Args: args, Dir: s.spec.Tree, Output: s.output, Grace: stopGrace}
	home, temp := s.home, s.temp
	if s.confined {
		c.Confinement = &sandbox.Confinement{View: s.view, Tree: s.spec.Tree, Home: s.home, Network: network}
		c.Dir, home, temp = sandbox.TreePath, sandbox.HomePath, sandbox.TempPath
	}
	// Python holds back what it prints to a pipe, which would lose the clue to a time-out.
	c.Env = append(s.view.Env(), "HOME="+home, "TMPDIR="+temp, "USER="+sandbox.User, "LANG=C.UTF-8", "PYTHONUNBUFFERED=1")
	return c
}

func override(env []string, values map[string]string) []string {
	env = slices.DeleteFunc(env, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		_, replaced := values[name]
		return replaced
	})
	for _, name := range slices.Sorted(maps.Keys(values)) {
		env = append(env, name+"="+values[name])
	}
	return env
}
