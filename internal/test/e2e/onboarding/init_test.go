package onboarding

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// printedCommands returns the lines of init's output that start with a prefix, as a script.
func printedCommands(o world.Outcome, prefixes string) string {
	return strings.Join(regexp.MustCompile(`(?m)^  (?:`+prefixes+`) .*$`).FindAllString(o.Stdout, -1), "\n")
}

var newcomers = map[string]world.Files{
	"go": {"go.mod": "module example.com/api\n\ngo 1.22\n", "cmd/api/main.go": `package main

import "net" // net/http would take a minute to compile in two empty sandboxes

func main() {
	listener, _ := net.Listen("tcp", ":8090")
	for {
		c, _ := listener.Accept()
		request := make([]byte, 4096)
		if c.Read(request); string(request[:12]) == "GET /healthz" {
			c.Write([]byte("HTTP/1.0 200 OK\r\n\r\n"))
		}
		c.Close()
	}
}`},
	"node": {
		"package.json": "\ufeff" + `{"scripts": {"start": "node app.js"}}`,
		"app.js":       `require("http").createServer((_, res) => res.end("hi")).listen(process.env.PORT || 3000)`,
	},
	"python3": {"requirements.txt": "# none\r\n", "app.py": `import os, http.server as h
h.HTTPServer(("", int(os.environ["PORT"])), h.SimpleHTTPRequestHandler).serve_forever()`},
}

func TestInitGivesAFirstVerdictWithNoEdit(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	for program, tree := range newcomers {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			need.Program(t, program)
			world.NeedSandbox(t)
			w := world.NewWorld(t, tree.With(world.Files{"CODEOWNERS": "* @acme/all\n"}))
			delete(w.Env, "AGE_KEY")
			o := w.Run("init").WantExit(0, "wrote  .sigil/sigil.toml", "wrote  .github/workflows/sigil-gate.yml",
				"kept   CODEOWNERS", "gh secret set AGE_KEY --repo acme/api")
			e2e.Shell(w, printedCommands(o, "git add|sigil-ci check")).WantExit(0, "ALLOW  the working tree", "1/1 passed")
			w.Run("eval", "HEAD", "--control-ref", "HEAD").WantExit(0, "1/1 passed")
			w.Run("decide", "HEAD", "--control-ref", "HEAD").WantExit(1, "shadow_mode_cap")
			if strings.Contains(w.Git(w.Clone, "show", "HEAD"), "AGE-SECRET-KEY") ||
				world.ReadFile(w.Clone, "CODEOWNERS") != "* @acme/all\n" {
				t.Error("it committed a secret, or changed a file")
			}
			if again := w.Run("init").WantExit(0); strings.Contains(again.Stdout, "wrote") ||
				w.Git(w.Clone, "status", "--porcelain") != "" {
				t.Errorf("a second run changed something: %s", again)
			}
		})
	}
}

func TestTheRulesThatInitPrintsSatisfyDoctor(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, newcomers["python3"])
	delete(w.Env, "AGE_KEY")
	o := w.Run("init", "--action", "acme/sigil-ci@v1.0.0").WantExit(0)
	e2e.Shell(w, `sed -i 's/"shadow"$/"auto"/' .sigil/sigil.toml; git add .; git commit -qm gate; git push -q `+w.PushURL()+" HEAD").
		WantExit(0)
	w.Env["GITHUB_TOKEN"] = "twin-maintainer"
	w.Run("doctor").WantExit(1, "no ruleset requires it", "in auto mode, and its only evidence is scenarios/api/answers.lua")
	world.WriteFiles(t, w.Clone, world.Files{"scenarios/api/r1.lua": world.Checks("r1", "P1")})
	for _, rules := range regexp.MustCompile(`(?s)/rulesets --input - <<'?JSON'?\n(.*?)\nJSON`).FindAllStringSubmatch(o.Stdout, -1) {
		w.API("maintainer", "POST", "~/rulesets", strings.ReplaceAll(rules[1], "$APP_ID", "77"), nil)
	}
	world.NeedSandbox(t)
	w.Run("doctor").WantExit(0, "only App 77 can post", "somebody can merge past")
}

