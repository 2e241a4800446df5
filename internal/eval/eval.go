// Package eval starts a change and its baseline, runs the scenarios against
// both and compares them. Start at [Run]. What the holdouts hold, and all that
// the service says once it has seen one, leaves this package only sealed.
package eval

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/evidence"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/observer"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// Host is the machine that evals run on.
type Host struct {
	// CacheDir keeps build caches between evals of one repository.
	CacheDir string
	// Hidden lists the files and folders that no side may see.
	Hidden    []string
	LookupEnv func(name string) (string, bool)
	// ProbeSandbox says why no sandbox can be had, if none can.
	ProbeSandbox func(context.Context) error
	NoSandbox    NoSandbox
	// PREndpoint and BaselineEndpoint are the sides of the external backend.
	PREndpoint, BaselineEndpoint string
	// Progress is told of each stage, in text that the author may read.
	Progress func(line string)
	// Meanwhile, if set, does work that the verdict need not wait for, and waits for it before the process ends.
	Meanwhile func(work func())
	// Finished, if set, is told as each visible scenario ends.
	Finished func(done, total int, id string)
}

// Request is one eval to run. All of it comes from the control ref, except the two trees.
type Request struct {
	Config    *config.Config
	Service   config.Service
	Set       *scenario.Set
	Templates map[string][]byte
	// Blank is the result to fill in, with its id and provenance.
	Blank result.Result
	// Export writes a tree into an empty folder.
	Export func(ctx context.Context, tree, dir string) error
	// Edited holds the paths that the change touches; Newer, those that differ
	// between the baseline and the control ref.
	Edited, Newer map[string]bool
	// BaselineGated is true if the baseline is already on a gated branch.
	BaselineGated bool
	FromFork      bool
	// Identity opens the holdouts. It may be nil.
	Identity *keys.Identity
	// HoldoutsBarred, if set, says why holdouts must not run.
	HoldoutsBarred *decide.Gap
	Now            func() time.Time
}

// Outcome is what an eval leaves behind.
type Outcome struct {
	Result result.Result
	// Sealed is the full report, or nil if it would add nothing to Result.
	Sealed   []byte
	Evidence *evidence.Record
	// Fault is the error that ended the eval early, if one did.
	Fault error
	// Transient is true if that error is not the change's doing and may pass: the baseline
	// did not build, start or stay up, or the machine failed.
	Transient bool
}

// evaluation is one eval in progress.
type evaluation struct {
	Host
	Request
	Outcome
	full FullReport
	// solo starts the subject with no baseline; ownCode says that it is the user's own.
	solo, ownCode bool
}

// Run runs the eval, and leaves no process behind, nor a folder once [Host.Meanwhile] is done. It has no error:
// whatever goes wrong is a gap in the result.
func Run(ctx context.Context, host Host, request Request) Outcome {
	e := &evaluation{Host: host, Request: request, Outcome: Outcome{Result: request.Blank, Evidence: &evidence.Record{}}}
	e.Result.Holdouts = result.Holdouts{State: result.HoldoutsNone}
	if total := len(e.Set.Holdouts); total > 0 {
		e.Result.Holdouts = result.Holdouts{State: result.HoldoutsSkipped, Total: total}
	}
	if len(e.Set.Visible)+len(e.Set.Holdouts) > 0 {
		if e.Fault = e.run(ctx); e.Fault != nil {
			e.Result = e.Result.WithGap(GapFor(ctx, e.Fault))
			e.Transient = ctx.Err() != nil || errors.As(e.Fault, new(transientError))
		}
	}
	e.Result.FinishedAt = e.Now().UTC()
	e.seal()
	return e.Outcome
}

// GapFor returns the gap that an error of the gate's own machinery leaves.
func GapFor(ctx context.Context, err error) decide.Gap {
	if ctx.Err() != nil {
		return decide.Gap{Code: decide.EvalIncomplete, Cause: "the run was interrupted", Next: "run the check again"}
	}
	if gap, ok := errors.AsType[gapError](err); ok {
		return decide.Gap(gap)
	}
	return decide.Gap{Code: decide.EvalIncomplete, Cause: err.Error(), Next: hint.Of(err)}
}

// gapError ends an eval with a gap of a particular kind.
type gapError decide.Gap

func (g gapError) Error() string { return g.Cause }

// transientError marks an error for [Outcome.Transient].
type transientError struct{ error }

func (t transientError) Unwrap() error { return t.error }

