package graph

import (
	"errors"
	"fmt"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"

	"github.com/sigil-ci/sigil-ci/twins/internal/hub"
	"github.com/sigil-ci/sigil-ci/twins/internal/wire"
)

func (q *request) query() object {
	return object{
		"__typename": "Query", "viewer": user(q.actor.Account), "__type": describeType,
		"repository": func(args arguments) (any, error) {
			name := args.Owner + "/" + args.Name
			r := q.hub.Repo(name)
			if !q.enter(r) || !args.FollowRenames && !strings.EqualFold(name, r.FullName()) {
				return nil, fail("NOT_FOUND", "Could not resolve to a Repository with the name '%s'.", name)
			}
			return q.repository(r), nil
		},
		"node": func(args arguments) (any, error) { return q.node(args.ID) },
		"nodes": func(args arguments) (any, error) {
			if len(args.IDs) > 100 {
				return nil, fail("ARGUMENT_LIMIT", "You may not provide more than 100 node ids; you provided %d.", len(args.IDs))
			}
			// Each is resolved in its turn, as it takes its repository's lock.
			return wire.Each(args.IDs, func(id string) resolver { return func(arguments) (any, error) { return q.node(id) } }), nil
		},
	}
}

func (q *request) node(id string) (any, error) {
	var repoID int64
	if _, err := fmt.Sscanf(id, "R_%d", &repoID); err == nil && q.enter(q.hub.RepoByID(repoID)) {
		return q.repository(q.locked), nil
	}
	p, err := q.pullByID(id, hub.Reading("pull_requests"))
	if err != nil {
		return nil, err
	}
	return q.pull(p), nil
}

// describeType is as much introspection as gh needs to learn which fields exist.
func describeType(args arguments) (any, error) {
	definition := schema().Types[args.Name]
	if definition == nil {
		return nil, nil
	}
	fields := wire.Each(definition.Fields, func(f *ast.FieldDefinition) object { return object{"__typename": "__Field", "name": f.Name} })
	return object{"__typename": "__Type", "name": definition.Name, "kind": definition.Kind, "fields": fields}, nil
}

// enter locks r, and reports whether it exists for the viewer.
func (q *request) enter(r *hub.Repo) bool {
	q.hold(r)
	return r != nil && r.Authorize(q.actor, hub.Reading("metadata")) == nil
}

func (q *request) pullByID(id string, needs ...hub.Access) (*hub.Pull, error) {
	unknown := fail("NOT_FOUND", "Could not resolve to a node with the global id of '%s'", id)
	var repoID int64
	var number int
	if _, err := fmt.Sscanf(id, "PR_%d_%d", &repoID, &number); err != nil || !q.enter(q.hub.RepoByID(repoID)) {
		return nil, unknown
	}
	p, err := q.locked.Pull(number)
	if err != nil {
		return nil, unknown
	}
	for _, need := range needs {
		err = errors.Join(err, p.Repo.Authorize(q.actor, need))
	}
	return p, err
}

// mutationInput has the fields of every mutation's input.
type mutationInput struct {
	ClientMutationID                   *string
	ID, PullRequestID, ExpectedHeadOid string
	ThreadID                           string
	Title, Body                        string
	Draft, Jump                        bool
}

func (q *request) mutation() object {
	root := object{"__typename": "Mutation"}
	add := func(name string, needs []hub.Access, apply func(*hub.Pull, mutationInput) (object, error)) {
		root[name] = func(args arguments) (any, error) {
			p, err := q.pullByID(args.Input.PullRequestID+args.Input.ID, needs...)
			if err != nil {
				return nil, err
			}
			payload, err := apply(p, args.Input)
			if err != nil {
				return nil, err
			}
			payload["__typename"], payload["clientMutationId"] = strings.ToUpper(name[:1])+name[1:]+"Payload", args.Input.ClientMutationID
			return payload, nil
		}
	}
	merging := []hub.Access{hub.Writing("contents"), hub.Writing("pull_requests")}
	add("enqueuePullRequest", merging, func(p *hub.Pull, in mutationInput) (object, error) {
		err := p.Enqueue(q.actor, in.ExpectedHeadOid, in.Jump)
		return object{"mergeQueueEntry": q.entry(p.Entry)}, err
	})
	add("dequeuePullRequest", merging, func(p *hub.Pull, _ mutationInput) (object, error) {
		entry := q.entry(p.Entry)
		return object{"mergeQueueEntry": entry}, p.Dequeue(q.actor.Account)
	})
	add("revertPullRequest", merging, func(p *hub.Pull, in mutationInput) (object, error) {
		revert, err := p.Revert(q.actor.Account, hub.NewPull{Title: in.Title, Body: in.Body, Draft: in.Draft})
		if err != nil {
			return nil, err
		}
		return object{"pullRequest": q.pull(p), "revertPullRequest": q.pull(revert)}, nil
	})
	for name, draft := range map[string]bool{"markPullRequestReadyForReview": false, "convertPullRequestToDraft": true} {
		add(name, nil, func(p *hub.Pull, _ mutationInput) (object, error) {
			if err := p.Repo.AuthorizeChange(q.actor, p.Author); err != nil {
				return nil, err
			}
			err := p.SetDraft(q.actor.Account, draft)
			return object{"pullRequest": q.pull(p)}, err
		})
	}
	root["resolveReviewThread"] = q.setResolved("ResolveReviewThreadPayload", true)
	root["unresolveReviewThread"] = q.setResolved("UnresolveReviewThreadPayload", false)
	return root
}

func (q *request) setResolved(payload string, resolved bool) resolver {
	return func(args arguments) (any, error) {
		unknown := fail("NOT_FOUND", "Could not resolve to a node with the global id of '%s'", args.Input.ThreadID)
		var repoID, number, commentID int64
		if _, err := fmt.Sscanf(args.Input.ThreadID, "PRRT_%d_%d_%d", &repoID, &number, &commentID); err != nil {
			return nil, unknown
		}
		p, err := q.pullByID(hub.NodeID("PR", repoID, number))
		if err != nil || p.ThreadOf(commentID) == nil {
			return nil, unknown
		}
		if err := p.Repo.AuthorizeChange(q.actor, p.Author); err != nil {
			return nil, err
		}
		t := p.ThreadOf(commentID)
		t.SetResolved(q.actor.Account, resolved)
		return object{"__typename": payload, "clientMutationId": args.Input.ClientMutationID, "thread": thread(t)}, nil
	}
}
