package graph

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sigil-ci/sigil-ci/twins/internal/gitstore"
	"github.com/sigil-ci/sigil-ci/twins/internal/hub"
	"github.com/sigil-ci/sigil-ci/twins/internal/wire"
)

func pullState(p *hub.Pull) string {
	switch {
	case p.Merged():
		return "MERGED"
	case p.Open():
		return "OPEN"
	}
	return "CLOSED"
}

func (q *request) pull(p *hub.Pull) object {
	r := p.Repo
	o := object{
		"__typename": "PullRequest", "id": p.NodeID(), "number": p.Number, "title": p.Title, "body": p.Body, "url": q.site.PullPage(p),
		"state": pullState(p), "isDraft": p.Draft, "closed": !p.Open(), "merged": p.Merged(), "author": actor(p.Author),
		"createdAt": p.Created, "updatedAt": p.Updated, "closedAt": wire.OrNull(p.Closed),
		"mergedBy": actor(p.MergedBy), "mergeCommit": q.commit(r, p.MergeCommit),
		"repository": q.repository(r), "headRepository": q.repository(p.HeadRepo), "isCrossRepository": p.HeadRepo != r,
		"headRefName": p.HeadRef, "headRefOid": p.Head.SHA, "baseRefName": p.BaseRef, "baseRefOid": p.Base.SHA,
		"isMergeQueueEnabled": r.QueueRule(p.BaseRef) != nil, "isInMergeQueue": p.Entry != nil, "mergeQueueEntry": q.entry(p.Entry),
		"mergeStateStatus": func(arguments) (any, error) {
			state, err := p.MergeState()
			return strings.ToUpper(state), err
		},
		"mergeable": func(arguments) (any, error) {
			switch state, err := p.MergeState(); state {
			case "unknown":
				return "UNKNOWN", err
			case "dirty":
				return "CONFLICTING", nil
			}
			return "MERGEABLE", nil
		},
		"comments": listing("IssueComment", p.Comments, q.comment),
		"labels": listing("Label", p.Labels, func(l *hub.Label) object {
			return object{"__typename": "Label", "id": hub.NodeID("LA", r.ID, l.ID), "name": l.Name, "color": "ededed"}
		}),
		"commits": func(args arguments) (any, error) {
			return connection("PullRequestCommit", args, p.Commits(), func(c *gitstore.Commit) object {
				return object{"__typename": "PullRequestCommit", "commit": q.commit(r, c)}
			})
		},
		"reviews": func(args arguments) (any, error) {
			reviews := slices.DeleteFunc(slices.Clone(p.Reviews), func(v *hub.Review) bool { return !wanted(args.States, v.State) })
			return connection("PullRequestReview", args, reviews, q.review)
		},
		"timelineItems":  func(args arguments) (any, error) { return q.timeline(p, args) },
		"reviewDecision": func(arguments) (any, error) { return wire.OrNull(p.ReviewDecision()), nil },
		"reviewThreads":  listing("PullRequestReviewThread", p.Threads, thread),
		"reviewRequests": listing("ReviewRequest", p.Requests, q.reviewRequest),
		"assignees":      listing("User", p.Assignees, user),
	}
	if p.Merged() {
		o["mergedAt"] = p.Closed
	}
	return o
}

func (q *request) timeline(p *hub.Pull, args arguments) (any, error) {
	var items []object
	for _, e := range p.Timeline {
		if wanted(args.ItemTypes, e.Kind.ItemType) {
			items = append(items, object{
				"__typename": e.Kind.TypeName, "id": hub.NodeID("MQV", p.Repo.ID, e.ID), "actor": actor(e.Actor),
				"createdAt": e.At, "reason": e.Reason, "beforeCommit": q.commit(p.Repo, e.Head),
			})
		}
	}
	return connection("PullRequestTimelineItems", args, items, func(o object) object { return o })
}

func (q *request) review(v *hub.Review) object {
	r := v.Pull.Repo
	return object{
		"__typename": "PullRequestReview", "id": hub.NodeID("PRR", r.ID, v.ID), "fullDatabaseId": strconv.FormatInt(v.ID, 10),
		"author": actor(v.Author), "authorAssociation": r.Association(v.Author), "state": v.State, "body": v.Body,
		"authorCanPushToRepository": r.RoleOf(v.Author) >= hub.RoleWrite,
		"commit":                    q.commit(r, v.Commit), "submittedAt": v.Submitted, "reactionGroups": []object{},
	}
}

func thread(t *hub.Thread) object {
	return object{
		"__typename": "PullRequestReviewThread", "id": t.NodeID(), "path": t.Path, "line": wire.OrNull(t.Line),
		"isResolved": t.ResolvedBy != nil, "resolvedBy": user(t.ResolvedBy),
	}
}

func (q *request) reviewRequest(r hub.ReviewRequest) object {
	return object{"__typename": "ReviewRequest", "requestedReviewer": func(arguments) (any, error) {
		switch {
		case r.Reviewer != nil:
			return actor(r.Reviewer), nil
		case q.actor.Grant != nil && !q.actor.Grant.Permissions.Allow("members", hub.Read):
			return nil, hub.ErrIntegration
		}
		return object{"__typename": "Team", "name": r.Team, "slug": r.Team}, nil
	}}
}

func (q *request) comment(c *hub.Comment) object {
	o := object{
		"__typename": "IssueComment", "id": c.NodeID(), "databaseId": c.ID, "fullDatabaseId": strconv.FormatInt(c.ID, 10),
		"url": q.site.CommentPage(c), "author": actor(c.Author.Account), "authorAssociation": c.Pull.Repo.Association(c.Author.Account),
		"body": c.Body, "createdAt": c.Created, "updatedAt": c.Updated, "editor": actor(c.Editor), "includesCreatedEdit": c.Editor != nil,
		"viewerDidAuthor": c.Author.Account == q.actor.Account, "isMinimized": false, "reactionGroups": reactionGroups(c.Reactions),
	}
	if c.Editor != nil {
		o["lastEditedAt"] = c.Updated
	}
	return o
}

func reactionGroups(reactions []*hub.Reaction) []object {
	counts := map[string]int{}
	for _, reaction := range reactions {
		counts[strings.NewReplacer("+1", "THUMBS_UP", "-1", "THUMBS_DOWN").Replace(strings.ToUpper(reaction.Content))]++
	}
	var groups []object
	for _, content := range schema().Types["ReactionContent"].EnumValues {
		users := object{"__typename": "ReactingUserConnection", "totalCount": counts[content.Name]}
		groups = append(groups, object{"__typename": "ReactionGroup", "content": content.Name, "users": users})
	}
	return groups
}
