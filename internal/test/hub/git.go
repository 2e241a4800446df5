package hub

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Files maps slash-separated paths to contents. A file that starts with "#!" is committed as executable.
type Files map[string]string

// Folder reads every file under dir, hidden ones included.
func Folder(t testing.TB, dir string) Files {
	t.Helper()
	files, root := Files{}, os.DirFS(dir)
	err := fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(root, path)
		files[path] = string(content)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// Change is a commit to make. The zero Change is an empty commit.
type Change struct {
	Files Files
	// Symlinks maps paths to targets.
	Symlinks map[string]string
	// Delete lists files or folders.
	Delete  []string
	Message string
	// By is the login that writes and pushes the commit. The default is [Admin], or a pull request's author.
	By string
}

// Commit adds a commit to a branch, pushes it and returns its id. A new branch starts at the default branch's tip.
func (r *Repo) Commit(branch string, change Change) string {
	r.t.Helper()
	parent := r.Tip(branch)
	if parent == "" {
		parent = r.Tip(r.DefaultBranch)
	}
	return r.CommitOn(parent, branch, change)
}

// CommitOn makes a commit whose parent is the given one, or none if that is "", and forces the branch to it.
func (r *Repo) CommitOn(parent, branch string, change Change) string {
	r.t.Helper()
	r.scratch.mu.Lock()
	defer r.scratch.mu.Unlock()
	r.fetch(parent)
	by := cmp.Or(change.By, Admin)
	// The serial number keeps equal changes from becoming one commit.
	r.scratch.serial++
	message := cmp.Or(change.Message, fmt.Sprintf("Change %d", r.scratch.serial))

	var stream bytes.Buffer
	data := func(content string) { fmt.Fprintf(&stream, "data %d\n%s\n", len(content), content) }
	fmt.Fprintf(&stream, "commit refs/made/%d\nmark :1\n", r.scratch.serial)
	fmt.Fprintf(&stream, "committer %s <%s@example.com> %d +0000\n", by, by, r.hub.now().Unix())
	data(message + "\n")
	if parent != "" {
		fmt.Fprintf(&stream, "from %s\n", parent)
	}
	for _, path := range change.Delete {
		fmt.Fprintf(&stream, "D %s\n", quotePath(path))
	}
	for _, path := range slices.Sorted(maps.Keys(change.Files)) {
		mode := "100644"
		if strings.HasPrefix(change.Files[path], "#!") {
			mode = "100755"
		}
		fmt.Fprintf(&stream, "M %s inline %s\n", mode, quotePath(path))
		data(change.Files[path])
	}
	for path, target := range change.Symlinks {
		fmt.Fprintf(&stream, "M 120000 inline %s\n", quotePath(path))
		data(target)
	}
	stream.WriteString("\nget-mark :1\n")

	sha := strings.TrimSpace(r.hub.git(r.scratch.dir, by, stream.String(), "fast-import", "--quiet"))
	r.scratch.has[sha] = true
	r.hub.git(r.scratch.dir, by, "", "push", "--quiet", "--force", r.CloneURL(), sha+":refs/heads/"+branch)
	return sha
}

func quotePath(path string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(path) + `"`
}

// SetBranch creates a branch at a commit, or forces it there.
func (r *Repo) SetBranch(branch, sha string) {
	r.t.Helper()
	r.scratch.mu.Lock()
	defer r.scratch.mu.Unlock()
	r.fetch(sha)
	r.hub.git(r.scratch.dir, Admin, "", "push", "--quiet", "--force", r.CloneURL(), sha+":refs/heads/"+branch)
}

// File returns a file's content on a branch, and whether both exist.
func (r *Repo) File(branch, path string) (string, bool) {
	r.t.Helper()
	if !slices.Contains(r.Paths(branch), path) {
		return "", false
	}
	return r.hub.git(r.scratch.dir, Admin, "", "cat-file", "blob", r.localTip(branch)+":"+path), true
}

// Paths lists the files on a branch, and none if there is no such branch.
func (r *Repo) Paths(branch string) []string {
	r.t.Helper()
	tip := r.localTip(branch)
	if tip == "" {
		return nil
	}
	listing := r.hub.git(r.scratch.dir, Admin, "", "ls-tree", "-r", "-z", "--name-only", tip)
	return strings.FieldsFunc(listing, func(c rune) bool { return c == 0 })
}

// localTip is Tip, with the commit brought into the scratch repository.
func (r *Repo) localTip(branch string) string {
	r.t.Helper()
	tip := r.Tip(branch)
	r.scratch.mu.Lock()
	defer r.scratch.mu.Unlock()
	r.fetch(tip)
	return tip
}

// fetch needs the scratch repository's lock.
func (r *Repo) fetch(sha string) {
	r.t.Helper()
	if sha != "" && !r.scratch.has[sha] {
		r.hub.git(r.scratch.dir, Admin, "", "fetch", "--quiet", "--no-auto-gc", r.CloneURL(), sha)
		r.scratch.has[sha] = true
	}
}

// Clone makes a fresh clone whose origin is the twin and which holds no credentials, and returns its folder.
// flags go to git clone.
func (r *Repo) Clone(flags ...string) string {
	r.t.Helper()
	dir := filepath.Join(r.t.TempDir(), r.Name)
	r.hub.git("", Admin, "", slices.Concat([]string{"clone", "--quiet"}, flags, []string{r.CloneURL(), dir})...)
	return dir
}

// ShallowClone is a [Repo.Clone] of the default branch's last commit alone.
func (r *Repo) ShallowClone() string {
	r.t.Helper()
	return r.Clone("--depth=1")
}

// Git runs git in dir as [Admin], and returns its output without the final line break.
func (h *Hub) Git(dir string, args ...string) string {
	h.t.Helper()
	return strings.TrimSuffix(h.git(dir, Admin, "", args...), "\n")
}

// git inherits only PATH, so no configuration, proxy or credential of the machine's applies.
func (h *Hub) git(dir, login, stdin string, args ...string) string {
	h.t.Helper()
	credentials := base64.StdEncoding.EncodeToString([]byte("x-access-token:" + UserToken(login)))
	cmd := exec.Command("git", args...)
	cmd.Dir = dir
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"),
		"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0",
		"GIT_AUTHOR_NAME=" + login, "GIT_AUTHOR_EMAIL=" + login + "@example.com",
		"GIT_COMMITTER_NAME=" + login, "GIT_COMMITTER_EMAIL=" + login + "@example.com",
		"GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=http." + h.URL + ".extraHeader", "GIT_CONFIG_VALUE_0=Authorization: Basic " + credentials,
	}
	cmd.Stdin = strings.NewReader(stdin)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		h.t.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return string(out)
}
