package e2e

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

	"github.com/sigil-ci/sigil-ci/internal/testkit/need"
)

var projectRoot = must(filepath.Abs("../.."))

func TestActionlintAcceptsEveryWorkflow(t *testing.T) {
	t.Parallel()
	actionlint, dir := need.Program(t, "actionlint"), t.TempDir()
	// As a local action, ours has its inputs checked too.
	tree := files{".git/HEAD": "", "action.yml": readFile(projectRoot, "action.yml")}
	for _, path := range append(globIn(projectRoot, ".github/workflows/*"), globIn(projectRoot, "examples/workflows/*.yml")...) {
		tree[".github/workflows/"+fmt.Sprint(len(tree))+filepath.Base(path)] = strings.ReplaceAll(readFile(path), "uses: OWNER/sigil-ci@REF", "uses: ./")
	}
	writeFiles(t, dir, tree)
	if out := runProgram(t, dir, nil, actionlint, "-verbose"); !strings.Contains(out, fmt.Sprintf("Found 0 errors in %d files", len(tree)-2)) {
		t.Error(out)
	}
}

func TestStockGHReadsTheTwin(t *testing.T) {
	t.Parallel()
	gh, w := need.Program(t, "gh"), newWorld(t, project(2, shadowPolicy))
	p := w.open(w.harmless())
	p.ci("--comment").wantExit(1)
	front := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(must(url.Parse(w.url))))
	defer front.Close()
	writeFiles(t, w.env["HOME"], files{"ca.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw}))})
	env := files{
		"HOME": w.env["HOME"], "SSL_CERT_FILE": filepath.Join(w.env["HOME"], "ca.pem"),
		"GH_HOST": front.Listener.Addr().String(), "GH_ENTERPRISE_TOKEN": "twin-reviewer", "GH_NO_UPDATE_NOTIFIER": "1",
	}
	if got := runProgram(t, w.tmp, env, gh, "api", "repos/acme/api/commits/"+p.head+"/status", "--jq", ".statuses[].description"); got != cappedStatus+"\n" {
		t.Errorf("gh read the status %q", got)
	}
	if got := runProgram(t, w.tmp, env, gh, "api", "--paginate", "repos/acme/api/issues/1/comments", "--jq", ".[].body"); !strings.Contains(got, "### "+cappedStatus) {
		t.Errorf("gh read the comments %q", got)
	}
}

// offline runs the test again in a network namespace that has only loopback,
// and reports whether this is that run.
func offline(t *testing.T) bool {
	t.Helper()
	if os.Getenv(builtBinaries) != "" {
		return true
	}
	needSandbox(t)
	cmd := exec.CommandContext(t.Context(), "bwrap", "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent", must(os.Executable()), "-test.v", "-test.run", "^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), builtBinaries+"="+filepath.Dir(filepath.Dir(sigilPath)))
	if out, err := cmd.CombinedOutput(); err != nil || !bytes.Contains(out, []byte("--- PASS: "+t.Name())) {
		t.Errorf("%v\n%s", err, out)
	}
	return false
}

// serveRelease serves the built command as a release, and again under /spoiled with a wrong checksum.
func serveRelease(t *testing.T) string {
	var archive bytes.Buffer
	packed, binary := must(gzip.NewWriterLevel(&archive, gzip.NoCompression)), must(os.ReadFile(sigilPath))
	members := tar.NewWriter(packed)
	if err := members.WriteHeader(&tar.Header{Name: "sigil-ci", Mode: 0o755, Size: int64(len(binary))}); err != nil {
		t.Fatal(err)
	}
	must(members.Write(binary))
	members.Close()
	packed.Close()
	name := fmt.Sprintf("sigil-ci_1.2.3_%s_%s.tar.gz", runtime.GOOS, runtime.GOARCH)
	served := files{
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
	t.Parallel()
	// At start-up act looks for an outside address.
	if act := need.Program(t, "act"); offline(t) {
		quickStartUnderAct(t, act)
	}
}

func quickStartUnderAct(t *testing.T, act string) {
	w, release, dir := newWorld(t, project(2, shadowPolicy)), serveRelease(t), t.TempDir()
	writeFiles(t, dir, files{
		"cache/restore/action.yml": fmt.Sprintf(cacheStandIn, dir, `if cp "$KEPT" "$FILE"; then echo hit=true >>"$GITHUB_OUTPUT"; fi`),
		"cache/save/action.yml":    fmt.Sprintf(cacheStandIn, dir, `cp "$FILE" "$KEPT"`),
	})
	goEnv := strings.Fields(string(must(exec.Command("go", "env", "GOCACHE", "GOMODCACHE").Output())))
	run := func(p *pull, with string) (string, error) {
		workflow := strings.Replace(readFile(projectRoot, "examples/workflows/quick-start.yml"), "- uses:", "- id: sigil\n        uses:", 1) + "          " + with + `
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
		writeFiles(t, w.clone, files{".github/workflows/sigil.yml": workflow, "event.json": p.event("opened")})
		cmd := exec.CommandContext(t.Context(), act, "pull_request", "-P", "ubuntu-latest=-self-hosted", "--container-daemon-socket", "-", "--no-cache-server",
			"--artifact-server-addr", "127.0.0.1", "--cache-server-addr", "127.0.0.1", "--action-offline-mode", "--eventpath", "event.json",
			"--local-repository", "OWNER/sigil-ci@REF="+projectRoot, "--local-repository", "actions/cache@v4="+filepath.Join(dir, "cache"),
			"--env", "GITHUB_API_URL="+w.url, "--env", "GITHUB_SERVER_URL="+w.url, "--env", "GITHUB_REPOSITORY="+w.repo, "--secret", "GITHUB_TOKEN", "--secret", "AGE_KEY")
		cmd.Dir, cmd.Env = w.clone, []string{
			"PATH=" + os.Getenv("PATH"), "HOME=" + w.env["HOME"], "ACT_DISABLE_VERSION_CHECK=1", "GOCACHE=" + goEnv[0], "GOMODCACHE=" + goEnv[1], "GOPROXY=off",
			"GITHUB_TOKEN=" + w.env["GITHUB_TOKEN"], "AGE_KEY=" + w.env["AGE_KEY"],
		}
		out, err := cmd.CombinedOutput()
		if strings.Contains(string(out), "AGE-SECRET-KEY-1") || strings.Contains(string(out), w.env["GITHUB_TOKEN"]) {
			t.Errorf("a secret is in the log:\n%s", out)
		}
		return string(out), err
	}
	want := func(p *pull, with string, passes bool, texts ...string) string {
		t.Helper()
		out, err := run(p, with)
		for _, text := range texts {
			if (err == nil) != passes || !strings.Contains(out, text) {
				t.Fatalf("with %s: %v; want %q in\n%s", with, err, text, out)
			}
		}
		return out
	}

	clean, broken := w.open(w.harmless()), w.open(breaking("r1"))
	w.wantNoWrites(func() {
		want(clean, "release-url: "+release+"/spoiled", false, "does not match checksums.txt")
		want(clean, "release-url: "+release+"/good\n          checksum: abc", false, "not that of the checksum input")
	})
	want(clean, "release-url: "+release+"/good", true, "outputs=REVIEW/shadow/review/true/shadow_mode_cap/20", "## `acme/api#1`")
	clean.wantStatus("failure", cappedStatus)
	want(broken, "release-url: "+release+"/absent", true, "built from its source", "Main Build sigil-ci", "outputs=BLOCK/shadow/review/false//20")
	broken.wantStatus("failure", "sigil: BLOCK — 1/2 passed, 1 failed, 1 regression")
	if out := want(broken, "", true, "outputs=BLOCK/"); strings.Contains(out, "Main Build sigil-ci") {
		t.Errorf("it built again:\n%s", out)
	}
}