func (e *evaluation) run(ctx context.Context) error {
	job := e.job()
	hidden := e.openHoldouts()
	sides, err := e.newSides(ctx, job.Secrets())
	defer e.stop(ctx, sides)
	if err != nil {
		return transientError{err}
	}
	if job.Targets, err = e.start(ctx, sides); err != nil {
		return err
	}
	job.Exec.Scratch = sides.root.Path
	e.Progress(fmt.Sprintf("running %d visible scenario%s on both sides", len(job.Scenarios), map[bool]string{true: "s"}[len(job.Scenarios) != 1]))
	session, err := observer.Start(ctx, observer.Options{Progress: func(done, total int, file wire.FileResult) {
		if e.Finished != nil {
			e.Finished(done, total, file.ID)
		}
	}}, job)
	if err != nil {
		return transientError{err}
	}
	defer func() { e.Evidence, _ = session.Finish() }()

	if err := e.runVisible(ctx, session, sides); err != nil {
		session.SkipHoldouts("the visible scenarios did not all run")
		return err
	}
	if hidden != nil && !e.blockedAlready() {
		return e.runHoldouts(ctx, session, hidden, sides)
	}
	session.SkipHoldouts(string(e.Result.Holdouts.State))
	_, err = session.Finish()
	return err
}

func (e *evaluation) runVisible(ctx context.Context, session *observer.Session, sides *sides) error {
	files, err := session.Visible()
	// No result is kept: nobody knows from when on the baseline's failures meant nothing.
	if lost := e.checkBaseline(ctx, sides.baseline.Side, phase{files: files, cutShort: err != nil}); lost != nil {
		if ctx.Err() == nil {
			e.Result.Output = sides.baseline.Output()
		}
		return transientError{lost}
	}
	var unloadable []wire.FileResult
	for _, file := range files {
		if file.LoadError != nil {
			unloadable = append(unloadable, file)
			continue
		}
		compared := e.compare(file)
		e.Result.Scenarios = append(e.Result.Scenarios, compared)
		for _, change := range file.Changes {
			if !compared.Quarantined {
				e.Result.Changes.Add(result.Change(change))
				e.Result.Changes.Review = e.Config.Eval.ResponseDiff == config.DiffReview
			}
		}
		e.full.addVisible(file)
	}
	if e.Result.Failing() {
		e.Result.Output = sides.pr.Output()
	}
	if err != nil || len(unloadable) == 0 {
		return err
	}
	cause := "a scenario cannot load: " + unloadable[0].LoadError.Message
	if more := len(unloadable) - 1; more > 0 {
		cause += fmt.Sprintf(" (and %d more)", more)
	}
	return gapError{Code: decide.EvalIncomplete, Cause: cause, Next: "fix the scenario on the control branch"}
}

// blockedAlready reports whether the visible results mean BLOCK, in which case
// the holdouts could only leak.
func (e *evaluation) blockedAlready() bool {
	return decide.Decide(decide.Facts{Policy: e.Service.DecidePolicy, Eval: e.Result.Facts(0)}).Verdict == decide.Block
}

func (e *evaluation) job() wire.Job {
	e.resolve("[scenario.env]", e.Config.Scenario.Env) // for its warnings
	if warning := e.Config.Warning(); warning != "" {
		e.warn("%s", warning)
	}
	job := JobFor(e.Config, e.Service, e.Set, e.LookupEnv)
	job.Seed = e.Result.Provenance.Seed
	return job
}

// JobFor returns the runner's job for a service's visible scenarios, with no seed or target yet.
func JobFor(c *config.Config, service config.Service, set *scenario.Set, lookupEnv func(string) (string, bool)) wire.Job {
	settings := c.Eval
	job := wire.Job{
		Invocation: rand.Text(), Runs: settings.RunsPerScenario, Concurrency: settings.ScenarioConcurrency, Budget: settings.Budget,
		Env: map[string]wire.EnvValue{}, Services: map[string]string{}, DeniedCapabilities: settings.DeniedCapabilities,
		Exec: wire.Exec{Path: os.Getenv("PATH"), Service: service.Name}, Diff: settings.ResponseDiff != config.DiffOff,
		Helpers: set.Helpers, Scenarios: set.Visible, Holdouts: len(set.Holdouts),
	}
	for name, value := range c.Scenario.Env.Resolve(lookupEnv).Values {
		job.Env[name] = wire.EnvValue{Value: value, Secret: c.Scenario.Env[name].From != ""}
	}
	for _, hook := range c.Scenario.Reset {
		job.Resets = append(job.Resets, wire.Reset(hook))
	}
	for _, path := range settings.DiffIgnore {
		job.DiffIgnore = append(job.DiffIgnore, string(path))
	}
	for _, origin := range settings.AllowedOrigins {
		job.AllowedOrigins = append(job.AllowedOrigins, string(origin))
	}
	for name, origin := range settings.Services {
		job.Services[name] = string(origin)
	}
	return job
}

// resolve looks up a table's variables.
func (e *evaluation) resolve(table string, env config.Env) config.ResolvedEnv {
	resolved := env.Resolve(e.LookupEnv)
	for _, name := range resolved.Missing {
		e.warn("%s reads the variable %s, which is not set", table, name)
	}
	return resolved
}

func (e *evaluation) warn(format string, args ...any) {
	e.Result.Warnings = append(e.Result.Warnings, fmt.Sprintf(format, args...))
}
