package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/control"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/eval"
	"github.com/sigil-ci/sigil-ci/internal/judge"
	"github.com/sigil-ci/sigil-ci/internal/report"
)

// farewell is how long an interrupted run may take to end its pending status.
const farewell = 20 * time.Second

// ErrNotOpen means that a pull request has been merged or closed.
var ErrNotOpen = errors.New("it is no longer open")

// pullRun is one head of one pull request, on the base it had when the run began.
type pullRun struct {
	*Session
	// pull is the latest reading, and may have moved on from change.
	pull   ghclient.Pull
	change judge.Change
	board  *board
	// faults says, by service, why no eval is to be tried.
	faults map[string]error
}

// Pull judges a pull request for each selected service, publishes the verdicts,
// and merges if it may. Verdicts can come with an error, if they could not all be posted.
func (g *Gate) Pull(ctx context.Context, number int) ([]report.Report, error) {
	pull, err := g.readOpenPull(ctx, number)
	if err != nil {
		return nil, err
	}
	s, err := g.Open(ctx, control.PullRef(number), control.BranchRef(pull.BaseBranch))
	if err != nil {
		return nil, err
	}
	run, err := s.begin(ctx, pull)
	if err != nil {
		return nil, err
	}
	return run.judgeAndAct(ctx, run.services, run.obey(ctx))
}

func (g *Gate) readOpenPull(ctx context.Context, number int) (ghclient.Pull, error) {
	pull, err := g.ReadPull(ctx, number)
	if err == nil && pull.State != ghclient.PullOpen {
		err = hint.With(fmt.Errorf("%s: %w", g.Name(number), ErrNotOpen), "reopen it, or try its commit with sigil-ci eval")
	}
	return pull, err
}

// ReadPull reads a pull request, and follows the repository if it has been renamed.
func (g *Gate) ReadPull(ctx context.Context, number int) (ghclient.Pull, error) {
	pull, err := g.github.Pull(ctx, g.repo, number)
	if err != nil {
		return pull, err
	}
	g.follow(pull.Repository)
	return pull, nil
}

// Name returns what people call a pull request, as in acme/api#42.
func (g *Gate) Name(number int) string { return fmt.Sprintf("%s#%d", g.repo, number) }

// changeOf returns a pull request as a change to be judged by a service. on gives its commits.
// If the author's access cannot be read, the change still comes back, with the author not trusted.
func (s *Session) changeOf(ctx context.Context, service config.Service, pull ghclient.PullSummary, on judge.Change) (_ judge.Change, err error) {
	on.Name, on.PR, on.Author, on.Labels, on.FromFork = s.Name(pull.Number), pull.Number, pull.Author.Login, pull.Labels, pull.FromFork
	// A direct merge lands the merge result, so that is what must be judged.
	on.Merged = s.merges() && !pull.QueueEnabled && s.judge.Rules.Config.CI.MergeMethod != "" && service.Policy.Mode == decide.ModeAuto
	on.UntrustedAuthor, err = s.whyUntrusted(ctx, service, pull)
	return on, err
}

// begin fetches a pull request's commits and reads its statuses.
func (s *Session) begin(ctx context.Context, pull ghclient.Pull) (*pullRun, error) {
	r := &pullRun{Session: s, pull: pull, change: judge.Change{
		Name: s.Name(pull.Number), PR: pull.Number, Head: pull.HeadSHA, Base: pull.BaseBranch, FromFork: pull.FromFork,
	}}
	if _, served := s.refs.Commits[control.PullRef(pull.Number)]; !served {
		return nil, hint.With(fmt.Errorf("this clone's origin does not have %s", r.change.Name), "run this inside a clone of "+s.repo.String())
	}
	r.change.BaseTip = s.refs.Commits[control.BranchRef(pull.BaseBranch)]
	if r.change.BaseTip == "" {
		r.change.Fault = hint.With(fmt.Errorf("the base branch %s does not exist", pull.BaseBranch), "retarget the pull request")
	} else if err := s.judge.Clone.Fetch(ctx, pull.HeadSHA, r.change.BaseTip); err != nil {
		r.change.Fault = fmt.Errorf("fetch the commit %s: %w", report.Short(pull.HeadSHA), err)
	}
	if s.SHA != "" && s.SHA != pull.HeadSHA {
		if err := r.useSHA(ctx); err != nil {
			return nil, err
		}
	}
	var err error
	r.board, err = s.boardOf(ctx, r.change.Head)
	return r, err
}

