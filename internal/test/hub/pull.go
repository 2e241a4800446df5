package hub

import (
	"cmp"
	"fmt"
	"net/http"
)

// NewPull describes a pull request to open.
type NewPull struct {
	// By is the author's login. The default is [Author].
	By          string
	Title, Body string
	// Base is the default branch if empty.
	Base string
	// Branch is the head branch; a name is made up if it is empty. If it does not exist, it is made from one commit
	// of Files and Delete on Base. If it does, it is used as it is.
	Branch string
	Files  Files
	Delete []string
	Draft  bool
	// From is the fork that holds Branch, if any.
	From *Repo
}

// Pull is a pull request on the twin.
type Pull struct {
	Number int
	NodeID string
	Author string
	Branch string
	// Head is the commit that was last pushed through this Pull.
	Head string

	repo, source *Repo
}

// OpenPull opens a pull request.
func (r *Repo) OpenPull(spec NewPull) *Pull {
	r.t.Helper()
	p := &Pull{Author: cmp.Or(spec.By, Author), Branch: spec.Branch, repo: r, source: cmp.Or(spec.From, r)}
	base := cmp.Or(spec.Base, r.DefaultBranch)
	if p.Branch == "" {
		p.Branch = fmt.Sprintf("change-%d", r.hub.branches.Add(1))
	}
	title := cmp.Or(spec.Title, "Merge "+p.Branch)
	if p.Head = p.source.Tip(p.Branch); p.Head == "" {
		p.Head = p.source.CommitOn(r.localTip(base), p.Branch, Change{Files: spec.Files, Delete: spec.Delete, Message: spec.Title, By: p.Author})
	} else if len(spec.Files)+len(spec.Delete) > 0 {
		r.t.Fatalf("branch %s exists, so commit to it before opening the pull request", p.Branch)
	}
	var opened struct {
		Number int
		NodeID string `json:"node_id"`
	}
	r.hub.Call(p.Author, http.MethodPost, r.Path("/pulls"), object{
		"title": title, "body": spec.Body, "head": p.source.Owner + ":" + p.Branch, "base": base, "draft": spec.Draft,
	}, &opened)
	p.Number, p.NodeID = opened.Number, opened.NodeID
	return p
}

// Ref returns "owner/name#42".
func (p *Pull) Ref() string { return fmt.Sprintf("%s#%d", p.repo.FullName(), p.Number) }

func (p *Pull) path(kind, suffix string) string {
	return p.repo.Path(fmt.Sprintf("/%s/%d%s", kind, p.Number, suffix))
}

// Push adds a commit, and returns the new head.
func (p *Pull) Push(change Change) string {
	p.repo.t.Helper()
	change.By = cmp.Or(change.By, p.Author)
	p.Head = p.source.Commit(p.Branch, change)
	return p.Head
}

// ForcePush replaces every commit with one on the base's tip, and returns the new head.
func (p *Pull) ForcePush(change Change) string {
	p.repo.t.Helper()
	change.By = cmp.Or(change.By, p.Author)
	p.Head = p.source.CommitOn(p.repo.localTip(p.State().Base), p.Branch, change)
	return p.Head
}

// Retarget changes the base branch.
func (p *Pull) Retarget(base string) {
	p.repo.t.Helper()
	p.repo.hub.Call(p.Author, http.MethodPatch, p.path("pulls", ""), object{"base": base}, nil)
}

// Close closes the pull request without merging it.
func (p *Pull) Close() {
	p.repo.t.Helper()
	p.repo.hub.Call(p.Author, http.MethodPatch, p.path("pulls", ""), object{"state": "closed"}, nil)
}

// Merge merges as a login, by the method merge, squash or rebase, and returns the commit. [Admin] bypasses the rules.
func (p *Pull) Merge(login, method string) string {
	p.repo.t.Helper()
	var merged struct{ SHA string }
	p.repo.hub.Call(login, http.MethodPut, p.path("pulls", "/merge"), object{"merge_method": method}, &merged)
	return merged.SHA
}

// Enqueue adds the pull request to the merge queue as a login.
func (p *Pull) Enqueue(login string) {
	p.repo.t.Helper()
	p.repo.hub.graphQL(login, `mutation($id: ID!) { enqueuePullRequest(input: {pullRequestId: $id}) { clientMutationId } }`,
		object{"id": p.NodeID}, nil)
}

// Dequeue takes the pull request out of the merge queue as a login.
func (p *Pull) Dequeue(login string) {
	p.repo.t.Helper()
	p.repo.hub.graphQL(login, `mutation($id: ID!) { dequeuePullRequest(input: {id: $id}) { clientMutationId } }`,
		object{"id": p.NodeID}, nil)
}

// Label adds labels.
func (p *Pull) Label(labels ...string) {
	p.repo.t.Helper()
	p.repo.hub.Call(Admin, http.MethodPost, p.path("issues", "/labels"), object{"labels": labels}, nil)
}

// Assign adds assignees.
func (p *Pull) Assign(logins ...string) {
	p.repo.t.Helper()
	p.repo.hub.Call(Admin, http.MethodPost, p.path("issues", "/assignees"), object{"assignees": logins}, nil)
}

// Stack makes a stack of pull requests, lowest first. Each must be based on the branch of the one below.
func (r *Repo) Stack(pulls ...*Pull) {
	r.t.Helper()
	var numbers []int
	for _, p := range pulls {
		numbers = append(numbers, p.Number)
	}
	r.hub.Call(Admin, http.MethodPost, r.Path("/stacks"), object{"pull_requests": numbers}, nil)
}

// SetMergeabilityPending starts or ends the time in which GitHub does not know yet whether the pull request can merge.
func (p *Pull) SetMergeabilityPending(pending bool) {
	p.repo.t.Helper()
	body := object{"repository": p.repo.FullName(), "number": p.Number, "pending": pending}
	p.repo.hub.Call(Admin, http.MethodPost, "/__twin/mergeability", body, nil)
}

// PullState is a pull request as it is now.
type PullState struct {
	Open, Merged bool
	Head, Base   string
	// MergeCommit and MergedBy are empty until the merge.
	MergeCommit, MergedBy string
}

// State reads the pull request.
func (p *Pull) State() PullState {
	p.repo.t.Helper()
	var pull struct {
		State       string
		Merged      bool
		Head, Base  struct{ SHA, Ref string }
		MergeCommit string `json:"merge_commit_sha"`
		MergedBy    User   `json:"merged_by"`
	}
	p.repo.hub.Call(Admin, http.MethodGet, p.path("pulls", ""), nil, &pull)
	state := PullState{Open: pull.State == "open", Merged: pull.Merged, Head: pull.Head.SHA, Base: pull.Base.Ref}
	if pull.Merged {
		state.MergeCommit, state.MergedBy = pull.MergeCommit, pull.MergedBy.Login
	}
	return state
}

// Status returns the status that counts for a context on [Pull.Head], or the zero Status.
func (p *Pull) Status(context string) Status {
	p.repo.t.Helper()
	return p.repo.Status(p.Head, context)
}
