package wire

import (
	"cmp"
	"strings"

	"github.com/sigil-ci/sigil-ci/twins/internal/gitstore"
	"github.com/sigil-ci/sigil-ci/twins/internal/hub"
)

// Event is the body of a webhook.
func (s Site) Event(e hub.Event, to *hub.Installation) Object {
	r := e.Repo
	o := Object{"repository": s.Repo(r), "sender": s.Account(e.Sender)}
	o["installation"] = Object{"id": to.ID, "node_id": hub.NodeID("I", to.ID)}
	for name, value := range map[string]string{"action": e.Action, "reason": e.Reason} {
		if value != "" {
			o[name] = value
		}
	}
	if e.Former != nil {
		o["changes"] = changes(e.Former)
	}
	if e.Label != nil {
		o["label"] = s.Label(r, e.Label)
	}
	if e.Assignee != nil {
		o["assignee"] = s.Account(e.Assignee)
	}
	if e.Request != nil && e.Request.Reviewer != nil {
		o["requested_reviewer"] = s.Account(e.Request.Reviewer)
	} else if e.Request != nil {
		o["requested_team"] = s.team(r.Owner, e.Request.Team)
	}
	if e.Update != (hub.RefUpdate{}) {
		o["before"], o["after"] = cmp.Or(e.Update.Old, gitstore.ZeroID), cmp.Or(e.Update.New, gitstore.ZeroID)
	}
	switch e.Name {
	case "pull_request":
		o["number"], o["pull_request"] = e.Pull.Number, s.PullUncomputed(e.Pull)
	case "pull_request_review":
		o["pull_request"] = s.PullSummary(e.Pull)
		o["review"] = s.Review(e.Review).With(Object{"state": strings.ToLower(e.Review.State), "body": OrNull(e.Review.Body)})
	case "pull_request_review_comment":
		o["pull_request"], o["comment"] = s.PullSummary(e.Pull), s.ReviewComment(e.ReviewComment)
	case "pull_request_review_thread":
		o["pull_request"] = s.PullSummary(e.Pull)
		o["thread"] = Object{"node_id": e.Thread.NodeID(), "comments": Each(e.Thread.Comments, s.ReviewComment)}
	case "issue_comment":
		o["issue"], o["comment"] = s.Issue(e.Pull), s.Comment(e.Comment)
	case "merge_group":
		o["merge_group"] = Object{
			"head_sha": e.Entry.Group.SHA, "head_ref": e.Entry.Ref, "head_commit": eventCommit(e.Entry.Group),
			"base_sha": e.Entry.Base.SHA, "base_ref": "refs/heads/" + e.Entry.Pull.BaseRef,
		}
	case "status":
		o.With(s.Status(r, e.Status))
		o.With(Object{"sha": e.Status.SHA, "name": r.FullName(), "commit": s.Commit(r, r.Resolve(e.Status.SHA)), "branches": []Object{}})
		delete(o, "creator")
	case "check_run":
		o["check_run"] = s.CheckRun(e.CheckRun)
	case "push":
		o.With(s.push(e))
	}
	return o
}

func (s Site) push(e hub.Event) Object {
	r, u := e.Repo, e.Update
	before, after := r.Git.Objects.Commit(u.Old), r.Git.Objects.Commit(u.New)
	var commits []*gitstore.Commit
	if before != nil && after != nil {
		commits = after.Since(before)
	}
	return Object{
		"ref": u.Ref, "created": u.Old == "", "deleted": u.New == "", "forced": r.Forced(u), "pusher": Object{"name": e.Sender.Login},
		"commits": Each(commits[:min(len(commits), 2048)], eventCommit), "head_commit": eventCommit(after), "base_ref": nil,
		// In this event alone, these two times are numbers.
		"repository": s.Repo(r).With(Object{"created_at": r.Created.Unix(), "pushed_at": r.Pushed.Unix()}),
	}
}

func eventCommit(c *gitstore.Commit) Object {
	if c == nil {
		return nil
	}
	return Object{
		"id": c.SHA, "tree_id": c.Tree, "message": c.Message, "timestamp": c.Committer.When.UTC(),
		"author":    Object{"name": c.Author.Name, "email": c.Author.Email},
		"committer": Object{"name": c.Committer.Name, "email": c.Committer.Email},
	}
}

func changes(former map[string]string) Object {
	o, base := Object{}, Object{}
	for name, value := range former {
		if part, ok := strings.CutPrefix(name, "base_"); ok {
			base[part], o["base"] = Object{"from": value}, base
		} else {
			o[name] = Object{"from": value}
		}
	}
	return o
}
