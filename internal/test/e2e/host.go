package e2e

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// RunProgram runs another program, which must succeed, with env besides PATH.
func RunProgram(t testing.TB, dir string, env world.Files, argv ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = dir, environment(env)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", argv[0], err, out)
	}
	return string(out)
}

// PathWithOnly returns a PATH on which only the given programs are found.
func PathWithOnly(t *testing.T, programs ...string) string {
	dir := t.TempDir()
	for _, name := range programs {
		if err := os.Symlink(world.Must(exec.LookPath(name)), filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// UseGoSettings lets the world's commands run Go as this machine does.
func UseGoSettings(w *world.World, names ...string) {
	values := strings.Split(string(world.Must(exec.Command("go", append([]string{"env"}, names...)...).Output())), "\n")
	for i, name := range names {
		w.Env[name] = values[i]
	}
	for _, name := range []string{"SSL_CERT_FILE", "HTTPS_PROXY", "NO_PROXY"} {
		if value, set := os.LookupEnv(name); set {
			w.Env[name] = value
		}
	}
}

// offline is set in a test that Offline has started.
const offline = "SIGIL_E2E_OFFLINE"

// Offline runs the test again in a network namespace that has only loopback,
// and reports whether this is that run. mounts are further options for bubblewrap.
func Offline(t *testing.T, mounts ...string) bool {
	t.Helper()
	if os.Getenv(offline) != "" {
		return true
	}
	world.NeedSandbox(t)
	args := append([]string{"--dev-bind", "/", "/", "--unshare-net", "--die-with-parent"}, mounts...)
	args = append(args, world.Must(os.Executable()), "-test.v", "-test.run", "^"+t.Name()+"$")
	cmd := exec.CommandContext(t.Context(), "bwrap", args...)
	cmd.Env = append(os.Environ(), offline+"=1")
	if out, err := cmd.CombinedOutput(); err != nil || !bytes.Contains(out, []byte("--- PASS: "+t.Name())) {
		t.Errorf("%v\n%s", err, out)
	}
	return false
}
