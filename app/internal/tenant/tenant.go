// Package tenant keeps repositories apart from each other and from the host: each
// has its own identity, clone and cache, and a config that may ask only for what
// the operator allows.
package tenant

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/base/sandbox"
	"github.com/sigil-ci/sigil-ci/internal/control"
	"github.com/sigil-ci/sigil-ci/internal/eval"
	"github.com/sigil-ci/sigil-ci/internal/gate"
	"github.com/sigil-ci/sigil-ci/internal/judge"
)

// ErrNotServed means that a repository is gone, has another owner, or is not the one that had its name.
var ErrNotServed = errors.New("the repository is not served")

const (
	cloneDir = "clone.git"
	cacheDir = "cache"
	trashDir = "trash"
)

// Host is what all tenants of one process share.
type Host struct {
	// Dir holds a folder for each repository, named by its id.
	Dir    string
	GitHub *ghclient.Client
	Master *keys.Identity
	Owners []string
	Limits Limits
	// Hidden lists what no side may see.
	Hidden  []string
	Version string
	Now     func() time.Time

	// folders maps each id to the *folderLock of its folder.
	folders sync.Map
}

// folderLock is held for reading by each user of a folder, and for writing by [Host.Tidy].
type folderLock struct {
	sync.RWMutex
	creating sync.Mutex
}

func (h *Host) lockOf(id int64) *folderLock {
	lock, _ := h.folders.LoadOrStore(id, &folderLock{})
	return lock.(*folderLock)
}

// Serves reports whether an owner is listed.
func (h *Host) Serves(owner string) bool {
	return slices.ContainsFunc(h.Owners, func(listed string) bool { return strings.EqualFold(listed, owner) })
}

// Tenant is one repository's workspace. Close it after use.
type Tenant struct {
	ID        int64
	Repo      ghclient.Repo
	Workspace judge.Workspace
	Close     func()
	empty     bool
}

// Open returns the workspace of the repository with this name and id. A name can
// pass to another repository, so GitHub is asked before any key is derived.
func (h *Host) Open(ctx context.Context, name ghclient.Repo, id int64) (*Tenant, error) {
	repo, err := h.GitHub.Repository(ctx, name)
	if errors.Is(err, ghclient.ErrNotFound) || err == nil && (repo.ID != id || !h.Serves(repo.Repo.Owner)) {
		return nil, fmt.Errorf("%s: %w", name, ErrNotServed)
	}
	if err != nil {
		return nil, err
	}
	identity, err := h.Master.ForRepository(id)
	if err != nil {
		return nil, err
	}
	lock, dir := h.lockOf(id), filepath.Join(h.Dir, strconv.FormatInt(id, 10))
	lock.RLock()
	lock.creating.Lock()
	clone, err := control.OwnClone(ctx, filepath.Join(dir, cloneDir), h.GitHub.Endpoints().Web+"/"+repo.Repo.String()+".git")
	lock.creating.Unlock()
	if err == nil {
		err = os.Chtimes(dir, time.Time{}, time.Now()) // Tidy removes the least recently used
	}
	if err != nil {
		lock.RUnlock()
		return nil, err
	}
	return &Tenant{ID: id, Repo: repo.Repo, empty: repo.DefaultBranch == "", Close: lock.RUnlock, Workspace: judge.Workspace{
		Clone:    control.Clone{Repo: clone, Own: true, Credentials: gate.GitCredentials(h.GitHub, repo.Repo), Restrict: h.Limits.restrict},
		Identity: identity, Now: h.Now, Version: h.Version,
		Host: eval.Host{
			CacheDir: filepath.Join(dir, cacheDir), Hidden: h.Hidden, LookupEnv: h.Limits.lookupEnv,
			ProbeSandbox: sandbox.Probe, Progress: func(string) {},
		},
	}}, nil
}
