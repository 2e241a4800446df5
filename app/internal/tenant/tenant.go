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

// ErrRenamed means that a tenant was assumed under a former name.
var ErrRenamed = errors.New("the repository has been renamed")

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
	host      *Host
	// confirmed is true once GitHub has said that Repo has this id.
	confirmed, empty bool
}

// Open returns the workspace of the repository with this name and id. A name can
// pass to another repository, so GitHub is asked before any key is derived.
func (h *Host) Open(ctx context.Context, name ghclient.Repo, id int64) (*Tenant, error) {
	found, err := h.GitHub.Repository(ctx, name)
	if errors.Is(err, ghclient.ErrNotFound) || err == nil && !h.isServed(found, id) {
		return nil, fmt.Errorf("%s: %w", name, ErrNotServed)
	}
	if err != nil {
		return nil, err
	}
	t, err := h.Assume(ctx, found.Repo, id)
	if err == nil {
		t.confirm(found)
	}
	return t, err
}

func (h *Host) isServed(found ghclient.Repository, id int64) bool {
	return found.ID == id && h.Serves(found.Repo.Owner)
}

// Admit checks a description of the repository that GitHub has given.
func (t *Tenant) Admit(found ghclient.Repository) error {
	switch {
	case !t.host.isServed(found, t.ID):
		return fmt.Errorf("%s: %w", t.Repo, ErrNotServed)
	case t.confirmed:
	case found.Repo != t.Repo:
		return fmt.Errorf("%s is now %s: %w", t.Repo, found.Repo, ErrRenamed)
	default:
		t.confirm(found)
	}
	return nil
}

func (t *Tenant) confirm(found ghclient.Repository) {
	t.confirmed, t.empty = true, found.DefaultBranch == ""
}

// Confirmed reports whether GitHub has said that the repository is the one that was opened.
func (t *Tenant) Confirmed() bool { return t.confirmed }

// Assume is [Host.Open] without its call, for a gate whose first reading names the
// repository anyway. The workspace must not be used until that has passed [Tenant.Admit].
func (h *Host) Assume(ctx context.Context, name ghclient.Repo, id int64) (*Tenant, error) {
	identity, err := h.Master.ForRepository(id)
	if err != nil {
		return nil, err
	}
	lock, dir := h.lockOf(id), filepath.Join(h.Dir, strconv.FormatInt(id, 10))
	lock.RLock()
	lock.creating.Lock()
	clone, err := control.OwnClone(ctx, filepath.Join(dir, cloneDir), h.GitHub.Endpoints().Web+"/"+name.String()+".git")
	lock.creating.Unlock()
	if err == nil {
		err = os.Chtimes(dir, time.Time{}, time.Now()) // Tidy removes the least recently used
	}
	if err != nil {
		lock.RUnlock()
		return nil, err
	}
	return &Tenant{ID: id, Repo: name, host: h, Close: lock.RUnlock, Workspace: judge.Workspace{
		Clone:    control.Clone{Repo: clone, Own: true, Credentials: gate.GitCredentials(h.GitHub, name), Restrict: h.Limits.restrict},
		Identity: identity, Now: h.Now, Version: h.Version,
		Host: eval.Host{
			CacheDir: filepath.Join(dir, cacheDir), Hidden: h.Hidden, LookupEnv: h.Limits.lookupEnv,
			ProbeSandbox: sandbox.Probe, Progress: func(string) {},
		},
	}}, nil
}
