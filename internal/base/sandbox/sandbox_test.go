package sandbox_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/base/sandbox"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
)

func TestMain(m *testing.M) {
	switch role := append(os.Args, "")[1]; role {
	case "gate":
		c, err := command(sandbox.Scope{}, "echo started; sleep 600", os.Stderr)
		c.Stdout = os.Stdout // a file is handed on as it is, so the program itself holds the test's pipe
		if os.Args[2] == "unconfined" {
			c.Confinement = nil
		}
		p, startErr := sandbox.Start(c)
		if err = errors.Join(err, startErr); err == nil {
			_, err = p.Wait()
		}
		panic(err)
	default:
		os.Exit(m.Run())
	}
}

func command(scope sandbox.Scope, line string, output io.Writer) (sandbox.Command, error) {
	view, err := sandbox.Survey(scope)
	if err != nil {
		return sandbox.Command{}, err
	}
	self, err := os.Executable()
	return sandbox.Command{
		Executable: self, Args: []string{"/bin/sh", "-c", line}, Dir: "/", Output: output,
		Env: append(view.Env(), view.DownloadEnv()...), Confinement: &sandbox.Confinement{View: view},
	}, err
}

func needSandbox(t *testing.T) {
	t.Helper()
	if err := sandbox.Probe(t.Context()); err != nil {
		need.Skip(t, err.Error())
	}
}

// expect runs a shell line in a sandbox and compares the words that it prints.
func expect(t *testing.T, scope sandbox.Scope, line, want string) {
	t.Helper()
	needSandbox(t)
	var output strings.Builder
	c, err := command(scope, line, &output)
	must(t, err)
	p, err := sandbox.Start(c)
	must(t, err)
	exit, err := p.Wait()
	if got := strings.Join(strings.Fields(output.String()), " "); got != want || exit.Status != 0 || err != nil {
		t.Errorf("%s\ngot  %q (%v, %v)\nwant %q", line, got, exit, err, want)
	}
}

// newHome makes a home whose files each print their own name when run.
func newHome(t *testing.T, files ...string) string {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", "")
	for _, name := range files {
		path := filepath.Join(home, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte("#!/bin/sh\necho "+name+"\n"), 0o755))
	}
	return home
}

// readable is a shell line that lists the files of newHome whose contents can be read.
func readable(home string) string {
	return fmt.Sprintf(`cd %q; find . -type f -exec grep -ls echo {} + | cut -c3- | LC_ALL=C sort`, home)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestProgramHasNoPower(t *testing.T) {
	none := sandbox.Scope{}
	expect(t, none, `id -un; grep -E 'CapEff|CapPrm|NoNewPrivs' /proc/self/status`,
		"sigil CapPrm: 0000000000000000 CapEff: 0000000000000000 NoNewPrivs: 1")
	expect(t, none, `for d in / /usr /etc /sigil /tmp; do [ -w $d ] && echo $d; done`, "/tmp")
	expect(t, none, `for f in /etc/shadow /etc/ssh /etc/ssl/private /run /sys /etc/passwd; do [ -e $f ] && echo $f; done`, "/etc/passwd")
	expect(t, none, `for p in /proc/[0-9]*; do [ $p = /proc/$$ ] || echo $p; done`, "/proc/1")
	expect(t, none, `cut -d' ' -f6 /proc/$$/stat`, "1") // its session is the supervisor's
	expect(t, none, `readlink /proc/1/fd/4 2>/dev/null || echo sealed`, "sealed")
}

func TestInheritedDescriptorsAreClosed(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "dummy"))
	must(t, err)
	defer file.Close()
	// Unlike Go's own, a duplicate survives exec, as one left by the gate's parent would.
	leaked, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD, 50)
	must(t, err)
	defer unix.Close(leaked)
	expect(t, sandbox.Scope{}, `ls /proc/self/fd`, "0 1 2 3") // 3 is the listing's own
}

func TestToolchainsAreShownWithoutTheirNeighbours(t *testing.T) {
	shown := []string{
		".cargo/bin/rustup", ".local/bin/pip", ".local/lib/module", ".nvm/versions/node/v1/bin/node", ".nvm/versions/node/v1/lib/npm",
		".pyenv/libexec/pyenv", ".pyenv/shims/python", ".pyenv/versions/3/bin/python", ".rustup/toolchains/rustc",
		"bin/mine", "extra/tool", "go/bin/lint", "linked/bin/linked", "linked/lib/part",
		"sdk/go/bin/go", "sdk/go/pkg/tool/compile", "sdk/go/src/fmt",
	}
	home := newHome(t, append([]string{
		"notes", "lib/notes", ".ssh/id", ".cargo/credentials.toml", ".local/share/keyring", ".nvm/versions/node/v1/etc/npmrc",
		"go/src/private", "linked/.env", "extra/key", "extra/clone/.git/config", "extra/clone/bin/tool",
	}, shown...)...)
	must(t, os.Symlink("../linked/bin/linked", filepath.Join(home, "bin/linked")))
	must(t, os.Symlink(home, filepath.Join(home, "go/lib")))
	path := "/usr/bin:/bin:.:/"
	for _, folder := range []string{
		"", "..", ".ssh", "bin", ".cargo/bin", ".local/bin", ".nvm/versions/node/v1/bin", ".pyenv/shims",
		"go/bin", "sdk/go/bin", "extra/clone/bin",
	} {
		path += ":" + filepath.Join(home, folder)
	}
	t.Setenv("PATH", path+":"+filepath.Dir(need.Program(t, "bwrap")))
	t.Setenv("RUSTUP_HOME", "")
	scope := sandbox.Scope{
		Toolchains: []string{"~/extra", "~/.cargo"},
		Hidden:     []string{filepath.Join(home, "extra/clone"), filepath.Join(home, "extra/clone/.git"), filepath.Join(home, "extra/key")},
	}
	expect(t, scope, readable(home), strings.Join(shown, " "))
	expect(t, scope, fmt.Sprintf(`linked; mine; [ -w %q/bin/mine ] || echo read-only`, home), "linked/bin/linked bin/mine read-only")
}

