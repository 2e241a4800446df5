package hub

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
	"github.com/sigil-ci/sigil-ci/twins/internal/gitstore"
)

// Commits lists what p adds to its base, oldest first.
func (p *Pull) Commits() []*gitstore.Commit { return p.Head.Since(p.Base) }

// Changes lists the files that p changes.
func (p *Pull) Changes() ([]gitstore.Change, error) {
	if now := [2]*gitstore.Commit{p.Base, p.Head}; p.diffedAs != now {
		changes, err := p.Repo.Git.Objects.Diff(p.Base, p.Head)
		if err != nil {
			return nil, err
		}
		p.changes, p.diffedAs = changes, now
	}
	return p.changes, nil
}

// TestMerge brings refs/pull/N/merge up to date and returns its commit, or nil
// if p conflicts or is closed. As on GitHub, the work waits until someone asks.
func (p *Pull) TestMerge() (*gitstore.Commit, error) {
	now := [2]*gitstore.Commit{p.Base, p.Head}
	if !p.Open() {
		return nil, nil
	}
	if p.mergedAs == now {
		return p.LastTestMerge, nil
	}
	objects := p.Repo.Git.Objects
	tree, err := objects.MergeTree(p.Base, p.Head)
	if errors.Is(err, gitstore.ErrConflict) {
		p.LastTestMerge, p.mergedAs = nil, now
		return nil, p.Repo.Git.Set(p.ref("merge"), "")
	}
	if err != nil {
		return nil, err
	}
	merge, err := objects.NewCommit(tree, fmt.Sprintf("Merge %s into %s", p.Head.SHA, p.Base.SHA), p.signature(p.Author), p.Base, p.Head)
	if err != nil {
		return nil, err
	}
	p.LastTestMerge, p.mergedAs = merge, now
	return merge, p.Repo.Git.Set(p.ref("merge"), merge.SHA)
}

// RefreshMergeRefs updates the test merges whose ref is wanted.
func (r *Repo) RefreshMergeRefs(wanted func(ref string) bool) error {
	for _, p := range r.Pulls {
		if p.Open() && wanted(p.ref("merge")) {
			if _, err := p.TestMerge(); err != nil {
				return err
			}
		}
	}
	return nil
}

// PullsWith lists the merged pull requests that brought c to their base, and the open ones that hold it.
func (r *Repo) PullsWith(c *gitstore.Commit) []*Pull {
	return slices.DeleteFunc(slices.Clone(r.Pulls), func(p *Pull) bool {
		if p.Merged() && p.MergeCommit.Contains(c) && !p.landedOn.Contains(c) {
			return false
		}
		return !p.Open() && !p.Merged() || !p.Head.Contains(c) || p.Base.Contains(c)
	})
}

var (
	accountAddress = lazyregexp.New(`(?i)^(?:([^@]+)@example\.com|(?:\d+\+)?([^@]+)@users\.noreply\.github\.com)$`)
	coAuthor       = lazyregexp.New(`(?im)^co-authored-by:[ \t]*(.*?)[ \t]*<([^<>\n]+)>\s*$`)
)

// AccountByEmail returns the account that has the address, or nil.
func (h *Hub) AccountByEmail(email string) *Account {
	match := accountAddress.FindStringSubmatch(email)
	if match == nil {
		return nil
	}
	account, _ := h.Account(match[1]+match[2], User) // what is no login has no account
	return account
}

// Authors lists a commit's author, and then the co-authors that the last paragraph of its message names.
func Authors(c *gitstore.Commit) []gitstore.Signature {
	authors := []gitstore.Signature{c.Author}
	paragraphs := strings.Split(strings.TrimSpace(c.Message), "\n\n")
	if len(paragraphs) == 1 {
		return authors
	}
	for _, match := range coAuthor.FindAllStringSubmatch(paragraphs[len(paragraphs)-1], -1) {
		if !slices.ContainsFunc(authors, func(s gitstore.Signature) bool { return strings.EqualFold(s.Email, match[2]) }) {
			authors = append(authors, gitstore.Signature{Name: match[1], Email: match[2]})
		}
	}
	return authors
}
