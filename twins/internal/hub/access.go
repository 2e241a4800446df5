package hub

import (
	"net/http"
	"slices"
	"strings"
	"time"
)

// Level is how much a permission allows.
type Level string

// The levels, as GitHub spells them.
const (
	Read  Level = "read"
	Write Level = "write"
)

// Permissions are those of an App or a token, such as "contents": "read".
type Permissions map[string]Level

// Allow reports whether p holds scope at level or above.
func (p Permissions) Allow(scope string, level Level) bool {
	return p[scope] == Write || p[scope] == level
}

// normalised accepts a workflow's spelling, and adds what every token has.
func (p Permissions) normalised() (Permissions, error) {
	out := Permissions{"metadata": Read}
	for scope, level := range p {
		switch level {
		case Read, Write:
			out[strings.ReplaceAll(scope, "-", "_")] = level
		case "none":
		default:
			return nil, Unprocessable("Permission %q must be read, write or none, not %q", scope, level)
		}
	}
	return out, nil
}

// Role is a person's standing in a repository.
type Role int

// The roles, weakest first.
const (
	RoleNone Role = iota
	RoleRead
	RoleTriage
	RoleWrite
	RoleMaintain
	RoleAdmin
)

var roleNames = []string{"none", "read", "triage", "write", "maintain", "admin"}

func (r Role) String() string { return roleNames[r] }

// Actor is who makes a request. The zero Actor is anonymous.
type Actor struct {
	// Account is the person, or the App's bot.
	Account *Account
	// Grant is set for an installation's or a workflow's token.
	Grant *Grant
	// App is set with Grant, and alone when an App speaks for itself with a JWT.
	App *App
	// Through is the App that a person signed in to, if this is its token for them.
	Through *App
}

// Login names the actor, or is "".
func (a Actor) Login() string {
	if a.Account == nil {
		return ""
	}
	return a.Account.Login
}

// Authenticate finds out whose token this is.
func (h *Hub) Authenticate(token string) (Actor, error) {
	if token == "" {
		return Actor{}, nil
	}
	if login, ok := strings.CutPrefix(token, "twin-"); ok {
		account, err := h.Account(login, User)
		if err != nil {
			return Actor{}, ErrBadCredentials
		}
		return Actor{Account: account}, nil
	}
	if strings.HasPrefix(token, "eyJ") {
		return h.authenticateApp(token)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if issued, ok := h.tokens[token]; ok && (issued.expires.IsZero() || h.Now().Before(issued.expires)) {
		return issued.actor, nil
	}
	return Actor{}, ErrBadCredentials
}

// issuedToken is whom a token acts as, and until when if that is not zero.
type issuedToken struct {
	actor   Actor
	expires time.Time
}

// RoleOf returns an account's role: write, unless it was given another.
func (r *Repo) RoleOf(account *Account) Role {
	role, set := r.roles[account]
	if !set && account != nil && account.Type != Bot {
		role = RoleWrite
	}
	if !r.Private {
		return max(role, RoleRead)
	}
	return role
}

// SetRole takes a role's name, or "pull" or "push".
func (r *Repo) SetRole(account *Account, name string) error {
	role := slices.Index(roleNames, strings.NewReplacer("pull", "read", "push", "write").Replace(name))
	if role < 0 {
		return Invalid("Repository", "permission", "")
	}
	r.roles[account] = Role(role)
	return nil
}

// Access is what a request needs: a token's permission, or a person's role.
type Access struct {
	Scope string
	Level Level
	Role  Role
}

// Reading is the access to read scope.
func Reading(scope string) Access { return Access{scope, Read, RoleRead} }

// Writing is the access to change scope.
func Writing(scope string) Access { return Access{scope, Write, RoleWrite} }

// Kinds of access that are not plain reading or writing.
var (
	// Participating is opening, commenting and reviewing, which any reader may do.
	Participating = Access{"pull_requests", Write, RoleRead}
	// Administering is open to people who were never given a role, so that any
	// "twin-" token can set a repository up.
	Administering = Access{"administration", Write, RoleAdmin}
)

// Authorize returns GitHub's refusal if a lacks the access.
func (r *Repo) Authorize(a Actor, need Access) error {
	switch {
	case r.Deleted:
		return ErrNotFound
	case a.Grant != nil:
		return a.Grant.authorize(r, need)
	case a.App != nil:
		return ErrBadCredentials
	case a.Through != nil && r.Private && a.Through.InstallationOn(r.Owner) == nil:
		return ErrNotFound
	case a.Through != nil && !a.Through.Permissions.Allow(need.Scope, need.Level):
		return ErrIntegration
	case a.Account == nil && need.Level == Write:
		return ErrAnonymous
	}
	role := r.RoleOf(a.Account)
	_, assigned := r.roles[a.Account]
	if !assigned && a.Account != nil {
		role = RoleWrite // also for a bot that is driven with a "twin-" token
	}
	switch {
	case role == RoleNone:
		return ErrNotFound
	case role >= need.Role, need == Administering && !assigned:
		return nil
	case need.Role == RoleAdmin:
		return Refuse(http.StatusForbidden, "Must have admin rights to Repository.")
	}
	return Refuse(http.StatusForbidden, "Must have push access to repository")
}

func (g *Grant) authorize(r *Repo, need Access) error {
	switch {
	case g.Covers(r):
		if g.Permissions.Allow(need.Scope, need.Level) {
			return nil
		}
	case r.Private:
		return ErrNotFound
	case need.Level == Read:
		return nil
	}
	return ErrIntegration
}

// Association is GitHub's author_association.
func (r *Repo) Association(account *Account) string {
	switch {
	case account == r.Owner:
		return "OWNER"
	case r.RoleOf(account) > RoleRead:
		return "COLLABORATOR"
	}
	return "NONE"
}
