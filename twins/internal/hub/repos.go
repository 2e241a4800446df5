package hub

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
	"github.com/sigil-ci/sigil-ci/twins/internal/gitstore"
)

// Repo is a repository. Only ID, Owner, Parent and Git may be read without its lock.
type Repo struct {
	ID     int64
	Owner  *Account
	Parent *Repo // of a fork
	Git    *gitstore.Refs

	Name, DefaultBranch string
	Private             bool
	DeleteBranchOnMerge bool
	Forbidden           map[MergeMethod]bool
	Created, Pushed     time.Time
	Pulls               []*Pull // by number, from 1
	Rulesets            []*Ruleset
	Activity            []*Activity              // of every branch, newest first
	Queues              map[string][]*QueueEntry // by branch, the next to land first
	Deleted             bool

	hub       *Hub
	network   *network
	roles     map[*Account]Role
	labels    []*Label
	statuses  map[string][]*Status // by commit, oldest first
	checkRuns []*CheckRun
	suites    map[suiteKey]int64
	stacks    []*Stack
}

// network is a repository and its forks. Pull requests tie them together, so
// they share a lock.
type network struct {
	sync.Mutex
	repos []*Repo
}

// Lock gives the caller the repository and its forks. Merge queues move on at
// Lock, for the time that has passed, and at Unlock, for what was changed.
func (r *Repo) Lock() {
	r.network.Lock()
	r.network.advanceQueues()
}

// Unlock ends what Lock began.
func (r *Repo) Unlock() {
	defer r.network.Unlock()
	r.network.advanceQueues()
}

// FullName is OWNER/NAME.
func (r *Repo) FullName() string { return r.Owner.Login + "/" + r.Name }

// NodeID is the repository's GraphQL id.
func (r *Repo) NodeID() string { return NodeID("R", r.ID) }

// Repo finds a repository by its present or a former name, or returns nil.
func (h *Hub) Repo(fullName string) *Repo {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.repos[strings.ToLower(fullName)]
}

// Repos lists the repositories, oldest first.
func (h *Hub) Repos() []*Repo {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Compact(slices.SortedFunc(maps.Values(h.repos), func(a, b *Repo) int { return cmp.Compare(a.ID, b.ID) }))
}

// RepoByID returns a repository, or nil.
func (h *Hub) RepoByID(id int64) *Repo {
	return find(h.Repos(), func(r *Repo) bool { return r.ID == id })
}

// CreateRepo makes an empty repository, with its creator as admin.
func (h *Hub) CreateRepo(creator, owner *Account, name, defaultBranch string, private bool) (*Repo, error) {
	if !gitstore.ValidName("refs/heads/" + defaultBranch) {
		return nil, Invalid("Repository", "default_branch", "")
	}
	r := h.newRepo(creator, owner, &network{})
	r.DefaultBranch, r.Private = defaultBranch, private
	var err error
	if r.Git, err = gitstore.Create(h.ctx, r.dir(), defaultBranch); err != nil {
		return nil, err
	}
	r.network.repos = []*Repo{r}
	return r, r.Rename(name)
}

// Fork returns owner's fork of r, making it if need be.
func (r *Repo) Fork(creator, owner *Account, name string) (*Repo, error) {
	if fork := r.forkOf(owner.Login); fork != nil {
		return fork, nil
	}
	fork := r.hub.newRepo(creator, owner, r.network)
	fork.Parent, fork.DefaultBranch, fork.Private = r, r.DefaultBranch, r.Private
	var err error
	if fork.Git, err = r.Git.Fork(fork.dir(), r.DefaultBranch); err != nil {
		return nil, err
	}
	if err := fork.Rename(cmp.Or(name, r.Name)); err != nil {
		return nil, err
	}
	r.network.repos = append(r.network.repos, fork)
	return fork, nil
}

func (r *Repo) forkOf(login string) *Repo {
	return find(r.network.repos, func(other *Repo) bool { return strings.EqualFold(other.Owner.Login, login) })
}

func (h *Hub) newRepo(creator, owner *Account, n *network) *Repo {
	return &Repo{
		ID: h.nextID(), Owner: owner, Created: h.Now(), Pushed: h.Now(), Forbidden: map[MergeMethod]bool{},
		hub: h, network: n, roles: map[*Account]Role{creator: RoleAdmin},
		statuses: map[string][]*Status{}, Queues: map[string][]*QueueEntry{}, suites: map[suiteKey]int64{},
	}
}

func (r *Repo) dir() string { return filepath.Join(r.hub.dir, fmt.Sprintf("%d.git", r.ID)) }

var repoNamePattern = lazyregexp.New(`^[A-Za-z0-9_.-]{1,100}$`)

// Rename gives r a name. Its old one leads to it until another repository takes that.
func (r *Repo) Rename(name string) error {
	if !repoNamePattern.MatchString(name) || strings.Trim(name, ".") == "" || strings.HasSuffix(name, ".git") {
		return Invalid("Repository", "name", "")
	}
	r.hub.mu.Lock()
	defer r.hub.mu.Unlock()
	key := strings.ToLower(r.Owner.Login + "/" + name)
	// Names change only under the hub's lock, so the other's may be read here.
	if other := r.hub.repos[key]; other != nil && other != r && strings.EqualFold(other.Name, name) {
		return Invalid("Repository", "name", "name already exists on this account")
	}
	r.Name, r.hub.repos[key] = name, r
	return nil
}

// SetDefaultBranch takes an existing branch.
func (r *Repo) SetDefaultBranch(branch string) error {
	if r.Git.Branch(branch) == "" {
		return Invalid("Repository", "default_branch",
			fmt.Sprintf("The branch %s was not found. Please push that ref first or create it via the Git Data API.", branch))
	}
	r.DefaultBranch = branch
	return r.Git.SetHead(branch)
}

// Delete removes r. Pull requests from it stay open, with their commits.
func (r *Repo) Delete() {
	r.Deleted = true
	r.network.repos = slices.DeleteFunc(r.network.repos, func(other *Repo) bool { return other == r })
	r.hub.mu.Lock()
	defer r.hub.mu.Unlock()
	maps.DeleteFunc(r.hub.repos, func(_ string, other *Repo) bool { return other == r })
}

// Tip returns a branch's commit, or nil.
func (r *Repo) Tip(branch string) *gitstore.Commit {
	return r.Git.Objects.Commit(r.Git.Branch(branch))
}

// Resolve returns the commit that a full SHA, a branch or a ref names, or nil.
func (r *Repo) Resolve(name string) *gitstore.Commit {
	return r.Git.Objects.Commit(cmp.Or(r.Git.Get(name), r.Git.Get("refs/"+name), r.Git.Branch(name), r.Git.Get("refs/tags/"+name), name))
}
