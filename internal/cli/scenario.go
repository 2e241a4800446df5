package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/sigil-ci/sigil-ci/internal/check/holdouts"
	"github.com/sigil-ci/sigil-ci/internal/check/scenarios"
	"github.com/sigil-ci/sigil-ci/internal/cli/strength"
	"github.com/sigil-ci/sigil-ci/internal/cli/workbench"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/judge"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

func (in *invocation) scenarioCommand() *cobra.Command {
	return group("scenario", "Work on the scenarios and holdouts in your working tree",
		in.scenarioRunCommand(), in.scenarioListCommand(), in.scenarioLintCommand(), in.strengthCommand(), in.sealCommand(), in.openCommand(), in.editCommand())
}

// bench is the flags of a command that works on the working tree's scenarios.
type bench struct {
	choosing
	service, endpoint string
	holdouts          bool
}

func (b *bench) registerScope(cmd *cobra.Command) {
	cmd.Flags().StringVar(&b.service, "service", "", "the service (default: default_service, else every service)")
	cmd.Flags().BoolVar(&b.holdouts, "holdouts", false, "open the holdouts with your key, and take them too")
	cmd.Args = takes()
}

func (b *bench) registerDeployed(cmd *cobra.Command) {
	b.registerScope(cmd)
	b.registerWithSeed(cmd)
	cmd.Flags().StringVar(&b.endpoint, "endpoint", "", "a service that is already up, in place of building and starting one")
}

// eachService calls use with each service's scenarios, as a job that has no target yet.
func (in *invocation) eachService(ctx context.Context, b *bench, use func(*judge.Judge, config.Service, wire.Job) error) error {
	j, remove, err := in.workingJudge(ctx, evalFlags{prEndpoint: b.endpoint})
	if err != nil {
		return err
	}
	defer remove()
	services, err := j.Rules.Services(b.service)
	for _, service := range services {
		set, err := j.Rules.Scenarios(ctx, service)
		if err != nil {
			return err
		}
		job := scenarios.JobFor(j.Rules.Config, service, set, in.LookupEnv)
		if b.holdouts && j.Identity == nil {
			return j.NoIdentity
		}
		if b.holdouts {
			hidden, helpers, err := holdouts.Open(j.Identity, set)
			if err != nil {
				return fmt.Errorf("open the holdouts: %w", err)
			}
			job.Scenarios, job.Helpers, job.Holdouts = slices.Concat(job.Scenarios, hidden), slices.Concat(job.Helpers, helpers), 0
		}
		if err := use(j, service, b.apply(ctx, job)); err != nil {
			return err
		}
	}
	return err
}

// deployed calls use once the working tree is up, with the chosen scenarios pointed at it.
func (b *bench) deployed(ctx context.Context, j *judge.Judge, service config.Service, chosen wire.Job, use func(wire.Job) error) error {
	if b.endpoint != "" {
		service.Deploy = config.Deploy{Backend: config.BackendExternal, HealthCheck: service.Deploy.HealthCheck, StartupTimeout: service.Deploy.StartupTimeout, HealthTimeout: service.Deploy.HealthTimeout}
	} else if service.Deploy.Backend == config.BackendExternal {
		return fmt.Errorf("%s uses the external backend, so it needs --endpoint URL", service.Name)
	}
	return j.Solo(ctx, service, func(job wire.Job) error {
		job.Scenarios, job.Helpers, job.Seed = chosen.Scenarios, chosen.Helpers, chosen.Seed
		return use(job)
	})
}

func (in *invocation) scenarioRunCommand() *cobra.Command {
	var b bench
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Build and start the working tree, and run its scenarios once",
		Long: `Deploy the working tree as its config says, committed or not, and run its scenarios once.

Exit codes: 0 all pass, 1 some fail, 2 none matched, 3 it did not start, or bad usage.`,
		Example: "  sigil-ci scenario run\n  sigil-ci scenario run --filter refund",
	}
	b.registerDeployed(cmd)
	format := resultsFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		var all []*workbench.Results
		err := in.eachService(ctx, &b, func(j *judge.Judge, service config.Service, chosen wire.Job) error {
			results := workbench.NewResults(service.Name, chosen.Seed)
			if all = append(all, results); len(chosen.Scenarios) == 0 {
				return nil
			}
			return b.deployed(ctx, j, service, chosen, func(job wire.Job) error { return in.runInto(ctx, results, job) })
		})
		if err != nil {
			return err
		}
		return in.printResults(format(), all...)
	}
	return cmd
}

func (in *invocation) scenarioListCommand() *cobra.Command {
	var b bench
	cmd := &cobra.Command{Use: "list", Short: "List the scenarios, with their priorities and tags", Example: "  sigil-ci scenario list --tag payment"}
	b.registerScope(cmd)
	b.register(cmd)
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return in.eachService(cmd.Context(), &b, func(_ *judge.Judge, service config.Service, job wire.Job) error {
			return in.print(format, workbench.List(service.Name, runner.Inspect(cmd.Context(), job), job.Holdouts))
		})
	}
	return cmd
}

func (in *invocation) scenarioLintCommand() *cobra.Command {
	var b bench
	cmd := &cobra.Command{
		Use: "lint", Short: "Find mistakes in scenarios without running them", Example: "  sigil-ci scenario lint --holdouts",
		Long: "Find mistakes in scenarios and helpers without starting the service.\n\nExit codes: 0 no error, 1 an error, 3 bad usage.",
	}
	b.registerScope(cmd)
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return in.eachService(cmd.Context(), &b, func(_ *judge.Judge, service config.Service, job wire.Job) error {
			lint := workbench.LintOf(service.Name, runner.Inspect(cmd.Context(), job))
			if lint.Errors > 0 {
				in.exit = exitFail
			}
			return in.print(format, lint)
		})
	}
	return cmd
}

func (in *invocation) strengthCommand() *cobra.Command {
	var (
		b       bench
		options strength.Options
	)
	cmd := &cobra.Command{
		Use:   "strength",
		Short: "Measure which broken replies the scenarios would notice",
		Long: `Start the working tree once, and run its scenarios through a proxy that spoils one reply at a
time: a wrong status, a dropped field, a changed value or an emptied list. What no scenario
catches is what an ALLOW does not cover.`,
		Example: "  sigil-ci scenario strength\n  sigil-ci scenario strength --max-faults 100 --seed 1 --format json",
	}
	b.registerDeployed(cmd)
	format := formatFlag(cmd)
	cmd.Flags().DurationVar(&options.Budget, "budget", 5*time.Minute, "the time after which no further fault is tried")
	cmd.Flags().IntVar(&options.MaxFaults, "max-faults", 0, "try no more than this many, drawn by the seed (default: all)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if options.Budget <= 0 || options.MaxFaults < 0 {
			return usageError(cmd, errors.New("--budget and --max-faults must be above 0"))
		}
		ctx, bar := cmd.Context(), in.newBar()
		options.Progress = bar.show
		return in.eachService(ctx, &b, func(j *judge.Judge, service config.Service, chosen wire.Job) error {
			return b.deployed(ctx, j, service, chosen, func(job wire.Job) error {
				measured, err := strength.Measure(ctx, job, options)
				if bar.clear(); err != nil {
					return err
				}
				return in.print(format, measured)
			})
		})
	}
	return cmd
}
