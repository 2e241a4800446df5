package world

import (
	"fmt"
)

// Label adds a label, as the reviewer.
func (p *Pull) Label(name string) {
	p.T.Helper()
	p.API("reviewer", "POST", p.Issue("/labels"), fmt.Sprintf(`{"labels": [%q]}`, name), nil)
}

// Unlabel removes one.
func (p *Pull) Unlabel(name string) {
	p.T.Helper()
	p.API("reviewer", "DELETE", p.Issue("/labels/"+name), "", nil)
}

// PushAs moves the branch, by force if need be, to a new commit on top of parent that login pushes.
func (p *Pull) PushAs(login, parent string, change Files) {
	p.T.Helper()
	p.Head = p.Commit("scratch", parent, change)
	p.PushHeadAs(login)
}

// PushHeadAs moves the branch to p.Head, a commit on the desk, as login.
func (p *Pull) PushHeadAs(login string) {
	p.T.Helper()
	p.SetBranch(login, p.Branch, p.Head)
}

// OpenAs opens a pull request by login, which may be a bot's, from a branch that the maintainer pushed.
func (w *World) OpenAs(login, message string, change Files) *Pull {
	w.T.Helper()
	branch := fmt.Sprint("topic", w.Serial)
	p := &Pull{World: w, Branch: branch, Head: w.CommitSaying(branch, w.Tip(w.trunk), message, change)}
	var made struct{ Number int }
	w.API(login, "POST", "~/pulls", fmt.Sprintf(`{"title": "A change", "head": %q, "base": %q}`, branch, w.trunk), &made)
	p.Number = made.Number
	return p
}