func (r *pullRun) useSHA(ctx context.Context) (err error) {
	if r.change.Head, err = r.judge.Clone.Repo.Resolve(ctx, r.SHA); err == nil {
		return nil
	}
	if r.change.Head = r.SHA; r.judge.Clone.Fetch(ctx, r.SHA) != nil {
		return hint.With(fmt.Errorf("%s has no commit %s", r.repo, r.SHA), "give --sha the full id of a commit that was pushed, or leave it out")
	}
	return nil
}

// judgeAndAct judges, publishes, merges and comments. unheard is why a person's
// command could not be recorded, if one could not.
func (r *pullRun) judgeAndAct(ctx context.Context, services []config.Service, unheard error) ([]report.Report, error) {
	verdicts, err := r.judgeAll(ctx, services)
	err = errors.Join(unheard, err, r.withdraw(ctx))
	if len(verdicts) == 0 {
		return nil, err
	}
	merge := r.mergeAfter(ctx, &verdicts, err)
	for i := range verdicts {
		verdicts[i].Merge = merge.Merge
		verdicts[i].Warnings = append(verdicts[i].Warnings, merge.warnings...)
		err = errors.Join(err, r.comment(ctx, verdicts[i]))
	}
	return verdicts, errors.Join(err, merge.err, r.afterMerge(ctx, merge))
}

// judgeAll gives each of the services its verdict and its status.
func (r *pullRun) judgeAll(ctx context.Context, services []config.Service) (verdicts []report.Report, err error) {
	defer func() { err = errors.Join(err, r.board.abandon(ctx)) }()
	for _, service := range services {
		change, accessErr := r.changeOf(ctx, service, r.pull.PullSummary, r.change)
		err = errors.Join(err, accessErr)
		change.Fault = cmp.Or(change.Fault, r.faults[service.Name])
		name := r.contextFor(service, change.Base)
		ruling, ruleErr := r.judge.Prepare(ctx, service, change).Decide(ctx, judge.Options{
			DryRun: r.DryRun, Public: r.Public, NeedEvidence: r.EvidenceDir != "", Observe: r.observer(r.pull.PullSummary),
			Evaluating: func(ctx context.Context) error { return r.board.evaluating(ctx, name) },
		})
		if ruleErr != nil {
			return verdicts, errors.Join(err, ruleErr)
		}
		if ruling.Report.Title, ruling.Report.Context = r.pull.Title, name; ruling.Report.Recorded {
			ruling.Report.ReportURL = r.reportURL(service.Name, ruling.Report.Result.ID)
		}
		err = errors.Join(err, r.publish(ctx, service, &ruling), r.writeEvidence(ruling))
		verdicts = append(verdicts, ruling.Report)
	}
	return verdicts, err
}

func (s *Session) writeEvidence(ruling judge.Decided) error {
	if ruling.Report.NotAffected {
		return nil
	}
	return eval.EvidenceDir{Path: s.EvidenceDir, Shared: len(s.services) > 1}.Write(ruling.Evidence, ruling.Report.Result)
}

// link returns where a status leads: to the report or, without one, to the comment.
func (r *pullRun) link(v report.Report) string {
	if v.NotAffected {
		return ""
	}
	return cmp.Or(v.ReportURL, r.pull.URL)
}

// outlive returns a context that ends a little after ctx does, for the last words of a run.
func outlive(ctx context.Context) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(farewell, cancel) })
	return longer, func() { stop(); cancel() }
}
