package hub

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/twins/internal/gitstore"
)

// MergeMethod is how a pull request's commits reach the base.
type MergeMethod string

// The merge methods.
const (
	MergeCommit MergeMethod = "merge"
	Squash      MergeMethod = "squash"
	Rebase      MergeMethod = "rebase"
)

var methodNames = map[MergeMethod]string{MergeCommit: "Merge commits", Squash: "Squash merges", Rebase: "Rebase merges"}

// MergeRequest is the body of a direct merge.
type MergeRequest struct {
	Method  MergeMethod `json:"merge_method"`
	SHA     string      `json:"sha"`
	Title   string      `json:"commit_title"`
	Message string      `json:"commit_message"`
}

func notAllowed(format string, args ...any) error {
	return Refuse(http.StatusMethodNotAllowed, format, args...)
}

// Merge merges p at once, if the rules that bind a allow it.
func (p *Pull) Merge(a Actor, m MergeRequest) error {
	m.Method = cmp.Or(m.Method, MergeCommit)
	testMerge, err := p.TestMerge()
	rules := p.Repo.rulesBinding(a, "refs/heads/"+p.BaseRef, true)
	switch {
	case err != nil:
		return err
	case methodNames[m.Method] == "":
		return Invalid("PullRequest", "merge_method", "")
	case p.stacked():
		return Refuse(http.StatusForbidden,
			"Merging stacked PRs via this endpoint is not supported. Use the asynchronous merge endpoint instead.")
	case p.Open() && m.SHA != "" && m.SHA != p.Head.SHA:
		return Refuse(http.StatusConflict, "Head branch was modified. Review and try the merge again.")
	case testMerge == nil:
		return notAllowed("Pull Request is not mergeable")
	case p.Draft:
		return notAllowed("Pull Request is still a draft")
	case p.Repo.Forbidden[m.Method], slices.ContainsFunc(parameters[ReviewRule](rules), m.Method.forbiddenBy):
		return notAllowed("%s are not allowed on this repository.", methodNames[m.Method])
	}
	broken := p.unmetRules(rules)
	if len(parameters[QueueRule](rules)) > 0 {
		broken = append([]string{violationQueue}, broken...)
	}
	if len(broken) > 0 {
		return notAllowed("Repository rule violations found\n\n%s\n\n", strings.Join(broken, "\n\n"))
	}
	merged, err := p.buildOn(p.Base, a.Account, m)
	if errors.Is(err, gitstore.ErrConflict) {
		return notAllowed("This branch can't be rebased")
	}
	if err != nil {
		return err
	}
	return p.land(a.Account, merged)
}

func (m MergeMethod) forbiddenBy(rule *ReviewRule) bool {
	return len(rule.Methods) > 0 && !slices.Contains(rule.Methods, m)
}

// unmetRules says, in GitHub's words, what p lacks, the merge queue aside.
func (p *Pull) unmetRules(rules []Rule) []string {
	var broken []string
	if slices.ContainsFunc(rules, func(r Rule) bool { return r.Type == "update" }) {
		broken = append(broken, violationUpdate)
	}
	if unmet := p.unmetReviews(rules); unmet != "" {
		broken = append(broken, unmet)
	}
	unresolved := slices.ContainsFunc(p.Threads, func(t *Thread) bool { return t.ResolvedBy == nil })
	if unresolved && slices.ContainsFunc(parameters[ReviewRule](rules), func(r *ReviewRule) bool { return r.ResolvedThreads }) {
		broken = append(broken, "A conversation must be resolved before this pull request can be merged.")
	}
	judged := p.Head.SHA
	if p.LastTestMerge != nil && len(p.Repo.statuses[p.LastTestMerge.SHA]) > 0 {
		judged = p.LastTestMerge.SHA
	}
	if p.behind(rules) {
		judged = "" // checks on an outdated head count for nothing
	}
	if unmet := p.Repo.unmetChecks(requiredChecks(rules), judged); unmet != "" {
		broken = append(broken, unmet)
	}
	return broken
}

func (p *Pull) behind(rules []Rule) bool {
	strict := slices.ContainsFunc(parameters[ChecksRule](rules), func(r *ChecksRule) bool { return r.Strict && len(r.Checks) > 0 })
	return strict && p.Repo.QueueRule(p.BaseRef) == nil && !p.Head.Contains(p.Base)
}

// MergeState is GitHub's mergeable_state.
func (p *Pull) MergeState() (string, error) {
	testMerge, err := p.TestMerge()
	rules := p.Repo.branchRules(p.BaseRef)
	switch {
	case err != nil || !p.Open() || p.MergeabilityPending:
		return "unknown", err
	case testMerge == nil:
		return "dirty", nil
	case p.Draft:
		return "draft", nil
	case p.behind(rules):
		return "behind", nil
	case len(p.unmetRules(rules)) > 0:
		return "blocked", nil
	case !slices.Contains([]string{"", "success"}, p.Repo.Rollup(p.Head.SHA)):
		return "unstable", nil
	}
	return "clean", nil
}

