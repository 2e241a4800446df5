package hub

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// Status is a commit status.
type Status struct {
	State       string `json:"state"`
	Context     string `json:"context"`
	Description string `json:"description"`
	TargetURL   string `json:"target_url"`

	ID      int64     `json:"-"`
	SHA     string    `json:"-"`
	Creator Actor     `json:"-"`
	Created time.Time `json:"-"`
}

// PostStatus appends a status to a commit.
func (r *Repo) PostStatus(a Actor, sha string, s *Status) error {
	const maxPerContext = 1000
	s.Context = cmp.Or(s.Context, "default")
	earlier := slices.DeleteFunc(r.Statuses(sha), func(other *Status) bool { return !strings.EqualFold(other.Context, s.Context) })
	target, urlErr := url.Parse(s.TargetURL)
	switch {
	case r.Git.Objects.Commit(sha) == nil:
		return Unprocessable("No commit found for SHA: %s", sha)
	case !slices.Contains([]string{"error", "failure", "pending", "success"}, s.State):
		return Invalid("Status", "state", "state is not included in the list")
	case utf8.RuneCountInString(s.Description) > 140:
		return Invalid("Status", "description", "description is too long (maximum is 140 characters)")
	case strings.ContainsFunc(s.Description, func(c rune) bool { return c > 0xFFFF }):
		return Invalid("Status", "description", "description doesn't accept 4-byte Unicode")
	case utf8.RuneCountInString(s.Context) > 255:
		return Invalid("Status", "context", "context is too long (maximum is 255 characters)")
	case s.TargetURL != "" && (urlErr != nil || target.Scheme != "http" && target.Scheme != "https"):
		return Invalid("Status", "target_url", "target_url must use http(s) scheme")
	case len(earlier) >= maxPerContext:
		return Invalid("Status", "", "This SHA and context has reached the maximum number of statuses.")
	}
	s.ID, s.SHA, s.Creator, s.Created = r.hub.nextID(), sha, a, r.hub.Now()
	r.statuses[sha] = append(r.statuses[sha], s)
	r.emit(Event{Name: "status", Sender: a.Account, Status: s})
	return nil
}

// Statuses lists all of a commit's statuses, newest first.
func (r *Repo) Statuses(sha string) []*Status {
	all := slices.Clone(r.statuses[sha])
	slices.Reverse(all)
	return all
}

// LatestStatuses lists the newest status of each context, oldest first.
func (r *Repo) LatestStatuses(sha string) []*Status {
	return latestBy(r.statuses[sha], func(s *Status) string { return strings.ToLower(s.Context) })
}

// latestBy keeps, in order, the last item with each key.
func latestBy[T any, K comparable](items []*T, key func(*T) K) []*T {
	last := map[K]*T{}
	for _, item := range items {
		last[key(item)] = item
	}
	return slices.DeleteFunc(slices.Clone(items), func(item *T) bool { return last[key(item)] != item })
}

// checkState is how a check stands. Greater is worse.
type checkState int

const (
	checkPassed checkState = iota
	checkExpected
	checkRunning
	checkFailing
)

// Each state's word in a refusal, in a combined status and for a queue's entry.
var (
	checkWords    = []string{"successful", "expected", "in progress", "failing"}
	combinedWords = []string{"success", "pending", "pending", "failure"}
	entryWords    = []string{"MERGEABLE", "AWAITING_CHECKS", "AWAITING_CHECKS", "UNMERGEABLE"}
)

// stateNamed reads a status's state, or a check run's conclusion, which is "" until it ends.
func stateNamed(word string) checkState {
	switch word {
	case "success", "neutral", "skipped":
		return checkPassed
	case "pending", "":
		return checkRunning
	}
	return checkFailing
}

// CombinedState sums up a commit's statuses. With none, it is pending.
func (r *Repo) CombinedState(sha string) string {
	return combinedWords[worstOf(r.LatestStatuses(sha), nil)]
}

// Rollup sums up a commit's statuses and check runs. With none, it is "".
func (r *Repo) Rollup(sha string) string {
	if worst := worstOf(r.LatestStatuses(sha), r.LatestCheckRuns(sha)); worst != checkExpected {
		return combinedWords[worst]
	}
	return ""
}

// worstOf returns checkExpected if, and only if, nothing has reported.
func worstOf(statuses []*Status, runs []*CheckRun) (worst checkState) {
	if len(statuses)+len(runs) == 0 {
		return checkExpected
	}
	for _, s := range statuses {
		worst = max(worst, stateNamed(s.State))
	}
	for _, run := range runs {
		worst = max(worst, stateNamed(run.Conclusion))
	}
	return worst
}

// stateOf judges a required check. A status and a check run that share its name must both pass.
func (r *Repo) stateOf(check RequiredCheck, sha string) checkState {
	counts := func(name string, app *App) bool {
		return strings.EqualFold(name, check.Context) && (check.IntegrationID == 0 || app != nil && app.ID == check.IntegrationID)
	}
	return worstOf(
		slices.DeleteFunc(r.LatestStatuses(sha), func(s *Status) bool { return !counts(s.Context, s.Creator.App) }),
		slices.DeleteFunc(r.LatestCheckRuns(sha), func(run *CheckRun) bool { return !counts(run.Name, run.App) }))
}

// unmetChecks is GitHub's sentence about the checks that have not passed, or "".
func (r *Repo) unmetChecks(checks []RequiredCheck, sha string) string {
	var unmet []RequiredCheck
	tally := map[checkState]int{}
	for _, check := range checks {
		if state := r.stateOf(check, sha); state != checkPassed {
			unmet = append(unmet, check)
			tally[state]++
		}
	}
	if len(unmet) == 0 {
		return ""
	}
	first := checkWords[r.stateOf(unmet[0], sha)]
	switch {
	case len(unmet) == 1:
		return fmt.Sprintf(`Required status check "%s" is %s.`, unmet[0].Context, first)
	case len(tally) == 1:
		return fmt.Sprintf("%d of %d required status checks are %s.", len(unmet), len(checks), first)
	}
	var parts []string
	for _, state := range []checkState{checkExpected, checkFailing} {
		if tally[state] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", tally[state], checkWords[state]))
		}
	}
	return fmt.Sprintf("%d of %d required status checks have not succeeded: %s.", len(unmet), len(checks), strings.Join(parts, " and "))
}
