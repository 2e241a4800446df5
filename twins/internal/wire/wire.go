// Package wire gives the twin's state the JSON shapes of GitHub's REST replies
// and webhooks. The repository concerned must be locked.
package wire

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"strings"

	"github.com/sigil-ci/sigil-ci/twins/internal/gitstore"
	"github.com/sigil-ci/sigil-ci/twins/internal/hub"
)

// Object is a JSON object. GitHub's have up to ninety members, which the twin only writes.
type Object map[string]any

// With adds members to o and returns it.
func (o Object) With(more Object) Object {
	maps.Copy(o, more)
	return o
}

// links adds a NAME_url member under root for each name.
func (o Object) links(root, names string) Object {
	for name := range strings.FieldsSeq(names) {
		o[name+"_url"] = root + "/" + strings.ReplaceAll(name, "_", "/")
	}
	return o
}

// Site is where the twin is reached: the roots of its web and API addresses.
type Site struct{ Web, API string }

// Each renders a list, which is never null.
func Each[T, R any](items []T, render func(T) R) []R {
	out := make([]R, len(items))
	for i, item := range items {
		out[i] = render(item)
	}
	return out
}

// OrNull turns a zero value into JSON's null.
func OrNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

// Account is a "simple user", or null.
func (s Site) Account(a *hub.Account) Object {
	if a == nil {
		return nil
	}
	login := url.PathEscape(a.Login)
	self := s.API + "/users/" + login
	return Object{
		"login": a.Login, "id": a.ID, "node_id": hub.NodeID("U", a.ID), "type": a.Type, "site_admin": false, "user_view_type": "public",
		"url": self, "html_url": s.Web + "/" + login, "avatar_url": fmt.Sprintf("%s/avatars/u/%d", s.Web, a.ID), "gravatar_id": "",
	}.links(self, "events followers following gists organizations received_events repos starred subscriptions")
}

// Profile is a "public user".
func (s Site) Profile(a *hub.Account) Object {
	return s.Account(a).With(Object{
		"name": nil, "bio": nil, "blog": nil, "company": nil, "email": nil, "hireable": nil, "location": nil,
		"followers": 0, "following": 0, "public_gists": 0, "public_repos": 0, "created_at": a.Created, "updated_at": a.Created,
	})
}

// RepoURL is a repository's API address.
func (s Site) RepoURL(r *hub.Repo) string { return s.API + "/repos/" + r.FullName() }

// RepoPage is a repository's web address.
func (s Site) RepoPage(r *hub.Repo) string { return s.Web + "/" + r.FullName() }

// Repo is a "full repository", or null for one that was deleted.
func (s Site) Repo(r *hub.Repo) Object {
	if r.Deleted {
		return nil
	}
	page, visibility := s.RepoPage(r), "public"
	if r.Private {
		visibility = "private"
	}
	_, location, _ := strings.Cut(page, "://")
	o := Object{
		"id": r.ID, "node_id": r.NodeID(), "name": r.Name, "full_name": r.FullName(), "owner": s.Account(r.Owner),
		"private": r.Private, "visibility": visibility, "fork": r.Parent != nil, "default_branch": r.DefaultBranch,
		"url": s.RepoURL(r), "html_url": page, "svn_url": page, "clone_url": page + ".git",
		"git_url": "git://" + location + ".git", "ssh_url": "ssh://git@" + location + ".git",
		"created_at": r.Created, "updated_at": r.Created, "pushed_at": r.Pushed,
		"allow_merge_commit": !r.Forbidden[hub.MergeCommit], "allow_squash_merge": !r.Forbidden[hub.Squash],
		"allow_rebase_merge": !r.Forbidden[hub.Rebase], "delete_branch_on_merge": r.DeleteBranchOnMerge,
	}
	for names, value := range map[string]any{
		"description homepage language license mirror_url":                                                            nil,
		"archived disabled allow_auto_merge has_discussions has_downloads has_issues has_pages has_projects has_wiki": false,
		"forks forks_count network_count open_issues open_issues_count size":                                          0,
		"stargazers_count subscribers_count watchers watchers_count":                                                  0,
	} {
		for name := range strings.FieldsSeq(names) {
			o[name] = value
		}
	}
	return o.links(s.RepoURL(r), `archive assignees blobs branches collaborators comments commits compare contents
		contributors deployments downloads events forks git_commits git_refs git_tags hooks issue_comment issue_events issues keys
		labels languages merges milestones notifications pulls releases stargazers statuses subscribers subscription tags teams trees`)
}

