package hub

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
)

// Repo is a repository on the twin.
type Repo struct {
	Owner, Name   string
	ID            int64
	DefaultBranch string

	admin   string // the login that created it
	hub     *Hub
	t       testing.TB
	scratch *scratch
}

// scratch is the local bare repository in which commits are made and files are read.
type scratch struct {
	dir string

	mu     sync.Mutex
	has    map[string]bool // commits that need no fetch
	serial int
}

// RepoOptions configures a repository.
type RepoOptions struct {
	// DefaultBranch is "main" if empty.
	DefaultBranch string
	// Public repositories can be read, and cloned, with no token.
	Public bool
}

// CreateRepo creates the private repository "owner/name", with one commit of files on main. See [Folder].
func (h *Hub) CreateRepo(fullName string, files Files) *Repo {
	h.t.Helper()
	return h.CreateRepoWith(fullName, files, RepoOptions{})
}

// CreateRepoWith is [Hub.CreateRepo] with options.
func (h *Hub) CreateRepoWith(fullName string, files Files, opts RepoOptions) *Repo {
	h.t.Helper()
	owner, name, _ := strings.Cut(fullName, "/")
	r := &Repo{
		Owner: owner, Name: name, DefaultBranch: cmp.Or(opts.DefaultBranch, "main"),
		admin: Admin, hub: h, t: h.t, scratch: &scratch{dir: h.t.TempDir(), has: map[string]bool{}},
	}
	var created struct{ ID int64 }
	h.Call(Admin, http.MethodPost, "/orgs/"+owner+"/repos",
		object{"name": name, "private": !opts.Public, "default_branch": r.DefaultBranch}, &created)
	r.ID = created.ID
	h.git(r.scratch.dir, Admin, "", "init", "--quiet", "--bare", "--template=")
	r.CommitOn("", r.DefaultBranch, Change{Files: files, Message: "Start the project"})
	return r
}

// FullName returns "owner/name".
func (r *Repo) FullName() string { return r.Owner + "/" + r.Name }

// CloneURL returns the repository's address for git, without credentials.
func (r *Repo) CloneURL() string { return r.hub.URL + "/" + r.FullName() + ".git" }

// Path returns the REST path of something in the repository, such as "/pulls", for [Hub.Call].
func (r *Repo) Path(suffix string) string { return "/repos/" + r.FullName() + suffix }

// Rename changes the repository's name. The former one redirects.
func (r *Repo) Rename(name string) {
	r.t.Helper()
	r.hub.Call(Admin, http.MethodPatch, r.Path(""), object{"name": name}, nil)
	r.Name = name
}

// Fork forks the repository into a login's account. Open pull requests from it with [NewPull.From].
func (r *Repo) Fork(login string) *Repo {
	r.t.Helper()
	var created struct{ ID int64 }
	r.hub.Call(login, http.MethodPost, r.Path("/forks"), object{}, &created)
	fork := *r
	fork.Owner, fork.admin, fork.ID = login, login, created.ID
	return &fork
}

// Delete deletes the repository.
func (r *Repo) Delete() {
	r.t.Helper()
	r.hub.Call(r.admin, http.MethodDelete, r.Path(""), nil, nil)
}

// SetRole gives a login the role pull, triage, push, maintain or admin.
func (r *Repo) SetRole(login, role string) {
	r.t.Helper()
	r.hub.Call(Admin, http.MethodPut, r.Path("/collaborators/"+login), object{"permission": role}, nil)
}

// Tip returns a branch's commit, or "" if there is no such branch.
func (r *Repo) Tip(branch string) string {
	r.t.Helper()
	var found struct{ Commit struct{ SHA string } }
	status, err := r.hub.Try(Admin, http.MethodGet, r.Path("/branches/"+url.PathEscape(branch)), nil, &found)
	if err != nil && status != http.StatusNotFound {
		r.t.Fatal(err)
	}
	return found.Commit.SHA
}

// Status is a commit status.
type Status struct {
	Context     string
	State       string
	Description string
	TargetURL   string `json:"target_url"`
	Creator     User
}

// Statuses returns every status of a commit, newest first.
func (r *Repo) Statuses(sha string) []Status {
	r.t.Helper()
	return list[Status](r.hub, r.Path("/commits/"+sha+"/statuses"))
}

// Status returns the status that counts for a context, or the zero Status.
func (r *Repo) Status(sha, context string) Status {
	r.t.Helper()
	for _, status := range r.Statuses(sha) {
		if strings.EqualFold(status.Context, context) {
			return status
		}
	}
	return Status{}
}

// PostStatus posts a status as a login.
func (r *Repo) PostStatus(login, sha, context, state string) {
	r.t.Helper()
	r.hub.Call(login, http.MethodPost, r.Path("/statuses/"+sha), object{"context": context, "state": state}, nil)
}

// PostCheckRun adds a check run with an App's or a workflow's token. With no conclusion it is in progress.
func (r *Repo) PostCheckRun(token, sha, name, conclusion string) {
	r.t.Helper()
	body := object{"name": name, "head_sha": sha, "status": "in_progress", "details_url": "https://ci.example/" + url.PathEscape(name)}
	if conclusion != "" {
		body["status"], body["conclusion"] = "completed", conclusion
	}
	if _, err := r.hub.send(token, "an App", http.MethodPost, r.Path("/check-runs"), body, nil); err != nil {
		r.t.Fatal(err)
	}
}
