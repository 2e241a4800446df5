package scenarios

import (
	"cmp"
	"crypto/rand"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// Without runs_per_scenario, each scenario runs leastRuns times, and cheap ones run more often within spareTime.
const (
	leastRuns = 3
	spareTime = 5 * time.Second
)

// JobFor returns the runner's job for a service's visible scenarios, with no seed or target yet.
func JobFor(c *config.Config, service config.Service, set *scenario.Set, lookupEnv func(string) (string, bool)) wire.Job {
	return For(check.Rules{Config: c, Service: service}).job(set, c.Scenario.Env.Resolve(lookupEnv), lookupEnv)
}

// JobIn returns the job of an eval, with no target yet. The service is sent its secrets, so they are masked.
func (c Check) JobIn(e *check.Eval) wire.Job {
	job := c.job(e.Given.Set, e.Resolve("[scenario.env]", c.Scenario.Env), e.LookupEnv)
	job.Seed, job.Restartable = e.Result.Provenance.Seed, c.Restartable
	e.Secrets = append(e.Secrets, job.Secrets()...)
	return job
}

// AuthorsJob returns a job for scenarios that a change's author wrote, with no target yet. They get no secret, no other origin, and
// none of the capabilities in denied. lookupEnv is for the build's secrets, which are only masked.
func (c Check) AuthorsJob(files, helpers []scenario.File, lookupEnv func(string) (string, bool), denied ...string) wire.Job {
	literals := c.Scenario.Env.Resolve(func(string) (string, bool) { return "", false })
	job := c.job(&scenario.Set{Visible: files, Helpers: helpers}, literals, lookupEnv)
	maps.DeleteFunc(job.Env, func(_ string, value wire.EnvValue) bool { return value.Secret })
	job.Services, job.AllowedOrigins, job.Restartable, job.Spare = nil, nil, c.Restartable, 0
	job.DeniedCapabilities = slices.Concat(job.DeniedCapabilities, denied)
	job.Resets = slices.DeleteFunc(job.Resets, func(hook wire.Reset) bool { return hook.Service != "" })
	return job
}

func (c Check) job(set *scenario.Set, env config.ResolvedEnv, lookupEnv func(string) (string, bool)) wire.Job {
	job := wire.Job{
		Invocation: rand.Text(), Runs: cmp.Or(c.Eval.RunsPerScenario, leastRuns),
		Concurrency: c.Eval.ScenarioConcurrency, Budget: c.Eval.Budget,
		Env: map[string]wire.EnvValue{}, Services: map[string]string{}, DeniedCapabilities: c.Eval.DeniedCapabilities,
		Exec: wire.Exec{Path: os.Getenv("PATH"), Service: c.Service}, Diff: c.Eval.ResponseDiff != config.DiffOff,
		Helpers: set.Helpers, Scenarios: set.Visible, Holdouts: len(set.Holdouts),
		Masked: c.BuildEnv.Resolve(lookupEnv).Secrets, // a build may leave them where the service finds them
	}
	if c.Eval.RunsPerScenario == 0 {
		job.Spare = min(spareTime, c.Eval.Budget/10)
	}
	for _, name := range c.Stubs {
		// A call does not say which run it belongs to, so a side can have only one run at a time.
		job.Stubs, job.Concurrency = append(job.Stubs, string(name)), 1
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
