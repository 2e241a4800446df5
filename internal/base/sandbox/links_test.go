package sandbox_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/base/sandbox"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
)

func link(t *testing.T, content, name string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(name), 0o755))
	must(t, os.Symlink(content, name))
}

// The test runs itself again in a mount namespace, where these folders are empty and its own.
func TestLinksInUsrBinLeadToTheirInstalls(t *testing.T) {
	const inside, goRoot = "SIGIL_TEST_OWN_USR_BIN", "/opt/hostedtoolcache/go/1/x64"
	if os.Getenv(inside) != "" {
		link(t, "/etc/alternatives/go", "/usr/bin/go")
		link(t, "/opt/links/go", "/etc/alternatives/go")
		link(t, "../current/bin/go", "/opt/links/go")
		link(t, goRoot, "/opt/current")
		must(t, os.WriteFile("/opt/links/dummy-secret", nil, 0o644))
		expect(t, sandbox.Scope{}, "go env GOROOT; echo /opt/links/*", goRoot+" /opt/links/go")
		return
	}
	needSandbox(t)
	installed, err := exec.Command(need.Program(t, "go"), "env", "GOROOT").Output()
	must(t, err)
	self, err := os.Executable()
	must(t, err)
	cmd := exec.Command("bwrap", "--dev-bind", "/", "/", "--die-with-parent", "--tmpfs", "/usr/bin", "--tmpfs", "/etc/alternatives",
		"--tmpfs", "/opt", "--ro-bind", strings.TrimSpace(string(installed)), goRoot,
		"--ro-bind", need.Program(t, "sh"), "/usr/bin/sh", "--ro-bind", need.Program(t, "bwrap"), "/usr/bin/bwrap",
		self, "-test.v", "-test.run", "^"+t.Name()+"$")
	cmd.Env = []string{inside + "=1", "PATH=/usr/bin:/bin", "HOME=" + t.TempDir()}
	if output, err := cmd.CombinedOutput(); err != nil || !bytes.Contains(output, []byte("--- PASS")) {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestLinkedProgramsAreShownWithoutTheirNeighbours(t *testing.T) {
	shown := []string{"bin/mine", "node/v1/bin/node", "node/v1/lib/node_modules/npm/bin/cli",
		"node/v1/lib/node_modules/npm/package.json", "tool"}
	home := newHome(t, append([]string{"notes", "bin/private", "node/v1/.npmrc", "node/v1/bin/key", ".ssh/agent",
		"clone/bin/built"}, shown...)...)
	link(t, "v1", filepath.Join(home, "node/lts"))
	link(t, "lts", filepath.Join(home, "node/current"))
	link(t, "../lib/node_modules/npm/bin/cli", filepath.Join(home, "node/v1/bin/npm"))
	folder := t.TempDir()
	for _, program := range []string{"bin/mine", "tool", "node/current/bin/npm", "node/current/bin/node", ".ssh/agent", "clone/bin/built"} {
		link(t, filepath.Join(home, program), filepath.Join(folder, filepath.Base(program)))
	}
	t.Setenv("PATH", folder+":/usr/bin:/bin:"+filepath.Dir(need.Program(t, "bwrap")))
	scope := sandbox.Scope{Hidden: []string{filepath.Join(home, "clone"), filepath.Join(home, "node/v1/bin/key")}}
	expect(t, scope, readable(home), strings.Join(shown, " "))
	expect(t, scope, "mine; tool; node; npm", "bin/mine tool node/v1/bin/node node/v1/lib/node_modules/npm/bin/cli")

	// PATH may reach the same install through the same links.
	t.Setenv("PATH", filepath.Join(home, "node/current/bin")+":"+os.Getenv("PATH"))
	expect(t, scope, "node; "+folder+"/npm", "node/v1/bin/node node/v1/lib/node_modules/npm/bin/cli")
}
