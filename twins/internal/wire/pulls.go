package wire

import (
	"fmt"
	"net/url"

	"github.com/sigil-ci/sigil-ci/twins/internal/gitstore"
	"github.com/sigil-ci/sigil-ci/twins/internal/hub"
)

func (s Site) pullURL(p *hub.Pull) string {
	return fmt.Sprintf("%s/pulls/%d", s.RepoURL(p.Repo), p.Number)
}

func (s Site) issueURL(p *hub.Pull) string {
	return fmt.Sprintf("%s/issues/%d", s.RepoURL(p.Repo), p.Number)
}

// PullPage is a pull request's web address.
func (s Site) PullPage(p *hub.Pull) string {
	return fmt.Sprintf("%s/pull/%d", s.RepoPage(p.Repo), p.Number)
}

// CommentPage is a comment's web address.
func (s Site) CommentPage(c *hub.Comment) string {
	return fmt.Sprintf("%s#issuecomment-%d", s.PullPage(c.Pull), c.ID)
}

// conversation holds what a pull request shares with its issue.
func (s Site) conversation(p *hub.Pull) Object {
	state := "closed"
	if p.Open() {
		state = "open"
	}
	var assignee *hub.Account
	if len(p.Assignees) > 0 {
		assignee = p.Assignees[0]
	}
	return Object{
		"id": p.ID, "node_id": p.NodeID(), "number": p.Number, "state": state, "draft": p.Draft, "locked": false,
		"title": p.Title, "body": OrNull(p.Body), "user": s.Account(p.Author), "author_association": p.Repo.Association(p.Author),
		"labels": s.Labels(p), "milestone": nil, "html_url": s.PullPage(p), "comments_url": s.issueURL(p) + "/comments",
		"assignee": s.Account(assignee), "assignees": Each(p.Assignees, s.Account),
		"created_at": p.Created, "updated_at": p.Updated, "closed_at": OrNull(p.Closed),
	}
}

// Issue is a pull request as issue_comment shows it, with no head commit.
func (s Site) Issue(p *hub.Pull) Object {
	return s.conversation(p).With(Object{
		"url": s.issueURL(p), "repository_url": s.RepoURL(p.Repo), "comments": len(p.Comments),
		"pull_request": Object{"url": s.pullURL(p), "html_url": s.PullPage(p)},
	})
}

// PullSummary is a pull request as lists give it.
func (s Site) PullSummary(p *hub.Pull) Object {
	self, page, repo := s.pullURL(p), s.PullPage(p), s.RepoURL(p.Repo)
	side := func(r *hub.Repo, ref string, c *gitstore.Commit) Object {
		return Object{"label": r.Owner.Login + ":" + ref, "ref": ref, "sha": c.SHA, "repo": s.Repo(r), "user": s.Account(r.Owner)}
	}
	o := s.conversation(p).With(Object{
		"head": side(p.HeadRepo, p.HeadRef, p.Head), "base": side(p.Repo, p.BaseRef, p.Base),
		"merged_at": nil, "merge_commit_sha": nil, "auto_merge": nil, "statuses_url": repo + "/statuses/" + p.Head.SHA,
		"url": self, "diff_url": page + ".diff", "patch_url": page + ".patch", "issue_url": s.issueURL(p), "commits_url": self + "/commits",
		"review_comments_url": self + "/comments", "review_comment_url": repo + "/pulls/comments{/number}",
	})
	o["requested_reviewers"], o["requested_teams"] = s.Requested(p)
	links := Object{"self": Object{"href": self}}
	for _, name := range []string{"comments", "commits", "statuses", "html", "issue", "review_comments", "review_comment"} {
		links[name] = Object{"href": o[name+"_url"]}
	}
	if p.Merged() {
		o["merged_at"], o["merge_commit_sha"] = p.Closed, p.MergeCommit.SHA
	} else if merge := p.LastTestMerge; merge != nil {
		o["merge_commit_sha"] = merge.SHA
	}
	return o.With(Object{"_links": links})
}

