package demo

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
)

// copyStandardLibrary makes dir/cache a Go build cache with only the packages that the shop and its tests import. A sandbox
// starts with an empty cache, and would spend the whole tour on them; the user's has them ready, among things that a side must not see.
// If a later Go lays its cache out otherwise, the tour is slower and still right.
func (t *tour) copyStandardLibrary(ctx context.Context, dir string) error {
	var stderr bytes.Buffer
	list := exec.CommandContext(ctx, "go", "list", "-export", "-deps", "-f", "{{if .Export}}{{.BuildID}} {{.Export}}{{end}}",
		"encoding/json", "log", "net/http", "net/http/httptest", "testing", "testing/internal/testdeps")
	list.Dir, list.Env, list.Stderr = t.dir, append(os.Environ(), "CGO_ENABLED=0"), &stderr
	listing, err := list.Output()
	if err != nil {
		return hint.With(fmt.Errorf("go list: %w %s", err, &stderr), "the demo builds a Go service, so it needs Go 1.22 or later on PATH")
	}
	if err := os.MkdirAll(filepath.Join(dir, "cache"), 0o755); err != nil {
		return err
	}
	for line := range strings.Lines(string(listing)) {
		buildID, archive, _ := strings.Cut(strings.TrimSpace(line), " ")
		if err := copyCached(dir, buildID, archive); err != nil {
			return err
		}
	}
	return nil
}

// copyCached copies a package's archive, and the entry that leads to it, whose name starts as its build id does.
func copyCached(dir, buildID, archive string) error {
	action, _, _ := strings.Cut(buildID, "/")
	id, _ := base64.RawURLEncoding.DecodeString(action)
	if len(id) == 0 {
		return nil
	}
	place := func(file string) (string, error) {
		folder := filepath.Join(dir, "cache", filepath.Base(filepath.Dir(file)))
		return filepath.Join(folder, filepath.Base(file)), os.MkdirAll(folder, 0o755)
	}
	entries, _ := filepath.Glob(filepath.Join(archive, "../..", hex.EncodeToString(id[:1]), hex.EncodeToString(id)+"*-a"))
	for _, entry := range entries {
		to, err := place(entry)
		if err = errors.Join(err, copyFile(entry, to)); err != nil {
			return err
		}
	}
	// Each command copies the cache, so it holds only a link to the archive.
	kept := filepath.Join(dir, filepath.Base(archive))
	link, err := place(archive)
	return errors.Join(err, copyFile(archive, kept), os.Symlink(kept, link))
}

func copyFile(from, to string) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, content, 0o644)
}
