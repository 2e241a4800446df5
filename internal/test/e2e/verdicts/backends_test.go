//go:build linux

package verdicts

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/side/docker"
	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// A workbench is a repository with no remote, and a home and a temporary folder of its own.
type workbench struct {
	*testing.T
	root, repo string
	path       string
	user       *syscall.Credential
}

func newWorkbench(t *testing.T) *workbench {
	t.Parallel()
	// Unlike t.TempDir, this folder can be handed to another user.
	root, err := os.MkdirTemp("", "bench")
	w := &workbench{T: t, root: root, repo: filepath.Join(root, "repo"), path: os.Getenv("PATH")}
	w.check(err)
	t.Cleanup(func() { w.check(os.RemoveAll(root)) })
	for _, name := range []string{"repo", "home", "tmp"} {
		w.check(os.Mkdir(filepath.Join(root, name), 0o755))
	}
	w.run("git", "init", "-b", "main")
	return w
}

func (w *workbench) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *workbench) command(program string, args ...string) *exec.Cmd {
	cmd := docker.Command(w.Context(), nil, program, args...)
	cmd.Dir, cmd.SysProcAttr = w.repo, &syscall.SysProcAttr{Credential: w.user}
	cmd.Env = append(cmd.Env, "PATH="+w.path, "HOME="+filepath.Join(w.root, "home"), "TMPDIR="+filepath.Join(w.root, "tmp"))
	return cmd
}

func (w *workbench) run(program string, args ...string) {
	w.Helper()
	if output, err := w.command(program, args...).CombinedOutput(); err != nil {
		w.Fatalf("%s: %v\n%s", program, err, output)
	}
}

// commit writes files, given as pairs of a name and a text, and commits on a new branch unless that is main.
func (w *workbench) commit(branch string, files ...string) {
	w.Helper()
	if branch != "main" {
		w.run("git", "switch", "-c", branch, "main")
	}
	for i := 0; i < len(files); i += 2 {
		name := filepath.Join(w.repo, files[i])
		w.check(os.MkdirAll(filepath.Dir(name), 0o755))
		w.check(os.WriteFile(name, []byte(files[i+1]), 0o644))
	}
	w.run("git", "add", ".")
	w.run("git", "-c", "user.name=author", "-c", "user.email=author@example.com", "commit", "-m", branch)
}

func (w *workbench) evalCommand(ref string) *exec.Cmd {
	return w.command(e2e.SigilPath(), "eval", ref, "--control-ref", "main")
}

func (w *workbench) eval(ref string, status int, want string) string {
	w.Helper()
	cmd := w.evalCommand(ref)
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status || !bytes.Contains(output, []byte(want)) {
		w.Fatalf("eval %s: %v, want status %d and %q in:\n%s", ref, err, status, want, output)
	}
	return string(output)
}

func (w *workbench) await(what string, holds func() bool) {
	w.Helper()
	for deadline := time.Now().Add(5 * time.Minute); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.Fatalf("never happened: %s", what)
		}
	}
}

func (w *workbench) needs(err error) {
	w.Helper()
	if err != nil {
		need.Skip(w.T, err.Error())
	}
}

func scenarioExpecting(path, condition string) string {
	return fmt.Sprintf(`return { priority = "P0", budget = { max_seconds = 300 }, `+
		`run = function() local res = sigil.get(%q); expect(%s) end }`, path, condition)
}

func TestPostgresExample(t *testing.T) {
	need.Slow(t)
	w := newWorkbench(t)
	world.NeedSandbox(t)
	need.Program(t, "python3")
	if servers, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); servers == nil {
		need.Program(t, "initdb")
	}
	w.check(os.CopyFS(w.repo, os.DirFS(filepath.Join(world.ProjectRoot, "examples/postgres"))))
	w.commit("main")
	w.commit("harmless", "NOTES.txt", "nothing that runs")
	w.commit("unchecked", "schema.sql", "CREATE TABLE items (name text PRIMARY KEY, count integer);")
	w.eval("harmless", 0, "3/3 passed")
	w.eval("unchecked", 1, "regression  oversell")
}

// commitImage commits a service whose containers carry a label of this test's own.
func (w *workbench) commitImage(deploy string, files ...string) (label string) {
	w.needs(docker.Ping(w.Context()))
	w.run("cp", world.ServicePath(), ".")
	label = "test-" + rand.Text()
	w.commit("main", append(files,
		".sigil/sigil.toml", world.NoCoverage+world.NoExploration+
			"default_service = 'api'\n[deploy]\nhealth_check = '/health'\nhealth_timeout = 120\n"+deploy,
		"Dockerfile", "FROM scratch\nCOPY . /\nLABEL "+label+"=\"\"\nCMD [\"/service\"]",
		"routes/price.json", `{"Body": "5"}`,
		"scenarios/api/price.lua", scenarioExpecting("/price", `res.body == "5"`))...)
	return label
}

func (w *workbench) onEngine(args ...string) string {
	w.Helper()
	words, err := docker.Run(w.Context(), args...)
	w.check(err)
	return strings.Join(words, " ")
}

