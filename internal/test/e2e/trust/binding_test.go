package trust

import (
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
)

func TestALedgerCopiedFromARepositoryWithTheSameKey(t *testing.T) {
	t.Parallel()
	source := e2e.TrustedWorld(t, "")
	source.Open(source.Harmless()).CI().Want("ALLOW")
	source.Shell("sigil-ci freeze set --reason 'it keeps the binding'; sigil-ci freeze clear").WantExit(0)
	source.Open(source.Harmless()).CI().Want("ALLOW")

	w := source.Sibling("acme/copy", e2e.Project(2, e2e.AutoPolicy))
	w.Env["GITHUB_TOKEN"] = w.Token(`"contents": "write", "statuses": "write", "pull_requests": "write", "checks": "read"`)
	w.Clone = w.FreshClone()
	copied := source.Tip(e2e.LedgerBranch)
	w.Git(source.Desk, "push", w.PushURL(), copied+":refs/heads/"+e2e.LedgerBranch)

	p := w.Open(w.Harmless())
	p.CI().Want("REVIEW decide_failed")
	if w.Tip(e2e.LedgerBranch) != copied {
		t.Error("the gate appended to the copy")
	}
	w.Run("trust", "show").WantExit(3, "is bound to repository")
	w.Run("ledger", "verify").WantExit(1, "is bound to repository", "ledger repair")
	w.Run("ledger", "repair").WantExit(0, "one was started")
	w.Run("ledger", "verify").WantExit(0, "the ledger is sound")
	p.CI().Want("REVIEW trust_insufficient")
}