// PullUncomputed is a pull request as webhooks give it, before git has been asked about it.
func (s Site) PullUncomputed(p *hub.Pull) Object {
	return s.PullSummary(p).With(Object{
		"merged": p.Merged(), "merged_by": s.Account(p.MergedBy), "mergeable": nil, "mergeable_state": "unknown",
		"comments": len(p.Comments), "review_comments": 0, "commits": len(p.Commits()), "maintainer_can_modify": false,
	})
}

// Pull is a whole pull request.
func (s Site) Pull(p *hub.Pull) (Object, error) {
	state, err := p.MergeState()
	if err != nil {
		return nil, err
	}
	changes, err := p.Changes()
	if err != nil {
		return nil, err
	}
	var additions, deletions int
	for _, c := range changes {
		additions, deletions = additions+c.Additions, deletions+c.Deletions
	}
	o := s.PullUncomputed(p)
	o.With(Object{"mergeable_state": state, "changed_files": len(changes), "additions": additions, "deletions": deletions})
	if p.Open() && !p.MergeabilityPending {
		o["mergeable"] = p.LastTestMerge != nil
	}
	return o, nil
}

// File is one file of a pull request, without its patch.
func (s Site) File(p *hub.Pull, c gitstore.Change) Object {
	page, path := s.RepoPage(p.Repo), url.PathEscape(c.Path)
	o := Object{
		"filename": c.Path, "status": c.Status, "sha": c.Blob, "additions": c.Additions, "deletions": c.Deletions,
		"blob_url": page + "/blob/" + p.Head.SHA + "/" + path, "raw_url": page + "/raw/" + p.Head.SHA + "/" + path,
		"contents_url": s.RepoURL(p.Repo) + "/contents/" + path + "?ref=" + p.Head.SHA, "changes": c.Additions + c.Deletions,
	}
	if c.OldPath != "" {
		o["previous_filename"] = c.OldPath
	}
	return o
}

// Label is a label.
func (s Site) Label(r *hub.Repo, l *hub.Label) Object {
	return Object{
		"id": l.ID, "node_id": hub.NodeID("LA", r.ID, l.ID), "name": l.Name, "url": s.RepoURL(r) + "/labels/" + url.PathEscape(l.Name),
		"description": "", "color": "ededed", "default": false, "archived_at": nil, "archived_by": nil,
	}
}

// Labels are a pull request's labels.
func (s Site) Labels(p *hub.Pull) []Object {
	return Each(p.Labels, func(l *hub.Label) Object { return s.Label(p.Repo, l) })
}

// Comment is an issue comment.
func (s Site) Comment(c *hub.Comment) Object {
	r := c.Pull.Repo
	return Object{
		"id": c.ID, "node_id": c.NodeID(), "body": c.Body, "user": s.Account(c.Author.Account), "created_at": c.Created,
		"updated_at": c.Updated, "performed_via_github_app": s.App(c.Author.App), "author_association": r.Association(c.Author.Account),
		"url": fmt.Sprintf("%s/issues/comments/%d", s.RepoURL(r), c.ID), "html_url": s.CommentPage(c), "issue_url": s.issueURL(c.Pull),
	}
}

// Reaction is a reaction.
func (s Site) Reaction(r *hub.Reaction) Object {
	return Object{
		"id": r.ID, "node_id": hub.NodeID("REA", r.ID), "user": s.Account(r.Author), "content": r.Content, "created_at": r.Created,
	}
}

// Review is a review.
func (s Site) Review(v *hub.Review) Object {
	p := v.Pull
	page := fmt.Sprintf("%s#pullrequestreview-%d", s.PullPage(p), v.ID)
	return Object{
		"id": v.ID, "node_id": hub.NodeID("PRR", p.Repo.ID, v.ID), "user": s.Account(v.Author), "state": v.State, "body": v.Body,
		"author_association": p.Repo.Association(v.Author), "commit_id": v.Commit.SHA, "submitted_at": v.Submitted, "html_url": page,
		"pull_request_url": s.pullURL(p), "_links": Object{"html": Object{"href": page}, "pull_request": Object{"href": s.pullURL(p)}},
	}
}
