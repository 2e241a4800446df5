package vault

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/scenario"
)

const template = `return {
  title = "",
  priority = "P1",
  run = function()
    local res = sigil.get("/")
    expect(res.status == 200)
  end,
}
`

// SealedPath returns the sealed file for a path given with or without its endings.
func SealedPath(path string) string {
	return strings.TrimSuffix(strings.TrimSuffix(path, ".age"), ".lua") + keys.HoldoutSuffix
}

// checkPlace refuses a holdout that no eval would ever find.
func (v *Vault) checkPlace(path string) error {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	// The root has its links resolved, and the file's folder may not exist yet.
	for existing := filepath.Dir(absolute); existing != filepath.Dir(existing); existing = filepath.Dir(existing) {
		if resolved, err := filepath.EvalSymlinks(existing); err == nil {
			absolute = resolved + strings.TrimPrefix(absolute, existing)
			break
		}
	}
	holds := func(root string) bool { return strings.HasPrefix(absolute, root+string(filepath.Separator)) }
	if !slices.ContainsFunc(v.scenarioRoots(), holds) {
		return hint.With(fmt.Errorf("%s is in no service's scenario folder", path), "put it under scenarios/<service>/")
	}
	return nil
}

func (v *Vault) write(path string, plain []byte) error {
	if len(plain) > scenario.MaxFileSize {
		return fmt.Errorf("%s has %d bytes, and the limit is %d", path, len(plain), scenario.MaxFileSize)
	}
	sealed, err := seal(plain, v.Config)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return replaceAll(map[string][]byte{path: sealed})
}

// Seal replaces a plain scenario or helper with its sealed form. It reports
// whether git already holds the plain text, where an author can read it.
func (v *Vault) Seal(ctx context.Context, path string) (exposed bool, err error) {
	if !strings.HasSuffix(path, ".lua") {
		return false, hint.With(fmt.Errorf("%s is not a .lua file", path), "to change a sealed file, use sigil-ci scenario edit")
	}
	if err := v.checkPlace(path); err != nil {
		return false, err
	}
	plain, err := os.ReadFile(path)
	if err != nil {
		return false, err
	}
	if exists(SealedPath(path)) {
		return false, hint.With(fmt.Errorf("%s already exists", SealedPath(path)),
			"change it with sigil-ci scenario edit, or delete it first")
	}
	if exposed, err = inGit(ctx, path); err != nil {
		return false, err
	}
	if err := v.write(SealedPath(path), plain); err != nil {
		return false, err
	}
	return exposed, os.Remove(path)
}

// inGit reports whether the repository has this content under any name, or any content under this name.
func inGit(ctx context.Context, path string) (bool, error) {
	repo, name := &gitrepo.Repo{Dir: filepath.Dir(path)}, filepath.Base(path)
	id, err := repo.Run(ctx, "hash-object", "--", name)
	if err != nil {
		return false, err
	}
	if _, err := repo.Run(ctx, "cat-file", "-e", id); err == nil {
		return true, nil
	}
	commit, err := repo.Run(ctx, "rev-list", "--all", "--full-history", "--max-count=1", "--", name)
	return commit != "", err
}

// Edit lets editor change a holdout, or write a new one, in a private temporary
// file. It reports whether there was a change to seal.
func (v *Vault) Edit(id *keys.Identity, path string, editor func(file string) error) (changed bool, err error) {
	if err := v.checkPlace(path); err != nil {
		return false, err
	}
	// Whatever would stop the sealing must show before the work is done.
	if _, err := seal(nil, v.Config); err != nil {
		return false, err
	}
	if visible := strings.TrimSuffix(path, ".age"); exists(visible) {
		return false, hint.With(fmt.Errorf("%s is a visible scenario", visible), "hide it with sigil-ci scenario seal")
	}
	before, err := ReadSealed(id, path)
	if errors.Is(err, fs.ErrNotExist) {
		before, err = []byte(template), nil
	}
	if err != nil {
		return false, err
	}
	// A whole folder, so that an editor's swap and backup files go with it.
	dir, err := os.MkdirTemp(os.Getenv("XDG_RUNTIME_DIR"), "sigil-edit-")
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	file := filepath.Join(dir, strings.TrimSuffix(filepath.Base(path), ".age"))
	if err := os.WriteFile(file, before, 0o600); err != nil {
		return false, err
	}
	if err := editor(file); err != nil {
		return false, hint.With(fmt.Errorf("%s is unchanged, as the editor failed: %w", path, err),
			"set VISUAL or EDITOR to an editor that waits until you close the file")
	}
	after, err := os.ReadFile(file)
	if err != nil || bytes.Equal(before, after) {
		return false, err
	}
	return true, v.write(path, after)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