func (p *Pull) signature(by *Account) gitstore.Signature {
	return gitstore.Signature{Name: by.Login, Email: fmt.Sprintf("%d@users.noreply.invalid", by.ID), When: p.Repo.hub.Now()}
}

// buildOn returns what base would become if p were merged into it.
func (p *Pull) buildOn(base *gitstore.Commit, by *Account, m MergeRequest) (*gitstore.Commit, error) {
	if m.Method == Rebase {
		return p.rebaseOn(base)
	}
	objects := p.Repo.Git.Objects
	tree, err := objects.MergeTree(base, p.Head)
	if err != nil {
		return nil, err
	}
	if m.Method == MergeCommit {
		title := fmt.Sprintf("Merge pull request #%d from %s/%s", p.Number, p.HeadRepo.Owner.Login, p.HeadRef)
		return objects.NewCommit(tree, cmp.Or(m.Title, title)+"\n\n"+cmp.Or(m.Message, p.Title), p.signature(by), base, p.Head)
	}
	var messages []string
	for _, c := range p.Commits() {
		messages = append(messages, "* "+c.Message)
	}
	title := fmt.Sprintf("%s (#%d)", p.Title, p.Number)
	body := strings.Join(messages, "\n\n")
	return objects.NewCommit(tree, cmp.Or(m.Title, title)+"\n\n"+cmp.Or(m.Message, body), p.signature(p.Author), base)
}

func (p *Pull) rebaseOn(tip *gitstore.Commit) (*gitstore.Commit, error) {
	objects := p.Repo.Git.Objects
	for _, c := range p.Head.Since(tip) {
		if len(c.Parents) != 1 {
			continue
		}
		tree, err := objects.ApplyTree(tip, c.Parents[0], c)
		if err != nil {
			return nil, err
		}
		author := gitstore.Signature{Name: c.Author.Name, Email: c.Author.Email, When: p.Repo.hub.Now()}
		if tip, err = objects.NewCommit(tree, c.Message, author, tip); err != nil {
			return nil, err
		}
	}
	return tip, nil
}

// land moves the base branch to merged, which holds p's changes.
func (p *Pull) land(by *Account, merged *gitstore.Commit) error {
	r := p.Repo
	if err := p.markMerged(by, merged); err != nil {
		return err
	}
	if err := r.moveRef(by, "refs/heads/"+p.BaseRef, merged.SHA); err != nil {
		return err
	}
	if !r.DeleteBranchOnMerge || p.HeadRepo != r || p.HeadRef == r.DefaultBranch {
		return nil
	}
	for _, stacked := range r.Pulls {
		// One that cannot be retargeted is closed when its base goes.
		if stacked.Open() && stacked.BaseRef == p.HeadRef {
			_ = stacked.Edit(by, stacked.Title, stacked.Body, p.BaseRef)
		}
	}
	return r.moveRef(by, "refs/heads/"+p.HeadRef, "")
}

func (p *Pull) markMerged(by *Account, merged *gitstore.Commit) error {
	p.leaveQueue(p.Repo.hub.queueBot, removedMerged)
	p.MergedBy, p.MergeCommit, p.landedOn = by, merged, p.Base
	return p.close(by)
}

// Revert opens a pull request that undoes p, as GitHub's button does.
func (p *Pull) Revert(by *Account, n NewPull) (*Pull, error) {
	r, tip := p.Repo, p.Repo.Tip(p.BaseRef)
	n.Head, n.Base = fmt.Sprintf("revert-%d-%s", p.Number, p.HeadRef), p.BaseRef
	n.Title = cmp.Or(n.Title, `Revert "`+p.Title+`"`)
	n.Body = cmp.Or(n.Body, fmt.Sprintf("Reverts %s#%d", r.FullName(), p.Number))
	cannot := Unprocessable("Sorry, this pull request couldn't be reverted automatically.")
	if !p.Merged() || tip == nil || r.Tip(n.Head) != nil {
		return nil, cannot
	}
	tree, err := r.Git.Objects.ApplyTree(tip, p.MergeCommit, p.landedOn)
	if errors.Is(err, gitstore.ErrConflict) || tree == tip.Tree {
		return nil, cannot
	}
	if err != nil {
		return nil, err
	}
	message := fmt.Sprintf("Revert \"%s\"\n\nThis reverts commit %s.", p.Title, p.MergeCommit.SHA)
	revert, err := r.Git.Objects.NewCommit(tree, message, p.signature(by), tip)
	if err != nil {
		return nil, err
	}
	if err := r.moveRef(by, "refs/heads/"+n.Head, revert.SHA); err != nil {
		return nil, err
	}
	return r.OpenPull(by, n)
}
