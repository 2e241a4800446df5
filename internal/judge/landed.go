package judge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/record"
	"github.com/sigil-ci/sigil-ci/internal/record/history"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/ledger"
)

const (
	// landingLookBack is how long a recorded merge can wait for its tree to be judged.
	landingLookBack = 7 * 24 * time.Hour
	// gateName is who opens the gate's own incidents.
	gateName = "sigil-ci"
)

// landing is a merge whose tree is not one that was judged.
type landing struct {
	pr    int
	merge ledger.Outcome
	// evals are the entries of its evals so far, none of which settled it.
	evals []ledger.Entry
	// known is what the pull request's own verdict showed, so that whoever merged it had been told.
	known decide.Accepted
}

// JudgeLandings evaluates each recorded merge whose tree had not been judged, and opens
// an incident where that finds something new. It reports whether there was any.
func (j *Judge) JudgeLandings(ctx context.Context, view *ledger.View, services []config.Service) (judged bool, err error) {
	for _, service := range services {
		// What answers at an external endpoint is not determined by any tree.
		if service.Deploy.Backend == config.BackendExternal {
			continue
		}
		entries, readErr := view.Recent(ctx, service.Name, j.Now().Add(-landingLookBack))
		err = errors.Join(err, readErr)
		for _, l := range unjudgedLandings(entries, j.Now()) {
			if landingErr := j.judgeLanding(ctx, view, service, l); landingErr != nil {
				err = errors.Join(err, fmt.Errorf("judge what #%d landed as: %w", l.pr, landingErr))
			}
			judged = true
		}
	}
	return judged, err
}

// unjudgedLandings returns the merges that are due an eval.
func unjudgedLandings(entries []ledger.Entry, now time.Time) (waiting []landing) {
	at := func(commit string) int {
		return slices.IndexFunc(waiting, func(l landing) bool { return l.merge.Commit == commit })
	}
	var eval ledger.Entry // it comes just before its decision
	for _, e := range entries {
		switch {
		case e.Outcome != nil && e.Outcome.Unjudged && at(e.Outcome.Commit) < 0:
			waiting = append(waiting, landing{pr: e.PR, merge: *e.Outcome})
		case e.Eval != nil:
			eval = e
		case e.Decision != nil && e.Decision.Landed && at(e.Decision.Head) >= 0 && eval.Eval != nil:
			i := at(e.Decision.Head)
			waiting[i].evals = append(waiting[i].evals, eval)
			// A failure is kept, so no further try would differ.
			if eval.Eval.Complete || eval.Eval.Failed || e.Decision.Verdict == ledger.Block || waiting[i].tries() == quickTries {
				waiting = slices.Delete(waiting, i, i+1)
			}
		}
	}
	return slices.DeleteFunc(waiting, func(l landing) bool { return len(transientRun(l.evals)) > 0 && !retryDue(l.evals, now) })
}

// tries counts the evals that were incomplete for a cause that is not the baseline's or the machine's.
func (l landing) tries() (n int) {
	for _, e := range l.evals {
		if !e.Eval.Transient {
			n++
		}
	}
	return n
}

func (j *Judge) judgeLanding(ctx context.Context, view *ledger.View, service config.Service, l landing) error {
	change := Change{Name: fmt.Sprintf("the merge of #%d", l.pr), Head: l.merge.Commit, Base: l.merge.Base, Members: []int{l.pr}}
	if change.Fault = j.Clone.Fetch(ctx, change.Head); change.Fault == nil {
		span, found, err := history.SpanOf(ctx, j.Clone.Repo, l.merge)
		if change.BaseTip, change.Fault = span.From, err; err == nil && !found {
			change.Fault = errors.New("its commits are gone")
		}
	}
	entries, err := view.Pull(ctx, service.Name, l.pr)
	var options Options
	if d := history.LatestDecision(entries, l.merge.Head, l.merge.Base); d != nil && d.EvalID != "" {
		err = Accept(ctx, &l.known, view, service.Name, d.EvalID)
		if o, found := overrideOn(entries, d.Head, d.Base); found && o.Override.To.Allows() {
			options.Accepted = l.known
		}
	}
	if err != nil {
		return err
	}
	c := j.Prepare(ctx, service, change)
	if !c.Affected() {
		return nil // the service's paths have changed since
	}
	if err := c.awaitAsThen(ctx); err != nil {
		return fmt.Errorf("read the baseline's scenarios: %w", err)
	}
	c.landing = &l
	j.Host.Progress(fmt.Sprintf("#%d landed as a tree that had not been judged; judging %s", l.pr, report.Short(change.Head)))
	decided, err := c.Decide(ctx, options)
	if err != nil || !decided.Report.Recorded {
		return errors.Join(err, fmt.Errorf("the decision was not recorded: %s", decided.Report.Description()))
	}
	state, err := decided.View.State(ctx, service.Name)
	if incident, found := record.Last(state.Incidents, l.isIncident); found {
		j.Host.Progress(fmt.Sprintf("warning: incident %s: %s", incident.Incident.ID, incident.Incident.Reason))
	} else if gaps := decided.Report.Result.Gaps; len(gaps) > 0 {
		j.Host.Progress(fmt.Sprintf("warning: what #%d landed as could not be judged in full: %s", l.pr, gaps[0].Cause))
	}
	return err
}

// newFinding returns what the merge did that its pull request's verdict had not shown.
// What was failing before it, or a transient failure, is not its doing.
func (l landing) newFinding(v report.Report, service config.Service, transient bool) (decide.Reason, bool) {
	for _, reason := range l.known.Beyond(v.Result.Facts(0), service.DecidePolicy()) {
		// Lines that nothing ran or checked are not shown to be broken, nor is a feature whose scenarios may have come later.
		unproven := []decide.Code{decide.ChangeNotRun, decide.ChangeNotChecked, decide.FeatureIncomplete}
		broke := reason.Code.CausedByChange() && !slices.Contains(unproven, reason.Code)
		if broke || reason.Code == decide.EvalIncomplete && !transient && l.tries()+1 >= quickTries {
			return reason, true
		}
	}
	return decide.Reason{}, false
}

// incidentID is the same in every run, so that runs which overlap open one incident.
func (l landing) incidentID() string { return record.IncidentID(l.merge.At, l.merge.Commit[:6]) }

func (l landing) isIncident(e ledger.Entry) bool {
	return e.Incident != nil && e.Incident.ID == l.incidentID()
}

func (l landing) explain(finding decide.Reason, evalID string) string {
	return fmt.Sprintf("#%d landed as %s, which had not been judged, and eval %s of it gives %s: %s",
		l.pr, report.Short(l.merge.Commit), evalID, finding.Code, finding.Message)
}

// incidentFor returns the entries that a verdict on a landing calls for.
func (run *decisionRun) incidentFor(ctx context.Context, view *ledger.View, v report.Report) ([]ledger.Entry, error) {
	c := run.c
	l := c.landing
	finding, found := l.newFinding(v, c.Service, run.transient())
	if !found {
		return nil, nil
	}
	known, err := view.Pull(ctx, c.Service.Name, l.pr)
	if err != nil || slices.ContainsFunc(known, l.isIncident) {
		return nil, err
	}
	act := record.OpenIncident(l.incidentID(), l.pr, gateName, l.explain(finding, v.Result.ID))
	entries, _, err := c.Judge.Ledger.Apply(ctx, view, c.Service, act)
	return entries, err
}
