package side

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

// listeners remembers which sockets listened on a service's port once it was ready. A server that
// is started again makes new ones, which shows even where its wrapper or its container lives on.
type listeners struct {
	// pid is a process in the service's network.
	pid, port int
	// inodes is empty where the system does not show them.
	inodes []string
}

func findListeners(pid, port int) listeners {
	const addressField, stateField, inodeField, listening = 1, 3, 9, "0A"
	found := listeners{pid: pid, port: port}
	suffix := fmt.Sprintf(":%04X", port)
	for _, table := range []string{"tcp", "tcp6"} {
		text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/net/%s", pid, table))
		for line := range strings.Lines(string(text)) {
			f := strings.Fields(line)
			if len(f) > inodeField && f[stateField] == listening && strings.HasSuffix(f[addressField], suffix) {
				found.inodes = append(found.inodes, f[inodeField])
			}
		}
	}
	return found
}

func (l listeners) known() bool { return len(l.inodes) > 0 }

// closed reports whether all of the sockets are known to be gone.
func (l listeners) closed() bool {
	remains := func(inode string) bool { return slices.Contains(l.inodes, inode) }
	return l.known() && !slices.ContainsFunc(findListeners(l.pid, l.port).inodes, remains)
}
