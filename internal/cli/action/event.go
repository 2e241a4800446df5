package action

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/gate/reconcile"
)

var (
	pullEvents = []string{"pull_request", "pull_request_target", "pull_request_review"}
	allEvents  = append([]string{"merge_group", "workflow_run", "issue_comment", "schedule", "workflow_dispatch", "push"}, pullEvents...)
)

// Event is what started the workflow.
type Event struct {
	Repo ghclient.Repo
	Work reconcile.Work
	// Head is the commit to judge, if the event is about one head of a pull request.
	Head string
	// outsider says why GitHub gives this run no secrets and a read-only token, if it does.
	outsider string
}

// Event reads the event, and works out what it asks for.
func (s *Step) Event() (Event, error) {
	name, path := s.getenv("GITHUB_EVENT_NAME"), s.getenv("GITHUB_EVENT_PATH")
	if name == "" || path == "" {
		return Event{}, hint.With(errors.New("this is not a step of a workflow"), "outside GitHub Actions, use sigil-ci ci")
	}
	if !slices.Contains(allEvents, name) {
		return Event{}, hint.With(fmt.Errorf("the Action has nothing to judge on the event %s", name),
			"run it on one of "+strings.Join(allEvents, ", "))
	}
	body, err := os.ReadFile(path)
	if err != nil {
		return Event{}, fmt.Errorf("read the event: %w", err)
	}
	var e Event
	if e.Repo, err = ghclient.ParseRepo(s.getenv("GITHUB_REPOSITORY")); err != nil {
		return e, fmt.Errorf("GITHUB_REPOSITORY: %w", err)
	}
	e.Work, err = reconcile.WorkFor(name, body)
	if err != nil || !slices.Contains(pullEvents, name) || e.Work.Kind == reconcile.RecordOutcomes {
		return e, err
	}
	var payload struct {
		Pull struct {
			Number int `json:"number"`
			Head   struct {
				SHA  string `json:"sha"`
				Repo struct {
					Name string `json:"full_name"`
				} `json:"repo"`
			} `json:"head"`
		} `json:"pull_request"`
	}
	if err := json.Unmarshal(body, &payload); err != nil || payload.Pull.Number <= 0 {
		return e, errors.Join(fmt.Errorf("the %s event names no pull request", name), err)
	}
	// The job shows on the pull request as a check, and must not pass for want of
	// a verdict. Judging again is cheap, as the eval is reused.
	e.Work, e.Head = reconcile.Work{Kind: reconcile.JudgePull, Pull: payload.Pull.Number}, payload.Pull.Head.SHA
	switch {
	case s.getenv("GITHUB_ACTOR") == "dependabot[bot]":
		e.outsider = "Dependabot started this run"
	case name != "pull_request_target" && !strings.EqualFold(payload.Pull.Head.Repo.Name, e.Repo.String()):
		e.outsider = "this pull request comes from a fork"
	}
	return e, nil
}

// judges reports whether the step's result stands for a verdict. A sweep's or a
// comment's does not: it can touch any number of pull requests, or none.
func (e Event) judges() bool {
	return slices.Contains([]reconcile.Kind{reconcile.JudgePull, reconcile.JudgeCommit, reconcile.JudgeGroup}, e.Work.Kind)
}
