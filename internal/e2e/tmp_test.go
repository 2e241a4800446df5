package e2e

import (
	"path/filepath"
	"testing"
)

func TestTmpFixture(t *testing.T) {
	w := hiddenWorld(t, coarseSuite.with(files{"scenarios/api/hidden.lua.age": scenarioOf(`expect(sigil.get("/status").json.state == "up", "the stored holdout")`)}), "")
	w.open(w.harmless()).ci("--pr-endpoint", startShop(t, alteration{"GET /status", "state", "changed_value"}), "--baseline-endpoint", startShop(t, alteration{})).want("BLOCK holdout_failed")
	w.git(w.desk, "fetch", w.pushURL(), "main:main", "sigil/ledger:sigil/ledger")
	writeFiles(t, "testdata/compat", files{"dummy-identity.txt": "# A test's own key. It protects nothing.\n" + w.identity.FileText()})
	w.git(w.desk, "bundle", "create", must(filepath.Abs("testdata/compat/format1.bundle")), "main", "sigil/ledger")
}
