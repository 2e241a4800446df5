package action

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

var archiveName = fmt.Sprintf("sigil-ci_1.2.3_%s_%s.tar.gz", runtime.GOOS, runtime.GOARCH)

// releaseOf returns the files of a release of a program, by name.
func releaseOf(program string) world.Files {
	var archive bytes.Buffer
	packed := world.Must(gzip.NewWriterLevel(&archive, gzip.NoCompression))
	members := tar.NewWriter(packed)
	world.Must(0, members.WriteHeader(&tar.Header{Name: "sigil-ci", Mode: 0o755, Size: int64(len(program))}))
	world.Must(members.Write([]byte(program)))
	members.Close()
	packed.Close()
	return world.Files{"checksums.txt": fmt.Sprintf("%x  %s\n", sha256.Sum256(archive.Bytes()), archiveName), archiveName: archive.String()}
}

// serveRelease serves the built command as a release under /good, and again under /spoiled with a wrong checksum.
func serveRelease(t *testing.T) string {
	served := world.Files{
		"/spoiled/checksums.txt": fmt.Sprintf("%x  %s\n", sha256.Sum256(nil), archiveName), "/spoiled/" + archiveName: "something else",
	}
	for name, content := range releaseOf(world.ReadFile(e2e.SigilPath())) {
		served["/good/"+name] = content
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

func TestAPrivateCopyThatIsPinnedByCommitGetsItsRelease(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	need.Program(t, "jq")
	w, files := world.NewWorld(t, world.Files{"unused": ""}), releaseOf("the program")
	w.API("maintainer", "PATCH", "~", `{"private": true}`, nil)
	e2e.Shell(w, "git tag -m release v1.2.3; git tag v1; git push -q --tags "+w.PushURL()).WantExit(0)
	// The twin has no releases. As on GitHub, an asset's address gives its content only to who asks for bytes.
	api := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		switch name, isAsset := strings.CutPrefix(r.URL.Path, "/assets/"); {
		case r.Header.Get("Authorization") != "Bearer twin-maintainer":
			http.NotFound(reply, r)
		case r.URL.Path == "/repos/acme/api/releases/tags/v1.2.3":
			fmt.Fprintf(reply, `{"assets": [{"name": "checksums.txt", "url": "http://%s/assets/checksums.txt"},
				{"name": "%s", "url": "http://%[1]s/assets/%[2]s"}]}`, r.Host, archiveName)
		case isAsset && r.Header.Get("Accept") == "application/octet-stream":
			fmt.Fprint(reply, files[name])
		default:
			fmt.Fprint(reply, "{}")
		}
	}))
	defer api.Close()
	for _, row := range []struct {
		ref, token string
		found      bool
	}{
		{w.Tip("main"), "twin-maintainer", true}, {"v1.2.3", "twin-maintainer", true},
		{w.Tip("main"), "", false}, {strings.Repeat("1", 40), "twin-maintainer", false},
	} {
		temp := t.TempDir()
		out := e2e.RunProgram(t, temp, world.Files{
			"RUNNER_TEMP": temp, "RUNNER_OS": map[string]string{"linux": "Linux", "darwin": "macOS"}[runtime.GOOS],
			"RUNNER_ARCH":   map[string]string{"amd64": "X64", "arm64": "ARM64"}[runtime.GOARCH],
			"GITHUB_OUTPUT": filepath.Join(temp, "output"), "GITHUB_ACTION_PATH": world.ProjectRoot,
			"GITHUB_SERVER_URL": w.URL, "GITHUB_API_URL": api.URL, "ACTION_REPOSITORY": w.Repo, "ACTION_REF": row.ref,
			"INPUT_RELEASE_TOKEN": row.token, "INPUT_RELEASE_URL": "", "INPUT_CHECKSUM": "",
		}, "bash", filepath.Join(world.ProjectRoot, "scripts/action-binary.sh"), "download")
		found := len(world.GlobIn(temp, "sigil-ci-bin/sigil-ci")) == 1
		if found != row.found || found == strings.Contains(out, "release-token") {
			t.Errorf("%+v gave:\n%s", row, out)
		}
	}
}
