package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// FreshClone returns a new clone, which holds no credentials.
func (w *World) FreshClone(flags ...string) string {
	dir := Must(os.MkdirTemp(filepath.Dir(w.Desk), "clone"))
	w.Git(dir, slices.Concat([]string{"clone", "--template="}, flags, []string{w.PushURL(), "."})...)
	WriteFiles(w.T, dir, Files{".git/config": strings.Replace(ReadFile(dir, ".git/config"), "x:twin-maintainer@", "", 1)})
	return dir
}

// PushURL is the repository's address, with the maintainer's credentials.
func (w *World) PushURL() string {
	return strings.Replace(w.URL, "://", "://x:twin-maintainer@", 1) + "/" + w.Repo + ".git"
}

// Git runs git as the maintainer, and returns what it prints. It must succeed.
func (w *World) Git(dir string, args ...string) string {
	w.T.Helper()
	return w.GitInput(dir, "", args...)
}

// GitInput is Git with standard input.
func (w *World) GitInput(dir, stdin string, args ...string) string {
	w.T.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command("git", append([]string{"-c", "user.name=maintainer", "-c", "user.email=maintainer@example.com", "-c", "gc.auto=0"}, args...)...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = dir, strings.NewReader(stdin), &stderr
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + w.Env["HOME"], "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0"}
	out, err := cmd.Output()
	if err != nil {
		w.T.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// Tip fetches a branch to the desk and returns its commit.
func (w *World) Tip(branch string) string {
	w.T.Helper()
	w.Git(w.Desk, "fetch", "--quiet", w.PushURL(), "+refs/heads/"+branch+":refs/seen/"+branch)
	return strings.TrimSpace(string(Must(os.ReadFile(filepath.Join(w.Desk, "refs/seen", branch)))))
}

// Commit makes change on top of parent (a commit on the desk, or "") and force-pushes it as branch.
func (w *World) Commit(branch, parent string, change Files) string {
	w.T.Helper()
	return w.CommitSaying(branch, parent, "", change)
}

// CommitSaying is Commit with a message.
func (w *World) CommitSaying(branch, parent, message string, change Files) string {
	w.T.Helper()
	w.Serial++
	if message == "" {
		message = fmt.Sprint("Change ", w.Serial)
	}
	var stream strings.Builder
	fmt.Fprintf(&stream, "commit refs/made/%d\nmark :1\ncommitter author <author@example.com> %d +0000\ndata %d\n%s\n", w.Serial, w.now().Unix(), len(message), message)
	if parent != "" {
		fmt.Fprintf(&stream, "from %s\n", parent)
	}
	for path, content := range change {
		if content == Deleted {
			fmt.Fprintf(&stream, "D %s\n", path)
		} else {
			fmt.Fprintf(&stream, "M %s inline %s\ndata %d\n%s\n", map[bool]string{true: "100755", false: "100644"}[strings.HasPrefix(content, "#!")], path, len(content), content)
		}
	}
	commit := w.GitInput(w.Desk, stream.String()+"\nget-mark :1\n", "fast-import", "--quiet")
	w.Git(w.Desk, "push", "--quiet", "--force", w.PushURL(), commit+":refs/heads/"+branch)
	return commit
}

// Land commits straight to the default branch.
func (w *World) Land(change Files) string {
	w.T.Helper()
	return w.Commit(w.trunk, w.Tip(w.trunk), change)
}
