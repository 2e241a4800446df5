package change

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/control"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// imported commits files to a repository. A content of "commit ID" is a submodule.
func imported(t *testing.T, repo *gitrepo.Repo, files world.Files) string {
	stream := "commit refs/heads/made\nmark :1\ncommitter a <a@example.com> 1 +0000\ndata 0\n"
	for name, content := range files {
		if id, isModule := strings.CutPrefix(content, "commit "); isModule {
			stream += fmt.Sprintf("M 160000 %s %s\n", id, name)
		} else {
			stream += fmt.Sprintf("M 100644 inline %s\ndata %d\n%s\n", name, len(content), content)
		}
	}
	out := world.Must(repo.RunInput(t.Context(), strings.NewReader(stream+"\nget-mark :1\n"), "fast-import", "--quiet", "--force"))
	return strings.TrimSpace(string(out))
}

func TestASubmoduleComesOnlyFromTheControlRefsAddress(t *testing.T) {
	w := world.NewWorld(t, world.Files{"unused": ""})
	library := w.Sibling("acme/library", world.Files{"lib.txt": "the library"}).Tip("main")
	other := w.Sibling("acme/other", world.Files{"lib.txt": "dummy"}).Tip("main")
	repo := world.Must(control.OwnClone(t.Context(), t.TempDir(), w.URL+"/acme/api.git"))
	declaring := func(address string) string { return "[submodule \"lib\"]\npath = vendor/lib\nurl = " + address + "\n" }
	trunk := imported(t, repo, world.Files{".gitmodules": declaring("../library.git"), "vendor/lib": "commit " + library})
	fromFork := false
	write := func(on bool, tree string) (string, error) {
		dir, clone := t.TempDir(), &control.Clone{Repo: repo.With(gitrepo.TokenAuth(w.URL, "twin-maintainer")...)}
		err := Checkout{clone, trunk, config.Deploy{Submodules: on}, fromFork}.Write(t.Context(), tree, dir, nil)
		text, _ := os.ReadFile(filepath.Join(dir, "vendor/lib/lib.txt"))
		return string(text), err
	}
	var sides sync.WaitGroup
	for _, on := range []bool{false, true, true, true} {
		sides.Go(func() {
			if got, err := write(on, trunk); (got == "the library") != on || err != nil {
				t.Errorf("submodules = %v gave %q, %v", on, got, err)
			}
		})
	}
	sides.Wait()
	for want, files := range map[string]world.Files{
		`"vendor/lib": git fetch`: {".gitmodules": declaring("../other.git"), "vendor/lib": "commit " + other},
		"gives no address for it": {
			".gitmodules": strings.ReplaceAll(declaring("../other.git"), "lib", "new"), "vendor/new": "commit " + other,
		},
	} {
		if got, err := write(true, imported(t, repo, files)); got != "" || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %q and %v, want %s", got, err, want)
		}
	}
	fromFork = true
	for _, private := range []bool{true, false} {
		w.API("maintainer", "PATCH", "/repos/acme/library", fmt.Sprintf(`{"private": %v}`, private), nil)
		if got, err := write(true, trunk); (got == "") != private || (err != nil) != private {
			t.Errorf("with private = %v, a fork got %q, %v", private, got, err)
		}
	}
}

func TestWhereASubmoduleIs(t *testing.T) {
	for _, row := range [][3]string{
		{"https://hub.example/acme/api.git", "../../team/lib", "https://hub.example/team/lib"},
		{"https://hub.example/acme/api", "git@hub.example:team/lib.git", "https://hub.example/team/lib.git"},
		{"https://hub.example/acme/api", "git@other.example:team/lib.git", "git@other.example:team/lib.git"},
		{"git@hub.example:acme/api.git", "../lib.git", "git@hub.example:acme/lib.git"},
		{"file:///srv/api.git", "../lib.git", "/srv/lib.git"},
	} {
		if got := submoduleAddress(row[0], row[1]); got != row[2] {
			t.Errorf("%s from %s: got %s", row[1], row[0], got)
		}
	}
}

func TestAFileInLFSComesFromOriginWithTheToken(t *testing.T) {
	need.Program(t, "git-lfs")
	const content = "a large file"
	pointer := func(text string) string {
		return fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%x\nsize %d\n", sha256.Sum256([]byte(text)), len(text))
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/object":
			fmt.Fprint(w, content)
		case r.URL.Path == "/acme/api.git/info/lfs/objects/batch" &&
			r.Header.Get("Authorization") == "Basic "+base64.StdEncoding.EncodeToString([]byte("x-access-token:dummy")):
			w.Header().Set("Content-Type", "application/vnd.git-lfs+json")
			fmt.Fprintf(w, `{"objects": [{"oid": "%x", "size": %d, "actions": {"download": {"href": "http://%s/object"}}},
				{"oid": "%x", "size": 4, "error": {"code": 404, "message": "absent"}}]}`,
				sha256.Sum256([]byte(content)), len(content), r.Host, sha256.Sum256([]byte("none")))
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	repo := world.Must(control.OwnClone(t.Context(), t.TempDir(), server.URL+"/acme/api.git"))
	working := &gitrepo.Repo{Dir: t.TempDir()}
	world.Must(working.Run(t.Context(), "init", "--quiet"))
	world.Must(working.Run(t.Context(), "remote", "add", control.Origin, server.URL+"/acme/api.git"))
	write := func(on bool, files world.Files) (dir string, _ error) {
		dir, clone := t.TempDir(), &control.Clone{Repo: repo.With(gitrepo.TokenAuth(server.URL, "dummy")...)}
		tree := world.Must(repo.TreeOf(t.Context(), imported(t, repo, files)))
		return dir, Checkout{Clone: clone, Deploy: config.Deploy{LFS: on}}.Write(t.Context(), tree, dir, nil)
	}
	files := world.Files{".gitattributes": "*.bin filter=lfs\n", "a/large.bin": pointer(content), "fixture.txt": pointer("none")}
	for on, want := range map[bool]string{false: pointer(content), true: content} {
		dir, err := write(on, files)
		if err != nil || world.ReadFile(dir, "a/large.bin") != want || world.ReadFile(dir, "fixture.txt") != pointer("none") {
			t.Errorf("lfs = %v gave %q, %v", on, world.ReadFile(dir, "a/large.bin"), err)
		}
	}
	if _, err := write(true, files.With(world.Files{"lost.bin": pointer("none")})); !strings.Contains(fmt.Sprint(err), `get "lost.bin"`) {
		t.Errorf("an object that nobody pushed gave %v", err)
	}
	repo = world.Must(gitrepo.Open(t.Context(), working.Dir))
	if dir, err := write(true, files); err != nil || world.ReadFile(dir, "a/large.bin") != content {
		t.Errorf("a clone with a working tree gave %v", err)
	}
}
