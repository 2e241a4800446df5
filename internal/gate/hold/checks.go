package hold

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

// State is how far a check is from passing, in words for people.
type State string

// The states of a check that has not passed.
const (
	Running State = "running"
	Failed  State = "failed"
	Missing State = "not reported"
	// WrongSource is for a check that the rules pin to an App, and that only others have reported.
	WrongSource State = "not reported by the App that the rules name"
)

// Check is one that has not passed.
type Check struct {
	Name     string
	State    State
	Required bool
}

// Checks is what has been reported on a commit, and what is asked of it.
type Checks struct {
	Statuses ghclient.Statuses
	Runs     []ghclient.CheckRun
	Required []ghclient.RequiredCheck
	Ignored  []config.CheckGlob
	// OwnStatus and OwnRun recognise the gate's statuses, and its jobs and reports.
	OwnStatus func(ghclient.Status) bool
	OwnRun    func(ghclient.CheckRun) bool
	// OneJob reports whether all runs of a name are repeats of one job.
	OneJob func(ghclient.CheckRun) bool
	// Apps gives the App behind a bot's login, where GitHub tells it.
	Apps map[string]int64
}

// reported is the latest result of one status or check run.
type reported struct {
	name string
	// state is empty if it passed.
	state State
	own   bool
	// app is 0 for a person, and for a bot whose App is unknown.
	app        int64
	unknownApp bool
}

// IsRequired reports whether the rules ask for a check of this name. Like GitHub, it ignores case.
func IsRequired(required []ghclient.RequiredCheck, name string) bool {
	return slices.ContainsFunc(required, func(rule ghclient.RequiredCheck) bool { return strings.EqualFold(rule.Context, name) })
}

// NotPassed lists the checks that a merge must wait for, by name. Where several
// statuses and runs share a name, all must pass.
func (c Checks) NotPassed() (waiting []Check) {
	reports := c.reports()
	add := func(check Check) {
		if !slices.Contains(waiting, check) {
			waiting = append(waiting, check)
		}
	}
	for _, r := range reports {
		required := IsRequired(c.Required, r.name)
		ignored := slices.ContainsFunc(c.Ignored, func(glob config.CheckGlob) bool { return glob.Matches(r.name) })
		if r.state != "" && !r.own && (required || !ignored) {
			add(Check{r.name, r.state, required})
		}
	}
	for _, rule := range c.Required {
		named := slices.DeleteFunc(slices.Clone(reports), func(r reported) bool { return !strings.EqualFold(rule.Context, r.name) })
		// GitHub does not name a private App to others. Whether that is the right one is then left to its own merge state.
		fromSource := func(r reported) bool { return rule.AppID == 0 || r.app == rule.AppID || r.unknownApp }
		switch {
		case len(named) == 0:
			add(Check{rule.Context, Missing, true})
		case !slices.ContainsFunc(named, fromSource):
			add(Check{rule.Context, WrongSource, true})
		}
	}
	slices.SortFunc(waiting, func(a, b Check) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.State, b.State)) })
	return waiting
}

func (c Checks) reports() (reports []reported) {
	seen := map[string]bool{}
	for _, status := range c.Statuses {
		if key := strings.ToLower(status.Context); !seen[key] {
			seen[key] = true
			app, known := c.Apps[status.Creator.Login]
			unknownApp := status.Creator.IsBot && !known
			reports = append(reports, reported{status.Context, stateOfStatus(status), c.OwnStatus(status), app, unknownApp})
		}
	}
	for _, run := range c.Runs {
		if !c.superseded(run) {
			reports = append(reports, reported{name: run.Name, state: stateOfRun(run), own: c.OwnRun(run), app: run.AppID})
		}
	}
	return reports
}

// superseded reports whether a later run of its name takes a run's place. For one that was not just
// cancelled, that must be known to be the same job, and not another workflow's, and it must really run.
func (c Checks) superseded(run ghclient.CheckRun) bool {
	cancelled := run.Conclusion == "cancelled" || run.Conclusion == "stale"
	return run.Completed && slices.ContainsFunc(c.Runs, func(later ghclient.CheckRun) bool {
		return later.Name == run.Name && later.AppID == run.AppID && later.ID > run.ID && later.Conclusion != "skipped"
	}) && (cancelled || c.OneJob(run))
}

func stateOfStatus(status ghclient.Status) State {
	switch status.State {
	case ghclient.StatusSuccess:
		return ""
	case ghclient.StatusPending:
		return Running
	default:
		return Failed
	}
}

func stateOfRun(run ghclient.CheckRun) State {
	switch {
	case run.Passed():
		return ""
	case !run.Completed:
		return Running
	default:
		return Failed
	}
}
