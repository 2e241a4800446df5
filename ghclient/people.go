package ghclient

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/go-github/v93/github"
)

// RequestedReviewers lists the logins, and then the slugs of the teams, whose review is asked for and not yet given.
func (c *Client) RequestedReviewers(ctx context.Context, repo Repo, number int) ([]string, error) {
	op := pullOperation("read the requested reviewers of", repo, number, needReadPulls)
	return get(ctx, c, op, func(s session) (names []string, _ error) {
		requested, _, err := s.rest.PullRequests.ListReviewers(ctx, repo.Owner, repo.Name, number)
		for _, user := range requested.GetUsers() {
			names = append(names, user.GetLogin())
		}
		for _, team := range requested.GetTeams() {
			names = append(names, team.GetSlug())
		}
		return names, err
	})
}

// Push is a move of a branch to a commit: by a push, by creating the branch or by merging into it.
type Push struct {
	By  Actor
	SHA string
}

// Pushes lists the moves of a branch of head, latest first. It asks with repo's token. The list is empty where
// GitHub will not say, as for a private or deleted fork, a zero head or an old server.
func (c *Client) Pushes(ctx context.Context, repo, head Repo, branch string) ([]Push, error) {
	if head == (Repo{}) {
		return nil, nil
	}
	if !head.valid() {
		return nil, badRepo(head.String())
	}
	op := operation{repo: repo, what: fmt.Sprintf("read the pushes to %q in %s", branch, head), mayBeHidden: true}
	page := github.ListRepositoryActivityOptions{Ref: "refs/heads/" + branch, PerPage: 100}
	var pushes []Push
	for range pageLimit {
		err := c.call(ctx, op, func(s session) error {
			moves, resp, err := s.rest.Repositories.ListRepositoryActivities(ctx, head.Owner, head.Name, &page)
			if err != nil {
				return err
			}
			for _, move := range moves {
				by := Actor{Login: move.GetActor().GetLogin(), IsBot: move.GetActor().GetType() == "Bot"}
				if push := (Push{by, move.GetAfter()}); by.Login != "" && !slices.Contains(pushes, push) {
					pushes = append(pushes, push)
				}
			}
			page.After = resp.After
			return nil
		})
		switch {
		case errors.Is(err, ErrNotFound), errors.Is(err, ErrForbidden), err == nil && page.After == "":
			return pushes, nil
		case err != nil:
			return nil, err
		}
	}
	return nil, op.tooLong()
}

// CommitAuthors are the logins that GitHub finds for a commit's addresses, which whoever made the commit chose freely.
type CommitAuthors struct {
	SHA string
	// Authors are the author and the co-authors. An address that belongs to no account is left out.
	Authors   []string
	Committer string
}

type gitActorNode struct{ User userNode }

type authoredNode struct {
	Commit struct {
		Oid       string
		Authors   connection[gitActorNode] `graphql:"authors(first: 100)"`
		Committer gitActorNode
	}
}

type commitsNode struct {
	HeadRefOid string
	Commits    struct {
		connection[authoredNode]
		TotalCount int
	} `graphql:"commits(first: 100, after: $commits)"`
}

func (n commitsNode) complete() bool { return n.HeadRefOid != "" }

// CommitAuthors lists who wrote each commit of a pull request, oldest first. It gives [ErrRefused] if GitHub leaves
// some out, as it does past 250 commits.
func (c *Client) CommitAuthors(ctx context.Context, repo Repo, number int) ([]CommitAuthors, error) {
	op, vars := pullOperation("read the commits of", repo, number, needReadPulls), pullVariables(repo, number, "commits")
	var commits []CommitAuthors
	total, cut := 0, false
	err := queryPages(ctx, c, op, vars, func(q ofPull[commitsNode]) bool {
		page := q.Repository.PullRequest.Commits
		for _, n := range page.Nodes {
			commit := CommitAuthors{SHA: n.Commit.Oid, Committer: n.Commit.Committer.User.Login}
			for _, author := range n.Commit.Authors.Nodes {
				if login := author.User.Login; login != "" && !slices.Contains(commit.Authors, login) {
					commit.Authors = append(commit.Authors, login)
				}
			}
			commits = append(commits, commit)
			cut = cut || n.Commit.Authors.PageInfo.HasNextPage
		}
		total = page.TotalCount
		return page.advance(vars, "commits")
	})
	if err != nil {
		return nil, err
	}
	if cut || len(commits) < total {
		return nil, op.explain(&failure{
			kind: ErrRefused, message: "GitHub does not list all of its commits and their authors",
			hint: "squash it to at most 250 commits, of at most 100 authors each",
		})
	}
	return commits, nil
}

// AppID returns the id of the App behind a login such as "slug[bot]". It gives [ErrNotFound] for a person, and where
// GitHub will not say, as for another's private App.
func (c *Client) AppID(ctx context.Context, repo Repo, botLogin string) (int64, error) {
	op := operation{repo: repo, what: fmt.Sprintf("find the App of %.200q", botLogin), mayBeHidden: true}
	slug, isBot := strings.CutSuffix(botLogin, "[bot]")
	if !isBot || !loginPattern.MatchString(botLogin) {
		return 0, op.explain(&failure{kind: ErrNotFound, message: "that is not a bot's login"})
	}
	id, err := get(ctx, c, op, func(s session) (int64, error) {
		app, _, err := s.rest.Apps.Get(ctx, slug)
		return app.GetID(), confirm(err, app.GetID() != 0)
	})
	if errors.Is(err, ErrForbidden) {
		return 0, op.explain(&failure{kind: ErrNotFound, message: "GitHub does not show that App to this token"})
	}
	return id, err
}
