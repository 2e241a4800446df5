package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/control/workflow"
	"github.com/sigil-ci/sigil-ci/internal/gate/hold"
	"github.com/sigil-ci/sigil-ci/internal/gate/status"
	"github.com/sigil-ci/sigil-ci/internal/report"
)

// ReportPrefix and a status's name make the name of the App's check run. The two must
// differ, since a required check has to pass under every kind that has its name.
const ReportPrefix = "Report for "

// checksNotPassed reads the statuses and check runs of a pull request's head, and returns those that a merge waits for.
func (s *Session) checksNotPassed(ctx context.Context, pull ghclient.Pull, required []ghclient.RequiredCheck) ([]hold.Check, error) {
	checks := hold.Checks{Required: required, Ignored: s.judge.Rules.Config.CI.IgnoreChecks, OwnStatus: s.isOwnStatus}
	var err error
	if checks.Statuses, err = s.gate.github.Statuses(ctx, s.gate.repo, pull.HeadSHA); err != nil {
		return nil, err
	}
	if checks.Runs, err = s.gate.github.CheckRuns(ctx, s.gate.repo, pull.HeadSHA); err != nil {
		return nil, err
	}
	if checks.Apps, err = s.gate.appsBehind(ctx, checks.Statuses, required); err != nil {
		return nil, err
	}
	jobs := hold.Jobs{Current: s.gate.Options.Job, Runs: checks.Runs}
	if slices.ContainsFunc(checks.Runs, func(run ghclient.CheckRun) bool { return !run.Passed() }) {
		workflows, err := s.judge.Rules.Workflows(ctx)
		if err != nil {
			return nil, err
		}
		jobs.Known = workflow.Checks(workflows)
	}
	checks.OneJob = jobs.IsOneJob
	checks.OwnRun = func(run ghclient.CheckRun) bool {
		about, isReport := strings.CutPrefix(run.Name, ReportPrefix)
		return isReport && (s.isOwnContext(about) || isDefaultContext(about)) || jobs.IsOwn(run)
	}
	return checks.NotPassed(), nil
}

// isOwnContext reports whether a status's name is that of any service, on any base.
func (s *Session) isOwnContext(name string) bool {
	name, _, _ = strings.Cut(name, "@")
	return slices.ContainsFunc(s.allServices(), func(one config.Service) bool { return strings.EqualFold(one.StatusContext, name) })
}

// isDefaultContext covers what the gate posted before it had a config, or for a service that is gone.
func isDefaultContext(name string) bool {
	name, _, _ = strings.Cut(name, "@")
	return name == "sigil" || strings.HasPrefix(name, "sigil/")
}

func (s *Session) isOwnStatus(posted ghclient.Status) bool {
	return s.isOwnContext(posted.Context) || isDefaultContext(posted.Context) && status.KindOf(posted.Description) != status.KindForeign
}

// appsBehind looks up the bots that posted a status which the rules pin to an App.
func (g *Gate) appsBehind(ctx context.Context, statuses ghclient.Statuses, required []ghclient.RequiredCheck) (map[string]int64, error) {
	apps := map[string]int64{}
	for _, rule := range required {
		posted, _ := statuses.Latest(rule.Context)
		if _, known := apps[posted.Creator.Login]; known || rule.AppID == 0 || !posted.Creator.IsBot {
			continue
		}
		switch id, err := g.github.AppID(ctx, g.repo, posted.Creator.Login); {
		case err == nil:
			apps[posted.Creator.Login] = id
		case !errors.Is(err, ghclient.ErrNotFound):
			return nil, err
		}
	}
	return apps, nil
}

// heldByChecks names the checks that have not passed, or returns nil if there are none.
func heldByChecks(checks []hold.Check) *report.Merge {
	var names []string
	next := "a later event or sweep will finish the merge"
	for _, check := range checks {
		switch {
		case check.State != hold.Failed:
		case check.Required:
			reason := fmt.Sprintf("GitHub refused: %.100s is required, and has failed; the merge goes on once it passes", check.Name)
			return &report.Merge{Action: report.MergeFailed, Reason: reason}
		default:
			next = "re-run what failed, or list it in [ci] ignore_checks"
		}
		names = append(names, fmt.Sprintf("%.100s (%s)", check.Name, check.State))
	}
	if len(names) == 0 {
		return nil
	}
	return waitingFor("other checks: %s; %s", someOf(names), next)
}
