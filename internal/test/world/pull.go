package world

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// Pull is a pull request, by the user "author" unless another opened it.
type Pull struct {
	*World
	Number       int
	NodeID       string
	Branch, Head string
}

// Open opens a pull request against the default branch.
func (w *World) Open(change Files) *Pull {
	w.T.Helper()
	return w.OpenAgainst(w.trunk, change)
}

// OpenAgainst opens a pull request against another branch.
func (w *World) OpenAgainst(base string, change Files) *Pull {
	w.T.Helper()
	branch := fmt.Sprint("topic", w.Serial)
	return w.OpenBranch(branch, w.Commit(branch, w.Tip(base), change), base, "")
}

// OpenBranch opens a pull request from a pushed branch. more is further members of the request, each after a comma.
func (w *World) OpenBranch(branch, head, base, more string) *Pull {
	w.T.Helper()
	return w.OpenBranchAs("author", branch, head, base, more)
}

// OpenBranchAs is OpenBranch by another login.
func (w *World) OpenBranchAs(login, branch, head, base, more string) *Pull {
	w.T.Helper()
	var made struct {
		Number int
		NodeID string `json:"node_id"`
	}
	w.API(login, "POST", "~/pulls", fmt.Sprintf(`{"title": "A change", "head": %q, "base": %q%s}`, branch, base, more), &made)
	return &Pull{World: w, Number: made.Number, NodeID: made.NodeID, Branch: branch, Head: head}
}

// OpenFromFork opens a pull request from the author's fork.
func (w *World) OpenFromFork(change Files) *Pull {
	w.T.Helper()
	return w.OpenFromForkAs("author", change)
}

// OpenFromForkAs is OpenFromFork by another login.
func (w *World) OpenFromForkAs(login string, change Files) *Pull {
	w.T.Helper()
	w.API(login, "POST", "~/forks", "{}", nil)
	_, name, _ := strings.Cut(w.Repo, "/")
	fork := w.at(login + "/" + name)
	fork.Desk = w.Desk
	head := w.Draft(login, w.Tip(w.trunk), "", change)
	fork.SetBranch(login, "topic", head)
	return w.OpenBranchAs(login, login+":topic", head, w.trunk, "")
}

// Name is how the command line refers to it.
func (p *Pull) Name() string { return fmt.Sprintf("%s#%d", p.Repo, p.Number) }

// Path is an API path below the pull request.
func (p *Pull) Path(rest string) string { return fmt.Sprintf("~/pulls/%d%s", p.Number, rest) }

// Issue is an API path below its conversation.
func (p *Pull) Issue(rest string) string { return fmt.Sprintf("~/issues/%d%s", p.Number, rest) }

// Push adds a commit.
func (p *Pull) Push(change Files) {
	p.T.Helper()
	p.Head = p.Commit(p.Branch, p.Head, change)
}

// Merge merges it as the maintainer, and returns the resulting commit.
func (p *Pull) Merge(method string) string {
	p.T.Helper()
	var merged struct{ SHA string }
	p.API("maintainer", "PUT", p.Path("/merge"), fmt.Sprintf(`{"merge_method": %q}`, method), &merged)
	return merged.SHA
}

// Merged asks the twin.
func (p *Pull) Merged() bool {
	p.T.Helper()
	var state struct{ Merged bool }
	p.API("maintainer", "GET", p.Path(""), "", &state)
	return state.Merged
}

// Review submits APPROVE or REQUEST_CHANGES on the present head, and returns the review's id.
func (p *Pull) Review(login, event string) int64 {
	p.T.Helper()
	var made struct{ ID int64 }
	p.API(login, "POST", p.Path("/reviews"), fmt.Sprintf(`{"event": %q, "body": "Reviewed"}`, event), &made)
	return made.ID
}

// Say comments, and returns the comment's id.
func (p *Pull) Say(login, text string) int64 {
	p.T.Helper()
	var made Comment
	p.API(login, "POST", p.Issue("/comments"), fmt.Sprintf(`{"body": %s}`, Must(json.Marshal(text))), &made)
	return made.ID
}

// Comment is one in a pull request's conversation.
type Comment struct {
	ID   int64
	Body string
	User struct{ Login string }
}

// Comments returns them all, oldest first.
func (p *Pull) Comments() (all []Comment) {
	p.T.Helper()
	for page := 1; ; page++ {
		var listed []Comment
		p.API("maintainer", "GET", p.Issue(fmt.Sprint("/comments?per_page=100&page=", page)), "", &listed)
		if len(listed) == 0 {
			return all
		}
		all = append(all, listed...)
	}
}

// GateComments returns the comments that a bot wrote, oldest first.
func (p *Pull) GateComments() []Comment {
	p.T.Helper()
	return slices.DeleteFunc(p.Comments(), func(c Comment) bool { return !strings.HasSuffix(c.User.Login, "[bot]") })
}

// Event returns a pull request's event, with the pull request as GitHub describes it.
func (p *Pull) Event(action string) string {
	_, described := p.Try("author", "GET", p.Path(""), "")
	return fmt.Sprintf(`{"action": %q, "number": %d, "pull_request": %s}`, action, p.Number, described)
}
