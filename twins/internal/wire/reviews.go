package wire

import (
	"fmt"
	"hash/crc32"
	"net/url"

	"github.com/sigil-ci/sigil-ci/twins/internal/hub"
)

// Requested are the people and the teams whose review a pull request waits for.
func (s Site) Requested(p *hub.Pull) (users, teams []Object) {
	users, teams = []Object{}, []Object{}
	for _, request := range p.Requests {
		if request.Reviewer != nil {
			users = append(users, s.Account(request.Reviewer))
		} else {
			teams = append(teams, s.team(p.Repo.Owner, request.Team))
		}
	}
	return users, teams
}

// team derives the id from the name, since the twin stores no teams.
func (s Site) team(org *hub.Account, slug string) Object {
	id := int64(crc32.ChecksumIEEE([]byte(org.Login+"/"+slug)) >> 1)
	self := fmt.Sprintf("%s/organizations/%d/team/%d", s.API, org.ID, id)
	return Object{
		"id": id, "node_id": hub.NodeID("T", id), "name": slug, "slug": slug, "description": nil, "parent": nil,
		"permission": "pull", "type": "organization", "url": self, "members_url": self + "/members{/member}",
		"repositories_url": self + "/repos", "html_url": s.Web + "/orgs/" + org.Login + "/teams/" + url.PathEscape(slug),
	}
}

// ReviewComment is a comment in a thread, without its diff.
func (s Site) ReviewComment(c *hub.ReviewComment) Object {
	thread, review := c.Thread, c.Review
	p := thread.Pull
	o := Object{
		"id": c.ID, "node_id": hub.NodeID("PRRC", p.Repo.ID, c.ID), "pull_request_review_id": review.ID, "body": c.Body,
		"path": thread.Path, "line": OrNull(thread.Line), "commit_id": review.Commit.SHA, "user": s.Account(review.Author),
		"author_association": p.Repo.Association(review.Author), "created_at": review.Submitted, "updated_at": review.Submitted,
		"url": fmt.Sprintf("%s/pulls/comments/%d", s.RepoURL(p.Repo), c.ID), "pull_request_url": s.pullURL(p),
		"html_url": fmt.Sprintf("%s#discussion_r%d", s.PullPage(p), c.ID),
	}
	if first := thread.Comments[0]; first != c {
		o["in_reply_to_id"] = first.ID
	}
	return o
}
