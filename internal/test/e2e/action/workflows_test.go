package action

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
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

// serveRelease serves the built command as a release, and again under /spoiled with a wrong checksum.
func serveRelease(t *testing.T) string {
	var archive bytes.Buffer
	packed, binary := world.Must(gzip.NewWriterLevel(&archive, gzip.NoCompression)), world.Must(os.ReadFile(e2e.SigilPath()))
	members := tar.NewWriter(packed)
	if err := members.WriteHeader(&tar.Header{Name: "sigil-ci", Mode: 0o755, Size: int64(len(binary))}); err != nil {
		t.Fatal(err)
	}
	world.Must(members.Write(binary))
	members.Close()
	packed.Close()
	name := fmt.Sprintf("sigil-ci_1.2.3_%s_%s.tar.gz", runtime.GOOS, runtime.GOARCH)
	served := world.Files{
		"/good/checksums.txt": fmt.Sprintf("%x  %s\n", sha256.Sum256(archive.Bytes()), name), "/good/" + name: archive.String(),
		"/spoiled/checksums.txt": fmt.Sprintf("%x  %s\n", sha256.Sum256(nil), name), "/spoiled/" + name: "something else",
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, ok := served[r.URL.Path]; ok {
			fmt.Fprint(w, body)
		} else {
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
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

func TestTheQuickStartUnderAct(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	// At start-up act looks for an outside address.
	if act := need.Program(t, "act"); e2e.Offline(t) {
		quickStartUnderAct(t, act)
	}
}

func quickStartUnderAct(t *testing.T, act string) {
	w, release, dir := world.NewWorld(t, world.Project(2, world.ShadowPolicy)), serveRelease(t), t.TempDir()
	world.WriteFiles(t, dir, world.Files{
		"cache/restore/action.yml": fmt.Sprintf(cacheStandIn, dir, `if cp "$KEPT" "$FILE"; then echo hit=true >>"$GITHUB_OUTPUT"; fi`),
		"cache/save/action.yml":    fmt.Sprintf(cacheStandIn, dir, `cp "$FILE" "$KEPT"`),
	})
	e2e.UseGoSettings(w, "GOCACHE", "GOMODCACHE", "GOFLAGS") // so that the Action's build finds its dependencies compiled
	run := func(p *world.Pull, with string) (string, error) {
		workflow := strings.Replace(world.ReadFile(world.ProjectRoot, "examples/workflows/quick-start.yml"),
			"- uses:", "- id: sigil\n        uses:", 1) + "          " + with + `
      - run: echo "outputs=$D/$M/$C/$P/$R/$E"; head -1 "$REPORT"
        env:
          D: ${{ steps.sigil.outputs.decision }}
          M: ${{ steps.sigil.outputs.policy-mode }}
          C: ${{ steps.sigil.outputs.mode-ceiling }}
          P: ${{ steps.sigil.outputs.mode-capped }}
          R: ${{ steps.sigil.outputs.mode-cap-reason }}
          E: ${{ steps.sigil.outputs.eval-id }}
          REPORT: ${{ steps.sigil.outputs.report }}
`
		world.WriteFiles(t, w.Clone, world.Files{".github/workflows/sigil.yml": workflow, "event.json": p.Event("opened")})
		cmd := exec.CommandContext(t.Context(), act, "pull_request", "-P", "ubuntu-latest=-self-hosted",
			"--container-daemon-socket", "-", "--no-cache-server",
			"--artifact-server-addr", "127.0.0.1", "--cache-server-addr", "127.0.0.1", "--action-offline-mode", "--eventpath", "event.json",
			"--local-repository", "OWNER/sigil-ci@REF="+world.ProjectRoot,
			"--local-repository", "actions/cache@v4="+filepath.Join(dir, "cache"),
			"--env", "GITHUB_API_URL="+w.URL, "--env", "GITHUB_SERVER_URL="+w.URL, "--env",
			"GITHUB_REPOSITORY="+w.Repo, "--secret", "GITHUB_TOKEN", "--secret", "AGE_KEY")
		cmd.Dir, cmd.Env = w.Clone, []string{"PATH=" + os.Getenv("PATH"), "ACT_DISABLE_VERSION_CHECK=1", "GOPROXY=off"}
		for _, name := range []string{"HOME", "GOCACHE", "GOMODCACHE", "GOFLAGS", "GITHUB_TOKEN", "AGE_KEY"} {
			cmd.Env = append(cmd.Env, name+"="+w.Env[name])
		}
		out, err := cmd.CombinedOutput()
		if strings.Contains(string(out), "AGE-SECRET-KEY-1") || strings.Contains(string(out), w.Env["GITHUB_TOKEN"]) {
			t.Errorf("a secret is in the log:\n%s", out)
		}
		return string(out), err
	}
	want := func(p *world.Pull, with string, passes bool, texts ...string) string {
		t.Helper()
		out, err := run(p, with)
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
	if out := want(broken, "", true, "outputs=BLOCK/"); strings.Contains(out, "Main Build sigil-ci") {
		t.Errorf("it built again:\n%s", out)
	}
}
