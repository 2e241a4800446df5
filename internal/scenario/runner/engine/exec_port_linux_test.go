package engine

import (
	"net"
	"os/exec"
	"syscall"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/need"
)

func TestOnlyTheCommandsOwnConnectionsAreKnown(t *testing.T) {
	need.Program(t, "curl")
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	// connect starts a shell in a group of its own, whose client waits until the connection is closed.
	connect := func(wrapper string) (group int, _ net.Conn) {
		cmd := exec.Command("sh", "-c", wrapper+" curl -s --noproxy '*' http://"+listener.Addr().String()+"; true")
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		conn, err := listener.Accept()
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _, _ = conn.Close(), cmd.Wait() })
		return cmd.Process.Pid, conn
	}
	first, own := connect("")
	second, detached := connect("setsid --wait")
	if !comesFrom(first, own) || !comesFrom(second, detached) {
		t.Error("a command's own connection was refused")
	}
	if comesFrom(first, detached) || comesFrom(second, own) {
		t.Error("another program's connection was admitted")
	}
}
