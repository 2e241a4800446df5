package verdicts

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestTheGateUnderTheDefaultsOfGit3(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.TrustedWorld(t, "")
	maps.Copy(w.Env, map[string]string{
		"GIT_DEFAULT_HASH": "sha256", "GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "safe.bareRepository", "GIT_CONFIG_VALUE_0": "explicit",
	})
	p := w.Open(w.Harmless())
	if s := w.Step("pull_request", p.Event("opened"), nil); s.WantExit(0).Exit == 0 && s.Outputs["decision"] != "ALLOW" {
		t.Errorf("the Action's outputs are %v", s.Outputs)
	}
	w.Open(w.Harmless()).CI().Want("ALLOW")
	w.Run("scenario", "list").WantExit(0, "r1")
	w.Run("ledger", "verify").WantExit(0)
}

func TestTheGateInAPartialCloneOfAPrivateRepository(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	tree := world.Project(2, world.ShadowPolicy)
	for i := range 40 {
		tree[fmt.Sprintf("assets/%d/file", i)] = fmt.Sprint(i)
	}
	w := world.NewWorld(t, world.Files{"README": "x"}).Sibling("acme/private", tree)
	w.Env["GITHUB_TOKEN"] = w.Token(`"contents": "write", "statuses": "write", "pull_requests": "write", "checks": "read"`)
	for _, filter := range []string{"blob:none", "tree:0"} {
		p := w.Open(w.Harmless())
		w.Land(w.Harmless())
		w.Clone = w.FreshClone("--no-checkout", "--filter="+filter)
		before, requests := w.Git(w.Clone, "for-each-ref"), 0
		for _, call := range w.Traced(func() { p.CI().Want("REVIEW shadow_mode_cap") }) {
			if call.Git && strings.HasPrefix(call.Actor, "github-actions") {
				requests++
			} else if call.Git {
				t.Errorf("%s: a request without the token: %+v", filter, call)
			}
		}
		// A fetch for each file would take over 80.
		if requests > 60 {
			t.Errorf("%s: git made %d requests", filter, requests)
		}
		t.Log(filter, requests)
		if _, err := os.Stat(filepath.Join(w.Clone, ".git/FETCH_HEAD")); err == nil || w.Git(w.Clone, "for-each-ref") != before {
			t.Errorf("%s: the gate left refs or FETCH_HEAD in the clone", filter)
		}
	}
}
