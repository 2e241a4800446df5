package command

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/change"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/reportpath"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/side"
)

// version is one tree that the command runs on, with its runs so far.
type version struct {
	// name is how messages call it.
	name string
	side check.Side
	tree *change.Tree
	// measure is nil unless its coverage is wanted.
	measure *check.Measure

	runs []*run
	// kept is true while the runs are those of an earlier eval.
	kept bool
	// confirmed are the subjects that always fail here by themselves, and have just passed that way on the baseline.
	confirmed []*entry
	// keptCoverage is set if an earlier eval has measured it.
	keptCoverage *keptCoverage
	// took is how long its last whole run lasted.
	took  time.Duration
	paths *reportpath.Tree
	// root is its tree's path, as its commands see it.
	root string
}

// options say how one run differs from a plain one.
type options struct {
	measured bool
	// leaveOut are tests that should not run, where the runner can be told so.
	leaveOut []*entry
	// only are the tests and suites that the run is for, if it is not for all.
	only []*entry
	// limit is a time-out that is shorter than the check's own, if it is set.
	limit time.Duration
	// rerun is set if the side is amended, and must not be reset first. The run then keeps all that it reports.
	rerun *check.Rerun
}

// unusable is a run that left nothing to read. The version's own code may be the cause.
type unusable struct {
	gap decide.Gap
	// output is the end of what the command printed.
	output string
	// stopped is true if it took too much time or memory.
	stopped bool
}

func (u unusable) Error() string { return u.gap.Cause }

// execute runs the command once, from the files as the build left them.
func (s *session) execute(ctx context.Context, v *version, how options) (*run, error) {
	began := time.Now()
	defer func() {
		if how.only == nil {
			v.took = time.Since(began)
		}
	}()
	settings := s.check.Entry
	command := how.command(settings)
	var err error
	if how.rerun == nil {
		if err := v.side.Reset(ctx); err != nil {
			return nil, check.Transient{Err: err}
		}
	}
	if command.Service, err = s.startService(ctx, v); err != nil {
		return nil, err
	}
	// A report that is committed, or that the build wrote, says nothing about this run.
	for _, glob := range []config.Glob{settings.Report, settings.Coverage} {
		if glob != "" {
			err = errors.Join(err, v.side.Remove(ctx, string(glob)))
		}
	}
	if err != nil {
		return nil, check.Transient{Err: err}
	}
	ended, err := v.side.Run(ctx, command)
	if err == nil && command.Service != nil {
		err = v.side.Reset(ctx) // takes in what the service ran, before anything can be rolled back
	}
	if err != nil {
		return nil, check.Transient{Err: err}
	}
	v.root = ended.Root
	r, err := s.read(ctx, v, ended)
	if err == nil && how.only != nil && how.rerun == nil {
		r.narrowTo(how.only)
	}
	if err == nil && how.measured && v.measure != nil && settings.Coverage != "" {
		r.coverage, r.noCoverage = s.readCoverage(ctx, v)
	}
	if gap, own := errors.AsType[decide.Gap](err); own {
		if settings.Format == config.FormatSARIF {
			return nil, unusable{gap: gap, output: ended.Errors} // standard output may hold snippets
		}
		return nil, unusable{gap, ended.Output, ended.TimedOut || ended.OutOfMemory}
	}
	return r, err
}

// startService returns a fresh service, if the command uses one.
func (s *session) startService(ctx context.Context, v *version) (_ *side.Endpoint, err error) {
	if !s.check.Entry.UsesService {
		return nil, nil
	}
	if !s.check.External {
		v.side.Endpoint, err = v.side.Start(ctx)
	}
	if failure, own := errors.AsType[*side.Failure](err); own {
		gap := s.gap(failure.Hint(), "needs the service, which did not start on %s: %s", v.name, failure.Cause)
		return nil, unusable{gap: gap, output: failure.Output}
	} else if err != nil {
		return nil, check.Transient{Err: err}
	}
	return &v.side.Endpoint, nil
}

// runOn adds a run to the change or the baseline. One that is unusable ends the check.
func (s *session) runOn(ctx context.Context, v *version, how options) error {
	r, err := s.execute(ctx, v, how)
	if err != nil {
		return s.asGap(v, err)
	}
	if v.kept && !r.Partial {
		v.runs, v.kept = nil, false
	}
	v.runs = append(v.runs, r)
	return nil
}

// asGap shows what an unusable run printed. The baseline's is not the change's doing.
func (s *session) asGap(v *version, err error) error {
	failed, own := errors.AsType[unusable](err)
	if !own {
		return err
	}
	s.eval.Result.Output = strings.TrimSpace(failed.output)
	if v == s.baseline {
		return check.Transient{Err: failed.gap}
	}
	return failed.gap
}
