package engine

import (
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/scenario"
)

func TestOnlyADeclarationThatIsWrittenOutCannotChangeLater(t *testing.T) {
	for source, want := range map[string]bool{
		`local function run() return 1 end return { priority = "P1", title = "a" .. "b", tags = { "x" }, run = run }`:  true,
		`return { budget = { max_seconds = 5 }, policy = { capabilities = { "http" } }, run = function() return end }`: true,
		`return { awaiting = os.time() > 2e9 and "x" or nil }`:                                                         false,
		`return { [key] = "x" }`:                                              false,
		`return { policy = { capabilities = { later } } }`:                    false,
		`return { policy = { [key] = { "exec" } } }`:                          false,
		`local t = { priority = "P1" } return t`:                              false,
		`return make({ priority = "P1" })`:                                    false,
		`if later then else for i = 1, 2 do return other end end return { }`:  false,
		`while later do repeat do return other end until true end return { }`: false,
		`for _ in later do return other end return { }`:                       false,
		``: false,
	} {
		if got := declaresLiterally(scenario.NewFile("s", "s.lua", []byte(source))); got != want {
			t.Errorf("got %v for %s", got, source)
		}
	}
}
