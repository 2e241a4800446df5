//go:build linux

package verdicts

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/side/docker"
	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
)

// inContainers runs a test on each backend that has them, with a base on which /early behaves as given.
func inContainers(t *testing.T, early string, test func(*workbench)) {
	need.Slow(t)
	t.Parallel()
	for backend, settings := range map[string]string{"container": "", "compose": "compose.compose_template = 'compose.yml'"} {
		t.Run(backend, func(t *testing.T) {
			w := newWorkbench(t)
			if backend == "compose" {
				_, err := docker.FindCompose(t.Context(), "")
				w.needs(err)
			}
			w.commitImage(fmt.Sprintf("backend = %q\n%s", backend, settings), "compose.yml", "services: {api: {image: '${ARTIFACT_REF}'}}",
				"routes/early.json", early, "scenarios/api/early.lua", scenarioExpecting("/early", "res.status == 200"))
			test(w)
		})
	}
}

func TestABaselineContainerThatExitsIsAGap(t *testing.T) {
	inContainers(t, `{"exit": true}`, func(w *workbench) {
		w.commit("dearer", "routes/price.json", `{"Body": "6"}`)
		w.eval("dearer", 2, "the baseline did not stay up")
	})
}

func TestAContainerThatExitsIsStartedAfresh(t *testing.T) {
	inContainers(t, "{}", func(w *workbench) {
		w.commit("exits", "routes/early.json", `{"exit": true}`)
		if out := w.eval("exits", 1, "status 1"); !strings.Contains(out, "1/2 passed") {
			w.Errorf("the other scenario is blamed:\n%s", out)
		}
		out, _ := w.command(e2e.SigilPath(), "decide", "exits", "--control-ref", "main").Output() // it exits with its verdict
		if !strings.Contains(string(out), "service_exited") {
			w.Errorf("the verdict is:\n%s", out)
		}
	})
}
