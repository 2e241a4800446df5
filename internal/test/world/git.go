package world

import (
	"bytes"
	"cmp"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// newFolder makes one beside Tmp.
func (w *World) newFolder(name string) string { return Must(os.MkdirTemp(filepath.Dir(w.Tmp), name)) }

func (w *World) newDesk() {
	w.Desk = w.newFolder("desk")
	w.Git(w.Desk, "init", "--bare", "--template=")
}

// FreshClone returns a new clone, which holds no credentials.
func (w *World) FreshClone(flags ...string) string {
	dir := w.newFolder("clone")
	w.Git(dir, slices.Concat([]string{"clone", "--template="}, flags, []string{w.PushURL(), "."})...)
	WriteFiles(w.T, dir, Files{".git/config": strings.Replace(ReadFile(dir, ".git/config"), "x:twin-maintainer@", "", 1)})
	return dir
}

// Remote is the repository's address, with a token in it.
func (w *World) Remote(token string) string {
	return strings.Replace(w.URL, "://", "://x:"+url.PathEscape(token)+"@", 1) + "/" + w.Repo + ".git"
}

// PushURL is the repository's address, with the maintainer's credentials.
func (w *World) PushURL() string { return w.Remote("twin-maintainer") }

// Git runs git as the maintainer, and returns what it prints. It must succeed.
func (w *World) Git(dir string, args ...string) string {
	w.T.Helper()
	return w.GitInput(dir, "", args...)
}

// GitInput is Git with standard input.
func (w *World) GitInput(dir, stdin string, args ...string) string {
	w.T.Helper()
	out, err := w.TryGit(dir, stdin, args...)
	if err != nil {
		w.T.Fatal(err)
	}
	return out
}

// TryGit is GitInput for a command that may fail. The error holds git's words. Nothing of the machine's but PATH applies.
func (w *World) TryGit(dir, stdin string, args ...string) (string, error) {
	settings := []string{"-c", "user.name=maintainer", "-c", "user.email=maintainer@example.com", "-c", "gc.auto=0"}
	var stderr bytes.Buffer
	cmd := exec.Command("git", append(settings, args...)...)
	cmd.Dir = dir
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + w.Env["HOME"], "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0"}
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w\n%s", strings.Join(args, " "), err, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}

// Tip fetches a branch to the desk and returns its commit.
func (w *World) Tip(branch string) string {
	w.T.Helper()
	w.Git(w.Desk, "fetch", "--quiet", w.PushURL(), "+refs/heads/"+branch+":refs/seen/"+branch)
	return strings.TrimSpace(ReadFile(w.Desk, "refs/seen", branch))
}

// Commit makes change on top of parent (a commit on the desk, or "") and force-pushes it as branch.
func (w *World) Commit(branch, parent string, change Files) string {
	w.T.Helper()
	return w.CommitSaying(branch, parent, "", change)
}

// CommitSaying is Commit with a message.
func (w *World) CommitSaying(branch, parent, message string, change Files) string {
	w.T.Helper()
	commit := w.Draft("author", parent, message, change)
	w.SetBranch("maintainer", branch, commit)
	return commit
}

// Draft makes a commit by login on the desk, and pushes nothing. parent and message may be empty.
func (w *World) Draft(login, parent, message string, change Files) string {
	w.T.Helper()
	w.Serial++
	message = cmp.Or(message, fmt.Sprint("Change ", w.Serial))
	var stream strings.Builder
	fmt.Fprintf(&stream, "commit refs/made/%d\nmark :1\n", w.Serial)
	fmt.Fprintf(&stream, "committer %s <%[1]s@example.com> %d +0000\n", login, w.Now().Unix())
	fmt.Fprintf(&stream, "data %d\n%s\n", len(message), message)
	if parent != "" {
		fmt.Fprintf(&stream, "from %s\n", parent)
	}
	for path, content := range change {
		if content == Deleted {
			fmt.Fprintf(&stream, "D %s\n", path)
		} else {
			fmt.Fprintf(&stream, "M 100%o inline %s\ndata %d\n%s\n", modeOf(content), path, len(content), content)
		}
	}
	return w.GitInput(w.Desk, stream.String()+"\nget-mark :1\n", "fast-import", "--quiet")
}

// SetBranch has login force-push a commit on the desk as branch.
func (w *World) SetBranch(login, branch, commit string) {
	w.T.Helper()
	w.Git(w.Desk, "push", "--quiet", "--force", w.Remote("twin-"+login), commit+":refs/heads/"+branch)
}

// Land commits straight to the default branch.
func (w *World) Land(change Files) string {
	w.T.Helper()
	return w.Commit(w.trunk, w.Tip(w.trunk), change)
}
