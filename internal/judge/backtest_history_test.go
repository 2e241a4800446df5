package judge

import (
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

func TestWhichCommitsOnlySetUpTheGate(t *testing.T) {
	c, err := config.Parse([]byte(`[deploy]
backend = "external"
harness = ["ci/start.sh"]
[[scenarios]]
path = "api/checks"
service = "api"`))
	if err != nil {
		t.Fatal(err)
	}
	for paths, want := range map[string]bool{
		".sigil/sigil.toml scenarios/api/a.lua .github/workflows/sigil-gate.yml .github/CODEOWNERS .luarc.json": true,

		".sigil/sigil.toml ci/start.sh .gitignore":   true,
		"api/checks/a.lua":                           true,
		".sigil/sigil.toml main.go":                  false,
		".sigil/sigil.toml .github/workflows/ci.yml": false,
		".github/CODEOWNERS":                         false,
		"ci/start.sh":                                false,
		"api/checks.go":                              false,
		"":                                           false,
	} {
		if got := onlySetsUp(c, strings.Fields(paths)); got != want {
			t.Errorf("%q: got %v", paths, got)
		}
	}
}
