package config

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/decide"
)

const library = "default_service = 'api'\n[deploy]\nbackend = 'none'\n"

func parsed(t *testing.T, tables string) *Config {
	t.Helper()
	c, err := Parse([]byte(library + tables))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestAGlobGuardsWhatItsWriterMeant(t *testing.T) {
	for _, glob := range []string{
		`auth`, `Auth`, `./auth`, `auth\**`, `.\auth\**`, `\auth\*.py`, `auth\login.py`, ` auth/** `, "\u00a0auth/**\u200b",
		`**/auth`, `{billing,auth}`, `{billing, auth}/**`, `billing/**, auth/**`,
		`billing/**, auth`, `auth,billing`, `auth/,billing`, `{auth,*.sql}`,
	} {
		c := parsed(t, fmt.Sprintf("harness = ['%s']\n[risk]\npath_rules.r3 = ['%[1]s']\ntags.login = ['%[1]s']", glob))
		if got := c.Classify([]string{"auth/login.py"}); got.Risk != decide.R3 || len(got.Tags) != 1 || len(got.Governance) != 1 {
			t.Errorf("%q gave %+v", glob, got)
		}
		if got := c.Classify([]string{"authors/list.py"}); got.Risk != decide.R1 {
			t.Errorf("%q matched another folder", glob)
		}
	}
}

func TestAGlobExemptsNoMoreThanItsWriterMeant(t *testing.T) {
	c := parsed(t, `[risk.path_rules]
		r0 = ['docs', 'README.md', '**/LICENSE', 'notes/*', 'app/\[id\]/*.txt']`)
	if err := c.AddFolders(func() ([]string, error) { return []string{"docs", "docs/a", "notes", "notes/deep"}, nil }); err != nil {
		t.Fatal(err)
	}
	if idle := c.IdleGlobs([]string{"docs/a/b.txt", "README.md", "LICENSE", "notes/a", "app/[id]/a.txt"}); idle != nil {
		t.Errorf("%v are said to match nothing", idle)
	}
	for name, want := range map[string]decide.Risk{
		"docs/a/b.txt": decide.R0, "app/[id]/a.txt": decide.R0, "notes/a": decide.R0,
		"README.md/main.go": decide.R1, "pages/LICENSE/a.js": decide.R1, "notes/deep/a.go": decide.R1, "Docs/a.go": decide.R1,
	} {
		if got := c.Classify([]string{name}).Risk; got != want {
			t.Errorf("%s is %v", name, got)
		}
	}
}

func TestIdleGlobs(t *testing.T) {
	c := parsed(t, `harness = ['ci/*']
		[[checks]]
		name = 'unit'
		command = 'true'
		format = 'junit'
		[risk]
		path_rules.r3 = ['AUTH', '*.sql']
		tags.money = ['biling/**']`)
	got := fmt.Sprint(c.IdleGlobs([]string{"auth/login.py", "db/1.sql", "billing/a.py", "ci/run"}))
	if want := "[{risk.path_rules.r3 *.sql} {risk.tags.money biling/**}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestWhatABuildAndASideMayUse(t *testing.T) {
	d := parsed(t, "").Deploy
	if d.BuildNetwork != BuildNetworkPublic || d.Memory != 0 || d.Submodules || d.LFS {
		t.Errorf("the defaults are %+v", d)
	}
	d = parsed(t, "memory = '1.5\u00a0GiB'\nbuild_hosts = [' NPM.corp.example. ', '*.corp.example:8443', '[fd00::1]:80', 'fd00::2']").Deploy
	if got := fmt.Sprint(d.Memory>>20, d.BuildHosts); got != "1536 [npm.corp.example *.corp.example:8443 [fd00::1]:80 fd00::2]" {
		t.Errorf("got %s", got)
	}
	for line, want := range map[string]string{
		`memory = 4096`: "want a size", `memory = "4096"`: "want a size",
		`memory = "1,5 GiB"`: "want a size", `memory = "4 MB"`: "at least",
		`build_hosts = ["https://a.example"]`: "no scheme", `build_hosts = ["a.example/npm"]`: "no scheme",
		`build_hosts = ["a.example, b.example"]`: "want a host", `build_hosts = ["localhost"]`: "needs a port",
		"build_hosts = ['a']\nbuild_network = 'none'": "has no effect",
		"isolation = 'none'\nbuild_network = 'none'":  "only the sandbox",
		`health_headers = { "a b" = "c" }`:            "not a valid HTTP header",
	} {
		if _, err := Parse([]byte(library + line)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", line, err, want)
		}
	}
}
