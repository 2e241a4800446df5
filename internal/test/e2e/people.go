package e2e

import (
	"fmt"
	"net/url"
	"strings"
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
	address := strings.Replace(p.PushURL(), "twin-maintainer", url.PathEscape("twin-"+login), 1)
	p.Git(p.Desk, "push", "--quiet", "--force", address, p.Head+":refs/heads/"+p.Branch)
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

// WantHeld judges it, and checks that it is allowed, neither merged nor queued, and that the reason has these words.
func (p *Pull) WantHeld(words string) {
	p.T.Helper()
	got := p.CI().Want("ALLOW").Merge
	if p.Merged() || got.Action == "enqueued" || !strings.Contains(got.Reason, words) {
		p.T.Fatalf("the merge is %+v, want it held with %q", got, words)
	}
}

// WantSweepMerges sweeps, and checks whether it has then been merged.
func (p *Pull) WantSweepMerges(want bool) {
	p.T.Helper()
	if out := p.Run("sweep").WantExit(0); p.Merged() != want {
		p.T.Fatalf("want merged to be %v after %s", want, out)
	}
}
