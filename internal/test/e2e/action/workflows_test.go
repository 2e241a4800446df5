package action

import (
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestActionlintAcceptsEveryWorkflow(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	actionlint, dir := need.Program(t, "actionlint"), t.TempDir()
	// As a local action, ours has its inputs checked too.
	tree := world.Files{".git/HEAD": "", "action.yml": world.ReadFile(world.ProjectRoot, "action.yml")}
	for _, path := range append(world.GlobIn(world.ProjectRoot, ".github/workflows/*"),
		world.GlobIn(world.ProjectRoot, "examples/workflows/*.yml")...) {
		tree[".github/workflows/"+fmt.Sprint(len(tree))+filepath.Base(path)] = strings.ReplaceAll(world.ReadFile(path),
			"uses: OWNER/sigil-ci@REF", "uses: ./")
	}
	world.WriteFiles(t, dir, tree)
	if out := e2e.RunProgram(t, dir, nil, actionlint, "-verbose"); !strings.Contains(out,
		fmt.Sprintf("Found 0 errors in %d files", len(tree)-2)) {
		t.Error(out)
	}
}

func TestStockGHReadsTheTwin(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	gh, w := need.Program(t, "gh"), world.NewWorld(t, world.Project(2, world.ShadowPolicy))
	p := w.Open(w.Harmless())
	p.CI("--comment").WantExit(1)
	front := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(world.Must(url.Parse(w.URL))))
	defer front.Close()
	world.WriteFiles(t, w.Env["HOME"], world.Files{
		"ca.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})),
	})
	env := world.Files{
		"HOME": w.Env["HOME"], "SSL_CERT_FILE": filepath.Join(w.Env["HOME"], "ca.pem"),
		"GH_HOST": front.Listener.Addr().String(), "GH_ENTERPRISE_TOKEN": "twin-reviewer", "GH_NO_UPDATE_NOTIFIER": "1",
	}
	if got := e2e.RunProgram(t, w.Tmp, env, gh, "api", "repos/acme/api/commits/"+p.Head+"/status",
		"--jq", ".statuses[].description"); got != world.CappedStatus+"\n" {
		t.Errorf("gh read the status %q", got)
	}
	if got := e2e.RunProgram(t, w.Tmp, env, gh, "api", "--paginate", "repos/acme/api/issues/1/comments",
		"--jq", ".[].body"); !strings.Contains(got, "### "+world.CappedStatus) {
		t.Errorf("gh read the comments %q", got)
	}
}

// cacheStandIn is actions/cache's restore or save, on a folder of the test's.
const cacheStandIn = `
inputs: {path: {}, key: {}}
outputs:
  cache-hit: {value: "${{ steps.do.outputs.hit }}"}
  cache-primary-key: {value: "${{ inputs.key }}"}
runs:
  using: composite
  steps:
    - {id: do, shell: bash, env: {KEPT: "%s/${{ inputs.key }}", FILE: "${{ inputs.path }}"}, run: '%s'}
`

// pinned matches a step that uses another repository's action by its commit.
var pinned = regexp.MustCompile(`uses: ([\w-]+/[\w-]+)[\w/]*@([0-9a-f]{40}) # v`)

func TestEveryActionIsPinnedToACommit(t *testing.T) {
	files := slices.Concat(world.GlobIn(world.ProjectRoot, ".github/workflows/*"),
		world.GlobIn(world.ProjectRoot, "examples/workflows/*.yml"))
	for _, path := range append(files, filepath.Join(world.ProjectRoot, "action.yml")) {
		for _, step := range regexp.MustCompile(`\buses: .*`).FindAllString(world.ReadFile(path), -1) {
			if !pinned.MatchString(step) && step != "uses: ./" && step != "uses: OWNER/sigil-ci@REF" {
				t.Errorf("%s: %s", path, step)
			}
		}
	}
}

