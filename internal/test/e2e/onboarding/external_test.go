package onboarding

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestChecksRunBesideAnExternalService(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	need.Program(t, "curl")
	world.NeedSandbox(t)
	w := world.NewWorld(t, world.Files{"want.txt": "3", world.ConfigPath: world.NoCoverage + `[deploy]
backend = "external"
build = "cp want.txt built.txt"
[[checks]]
name = "smoke"
command = 'test "$(curl -s "$SIGIL_ENV_URL")" = "$(cat built.txt)"'
uses_service = true
` + world.ShadowPolicy})
	answering := func(total int) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, total) }))
		t.Cleanup(server.Close)
		return server.URL
	}
	judge := func(change world.Files, total int) world.Outcome {
		return w.Open(change).CI("--pr-endpoint", answering(total), "--baseline-endpoint", answering(3))
	}
	judge(world.Files{"want.txt": "4"}, 4).Want("REVIEW shadow_mode_cap")
	judge(w.Harmless(), 4).Want("BLOCK test_failed")
	judge(world.Files{"want.txt": world.Deleted}, 3).Want("BLOCK pr_deploy_failed")
	w.WantNothingLeft()
}
