package graph

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/twins/internal/gitstore"
	"github.com/sigil-ci/sigil-ci/twins/internal/hub"
	"github.com/sigil-ci/sigil-ci/twins/internal/wire"
)

// actor is a person or a bot, whose login has no "[bot]" in GraphQL.
func actor(a *hub.Account) object {
	if a == nil {
		return nil
	}
	kind := "User"
	if a.Type == hub.Bot {
		kind = "Bot"
	}
	return object{"__typename": kind, "id": hub.NodeID("U", a.ID), "databaseId": a.ID, "login": strings.TrimSuffix(a.Login, "[bot]")}
}

// user is an account where GraphQL has only a User, so that a bot keeps its "[bot]".
func user(a *hub.Account) object {
	o := actor(a)
	if o != nil {
		o["__typename"], o["login"] = "User", a.Login
	}
	return o
}

func (q *request) gitActor(s gitstore.Signature) object {
	return object{"__typename": "GitActor", "name": s.Name, "email": s.Email, "user": user(q.hub.AccountByEmail(s.Email))}
}

// reading guards a field with a permission.
func (q *request) reading(r *hub.Repo, scope string, resolve resolver) resolver {
	return func(args arguments) (any, error) {
		if err := r.Authorize(q.actor, hub.Reading(scope)); err != nil {
			return nil, err
		}
		return resolve(args)
	}
}

func (q *request) repository(r *hub.Repo) object {
	if r.Deleted {
		return nil
	}
	return object{
		"__typename": "Repository", "id": r.NodeID(), "databaseId": r.ID, "name": r.Name, "nameWithOwner": r.FullName(),
		"url": q.site.RepoPage(r), "isPrivate": r.Private, "mergeCommitAllowed": !r.Forbidden[hub.MergeCommit],
		"squashMergeAllowed": !r.Forbidden[hub.Squash], "rebaseMergeAllowed": !r.Forbidden[hub.Rebase],
		"defaultBranchRef": q.reading(r, "contents", func(arguments) (any, error) {
			if r.Tip(r.DefaultBranch) == nil {
				return nil, nil
			}
			return object{"__typename": "Ref", "name": r.DefaultBranch, "target": q.commit(r, r.Tip(r.DefaultBranch))}, nil
		}),
		"pullRequest": q.reading(r, "pull_requests", func(args arguments) (any, error) {
			p, err := r.Pull(args.Number)
			if err != nil {
				return nil, fail("NOT_FOUND", "Could not resolve to a PullRequest with the number of %d.", args.Number)
			}
			return q.pull(p), nil
		}),
		"pullRequests": q.reading(r, "pull_requests", func(args arguments) (any, error) {
			return connection("PullRequest", args, selectPulls(r, args), q.pull)
		}),
		"mergeQueue": q.reading(r, "pull_requests", func(args arguments) (any, error) {
			branch := cmp.Or(args.Branch, r.DefaultBranch)
			if r.QueueRule(branch) == nil {
				return nil, nil
			}
			entries := listing("MergeQueueEntry", r.Queues[branch], q.entry)
			return object{"__typename": "MergeQueue", "id": hub.NodeID("MQ", r.ID) + "_" + branch, "entries": entries}, nil
		}),
	}
}

// wanted reports whether value passes a filter that may be absent.
func wanted(filter []string, value string) bool {
	return len(filter) == 0 || slices.Contains(filter, value)
}

func selectPulls(r *hub.Repo, args arguments) []*hub.Pull {
	pulls := slices.DeleteFunc(slices.Clone(r.Pulls), func(p *hub.Pull) bool {
		return !wanted(args.States, pullState(p)) ||
			cmp.Or(args.BaseRefName, p.BaseRef) != p.BaseRef || cmp.Or(args.HeadRefName, p.HeadRef) != p.HeadRef
	})
	if args.OrderBy.Field == "UPDATED_AT" {
		slices.SortStableFunc(pulls, func(a, b *hub.Pull) int { return a.Updated.Compare(b.Updated) })
	}
	if args.OrderBy.Direction == "DESC" {
		slices.Reverse(pulls)
	}
	return pulls
}

func (q *request) entry(e *hub.QueueEntry) object {
	if e == nil {
		return nil
	}
	r := e.Pull.Repo
	return object{
		"__typename": "MergeQueueEntry", "id": hub.NodeID("MQE", r.ID, e.ID), "position": slices.Index(r.Queues[e.Pull.BaseRef], e) + 1,
		"state": e.State(), "enqueuedAt": e.Enqueued, "enqueuer": actor(e.Enqueuer), "baseCommit": q.commit(r, e.Base),
		"headCommit": q.commit(r, e.Group), "pullRequest": func(arguments) (any, error) { return q.pull(e.Pull), nil },
	}
}

func (q *request) commit(r *hub.Repo, c *gitstore.Commit) object {
	if c == nil {
		return nil
	}
	rollup := func(arguments) (any, error) {
		state := r.Rollup(c.SHA)
		if state == "" {
			return nil, nil
		}
		contexts := listing("StatusCheckRollupContext", q.checks(r, c.SHA), func(o object) object { return o })
		return object{"__typename": "StatusCheckRollup", "state": strings.ToUpper(state), "contexts": contexts}, nil
	}
	status := func(arguments) (any, error) {
		contexts := slices.DeleteFunc(q.checks(r, c.SHA), func(o object) bool { return o["__typename"] != "StatusContext" })
		if len(contexts) == 0 {
			return nil, nil
		}
		return object{"__typename": "Status", "contexts": contexts}, nil
	}
	return object{
		"__typename": "Commit", "oid": c.SHA, "message": c.Message, "status": q.reading(r, "statuses", status),
		"statusCheckRollup": q.reading(r, "statuses", q.reading(r, "checks", rollup)),
		"authors":           func(args arguments) (any, error) { return connection("GitActor", args, hub.Authors(c), q.gitActor) },
		"committer":         func(arguments) (any, error) { return q.gitActor(c.Committer), nil },
	}
}

func (q *request) checks(r *hub.Repo, sha string) []object {
	required := func(name string) resolver {
		named := func(c hub.RequiredCheck) bool { return strings.EqualFold(c.Context, name) }
		return func(args arguments) (any, error) {
			return slices.ContainsFunc(r.Pulls, func(p *hub.Pull) bool {
				return (p.NodeID() == args.PullRequestID || p.Number == args.PullRequestNumber) &&
					slices.ContainsFunc(r.RequiredChecks(p.BaseRef), named)
			}), nil
		}
	}
	statuses := wire.Each(r.LatestStatuses(sha), func(s *hub.Status) object {
		return object{
			"__typename": "StatusContext", "context": s.Context, "state": strings.ToUpper(s.State), "isRequired": required(s.Context),
			"description": wire.OrNull(s.Description), "targetUrl": wire.OrNull(s.TargetURL),
			"createdAt": s.Created, "creator": actor(s.Creator.Account),
		}
	})
	return append(statuses, wire.Each(r.LatestCheckRuns(sha), func(c *hub.CheckRun) object {
		return object{
			"__typename": "CheckRun", "name": c.Name, "status": strings.ToUpper(c.Status), "isRequired": required(c.Name),
			"startedAt": c.Started, "completedAt": wire.OrNull(c.Completed), "detailsUrl": wire.OrNull(c.DetailsURL),
			"checkSuite": object{"__typename": "CheckSuite"}, "conclusion": wire.OrNull(strings.ToUpper(c.Conclusion)),
		}
	})...)
}
