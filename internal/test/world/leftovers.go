package world

import (
	"os"
	"path/filepath"
	"strings"
)

// WantNothingLeft checks that no temporary file or process of the world's commands remains.
func (w *World) WantNothingLeft() {
	w.T.Helper()
	for _, entry := range Must(os.ReadDir(w.Tmp)) {
		w.T.Errorf("%s was left in the temporary folder", entry.Name())
	}
	for _, process := range w.Processes() {
		w.T.Errorf("a process was left: %s", process)
	}
}

// Processes lists, on Linux, those that work in the world's temporary folder or have a mount from it.
func (w *World) Processes() (found []string) {
	for _, dir := range Must(filepath.Glob("/proc/[0-9]*")) {
		mounts, _ := os.ReadFile(dir + "/mountinfo")
		cwd, _ := os.Readlink(dir + "/cwd")
		line, _ := os.ReadFile(dir + "/cmdline")
		if name := filepath.Base(filepath.Dir(w.Tmp)) + "/tmp"; strings.Contains(string(mounts)+cwd+string(line), name) {
			found = append(found, string(line))
		}
	}
	return found
}
