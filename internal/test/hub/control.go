package hub

import (
	"net/http"
	"slices"
)

// ActionsBot is the login of every token from [Repo.Token].
const ActionsBot = "github-actions[bot]"

// Permissions maps scopes to "read" or "write", as in {"pull_requests": "write"}.
type Permissions map[string]string

// Token mints the like of a workflow's token.
func (r *Repo) Token(permissions Permissions) string {
	r.t.Helper()
	var minted struct{ Token string }
	r.hub.Call(Admin, http.MethodPost, "/__twin/tokens", object{"repository": r.FullName(), "permissions": permissions}, &minted)
	return minted.Token
}

// NewApp describes a GitHub App, installed on every repository of its Owners.
type NewApp struct {
	Name        string      `json:"name"`
	Owners      []string    `json:"owners"`
	Permissions Permissions `json:"permissions"`
	WebhookURL  string      `json:"webhook_url,omitempty"`
	// Private hides the App from other Apps' tokens.
	Private bool `json:"private,omitempty"`
}

// App is a registered GitHub App. Its login is Slug + "[bot]".
type App struct {
	ID            int64
	Slug          string
	PrivateKey    string `json:"pem"`
	WebhookSecret string `json:"webhook_secret"`
}

// CreateApp registers and installs an App.
func (h *Hub) CreateApp(spec NewApp) App {
	h.t.Helper()
	var app App
	h.Call(Admin, http.MethodPost, "/__twin/apps", spec, &app)
	return app
}

// UseFreePlan takes rulesets and protection away from an owner's private repositories.
func (h *Hub) UseFreePlan(owner string) {
	h.t.Helper()
	h.Call(Admin, http.MethodPost, "/__twin/plans", object{"owner": owner, "plan": "free"}, nil)
}

// Fault makes the twin misbehave; docs/twin.md explains the fields. It strikes this package's own calls too, unless
// Actor or another field keeps them out.
type Fault struct {
	Kind string `json:"kind"`

	Method string `json:"method,omitempty"`
	Path   string `json:"path,omitempty"`
	Field  string `json:"field,omitempty"`
	Actor  string `json:"actor,omitempty"`
	Git    *bool  `json:"git,omitempty"`
	Write  *bool  `json:"write,omitempty"`
	Event  string `json:"event,omitempty"`

	TokenAgeMS int `json:"token_age_ms,omitempty"`

	Skip        int     `json:"skip,omitempty"`
	Count       int     `json:"count,omitempty"`
	Probability float64 `json:"probability,omitempty"`

	Status     int    `json:"status,omitempty"`
	Message    string `json:"message,omitempty"`
	Type       string `json:"type,omitempty"`
	DelayMS    int    `json:"delay_ms,omitempty"`
	RetryAfter int    `json:"retry_after,omitempty"`
}

// AddFault adds a fault.
func (h *Hub) AddFault(fault Fault) {
	h.t.Helper()
	h.Call(Admin, http.MethodPost, "/__twin/faults", fault, nil)
}

// ClearFaults removes every fault, and returns how often they fired.
func (h *Hub) ClearFaults() (fired int) {
	h.t.Helper()
	var faults []struct{ Fired int }
	h.Call(Admin, http.MethodGet, "/__twin/faults", nil, &faults)
	h.Call(Admin, http.MethodDelete, "/__twin/faults", nil, nil)
	for _, fault := range faults {
		fired += fault.Fired
	}
	return fired
}

// Request is an entry of the twin's trace.
type Request struct {
	Method, Path, Actor string
	// Operation is a GraphQL request's first field.
	Operation  string
	Write, Git bool
	Fault      string
	// Status is 0 if no reply was sent.
	Status int
}

// Trace returns the requests since [Hub.ClearTrace], this package's included, oldest first.
func (h *Hub) Trace() []Request {
	h.t.Helper()
	var trace []Request
	h.Call(Admin, http.MethodGet, "/__twin/trace", nil, &trace)
	return trace
}

// APICalls returns a login's REST and GraphQL requests in the trace.
func (h *Hub) APICalls(login string) []Request {
	h.t.Helper()
	return slices.DeleteFunc(h.Trace(), func(r Request) bool { return r.Git || r.Actor != login })
}

// ClearTrace empties the trace.
func (h *Hub) ClearTrace() {
	h.t.Helper()
	h.Call(Admin, http.MethodDelete, "/__twin/trace", nil, nil)
}
