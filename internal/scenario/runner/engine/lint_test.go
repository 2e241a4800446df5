package engine

import (
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

func TestLint(t *testing.T) {
	e := New(&wire.Job{DeniedCapabilities: []string{"property"}, Stubs: []string{"pay"}}, func(float64) {})
	for body, want := range map[string]Remark{
		`expect(sigil.get("/").status == 200)`:            {},
		`expect(sigil.gett("/"))`:                         {"there is no sigil.gett", true},
		`expect(sigil.browser.open("/"))`:                 {"not supported", true},
		`expect(sigil.exec("ls"))`:                        {`needs the capability "exec"`, true},
		`invariant("a", {})`:                              {"denied_capabilities forbids", true},
		`require("lib.absent")`:                           {`no helper "lib.absent"`, true},
		`expect(sigil.service("mail"))`:                   {`no service "mail"`, true},
		`expect(sigil.env("TOKEN"))`:                      {"gives TOKEN no value", false},
		`expect("it works", 1 == 2)`:                      {"cannot fail", false},
		`expect(sigil.hex.encod("a"))`:                    {"there is no sigil.hex.encod", true},
		`expect(sigil.hmac("md4", "k", "a"))`:             {`takes "sha1"`, true},
		`expect(sigil.get("/"):select("a["))`:             {"is no CSS selector", false},
		`expect(sigil.session():select("a"))`:             {},
		`expect(sigil.stub("mail"))`:                      {`no stub "mail": [deploy] stubs lists pay`, true},
		`expect(sigil.stub("pay"):on("GET", "/a?b", {}))`: {"have no query", false},
		`expect(sigil.stub("pay"):on("GET", "/a", {}))`:   {},
		`sigil.get("/")`:                                  {"nothing is expected", false},
	} {
		_, remarks := e.Lint(t.Context(), scenario.NewFile("a", "s/a.lua", []byte(around("", body))), false)
		if got := append(remarks, Remark{})[0]; len(remarks) > 1 || got.Error != want.Error ||
			!strings.Contains(got.Message, want.Message) || (got == Remark{}) != (want == Remark{}) {
			t.Errorf("%s: got %+v, want %+v", body, remarks, want)
		}
	}
}

func TestTheEditorsTypesNameAllThatExists(t *testing.T) {
	if _, bad := compile(scenario.NewFile("types", "types.lua", []byte(Types))); bad != nil {
		t.Fatal(bad.message)
	}
	for _, name := range Names() {
		asField := "---@field " + strings.TrimPrefix(name, "sigil.") + " "
		if !strings.Contains(Types, "function "+name+"(") && !strings.Contains(Types, "\n"+name+" = ") &&
			!strings.Contains(Types, asField) {
			t.Errorf("the types lack %s", name)
		}
	}
}
