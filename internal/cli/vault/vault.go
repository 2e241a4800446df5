// Package vault keeps a working tree's holdouts sealed to the keys in its
// config. Every change is worked out in memory first, so a failure leaves the
// files as they were, and plain text is never written beside them.
package vault

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

// Vault is one working tree.
type Vault struct {
	Root   string
	Config *config.Config
	text   []byte
}

// Open reads the config of the working tree that contains dir.
func Open(ctx context.Context, dir string) (*Vault, error) {
	root, err := gitrepo.WorkTree(ctx, dir)
	if err != nil {
		return nil, err
	}
	v := &Vault{Root: root}
	if v.text, err = os.ReadFile(v.configPath()); errors.Is(err, fs.ErrNotExist) {
		return nil, hint.With(fmt.Errorf("this working tree has no %s", config.Path), "run sigil-ci init")
	} else if err != nil {
		return nil, err
	}
	v.Config, err = config.Parse(v.text)
	return v, err
}

func (v *Vault) configPath() string { return filepath.Join(v.Root, config.Path) }

// seal encrypts to every key of a config.
func seal(plain []byte, to *config.Config) ([]byte, error) {
	if len(to.Keys) == 0 {
		return nil, hint.With(errors.New("[keys] would name nobody who can open the holdouts"),
			"add a key first: sigil-ci keys add-self NAME")
	}
	if err := to.CheckKeyKinds(); err != nil {
		return nil, err
	}
	var recipients []string
	for _, name := range slices.Sorted(maps.Keys(to.Keys)) {
		recipients = append(recipients, string(to.Keys[name]))
	}
	return keys.SealText(plain, recipients)
}

// scenarioRoots lists every service's folders.
func (v *Vault) scenarioRoots() (roots []string) {
	for _, service := range v.Config.AllServices() {
		for _, root := range service.ScenarioRoots {
			roots = append(roots, filepath.Join(v.Root, root))
		}
	}
	return roots
}

// sealedFiles lists the holdouts and sealed helpers of every service.
func (v *Vault) sealedFiles() (paths []string, err error) {
	for _, root := range v.scenarioRoots() {
		err = errors.Join(err, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() && strings.HasSuffix(path, keys.HoldoutSuffix) {
				paths = append(paths, path)
			}
			if errors.Is(err, fs.ErrNotExist) {
				return nil
			}
			return err
		}))
	}
	slices.Sort(paths)
	return slices.Compact(paths), err
}

// replaceAll writes each file beside its place, and moves them in only once all are written.
func replaceAll(files map[string][]byte) (err error) {
	const partial = ".partial"
	for path, content := range files {
		defer os.Remove(path + partial)
		if err := os.WriteFile(path+partial, content, 0o644); err != nil {
			return err
		}
	}
	for path := range files {
		err = errors.Join(err, os.Rename(path+partial, path))
	}
	return err
}
