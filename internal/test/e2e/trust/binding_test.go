package trust

import (
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestALedgerCopiedFromARepositoryWithTheSameKey(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	source := world.TrustedWorld(t, "")
	source.Open(source.Harmless()).CI().Want("ALLOW")
	e2e.Shell(source, "sigil-ci freeze set --reason 'it keeps the binding'; sigil-ci freeze clear").WantExit(0)
	source.Open(source.Harmless()).CI().Want("ALLOW")

	w := source.Sibling("acme/copy", world.Project(2, world.AutoPolicy))
	w.Env["GITHUB_TOKEN"] = w.Token(`"contents": "write", "statuses": "write", "pull_requests": "write", "checks": "read"`)
	w.Clone = w.FreshClone()
	copied := source.Tip(world.LedgerBranch)
	w.Git(source.Desk, "push", w.PushURL(), copied+":refs/heads/"+world.LedgerBranch)

	p := w.Open(w.Harmless())
	p.CI().Want("REVIEW decide_failed")
	if w.Tip(world.LedgerBranch) != copied {
		t.Error("the gate appended to the copy")
	}
	w.Run("trust", "show").WantExit(3, "is bound to repository")
	w.Run("ledger", "verify").WantExit(1, "is bound to repository", "ledger repair")
	w.Run("ledger", "repair").WantExit(0, "one was started")
	w.Run("ledger", "verify").WantExit(0, "the ledger is sound")
	p.CI().Want("REVIEW trust_insufficient")
}