// underAct runs the clone's workflows for an event. standIns are the folders that take the place of other repositories' actions.
func underAct(w *world.World, path, event, payload string, standIns world.Files, flags ...string) (string, error) {
	world.WriteFiles(w.T, w.Clone, world.Files{"event.json": payload})
	args := append([]string{
		event, "-P", "ubuntu-24.04=-self-hosted", "--container-daemon-socket", "-", "--no-cache-server",
		"--artifact-server-addr", "127.0.0.1", "--cache-server-addr", "127.0.0.1", "--action-offline-mode", "--eventpath", "event.json",
		"--local-repository", "OWNER/sigil-ci@REF=" + world.ProjectRoot,
		"--env", "GITHUB_API_URL=" + w.URL, "--env", "GITHUB_SERVER_URL=" + w.URL, "--env", "GITHUB_REPOSITORY=" + w.Repo,
		"--secret", "GITHUB_TOKEN", "--secret", "AGE_KEY",
	}, flags...)
	for _, file := range append(world.GlobIn(w.Clone, ".github/workflows/*"), filepath.Join(world.ProjectRoot, "action.yml")) {
		for _, m := range pinned.FindAllStringSubmatch(world.ReadFile(file), -1) {
			args = append(args, "--local-repository", m[1]+"@"+m[2]+"="+standIns[m[1]])
		}
	}
	cmd := exec.CommandContext(w.T.Context(), need.Program(w.T, "act"), args...)
	cmd.Dir, cmd.Env = w.Clone, []string{"PATH=" + path, "ACT_DISABLE_VERSION_CHECK=1", "GOPROXY=off"}
	for _, name := range []string{"HOME", "GOCACHE", "GOMODCACHE", "GITHUB_TOKEN", "AGE_KEY", "GOFLAGS", "SIGIL_APP_PRIVATE_KEY"} {
		cmd.Env = append(cmd.Env, name+"="+w.Env[name])
	}
	out, err := cmd.CombinedOutput()
	if strings.Contains(string(out), "AGE-SECRET-KEY-1") || strings.Contains(string(out), w.Env["GITHUB_TOKEN"]) {
		w.T.Errorf("a secret is in the log:\n%s", out)
	}
	return string(out), err
}

func TestTheQuickStartUnderAct(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	// At start-up act looks for an outside address.
	if need.Program(t, "act"); e2e.Offline(t) {
		quickStartUnderAct(t)
	}
}

func quickStartUnderAct(t *testing.T) {
	w, release, dir := world.NewWorld(t, world.Project(2, world.ShadowPolicy)), serveRelease(t), t.TempDir()
	world.WriteFiles(t, dir, world.Files{
		"cache/restore/action.yml": fmt.Sprintf(cacheStandIn, dir, `if cp "$KEPT" "$FILE"; then echo hit=true >>"$GITHUB_OUTPUT"; fi`),
		"cache/save/action.yml":    fmt.Sprintf(cacheStandIn, dir, `cp "$FILE" "$KEPT"`),
	})
	e2e.UseGoSettings(w, "GOCACHE", "GOMODCACHE", "GOFLAGS") // so that the Action's build finds its dependencies compiled
	run := func(event string, p *world.Pull, with string) (string, error) {
		workflow := strings.Replace(world.ReadFile(world.ProjectRoot, "examples/workflows/quick-start.yml"),
			"- uses:", "- id: sigil\n        uses:", 1) + "          " + with + `
      - run: echo "outputs=$D/$M/$C/$P/$R/$E"; head -1 "${REPORT:-/dev/null}"
        env:
          D: ${{ steps.sigil.outputs.decision }}
          M: ${{ steps.sigil.outputs.policy-mode }}
          C: ${{ steps.sigil.outputs.mode-ceiling }}
          P: ${{ steps.sigil.outputs.mode-capped }}
          R: ${{ steps.sigil.outputs.mode-cap-reason }}
          E: ${{ steps.sigil.outputs.eval-id }}
          REPORT: ${{ steps.sigil.outputs.report }}
`
		world.WriteFiles(t, w.Clone, world.Files{".github/workflows/sigil.yml": workflow})
		return underAct(w, os.Getenv("PATH"), event, p.Event("opened"), world.Files{"actions/cache": filepath.Join(dir, "cache")})
	}
	event := "pull_request"
	want := func(p *world.Pull, with string, passes bool, texts ...string) string {
		t.Helper()
		out, err := run(event, p, with)
		for _, text := range texts {
			if (err == nil) != passes || !strings.Contains(out, text) {
				t.Fatalf("with %s: %v; want %q in\n%s", with, err, text, out)
			}
		}
		return out
	}

	clean, broken := w.Open(w.Harmless()), w.Open(world.Breaking("r1"))
	w.WantNoWrites(func() {
		want(clean, "release-url: "+release+"/spoiled", false, "does not match checksums.txt")
		want(clean, "release-url: "+release+"/good\n          checksum: abc", false, "not that of the checksum input")
	})
	want(clean, "release-url: "+release+"/good", true, "outputs=REVIEW/shadow/review/true/shadow_mode_cap/20", "## `acme/api#1`")
	clean.WantStatus("failure", world.CappedStatus)
	want(broken, "release-url: "+release+"/absent", true, "built from its source",
		"Main Build sigil-ci", "outputs=BLOCK/shadow/review/false//20")
	broken.WantStatus("failure", "sigil: BLOCK — 1/2 passed, 1 failed, 1 regression")
	if kept := world.GlobIn(dir, "sigil-ci-*"); len(kept) > 0 {
		t.Errorf("a pull request's run saved %s", kept)
	}
	event = "schedule"
	want(broken, "", true, "Main Keep the build")
	event = "pull_request"
	if out := want(broken, "", true, "outputs=BLOCK/"); strings.Contains(out, "Main Build sigil-ci") {
		t.Errorf("it built again:\n%s", out)
	}
}
