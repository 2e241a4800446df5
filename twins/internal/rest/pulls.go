package rest

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/sigil-ci/sigil-ci/twins/internal/gitstore"
	"github.com/sigil-ci/sigil-ci/twins/internal/hub"
	"github.com/sigil-ci/sigil-ci/twins/internal/wire"
)

// GitHub lists no more than this of one pull request.
const maxFiles, maxCommits = 3000, 250

func namedPull(c *call) (*hub.Pull, error) { return c.repo.Pull(int(c.id("number"))) }

func createPull(c *call, body hub.NewPull) (any, error) {
	p, err := c.repo.OpenPull(c.actor.Account, body)
	if err != nil {
		return nil, err
	}
	return getPull(c, p)
}

func getPull(c *call, p *hub.Pull) (any, error) { return c.site.Pull(p) }

func listPulls(c *call) (any, error) {
	state, sort := cmp.Or(c.query("state"), "open"), cmp.Or(c.query("sort"), "created")
	if !slices.Contains([]string{"open", "closed", "all"}, state) {
		return nil, hub.Invalid("PullRequest", "state", "")
	}
	pulls := slices.DeleteFunc(slices.Clone(c.repo.Pulls), func(p *hub.Pull) bool {
		return state != "all" && p.Open() != (state == "open") || c.filtersOut("base", p.BaseRef) || c.filtersOut("head", p.HeadLabel())
	})
	if sort == "updated" {
		slices.SortStableFunc(pulls, func(a, b *hub.Pull) int { return a.Updated.Compare(b.Updated) })
	}
	if direction := c.query("direction"); direction == "desc" || direction == "" && sort == "created" {
		slices.Reverse(pulls)
	}
	return page(c, pulls, c.site.PullSummary), nil
}

func listPullsOfCommit(c *call, commit *gitstore.Commit) (any, error) {
	return page(c, c.repo.PullsWith(commit), c.site.PullSummary), nil
}

func editPull(c *call, p *hub.Pull) (any, error) {
	if err := c.repo.AuthorizeChange(c.actor, p.Author); err != nil {
		return nil, err
	}
	body := struct{ Title, Body, Base, State string }{Title: p.Title, Body: p.Body, Base: p.BaseRef}
	if err := c.decode(&body); err != nil {
		return nil, err
	}
	if !slices.Contains([]string{"", "open", "closed"}, body.State) {
		return nil, hub.Invalid("PullRequest", "state", "")
	}
	if err := p.Edit(c.actor.Account, body.Title, body.Body, body.Base); err != nil {
		return nil, err
	}
	if body.State != "" {
		if err := p.SetOpen(c.actor.Account, body.State == "open"); err != nil {
			return nil, err
		}
	}
	return getPull(c, p)
}

func listFiles(c *call, p *hub.Pull) (any, error) {
	changes, err := p.Changes()
	return page(c, changes[:min(len(changes), maxFiles)], func(change gitstore.Change) wire.Object { return c.site.File(p, change) }), err
}

func listCommits(c *call, p *hub.Pull) (any, error) {
	commits := p.Commits()
	return page(c, commits[:min(len(commits), maxCommits)], func(k *gitstore.Commit) wire.Object { return c.site.Commit(c.repo, k) }), nil
}

func mergePull(c *call, p *hub.Pull, body hub.MergeRequest) (any, error) {
	if err := p.Merge(c.actor, body); err != nil {
		return nil, err
	}
	return wire.Object{"merged": true, "sha": p.MergeCommit.SHA, "message": "Pull Request successfully merged"}, nil
}

type reviewBody struct {
	Event, Body string
	CommitID    string `json:"commit_id"`
	Comments    []hub.NewReviewComment
}

func createReview(c *call, p *hub.Pull, body reviewBody) (any, error) {
	review, err := p.AddReview(c.actor.Account, body.Event, body.Body, body.CommitID, body.Comments...)
	c.status = http.StatusOK
	return reply(review, err, c.site.Review)
}

func listReviews(c *call, p *hub.Pull) (any, error) { return page(c, p.Reviews, c.site.Review), nil }

func dismissReview(c *call, p *hub.Pull, body struct{ Message string }) (any, error) {
	if body.Message == "" {
		return nil, hub.Unprocessable("Invalid request.\n\n\"message\" wasn't supplied.")
	}
	review, err := p.DismissReview(c.actor.Account, c.id("id"))
	return reply(review, err, c.site.Review)
}

type stackBody struct {
	Numbers []int `json:"pull_requests"`
}

func createStack(c *call, body stackBody) (any, error) {
	stack, err := c.repo.CreateStack(body.Numbers)
	if err != nil {
		return nil, err
	}
	return wire.Object{
		"id": stack.ID, "number": stack.Number, "open": true, "base": wire.Object{"ref": stack.Pulls[0].BaseRef},
		"pull_requests": wire.Each(stack.Pulls, c.site.PullSummary),
	}, nil
}

func unstack(c *call) (any, error) { return nil, c.repo.Unstack(int(c.id("number"))) }

type mergeabilityBody struct {
	Repository string
	Number     int
	Pending    bool
}

func setMergeability(c *call, body mergeabilityBody) (any, error) {
	repo := c.hub.Repo(body.Repository)
	if repo == nil {
		return nil, hub.Unprocessable("There is no repository %q", body.Repository)
	}
	repo.Lock()
	defer repo.Unlock()
	p, err := repo.Pull(body.Number)
	if err == nil {
		p.MergeabilityPending = body.Pending
	}
	return nil, err
}
