package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
)

// Every sandbox looks the same from inside.
const (
	// TreePath is where Confinement.Tree appears.
	TreePath = "/sigil/src"
	// HomePath is where Confinement.Home appears.
	HomePath = "/sigil/home"
	// TempPath is an empty folder that ends with the sandbox.
	TempPath = "/tmp"
	// User is the name of the only user. It is not root, which PostgreSQL and others refuse.
	User = "sigil"

	supervisorPath = "/sigil/supervisor"
	userID         = "1000"
)

// Confinement is all that a confined program can reach.
type Confinement struct {
	// View is what it can read.
	View *View
	// Tree and Home are the folders that it can write.
	Tree, Home string
	// Network shares the host's network. Otherwise it has a loopback of its own.
	Network bool
	// Outlets are the only ways out of that loopback.
	Outlets []Outlet
}

// Outlet carries the connections to a port of a sandbox's own loopback to a Unix socket outside.
type Outlet struct {
	Port   int
	Socket string
}

func outletPath(port int) string { return fmt.Sprint("/sigil/outlet-", port) }

// commandLine returns bubblewrap and its options, up to the program.
func (c *Confinement) commandLine(theirs *childFiles) ([]string, error) {
	bwrap, err := findBubblewrap()
	if err != nil {
		return nil, err
	}
	argv := []string{
		bwrap, "--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try",
		"--uid", userID, "--gid", userID, "--hostname", User, "--cap-drop", "ALL",
		"--new-session", "--die-with-parent", "--as-pid-1", "--chdir", "/",
		"--proc", "/proc", "--dev", "/dev", "--tmpfs", TempPath,
	}
	files := map[string]string{
		"/etc/passwd": fmt.Sprintf("%s:x:%s:%[2]s::%s:/bin/sh\n", User, userID, HomePath),
		"/etc/group":  fmt.Sprintf("%s:x:%s:\n", User, userID),
	}
	argv = append(argv, c.View.mountOptions()...)
	if c.Network {
		argv = append(argv, "--ro-bind-try", "/etc/hosts", "/etc/hosts", "--ro-bind-try", "/etc/resolv.conf", "/etc/resolv.conf")
	} else {
		argv = append(argv, "--unshare-net")
		files["/etc/hosts"] = "127.0.0.1 localhost " + User + "\n::1 localhost\n"
	}
	for name, content := range files {
		fd, err := theirs.text(content)
		if err != nil {
			return nil, err
		}
		argv = append(argv, "--ro-bind-data", fd, name)
	}
	for _, outlet := range c.Outlets {
		argv = append(argv, "--ro-bind", outlet.Socket, outletPath(outlet.Port))
	}
	// Nothing is ever mounted inside these two, where a build could plant a link for bubblewrap to follow.
	if c.Tree != "" {
		argv = append(argv, "--bind", c.Tree, TreePath)
	}
	if c.Home != "" {
		argv = append(argv, "--bind", c.Home, HomePath)
	}
	return argv, nil
}

func findBubblewrap() (string, error) {
	if runtime.GOOS != "linux" {
		return "", hint.With(errors.New("no sandbox is available: bubblewrap needs Linux"), "run the gate on Linux")
	}
	bwrap, err := exec.LookPath("bwrap")
	if err != nil {
		return "", hint.With(errors.New("no sandbox is available: bwrap is not on PATH"),
			"install bubblewrap (sudo apt-get install bubblewrap)")
	}
	return bwrap, nil
}

// Probe builds an empty sandbox, and says why and what to do if it cannot.
func Probe(ctx context.Context) error {
	var theirs childFiles
	defer theirs.close()
	view := new(View)
	view.addSystem()
	argv, err := (&Confinement{View: view}).commandLine(&theirs)
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, argv[0], append(argv[1:], "--", "/bin/sh", "-c", ":")...)
	cmd.Env, cmd.ExtraFiles, cmd.WaitDelay = []string{}, theirs, outputDelay
	runtime.LockOSThread() // see Process.run
	defer runtime.UnlockOSThread()
	output, err := cmd.CombinedOutput()
	if err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	return hint.With(fmt.Errorf("no sandbox is available: %s (%w)", bytes.TrimSpace(output), err),
		"allow user namespaces (on Ubuntu 24.04: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0; "+
			"in a container: run the gate on the host)")
}
