package action

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// toolCache is where a hosted runner keeps toolchains, none of which is on PATH until a step puts it there.
const toolCache = "/opt/hostedtoolcache/"

// hostedProjects answer only if they were built or are run by the toolchain in toolCache.
var hostedProjects = map[string]world.Files{
	"go": {"go.mod": "module example.com/api\n\ngo 1.22\n", "main.go": `package main

import ("net"; "os"; "runtime") // net/http would take a minute to compile in two empty sandboxes

func main() {
	listener, _ := net.Listen("tcp", ":"+os.Getenv("PORT"))
	for runtime.GOROOT() == "` + toolCache + `go/1.0.0/x64" {
		c, _ := listener.Accept()
		c.Read(make([]byte, 4096))
		c.Write([]byte("HTTP/1.0 200 OK\r\n\r\n"))
		c.Close()
	}
}`},
	"node": {
		"package.json": `{"scripts": {"start": "node app.js", "test": "node --test"}}`, ".nvmrc": "22\n",
		"app.js": `if (process.execPath.startsWith("` + toolCache + `"))
			require("http").createServer((_, res) => res.end("hi")).listen(process.env.PORT)`,
		"app.test.js": `require("node:test")("adds", () => require("assert").equal(1 + 1, 2))`,
	},
	"python": {"test_app.py": "def test_adds():\n    assert 1 + 1 == 2\n", "app.py": `import os, sys, http.server as h
assert sys.executable.startswith("` + toolCache + `")
class Hello(h.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
h.HTTPServer(("", int(os.environ["PORT"])), Hello).serve_forever()`},
}

// setupStandIn is actions/setup-go and its like, for a toolchain that the runner already holds.
const setupStandIn = `
inputs: {%s-version: {required: true}, cache: {}}
runs:
  using: composite
  steps:
    - {shell: bash, run: 'test -n "${{ inputs.%[1]s-version }}" && echo %s%[1]s/1.0.0/x64/bin >>"$GITHUB_PATH"'}
`

func TestTheWorkflowsOfInitRunOnAHostedRunner(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	need.Program(t, "act")
	need.Program(t, "pytest")
	goRoot := strings.TrimSpace(string(world.Must(exec.Command("go", "env", "GOROOT").Output())))
	if !e2e.Offline(t, "--tmpfs", "/opt", "--ro-bind", goRoot, goRoot, "--ro-bind", goRoot, toolCache+"go/1.0.0/x64",
		"--ro-bind", need.Program(t, "node"), toolCache+"node/1.0.0/x64/bin/node",
		"--ro-bind", need.Program(t, "/usr/bin/python3"), toolCache+"python/1.0.0/x64/bin/python3") {
		return
	}
	release := serveRelease(t)
	for language, project := range hostedProjects {
		t.Run(language, func(t *testing.T) { initUnderAct(t, language, project, release) })
	}
}

func initUnderAct(t *testing.T, language string, project world.Files, release string) {
	w, standIn := world.NewWorld(t, project), t.TempDir()
	delete(w.Env, "AGE_KEY")
	w.Run("init").WantExit(0)
	e2e.Shell(w, "git add --all; git commit -qm gate; git push -q "+w.PushURL()+" HEAD").WantExit(0)
	w.Git(w.Desk, "fetch", "--quiet", w.PushURL(), "main")
	e2e.RunProgram(t, w.Clone, nil, need.Program(t, "actionlint"), "-ignore", "OWNER/sigil-ci")
	var app struct {
		ID  int64
		PEM string
	}
	w.API("maintainer", "POST", "/__twin/apps", `{"name": "gate", "owners": ["acme"],
		"permissions": {"contents": "write", "statuses": "write", "pull_requests": "write", "checks": "read"}}`, &app)
	w.Env["SIGIL_APP_PRIVATE_KEY"] = app.PEM
	w.Env["AGE_KEY"] = world.ReadFile(world.GlobIn(w.Env["HOME"], ".config/sigil-ci/ci-*.txt")[0])

	// GitHub would tell where the release is by the Action's tag. And act, unlike GitHub and actionlint, does not know one key.
	const gate = ".github/workflows/sigil-gate.yml"
	forAct := strings.Replace(world.ReadFile(w.Clone, gate), "deployment: false", "", 1) + "          release-url: " + release + "/good\n"
	world.WriteFiles(t, w.Clone, world.Files{gate: forAct})
	world.WriteFiles(t, standIn, world.Files{
		"setup/action.yml":         fmt.Sprintf(setupStandIn, language, toolCache),
		"cache/restore/action.yml": fmt.Sprintf(cacheStandIn, standIn, "false"),
		"cache/save/action.yml":    fmt.Sprintf(cacheStandIn, standIn, "false"),
	})
	standIns := world.Files{"actions/setup-" + language: filepath.Join(standIn, "setup"), "actions/cache": filepath.Join(standIn, "cache")}
	p := w.Open(world.Files{"README.md": "words"})
	for _, event := range [][2]string{
		{"pull_request", p.Event("opened")},
		{"workflow_run", fmt.Sprintf(`{"action": "completed", "workflow_run": {"event": "pull_request", "head_sha": %q}}`, p.Head)},
	} {
		out, err := underAct(w, "/usr/bin:/bin", event[0], event[1], standIns,
			"--secret", "SIGIL_APP_PRIVATE_KEY", "--var", fmt.Sprint("SIGIL_APP_ID=", app.ID))
		if err != nil || !strings.Contains(out, "Job succeeded") {
			t.Fatalf("%s: %v\n%s", event[0], err, out)
		}
	}
	if got := w.Status(p.Head, "sigil/api").Description; !strings.Contains(got, "capped by shadow mode") || len(p.Comments()) != 1 {
		t.Errorf("the status is %q, with the comments %+v", got, p.Comments())
	}
}
