package ghclient

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/google/go-github/v93/github"
)

// MaxCommentLength is the most characters that a comment can hold. A longer one is refused, not cut, since cutting
// Markdown can bring quoted text to life.
const MaxCommentLength = 65536

// CreateComment comments on a pull request. After a lost reply it looks before posting again, and takes the latest
// comment of its own with the same text for the one that it sent.
func (c *Client) CreateComment(ctx context.Context, repo Repo, number int, body string) (Comment, error) {
	op := pullOperation("comment on", repo, number, needWritePulls)
	op.invalid = checkCommentBody(op, body)
	inDoubt := false
	return get(ctx, c, op, func(s session) (Comment, error) {
		if inDoubt {
			if comment, err := findOwnComment(ctx, s, repo, number, body); err != nil || comment.ID != 0 {
				return comment, err
			}
		}
		created, _, err := s.rest.Issues.CreateComment(ctx, repo.Owner, repo.Name, number, github.IssueCommentRequest{Body: body})
		err = confirm(err, created.GetID() != 0)
		inDoubt = inDoubt || errors.Is(err, ErrUnavailable)
		return Comment{
			ID: created.GetID(), Author: newActor(created.GetUser()), Mine: true,
			Body: created.GetBody(), CreatedAt: created.GetCreatedAt().Time,
		}, err
	})
}

// EditComment replaces a comment's text. It gives [ErrNotFound] if the comment has been deleted.
func (c *Client) EditComment(ctx context.Context, repo Repo, id int64, body string) error {
	op := operation{repo: repo, what: fmt.Sprintf("edit comment %d in %s", id, repo), needs: needWritePulls}
	op.invalid = checkCommentBody(op, body)
	return c.call(ctx, op, func(s session) error {
		_, _, err := s.rest.Issues.UpdateComment(ctx, repo.Owner, repo.Name, id, github.IssueCommentRequest{Body: body})
		return err
	})
}

func checkCommentBody(op operation, body string) error {
	if length := utf8.RuneCountInString(body); length > MaxCommentLength {
		return fmt.Errorf("%s: the text has %d characters, and GitHub takes %d", op.what, length, MaxCommentLength)
	}
	return nil
}

type latestCommentsNode struct {
	ID       string
	Comments struct{ Nodes []commentNode } `graphql:"comments(last: 100)"`
}

func (n latestCommentsNode) complete() bool { return n.ID != "" }

// findOwnComment returns the zero Comment if there is none.
func findOwnComment(ctx context.Context, s session, repo Repo, number int, body string) (Comment, error) {
	q, err := queryOnce[ofPull[latestCommentsNode]](ctx, s, pullVariables(repo, number))
	if err != nil {
		return Comment{}, err
	}
	// Going through runes mends invalid UTF-8 just as encoding the request did.
	sent := strings.TrimSpace(string([]rune(body)))
	for _, n := range slices.Backward(q.Repository.PullRequest.Comments.Nodes) {
		if n.ViewerDidAuthor && strings.TrimSpace(n.Body) == sent {
			return n.comment(), nil
		}
	}
	return Comment{}, nil
}
