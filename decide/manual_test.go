package decide

import (
	"os"
	"strings"
	"testing"
)

func TestTheManualNamesEveryCode(t *testing.T) {
	for _, page := range []string{"../docs/fixing.md", "../docs/verdicts.md"} {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, r := range table {
			if !strings.Contains(string(text), "`"+string(r.code)+"`") {
				t.Errorf("%s does not name %s", page, r.code)
			}
		}
	}
}
