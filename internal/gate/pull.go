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

// gracePeriod is how long an interrupted run may take to end its pending status.
const gracePeriod = 20 * time.Second

// ErrNotOpen means that a pull request has been merged or closed.
var ErrNotOpen = errors.New("it is no longer open")

// pullRun is one head of one pull request, on the base it had when the run began.
type pullRun struct {
	gate *Gate
	// session is replaced when the rules change during the run.
	session *Session
	// pull is the latest reading, and may have moved on from change.
	pull     ghclient.Pull
	change   judge.Change
	statuses *commitStatuses
	// faults says, by service, why no eval is to be tried.
	faults map[string]error
	// heads is the last listing of open pull requests that did not come with pull.
	heads ghclient.Heads
	// batch is set if pull was read with others, a little before this run began.
	batch *batch
}

// Pull judges a pull request for each selected service, publishes the verdicts,
// and merges if it may. Verdicts can come with an error, if they could not all be posted.
func (g *Gate) Pull(ctx context.Context, number int) ([]report.Report, error) {
	s, pull, err := g.openPull(ctx, number)
	if err != nil {
		return nil, err
	}
	run, err := s.newPullRun(ctx, pull)
	if err != nil {
		return nil, err
	}
	commandErr := run.recordCommands(ctx)
	return run.judgeAndAct(ctx, s.services, commandErr)
}

// openPull reads a pull request, which must be open, and starts a session with its commits.
func (g *Gate) openPull(ctx context.Context, number int) (s *Session, pull ghclient.Pull, err error) {
	if pull, err = g.readPull(ctx, number, g.scope()); err != nil {
		return nil, pull, err
	}
	if pull.State != ghclient.PullOpen {
		return nil, pull, hint.With(fmt.Errorf("%s: %w", g.Name(number), ErrNotOpen), "reopen it, or try its commit with sigil-ci eval")
	}
	s, err = g.open(ctx, pull.Repository.DefaultBranch, control.PullRef(number), control.BranchRef(pull.BaseBranch))
	return s, pull, err
}

// readPull reads a pull request, and follows the repository if it has been renamed.
func (g *Gate) readPull(ctx context.Context, number int, scope ghclient.Scope) (ghclient.Pull, error) {
	pull, err := g.github.Pull(ctx, g.repo, number, scope)
	if err == nil {
		err = g.follow(pull.Repository)
	}
	return pull, err
}

// Name returns what people call a pull request, as in acme/api#42.
func (g *Gate) Name(number int) string { return fmt.Sprintf("%s#%d", g.repo, number) }

// changeOf returns a pull request as a change to be judged by a service. on gives its commits.
// If the author's access cannot be read, the change still comes back, with the author not trusted.
func (s *Session) changeOf(ctx context.Context, service config.Service, pull ghclient.PullSummary, on judge.Change) (judge.Change, error) {
	on.Name, on.PR = s.gate.Name(pull.Number), pull.Number
	on.Author, on.Labels, on.FromFork = pull.Author.Login, pull.Labels, pull.FromFork
	// A direct merge lands the merge result, so that is what must be judged.
	on.Merged = s.merges() && !pull.QueueEnabled && s.judge.Rules.Config.CI.MergeMethod != "" && service.Policy.Mode == decide.ModeAuto
	var err error
	on.UntrustedAuthor, err = s.whyUntrusted(ctx, service, pull)
	return on, err
}

// newPullRun fetches the commits of a pull request, which was read in the gate's [Gate.scope].
func (s *Session) newPullRun(ctx context.Context, pull ghclient.Pull) (*pullRun, error) {
	r := &pullRun{gate: s.gate, session: s, pull: pull, faults: map[string]error{}, change: judge.Change{
		Name: s.gate.Name(pull.Number), PR: pull.Number, Head: pull.HeadSHA, Base: pull.BaseBranch, FromFork: pull.FromFork,
	}}
	if s.gate.survey != nil {
		r.heads = s.gate.survey.heads
	}
	if _, served := s.refs.Commits[control.PullRef(pull.Number)]; !served {
		return nil, s.gate.wrongClone(fmt.Errorf("this clone's origin does not have %s", r.change.Name))
	}
	r.change.BaseTip = s.refs.Commits[control.BranchRef(pull.BaseBranch)]
	if r.change.BaseTip == "" {
		r.change.Fault = hint.With(fmt.Errorf("the base branch %s does not exist", pull.BaseBranch), "retarget the pull request")
	} else if err := s.judge.Clone.Fetch(ctx, pull.HeadSHA, r.change.BaseTip); err != nil {
		r.change.Fault = fmt.Errorf("fetch the commit %s: %w", report.Short(pull.HeadSHA), err)
	}
	sha := s.gate.Options.SHA
	if sha == "" || sha == pull.HeadSHA {
		r.statuses = s.gate.statusesFrom(pull.HeadSHA, pull.Statuses)
		return r, nil
	}
	var err error
	if r.change.Head, err = s.findCommit(ctx, sha); err != nil {
		return nil, err
	}
	r.statuses, err = s.gate.statusesOf(ctx, r.change.Head)
	return r, err
}

func (s *Session) findCommit(ctx context.Context, sha string) (string, error) {
	if commit, err := s.judge.Clone.Repo.Resolve(ctx, sha); err == nil {
		return commit, nil
	}
	if s.judge.Clone.Fetch(ctx, sha) != nil {
		const next = "give --sha the full id of a commit that was pushed, or leave it out"
		return "", hint.With(fmt.Errorf("%s has no commit %s", s.gate.repo, sha), next)
	}
	return sha, nil
}

// judgeAndAct judges, publishes, merges and comments. After earlierErr, such
// as a person's command that could not be recorded, it merges nothing.
func (r *pullRun) judgeAndAct(ctx context.Context, services []config.Service, earlierErr error) ([]report.Report, error) {
	verdicts, err := r.judgeAll(ctx, services)
	err = errors.Join(earlierErr, err, r.dequeueIfHeld(ctx))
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
	defer func() { err = errors.Join(err, r.statuses.failPending(ctx)) }()
	for _, service := range services {
		change, accessErr := r.session.changeOf(ctx, service, r.pull.PullSummary, r.change)
		err = errors.Join(err, accessErr)
		change.Fault = cmp.Or(change.Fault, r.faults[service.Name])
		name := r.session.contextFor(service, change.Base)
		decided, decideErr := r.statuses.decide(ctx, name, r.session.judge.Prepare(ctx, service, change), judge.Options{
			DryRun: r.gate.Options.DryRun, Public: r.gate.Options.Public, NeedEvidence: r.gate.Options.EvidenceDir != "",
			Observe: r.observer(service),
		})
		if decideErr != nil {
			return verdicts, errors.Join(err, decideErr)
		}
		decided.Report.Title, decided.Report.Context = r.pull.Title, name
		if decided.Report.Recorded {
			decided.Report.ReportURL = r.session.reportURL(service.Name, decided.Report.Result.ID)
		}
		err = errors.Join(err, r.publish(ctx, service, &decided))
		if !decided.Report.NotAffected {
			dir := eval.EvidenceDir{Path: r.gate.Options.EvidenceDir, Shared: len(r.session.services) > 1}
			err = errors.Join(err, dir.Write(decided.Evidence, decided.Report.Result))
		}
		verdicts = append(verdicts, decided.Report)
	}
	return verdicts, err
}

// withGrace returns a context that ends a little after ctx does, so that an interrupted run can still post.
func withGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(gracePeriod, cancel) })
	return longer, func() { stop(); cancel() }
}
