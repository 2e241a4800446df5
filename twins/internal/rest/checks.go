package rest

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/sigil-ci/sigil-ci/twins/internal/gitstore"
	"github.com/sigil-ci/sigil-ci/twins/internal/hub"
	"github.com/sigil-ci/sigil-ci/twins/internal/wire"
)

func namedCommit(c *call) (*gitstore.Commit, error) {
	if commit := c.repo.Resolve(c.params["ref"]); commit != nil {
		return commit, nil
	}
	return nil, hub.Unprocessable("No commit found for SHA: %s", c.params["ref"])
}

func postStatus(c *call, body hub.Status) (any, error) {
	err := c.repo.PostStatus(c.actor, c.params["sha"], &body)
	return c.site.Status(c.repo, &body), err
}

func listStatuses(c *call) (any, error) {
	commit, err := namedCommit(c)
	if err != nil {
		return nil, hub.ErrNotFound
	}
	return page(c, c.repo.Statuses(commit.SHA), func(s *hub.Status) wire.Object { return c.site.Status(c.repo, s) }), nil
}

func combinedStatus(c *call) (any, error) {
	commit, err := namedCommit(c)
	if err != nil {
		return nil, hub.Refuse(http.StatusNotFound, "Ref not found")
	}
	latest, commitURL := c.repo.LatestStatuses(commit.SHA), c.site.RepoURL(c.repo)+"/commits/"+commit.SHA
	return wire.Object{
		"state": c.repo.CombinedState(commit.SHA), "sha": commit.SHA, "total_count": len(latest),
		"repository": c.site.Repo(c.repo), "commit_url": commitURL, "url": commitURL + "/status",
		"statuses": page(c, latest, func(s *hub.Status) wire.Object {
			o := c.site.Status(c.repo, s)
			delete(o, "creator")
			return o
		}),
	}, nil
}

func namedCheckRun(c *call) (*hub.CheckRun, error) { return c.repo.CheckRun(c.id("id")) }

func getCheckRun(c *call, run *hub.CheckRun) (any, error) { return c.site.CheckRun(run), nil }

func createCheckRun(c *call, body hub.CheckRunFields) (any, error) {
	run, err := c.repo.CreateCheckRun(c.actor, body)
	return reply(run, err, c.site.CheckRun)
}

func updateCheckRun(c *call, run *hub.CheckRun, body hub.CheckRunFields) (any, error) {
	return reply(run, c.repo.UpdateCheckRun(c.actor, run, body), c.site.CheckRun)
}

func rerequestCheckRun(c *call, run *hub.CheckRun) (any, error) {
	c.repo.RerequestCheckRun(c.actor.Account, run)
	return wire.Object{}, nil
}

func listAnnotations(c *call, run *hub.CheckRun) (any, error) {
	return page(c, run.Output.Annotations, func(a hub.Annotation) hub.Annotation { return a }), nil
}

func listCheckRuns(c *call, commit *gitstore.Commit) (any, error) {
	runs := c.repo.LatestCheckRuns(commit.SHA)
	if c.query("filter") == "all" {
		runs = c.repo.CheckRuns(commit.SHA)
	}
	runs = slices.DeleteFunc(runs, func(run *hub.CheckRun) bool {
		return c.filtersOut("check_name", run.Name) || c.filtersOut("status", run.Status) || c.filtersOut("app_id", fmt.Sprint(run.App.ID))
	})
	slices.Reverse(runs)
	return wire.Object{"total_count": len(runs), "check_runs": page(c, runs, c.site.CheckRun)}, nil
}
