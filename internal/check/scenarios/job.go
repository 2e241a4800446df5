package scenarios

import (
	"context"
	"crypto/rand"
	"os"

	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/observer"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// JobFor returns the runner's job for a service's visible scenarios, with no seed or target yet.
func JobFor(c *config.Config, service config.Service, set *scenario.Set, lookupEnv func(string) (string, bool)) wire.Job {
	return For(check.Rules{Config: c, Service: service}).job(set, c.Scenario.Env.Resolve(lookupEnv))
}

// JobIn returns the job of an eval, with no target yet. The service is sent its secrets, so they are masked.
func (c Check) JobIn(e *check.Eval) wire.Job {
	job := c.job(e.Given.Set, e.Resolve("[scenario.env]", c.Scenario.Env))
	job.Seed = e.Result.Provenance.Seed
	e.Secrets = append(e.Secrets, job.Secrets()...)
	return job
}

func (c Check) job(set *scenario.Set, env config.ResolvedEnv) wire.Job {
	job := wire.Job{
		Invocation: rand.Text(), Runs: c.Eval.RunsPerScenario, Concurrency: c.Eval.ScenarioConcurrency, Budget: c.Eval.Budget,
		Env: map[string]wire.EnvValue{}, Services: map[string]string{}, DeniedCapabilities: c.Eval.DeniedCapabilities,
		Exec: wire.Exec{Path: os.Getenv("PATH"), Service: c.Service}, Diff: c.Eval.ResponseDiff != config.DiffOff,
		Helpers: set.Helpers, Scenarios: set.Visible, Holdouts: len(set.Holdouts),
	}
	for name, value := range env.Values {
		job.Env[name] = wire.EnvValue{Value: value, Secret: c.Scenario.Env[name].From != ""}
	}
	for _, hook := range c.Scenario.Reset {
		job.Resets = append(job.Resets, wire.Reset(hook))
	}
	for _, path := range c.Eval.DiffIgnore {
		job.DiffIgnore = append(job.DiffIgnore, string(path))
	}
	for _, origin := range c.Eval.AllowedOrigins {
		job.AllowedOrigins = append(job.AllowedOrigins, string(origin))
	}
	for name, origin := range c.Eval.Services {
		job.Services[name] = string(origin)
	}
	return job
}

// RunJob runs a job that has no holdouts, outside an eval. A scenario that cannot load is no error: its result says so.
func RunJob(ctx context.Context, job wire.Job, progress func(done, total int, result wire.FileResult)) ([]wire.FileResult, error) {
	session, err := observer.Start(ctx, observer.Options{Progress: progress}, job)
	if err != nil {
		return nil, err
	}
	defer session.Finish() //nolint:errcheck // Visible has checked every result, and nobody keeps this journal
	return session.Visible()
}