func TestComposeBackend(t *testing.T) {
	need.Slow(t)
	w := newWorkbench(t)
	_, err := docker.FindCompose(t.Context(), "")
	w.needs(err)
	label := w.commitImage("backend = 'compose'\ncompose = { compose_template = 'compose.yml', service = 'api' }",
		"compose.yml", "services: {api: {image: '${ARTIFACT_REF}', depends_on: [db]}, "+
			"db: {image: '${ARTIFACT_REF}', environment: [PORT=5432]}}")
	// The change's own template would be refused, if it were read.
	w.commit("dearer", "routes/price.json", `{"Body": "6"}`, "compose.yml",
		"services: {api: {image: '${ARTIFACT_REF}', container_name: fixed}}")
	w.eval("dearer", 1, "regression  price")
	if left := w.onEngine("images", "--all", "--quiet", "--filter", "label="+label); left != "" {
		t.Errorf("images are left: %s", left)
	}
}

func TestSignalsDuringAContainerEval(t *testing.T) {
	need.Slow(t)
	w := newWorkbench(t)
	label := w.commitImage("backend = 'container'")
	w.commit("harmless", "NOTES.txt", "nothing that runs")
	w.commit("hangs", "routes/price.json", `{"Hang": true}`)

	// interrupt returns a function that lists what the interrupted run has left.
	interrupt := func(signal syscall.Signal) func() []string {
		progress, err := os.Create(filepath.Join(w.root, "progress"))
		w.check(err)
		defer progress.Close()
		cmd := w.evalCommand("hangs")
		cmd.Stderr = progress
		w.check(cmd.Start())
		w.await("the scenarios", func() bool {
			text, _ := os.ReadFile(progress.Name())
			return bytes.Contains(text, []byte("running 1 visible"))
		})
		sides := regexp.MustCompile(`sigil-side-\w+`).
			FindAllString(w.onEngine("ps", "--format", "{{.Names}}", "--filter", "label="+label), -1)
		folders, _ := filepath.Glob(filepath.Join(w.root, "tmp", "sigil-*"))
		if len(sides) != 2 || len(folders) == 0 {
			t.Fatalf("want two sides and a folder, got %v and %v", sides, folders)
		}
		w.check(cmd.Process.Signal(signal))
		if cmd.Wait() == nil {
			t.Fatalf("the eval passed in spite of %v", signal)
		}
		return func() []string {
			claims, _ := filepath.Glob("/var/tmp/sigil-side-*")
			things := fmt.Sprint(w.onEngine("ps", "--all"), w.onEngine("images"), claims)
			left, _ := filepath.Glob(filepath.Join(w.root, "tmp", "sigil-*"))
			return append(left, regexp.MustCompile(strings.Join(sides, "|")).FindAllString(things, -1)...)
		}
	}

	if left := interrupt(syscall.SIGTERM)(); len(left) > 0 {
		t.Fatalf("SIGTERM left %v", left)
	}
	left := interrupt(syscall.SIGKILL)
	if len(left()) == 0 {
		t.Fatal("SIGKILL left nothing to reclaim")
	}
	w.eval("harmless", 0, "1/1 passed")
	// A run of another test may have got there first, and still be at it.
	w.await("the reclaiming", func() bool { return len(left()) == 0 })
}

func TestToolchainsOutsideUsr(t *testing.T) {
	need.Slow(t)
	users := map[string]*syscall.Credential{"this user": nil}
	if os.Geteuid() == 0 {
		users["an ordinary user"] = &syscall.Credential{Uid: 65534, Gid: 65534}
	}
	for name, user := range users {
		for _, row := range []struct{ program, install, file, source string }{
			{"node", `mkdir -p "$1/bin" && cp "$(node -p process.execPath)" "$1/bin/node"`, "server.js",
				`require("http").createServer((q, r) => r.end(process.execPath)).listen(process.env.PORT)`},
			{"/usr/bin/python3", `/usr/bin/python3 -m venv --copies --without-pip "$1"`, "server.py", `import http.server as s, os, sys
class Handler(s.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200); self.end_headers(); self.wfile.write(sys.executable.encode())
s.HTTPServer(("", int(os.environ["PORT"])), Handler).serve_forever()`},
		} {
			program := filepath.Base(row.program)
			t.Run(program+" as "+name, func(t *testing.T) {
				w := newWorkbench(t)
				world.NeedSandbox(t)
				need.Program(t, row.program)
				install := filepath.Join(w.root, "tools", program)
				w.run("sh", "-c", row.install, "sh", install)
				w.commit("main", row.file, row.source,
					".sigil/sigil.toml", world.NoCoverage+world.NoExploration+fmt.Sprintf(
						"default_service = 'api'\n[deploy]\nbackend = 'process'\nprocess.command = '%s %s'",
						program, row.file),
					"scenarios/api/which.lua", scenarioExpecting("/",
						fmt.Sprintf("res.body == %q", filepath.Join(install, "bin", program))))
				w.commit("harmless", "NOTES.txt", "nothing that runs")
				w.path = filepath.Join(install, "bin") + ":/usr/local/bin:/usr/bin:/bin"
				if w.user = user; user != nil {
					w.check(filepath.WalkDir(w.root, func(path string, _ fs.DirEntry, err error) error {
						if err != nil {
							return err
						}
						return os.Lchown(path, int(user.Uid), int(user.Gid))
					}))
				}
				// A developer's eval would go on without a sandbox, which is not what is to be shown.
				if output := w.eval("harmless", 0, "1/1 passed"); strings.Contains(output, "without a sandbox") {
					need.Skip(t, output)
				}
			})
		}
	}
}
