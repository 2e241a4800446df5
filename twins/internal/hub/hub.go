// Package hub is the twin's state and GitHub's rules for changing it, with no
// HTTP. A Hub's methods are safe for concurrent use. Everything that belongs to
// a repository is guarded by Repo.Lock, which may be held while calling the Hub.
package hub

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

// Hub is one GitHub.
type Hub struct {
	ctx    context.Context
	dir    string
	now    func() time.Time
	notify func(Event)
	lastID atomic.Int64

	// Actions is the App behind workflow tokens.
	Actions  *App
	queueBot *Account

	mu       sync.Mutex
	accounts map[string]*Account // by lower-case login
	repos    map[string]*Repo    // by lower-case name, former names included
	apps     []*App
	tokens   map[string]issuedToken
	codes    map[string]Code

	quotaLimit int
	quotas     map[quotaHolder]Quota
}

// actionsAppID is the id of GitHub Actions on github.com, which rulesets name.
const actionsAppID = 15368

// New returns an empty GitHub that keeps its repositories in dir. It calls
// notify with the event's repository locked.
func New(ctx context.Context, dir string, now func() time.Time, notify func(Event)) *Hub {
	h := &Hub{
		ctx: ctx, dir: dir, now: now, notify: notify, accounts: map[string]*Account{}, repos: map[string]*Repo{},
		tokens: map[string]issuedToken{}, codes: map[string]Code{},
	}
	h.lastID.Store(1000)
	h.queueBot = h.account("github-merge-queue[bot]", Bot)
	h.Actions = &App{
		ID: actionsAppID, Slug: "github-actions", Name: "GitHub Actions", Permissions: Permissions{}, Created: h.Now(),
		Owner: h.account("github", Organization), Bot: h.account("github-actions[bot]", Bot),
	}
	return h
}

// Now is the time, in the whole seconds that GitHub reports.
func (h *Hub) Now() time.Time { return h.now().UTC().Truncate(time.Second) }

func (h *Hub) nextID() int64 { return h.lastID.Add(1) }

// AccountType is the "type" of a user in GitHub's replies.
type AccountType string

// The kinds of account.
const (
	User         AccountType = "User"
	Organization AccountType = "Organization"
	Bot          AccountType = "Bot"
)

// Account is a person, an organisation or a bot. Only its plan changes.
type Account struct {
	ID       int64
	Login    string
	Type     AccountType
	Created  time.Time
	FreePlan atomic.Bool
}

var loginPattern = lazyregexp.New(`^[A-Za-z0-9][A-Za-z0-9_-]{0,38}(\[bot\])?$`)

// Account returns the account with that login. Every well-formed login exists:
// one that is new becomes a bot if it ends in "[bot]", else the given kind.
func (h *Hub) Account(login string, kind AccountType) (*Account, error) {
	if !loginPattern.MatchString(login) {
		return nil, ErrNotFound
	}
	if strings.HasSuffix(login, "[bot]") {
		kind = Bot
	}
	return h.account(login, kind), nil
}

func (h *Hub) account(login string, kind AccountType) *Account {
	h.mu.Lock()
	defer h.mu.Unlock()
	key := strings.ToLower(login)
	if h.accounts[key] == nil {
		h.accounts[key] = &Account{ID: h.nextID(), Login: login, Type: kind, Created: h.Now()}
	}
	return h.accounts[key]
}

// NodeID is an object's GraphQL id. That of anything inside a repository starts
// with the repository's, so that it can be found again.
func NodeID(kind string, ids ...int64) string {
	for _, id := range ids {
		kind += fmt.Sprintf("_%d", id)
	}
	return kind
}

// EventScopes names the permission that an App needs to hear of each event.
var EventScopes = map[string]string{
	"pull_request": "pull_requests", "pull_request_review": "pull_requests", "issue_comment": "issues",
	"merge_group": "merge_queues", "push": "contents", "status": "statuses", "check_run": "checks", "check_suite": "checks",
	"pull_request_review_comment": "pull_requests", "pull_request_review_thread": "pull_requests",
}

// Event is something that GitHub would send a webhook for. Which fields are set
// depends on Name and Action.
type Event struct {
	Name, Action  string
	Repo          *Repo
	Sender        *Account
	Pull          *Pull
	Review        *Review
	Comment       *Comment
	Label         *Label
	Request       *ReviewRequest
	Assignee      *Account
	ReviewComment *ReviewComment
	Thread        *Thread
	Status        *Status
	CheckRun      *CheckRun
	Entry         *QueueEntry
	Update        RefUpdate
	Reason        string
	// Former holds what an edit replaced: title, body, base_ref and base_sha.
	Former map[string]string
}

func (r *Repo) emit(e Event) {
	e.Repo = r
	r.hub.notify(e)
}

// find returns the first match, or nil.
func find[T any](items []*T, match func(*T) bool) *T {
	if i := slices.IndexFunc(items, match); i >= 0 {
		return items[i]
	}
	return nil
}

// Lookup returns the first match, or ErrNotFound.
func Lookup[T any](items []*T, match func(*T) bool) (*T, error) {
	if found := find(items, match); found != nil {
		return found, nil
	}
	return nil, ErrNotFound
}