// Commit is a commit as the commits routes give it.
func (s Site) Commit(r *hub.Repo, c *gitstore.Commit) Object {
	root := s.RepoURL(r)
	person := func(p gitstore.Signature) Object {
		return Object{"name": p.Name, "email": p.Email, "date": p.When.UTC()}
	}
	return Object{
		"sha": c.SHA, "node_id": "C_" + c.SHA, "author": nil, "committer": nil, "comments_url": root + "/commits/" + c.SHA + "/comments",
		"url": root + "/commits/" + c.SHA, "html_url": s.RepoPage(r) + "/commit/" + c.SHA,
		"parents": Each(c.Parents, func(p *gitstore.Commit) Object { return Object{"sha": p.SHA, "url": root + "/commits/" + p.SHA} }),
		"commit": Object{
			"author": person(c.Author), "committer": person(c.Committer), "message": c.Message, "comment_count": 0,
			"url": root + "/git/commits/" + c.SHA, "tree": Object{"sha": c.Tree, "url": root + "/git/trees/" + c.Tree},
		},
	}
}

// App is an "integration", or null.
func (s Site) App(a *hub.App) Object {
	if a == nil {
		return nil
	}
	page := s.Web + "/apps/" + a.Slug
	return Object{
		"id": a.ID, "node_id": hub.NodeID("A", a.ID), "slug": a.Slug, "name": a.Name, "owner": s.Account(a.Owner), "description": nil,
		"external_url": page, "html_url": page, "created_at": a.Created, "updated_at": a.Created,
		"permissions": a.Permissions, "events": append([]string{}, a.Events...),
	}
}

// Installation is an App's installation.
func (s Site) Installation(i *hub.Installation) Object {
	app := i.App
	return Object{
		"id": i.ID, "app_id": app.ID, "app_slug": app.Slug, "account": s.Account(i.Owner), "target_id": i.Owner.ID,
		"target_type": i.Owner.Type, "repository_selection": "all", "permissions": app.Permissions,
		"access_tokens_url": fmt.Sprintf("%s/app/installations/%d/access_tokens", s.API, i.ID), "events": append([]string{}, app.Events...),
		"repositories_url": s.API + "/installation/repositories", "html_url": fmt.Sprintf("%s/settings/installations/%d", s.Web, i.ID),
		"created_at": app.Created, "updated_at": app.Created, "single_file_name": nil, "suspended_at": nil, "suspended_by": nil,
	}
}

// Status is a commit status.
func (s Site) Status(r *hub.Repo, status *hub.Status) Object {
	return Object{
		"id": status.ID, "node_id": hub.NodeID("SC", r.ID, status.ID), "url": s.RepoURL(r) + "/statuses/" + status.SHA, "avatar_url": nil,
		"state": status.State, "context": status.Context, "description": OrNull(status.Description), "target_url": OrNull(status.TargetURL),
		"created_at": status.Created, "updated_at": status.Created, "creator": s.Account(status.Creator.Account),
	}
}

// CheckRun is a check run. As on GitHub, pull requests from forks are not listed.
func (s Site) CheckRun(c *hub.CheckRun) Object {
	r := c.Repo
	self := fmt.Sprintf("%s/check-runs/%d", s.RepoURL(r), c.ID)
	pulls, repo := []Object{}, Object{"id": r.ID, "name": r.Name, "url": s.RepoURL(r)}
	for _, p := range r.Pulls {
		if p.Open() && p.HeadRepo == r && p.Head.SHA == c.HeadSHA {
			pulls = append(pulls, Object{
				"id": p.ID, "number": p.Number, "url": s.pullURL(p), "head": Object{"ref": p.HeadRef, "sha": p.Head.SHA, "repo": repo},
				"base": Object{"ref": p.BaseRef, "sha": p.Base.SHA, "repo": repo},
			})
		}
	}
	return Object{
		"id": c.ID, "node_id": hub.NodeID("CR", r.ID, c.ID), "name": c.Name, "head_sha": c.HeadSHA, "external_id": c.ExternalID,
		"url": self, "html_url": fmt.Sprintf("%s/runs/%d", s.RepoPage(r), c.ID), "details_url": OrNull(c.DetailsURL),
		"status": c.Status, "conclusion": OrNull(c.Conclusion), "started_at": c.Started, "completed_at": OrNull(c.Completed),
		"check_suite": Object{"id": c.SuiteID, "head_sha": c.HeadSHA}, "app": s.App(c.App), "pull_requests": pulls,
		"output": Object{
			"title": OrNull(c.Output.Title), "summary": OrNull(c.Output.Summary), "text": OrNull(c.Output.Text),
			"annotations_count": len(c.Output.Annotations), "annotations_url": self + "/annotations",
		},
	}
}

// Activity is a move of a branch.
func (s Site) Activity(a *hub.Activity) Object {
	return Object{
		"id": a.ID, "node_id": hub.NodeID("PSH", a.ID), "ref": a.Ref, "activity_type": a.Type, "timestamp": a.At,
		"before": cmp.Or(a.Old, gitstore.ZeroID), "after": cmp.Or(a.New, gitstore.ZeroID), "actor": s.Account(a.Actor),
	}
}