func TestToolchainBehindALinkKeepsItsSecretsHidden(t *testing.T) {
	home := newHome(t, "v1/bin/tool", "v1/bin/key")
	must(t, os.Symlink("v1", filepath.Join(home, "current")))
	t.Setenv("PATH", filepath.Join(home, "current/bin")+":/usr/bin:/bin:"+filepath.Dir(need.Program(t, "bwrap")))
	expect(t, sandbox.Scope{Hidden: []string{filepath.Join(home, "v1/bin/key")}},
		"tool; "+readable(home), "v1/bin/tool current/bin/tool v1/bin/tool")
}

func TestUnsafeOrMissingToolchainIsRefused(t *testing.T) {
	home := newHome(t, ".ssh/id", "clone/tools/x")
	for folder, want := range map[string]string{
		"/": "secrets", "~/": "secrets", "/etc": "secrets", "~/.ssh": "secrets", "~/clone/tools": "secrets", "~/absent": "does not exist",
	} {
		_, err := sandbox.Survey(sandbox.Scope{Toolchains: []string{folder}, Hidden: []string{filepath.Join(home, "clone")}})
		if err == nil || !strings.Contains(err.Error(), want) || hint.Of(err) == "" {
			t.Errorf("%s: got %v, want %q and a hint", folder, err, want)
		}
	}
}

func TestOnlyHarmlessSettingsArePassedOn(t *testing.T) {
	home := newHome(t, "ca.pem", "saved")
	must(t, os.WriteFile(filepath.Join(home, "saved"), []byte("GOPROXY=https://proxy.test\nGOFLAGS=-mod=mod\nGOAUTH=dummy\n"), 0o600))
	for name, value := range map[string]string{
		"GOENV": filepath.Join(home, "saved"), "GOPROXY": "", "GOFLAGS": "-trimpath", "DUMMY_TOKEN": "dummy",
		"HTTPS_PROXY": "http://user:dummy@proxy.test", "SSL_CERT_FILE": filepath.Join(home, "ca.pem"),
	} {
		t.Setenv(name, value)
	}
	expect(t, sandbox.Scope{}, `echo $GOPROXY $GOFLAGS $GOAUTH $HTTPS_PROXY $DUMMY_TOKEN; sh "$SSL_CERT_FILE"`,
		"https://proxy.test -trimpath ca.pem")
}

func TestProgramDiesWithTheGate(t *testing.T) {
	for _, way := range []string{"confined", "unconfined"} {
		t.Run(way, func(t *testing.T) {
			if way == "confined" {
				needSandbox(t)
			}
			// The pipe reads as ended only when no process holds it.
			output, theirs, err := os.Pipe()
			must(t, err)
			defer output.Close()
			gate := exec.Command(os.Args[0], "gate", way)
			gate.Stdout = theirs
			must(t, errors.Join(gate.Start(), theirs.Close(), output.SetDeadline(time.Now().Add(2*time.Minute))))
			line, err := bufio.NewReader(output).ReadString('\n')
			must(t, errors.Join(err, gate.Process.Signal(syscall.SIGKILL)))
			_ = gate.Wait()
			if _, err := io.ReadAll(output); err != nil || line != "started\n" {
				t.Errorf("the program printed %q, and then: %v", line, err)
			}
		})
	}
}

func TestProbeNamesTheFix(t *testing.T) {
	need.Program(t, "bwrap")
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	if err := sandbox.Probe(t.Context()); !strings.Contains(hint.Of(err), "install bubblewrap") {
		t.Errorf("without bwrap: %v (hint: %s)", err, hint.Of(err))
	}
	must(t, os.WriteFile(filepath.Join(dir, "bwrap"), []byte("#!/bin/sh\necho 'bwrap: Permission denied' >&2; exit 1"), 0o755))
	if err := sandbox.Probe(t.Context()); !strings.Contains(hint.Of(err), "sysctl") || !strings.Contains(err.Error(), "Permission denied") {
		t.Errorf("without user namespaces: %v (hint: %s)", err, hint.Of(err))
	}
}

func TestSupervisorRefusesToBeRunByHand(t *testing.T) {
	output, err := exec.Command(os.Args[0], sandbox.Subcommand).CombinedOutput()
	if err == nil || !strings.Contains(string(output), "not by hand") {
		t.Errorf("got %q (%v)", output, err)
	}
}
