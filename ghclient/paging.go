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

// restPages calls fetch for each page of a REST list. Each page is retried on its own.
func (c *Client) restPages(ctx context.Context, op operation, fetch func(session, github.ListOptions) (*github.Response, error)) error {
	page := github.ListOptions{PerPage: 100}
	for range pageLimit {
		err := c.call(ctx, op, func(s session) error {
			resp, err := fetch(s, page)
			if err == nil {
				page.Page = resp.NextPage
			}
			return err
		})
		if err != nil || page.Page == 0 {
			return err
		}
	}
	return op.tooLong()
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

func queryOnce[Q answer](ctx context.Context, s session, vars variables) (Q, error) {
	var q Q
	err := s.graphQL.Query(ctx, &q, vars)
	if err == nil && !q.complete() {
		err = incomplete()
	}
	return q, err
}

// queryPages runs a query, and repeats it for as long as visit, which advances the cursors, asks for more.
// If the query takes its page size from $size, that is halved each time GitHub runs out of time.
func queryPages[Q answer](ctx context.Context, c *Client, op operation, vars variables, visit func(Q) (more bool)) error {
	for range pageLimit {
		var q Q
		err := c.call(ctx, op, func(s session) (err error) {
			q, err = queryOnce[Q](ctx, s, vars)
			size, sized := vars["size"].(githubv4.Int)
			if f, ok := errors.AsType[*failure](err); ok && f.timedOut && sized {
				vars["size"] = max(size/2, 1)
			}
			return err
		})
		if err != nil || !visit(q) {
			return err
		}
	}
	return op.tooLong()
}
