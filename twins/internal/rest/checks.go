package rest

import (
	"net/http"
	"slices"
	"strconv"

	"github.com/sigil-ci/sigil-ci/twins/internal/gitstore"
	"github.com/sigil-ci/sigil-ci/twins/internal/hub"
	"github.com/sigil-ci/sigil-ci/twins/internal/wire"
)

// commit resolves the route's {ref}.
func (c *call) commit() (*gitstore.Commit, error) {
	if commit := c.repo.Resolve(c.params["ref"]); commit != nil {
		return commit, nil
	}
	return nil, hub.Unprocessable("No commit found for SHA: %s", c.params["ref"])
}

func postStatus(c *call) (any, error) {
	var status hub.Status
	if err := c.decode(&status); err != nil {
		return nil, err
	}
	if err := c.repo.PostStatus(c.actor, c.params["sha"], &status); err != nil {
		return nil, err
	}
	return c.site.Status(c.repo, &status), nil
}

func listStatuses(c *call) (any, error) {
	commit, err := c.commit()
	if err != nil {
		return nil, hub.ErrNotFound
	}
	return page(c, c.repo.Statuses(commit.SHA), func(s *hub.Status) wire.Object { return c.site.Status(c.repo, s) }), nil
}

func combinedStatus(c *call) (any, error) {
	commit, err := c.commit()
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

func onCheckRun(serve func(*call, *hub.CheckRun) (any, error)) handler {
	return func(c *call) (any, error) {
		run := c.repo.CheckRun(c.id("id"))
		if run == nil {
			return nil, hub.ErrNotFound
		}
		return serve(c, run)
	}
}

func getCheckRun(c *call, run *hub.CheckRun) (any, error) { return c.site.CheckRun(c.repo, run), nil }

func createCheckRun(c *call) (any, error) {
	var body hub.CheckRunFields
	if err := c.decode(&body); err != nil {
		return nil, err
	}
	run, err := c.repo.CreateCheckRun(c.actor, body)
	if err != nil {
		return nil, err
	}
	return getCheckRun(c, run)
}

func updateCheckRun(c *call, run *hub.CheckRun) (any, error) {
	var body hub.CheckRunFields
	if err := c.decode(&body); err != nil {
		return nil, err
	}
	if err := c.repo.UpdateCheckRun(c.actor, run, body); err != nil {
		return nil, err
	}
	return getCheckRun(c, run)
}

func rerequestCheckRun(c *call, run *hub.CheckRun) (any, error) {
	c.repo.RerequestCheckRun(c.actor.Account, run)
	return wire.Object{}, nil
}

func listAnnotations(c *call, run *hub.CheckRun) (any, error) {
	return page(c, run.Output.Annotations, func(a hub.Annotation) hub.Annotation { return a }), nil
}

func listCheckRuns(c *call) (any, error) {
	commit, err := c.commit()
	if err != nil {
		return nil, err
	}
	runs := c.repo.LatestCheckRuns(commit.SHA)
	if c.query("filter") == "all" {
		runs = c.repo.CheckRuns(commit.SHA)
	}
	differs := func(filter, value string) bool { return c.query(filter) != "" && c.query(filter) != value }
	runs = slices.DeleteFunc(runs, func(run *hub.CheckRun) bool {
		return differs("check_name", run.Name) || differs("status", run.Status) || differs("app_id", strconv.FormatInt(run.App.ID, 10))
	})
	slices.Reverse(runs)
	return wire.Object{"total_count": len(runs), "check_runs": page(c, runs, func(run *hub.CheckRun) wire.Object { return c.site.CheckRun(c.repo, run) })}, nil
}
