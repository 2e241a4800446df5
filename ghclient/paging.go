package ghclient

import (
	"context"
	"errors"
	"fmt"

	"github.com/google/go-github/v93/github"
	"github.com/shurcooL/githubv4"
)

// pageLimit stops a list that never ends. Passing it is an error, never a shorter list.
const pageLimit = 200

func (op operation) tooLong() error {
	return op.explain(&failure{kind: ErrRefused, message: fmt.Sprintf("the list is longer than %d pages", pageLimit)})
}

// restList collects a REST list. Each page is retried on its own, and an error comes with the pages before it.
func restList[T any](
	ctx context.Context, c *Client, op operation, fetch func(session, github.ListOptions) ([]T, *github.Response, error),
) (all []T, _ error) {
	page := github.ListOptions{PerPage: 100}
	for range pageLimit {
		err := c.call(ctx, op, func(s session) error {
			items, resp, err := fetch(s, page)
			if err == nil {
				all = append(all, items...)
				page.Page = resp.NextPage
			}
			return err
		})
		if err != nil || page.Page == 0 {
			return all, err
		}
	}
	return all, op.tooLong()
}

// variables are the arguments of a GraphQL query. githubv4 derives each one's GraphQL type from its Go type.
type variables = map[string]any

// repoVariables names the repository and starts each of the given cursors at the first page.
func repoVariables(repo Repo, cursors ...string) variables {
	vars := variables{"owner": githubv4.String(repo.Owner), "name": githubv4.String(repo.Name)}
	for _, name := range cursors {
		vars[name] = (*githubv4.String)(nil)
	}
	return vars
}

// connection is one page of a GraphQL list.
type connection[T any] struct {
	Nodes    []T
	PageInfo struct {
		HasNextPage bool
		EndCursor   string
	}
}

// advance moves the named cursor past this page, and reports whether there is another.
func (c connection[T]) advance(vars variables, cursor string) bool {
	if c.PageInfo.EndCursor != "" {
		vars[cursor] = githubv4.NewString(githubv4.String(c.PageInfo.EndCursor))
	}
	return c.PageInfo.HasNextPage
}

// answer is a query that can tell whether its reply holds what was asked for.
type answer interface{ complete() bool }

// ofRepository selects T of the repository that [repoVariables] name.
type ofRepository[T answer] struct {
	Repository T `graphql:"repository(owner: $owner, name: $name)"`
}

func (q ofRepository[T]) complete() bool { return q.Repository.complete() }

// ofPull selects T of the pull request that [pullVariables] name.
type ofPull[T answer] struct {
	Repository struct {
		PullRequest T `graphql:"pullRequest(number: $number)"`
	} `graphql:"repository(owner: $owner, name: $name)"`
}

func (q ofPull[T]) complete() bool { return q.Repository.PullRequest.complete() }

// query runs a query that has no list to page through.
func query[Q answer](ctx context.Context, c *Client, op operation, vars variables) (Q, error) {
	return get(ctx, c, op, func(s session) (Q, error) { return queryOnce[Q](ctx, s, vars) })
}

func queryOnce[Q answer](ctx context.Context, s session, vars variables) (Q, error) {
	var q Q
	err := s.graphQL.Query(ctx, &q, vars)
	return q, confirm(err, q.complete())
}

// queryPages runs a query, and repeats it for as long as visit, which advances the cursors, asks for more.
// If the query takes its page size from $size, that shrinks each time GitHub runs out of time or sends too much.
func queryPages[Q answer](ctx context.Context, c *Client, op operation, vars variables, visit func(Q) (more bool)) error {
	for range pageLimit {
		q, err := get(ctx, c, op, func(s session) (Q, error) {
			q, err := queryOnce[Q](ctx, s, vars)
			size, sized := vars["size"].(githubv4.Int)
			switch f, failed := errors.AsType[*failure](err); {
			case !failed || !sized:
			case f.timedOut:
				vars["size"] = max(size/2, 1)
			case f.tooLarge && size > 1:
				// Anybody's long comments can do this, and must not end every sweep.
				vars["size"], err = max(size/4, 1), unavailable(f.message)
			}
			return q, err
		})
		if err != nil || !visit(q) {
			return err
		}
	}
	return op.tooLong()
}
