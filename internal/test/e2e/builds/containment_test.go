package builds

import (
	"fmt"
	"net"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// The edited steps need a person, and still run.
const stepsFailed = "BLOCK pr_deploy_failed governance_files_changed"

// buildingFrom returns a world whose build runs what a change writes in the file "steps". settings are further keys of [deploy].
func buildingFrom(t *testing.T, settings string) *world.World {
	need.Slow(t)
	t.Parallel()
	world.NeedSandbox(t)
	config := world.DeployConfig("build = 'cat steps | sh -e'\n"+settings) + world.ShadowPolicy
	return world.NewWorld(t, world.Project(1, "").With(world.Files{world.ConfigPath: config, "steps": ""}))
}

func TestABuildDownloadsAModuleAndReachesNoLocalPort(t *testing.T) {
	w := buildingFrom(t, "")
	need.Program(t, "curl")
	e2e.UseGoSettings(w, "GOPROXY")
	listener := world.Must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	var connections atomic.Int64
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			connections.Add(1)
			_ = conn.Close()
		}
	}()
	steps := fmt.Sprintf("curl -sf --noproxy '*' %s || curl -sf --noproxy '' %[1]s || curl -sf --noproxy '' -p %[1]s", listener.Addr())
	w.Open(world.Files{"steps": steps}).CI().
		WantExit(2, "the gate refused it "+listener.Addr().String(), "list it in build_hosts").Want(stepsFailed)
	if connections.Load() != 0 {
		t.Errorf("%d connections arrived", connections.Load())
	}

	// The module is one of the project's own, and its go.sum spares the build the checksum database.
	module := strings.TrimSpace(string(world.Must(exec.Command("go", "list", "-m", "github.com/google/uuid").Output())))
	w.Open(world.Files{
		"go.mod": "module example.com/api\n\ngo 1.22\n\nrequire " + module + "\n", "go.sum": world.ReadFile(world.ProjectRoot, "go.sum"),
		"steps": "go mod download github.com/google/uuid; test -s ~/go/pkg/mod/github.com/google/uuid@*/uuid.go",
	}).CI().Want("REVIEW governance_files_changed")
	w.WantNothingLeft()
}

func TestTheVerdictSaysThatASidePassedItsMemory(t *testing.T) {
	w := buildingFrom(t, "memory = '200 MiB'")
	w.Open(world.Files{"steps": "head -c 300000000 /dev/zero >/tmp/large; sleep 600"}).CI().
		WantExit(2, "the build was stopped at 200 MiB of memory", "raise memory").Want(stepsFailed)
}

func TestAHoldoutsCommandSharesItsPortWithNobody(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	world.NeedSandbox(t)
	need.Program(t, "curl")
	// The command tells the test its address, and goes on once the test has tried it.
	dir := t.TempDir()
	line := fmt.Sprintf(`cd %s; echo $SIGIL_ENV_URL >new; mv new address; until test -e tried; do sleep 0.05; done; `+
		`curl -sf $SIGIL_ENV_URL/r1`, dir)
	holdout := fmt.Sprintf(`return { priority = "P0", policy = { capabilities = { "exec" } }, run = function()
		expect(sigil.exec(%q).status == 0) end }`, line)
	tree := world.Project(1, world.ShadowPolicy).With(world.Files{"scenarios/api/h.lua.age": holdout})
	w := world.HiddenWorld(t, tree, "[eval]\nruns_per_scenario = 1\n")
	run := e2e.Start(w, "ci", w.Open(w.Harmless()).Name(), "--format", "json")
	world.WaitFor(t, "the command", func() bool { return len(world.GlobIn(dir, "address")) > 0 })
	const refused, reset = 52, 56 // curl's statuses for a connection that is closed on it
	curl := exec.Command("curl", "-sf", "--noproxy", "*", strings.TrimSpace(world.ReadFile(dir, "address"))+"/r1")
	if err := curl.Run(); curl.ProcessState.ExitCode() != refused && curl.ProcessState.ExitCode() != reset {
		t.Errorf("another program's request gave %v", err)
	}
	world.WriteFiles(t, dir, world.Files{"tried": ""})
	run.Finish().Want("REVIEW shadow_mode_cap")
}