func TestInitRecognisesContainers(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	for want, tree := range map[string]world.Files{
		"port = 9000":     {"Dockerfile": "FROM scratch\r\nEXPOSE 9000\r\n"},
		`service = "web"`: {"go.mod": "module a", "compose.yaml": "services:\n  db: {image: postgres}\n  web: {build: .}\n"},
		"./run.sh":        {"README.md": ""},
	} {
		w := world.NewWorld(t, tree)
		w.Run("init", "--quick", "--code-owner", "acme/core").WantExit(0, "wrote  .github/workflows/sigil.yml")
		if config := world.ReadFile(w.Clone, world.ConfigPath); !strings.Contains(config, want) ||
			!strings.Contains(world.ReadFile(w.Clone, ".github/CODEOWNERS"), "/.sigil/ @acme/core") {
			t.Errorf("want %s in\n%s", want, config)
		}
	}
}

func TestDoctorNamesEachFaultAndItsFix(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	const workflow = "on: [pull_request]\njobs:\n  gate:\n    steps:\n      - uses: acme/sigil-ci@v1\n"
	w := world.NewWorld(t, world.Project(1, world.AutoPolicy+"[ci]\nauto_merge = true").
		With(world.Files{".github/workflows/gate.yml": workflow}))
	doctor := func(exit int, texts ...string) {
		t.Helper()
		// It learns a permission from how GitHub refuses a write that can never succeed.
		for _, c := range w.Traced(func() { w.Run("doctor").WantExit(exit, texts...) }) {
			if c.Write && c.Status < 400 {
				t.Errorf("it wrote: %+v", c)
			}
		}
	}
	gateToken := w.Env["GITHUB_TOKEN"]
	w.Env["GITHUB_TOKEN"] = w.Token(`"contents": "read", "pull_requests": "read"`)
	doctor(1, "the token lacks", "statuses: write", "contents: write", "no ruleset requires it",
		"any writer can roll sigil/ledger back", "has no queue", "fix: require the status sigil/api")

	w.Env["GITHUB_TOKEN"] = "twin-maintainer"
	w.Ruleset("sigil/ledger", `{"type": "non_fast_forward"}`, `{"type": "deletion"}`)
	var rules struct{ ID int }
	const onMain = `"name": "main", "enforcement": "active", "conditions": {"ref_name": {"include": ["~DEFAULT_BRANCH"], "exclude": []}}`
	w.API("maintainer", "POST", "~/rulesets",
		"{"+onMain+`, "rules": [`+world.RequiredChecks("sigil/api")+","+world.QueueRule("ALLGREEN")+"]}", &rules)
	doctor(1, "own workflow could post sigil/api", "nobody can merge past", "does not run for merge groups")

	w.API("maintainer", "DELETE", fmt.Sprint("~/rulesets/", rules.ID), "", nil)
	w.Ruleset("main", strings.Replace(world.RequiredChecks("sigil/api"), `"}`, `", "integration_id": 77}`, 1), world.QueueRule("ALLGREEN"))
	withGroups := strings.Replace(workflow, "pull_request", "pull_request, merge_group", 1)
	world.WriteFiles(t, w.Clone, world.Files{".github/workflows/gate.yml": withGroups})
	doctor(1, "starts no merge_group run", "1 of ")
	world.WriteFiles(t, w.Clone, world.Files{".github/workflows/gate.yml": withGroups + "        with: {app-id: 77}\n"})
	doctor(0, "only App 77 can post", "merge groups start the gate")
	w.Env["GITHUB_TOKEN"] = gateToken
	doctor(0, "the token can write", "cannot see who may bypass")
	world.WriteFiles(t, w.Clone, world.Files{world.ConfigPath: "[deploy]\nbakend = \"process\""})
	doctor(1, "sigil.toml:2", "backend")
}
