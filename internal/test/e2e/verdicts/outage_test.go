//go:build linux

package verdicts

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestAnOutageIsNotBlamedOnTheChange(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	world.NeedSandbox(t)
	need.Program(t, "curl")
	var refusals, downloads atomic.Int64
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		downloads.Add(1)
		if refusals.Add(-1) >= 0 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	t.Cleanup(registry.Close)
	// The build downloads what the cache lacks of the packages that the tree lists. A failed download spoils the cache.
	build := fmt.Sprintf(`test ! -e broken; test ! -e ~/packages/spoiled; mkdir -p ~/packages; for p in $(cat packages); do
		test -e ~/packages/$p || curl -sf --noproxy '*' %s/$p >~/packages/$p || { touch ~/packages/spoiled; exit 1; }; done`, registry.URL)
	config := world.DeployConfig(fmt.Sprintf("build = %q\ncache = ['~/packages']\nbuild_hosts = ['%s']", build, registry.Listener.Addr())) +
		world.ShadowPolicy
	w := world.NewWorld(t, world.Project(2, "").With(world.Files{world.ConfigPath: config, "packages": "old"}))
	w.Open(w.Harmless()).CI().Want("REVIEW shadow_mode_cap")

	refusals.Store(1000)
	p := w.Open(world.Files{"packages": "old new"})
	p.CI().Want("REVIEW baseline_deploy_failed")

	downloads.Store(0)
	w.Open(w.Harmless()).CI().Want("REVIEW shadow_mode_cap")
	if downloads.Load() != 0 {
		t.Errorf("the failed build cost the cache: %d downloads", downloads.Load())
	}

	refusals.Store(1) // the outage ends before the baseline is built again
	p.CI().Want("REVIEW shadow_mode_cap")

	w.Open(world.Files{"broken": "yes"}).CI().Want("BLOCK pr_deploy_failed")
	w.Open(world.Files{"crash-at-start": "yes"}).CI().WantExit(2, "cannot open the database").Want("BLOCK pr_deploy_failed")
	w.WantNothingLeft()
}

func TestAFullDiskIsNotBlamedOnTheChange(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	world.NeedSandbox(t)
	// The service writes its data as it starts, and the change's has a little more.
	config := world.StartedBy(`head -c "$(cat size)" /dev/zero >data && exec SERVICE`, "") + world.ShadowPolicy
	w := world.NewWorld(t, world.Project(1, "").With(world.Files{world.ConfigPath: config, "size": "0"}))
	onDisk := func(size string, p *world.Pull) world.Outcome {
		args := append(strings.Fields("--dev-bind / / --die-with-parent --size "+size), "--tmpfs", w.Tmp)
		return e2e.StartProgram(w, "bwrap", append(args, e2e.SigilPath(), "ci", p.Name(), "--format", "json")...).Finish()
	}
	p := w.Open(world.Files{"size": "9000000"})
	onDisk("8000000", p).WantExit(1, "the disk is full").Want("REVIEW eval_incomplete")
	onDisk("80000000", p).Want("REVIEW shadow_mode_cap")
	onDisk("8000000", w.Open(world.Files{"crash-at-start": "yes"})).Want("BLOCK pr_deploy_failed")
}
