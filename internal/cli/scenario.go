package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/check/holdouts"
	"github.com/sigil-ci/sigil-ci/internal/check/scenarios"
	"github.com/sigil-ci/sigil-ci/internal/cli/strength"
	"github.com/sigil-ci/sigil-ci/internal/cli/workbench"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/eval"
	"github.com/sigil-ci/sigil-ci/internal/judge"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

func scenarioCommand(env environment, out *console, open *wiring) *cobra.Command {
	return group("scenario", "Work on the scenarios and holdouts in your working tree",
		scenarioRunCommand(out, open), scenarioListCommand(out, open), scenarioLintCommand(out, open), strengthCommand(out, open),
		sealCommand(env, out), openCommand(env, out), editCommand(env, out))
}

// scenarioOptions say which of the working tree's scenarios a command takes, and where they run.
type scenarioOptions struct {
	selection workbench.Selection
	service   *string
	holdouts  bool
	// starts is set for a command that needs the service to run.
	starts   bool
	endpoint string
}

func scenarioFlags(cmd *cobra.Command) *scenarioOptions {
	o := &scenarioOptions{service: serviceFlag(cmd)}
	cmd.Flags().BoolVar(&o.holdouts, "holdouts", false, "open the holdouts with your key, and take them too")
	cmd.Args = takes()
	return o
}

// deployFlags are scenarioFlags for a command that starts the service.
func deployFlags(cmd *cobra.Command) *scenarioOptions {
	o := scenarioFlags(cmd)
	o.starts = true
	selectionFlags(cmd, &o.selection)
	seedFlag(cmd, &o.selection)
	cmd.Flags().StringVar(&o.endpoint, "endpoint", "", "a service that is already up, in place of building and starting one")
	return o
}

// eachService calls use with each service's scenarios, as a job that has no target yet.
func (o *scenarioOptions) eachService(ctx context.Context, open *wiring, use func(*judge.Judge, config.Service, wire.Job) error) error {
	return open.withWorkingJudge(ctx, evalOptions{prEndpoint: o.endpoint}, func(j *judge.Judge) error {
		services, err := j.Rules.Services(*o.service)
		if err != nil {
			return err
		}
		for _, service := range services {
			set, err := j.Rules.Scenarios(ctx, service)
			if err != nil {
				return err
			}
			// Among several services, a library with no scenarios is passed over.
			if o.starts && o.endpoint == "" && service.Deploy.Backend == config.BackendNone {
				if len(services) == 1 || len(set.Visible) > 0 {
					return noService(service)
				}
				continue
			}
			job := scenarios.JobFor(j.Rules.Config, service, set, open.env.lookup)
			if o.holdouts && j.Identity == nil {
				return j.NoIdentity
			}
			if o.holdouts {
				hidden, helpers, err := holdouts.Open(j.Identity, set)
				if err != nil {
					return fmt.Errorf("open the holdouts: %w", err)
				}
				job.Scenarios, job.Helpers, job.Holdouts = slices.Concat(job.Scenarios, hidden), slices.Concat(job.Helpers, helpers), 0
			}
			if err := use(j, service, o.selection.Apply(ctx, job)); err != nil {
				return err
			}
		}
		return nil
	})
}

// deploy calls use once the working tree is up, with the chosen scenarios pointed at it.
func (o *scenarioOptions) deploy(ctx context.Context, j *judge.Judge, s config.Service, chosen wire.Job, use eval.Use) error {
	s.Checks = nil // only scenarios run
	if o.endpoint != "" {
		s.Deploy = config.Deploy{
			Backend: config.BackendExternal, HealthCheck: s.Deploy.HealthCheck,
			StartupTimeout: s.Deploy.StartupTimeout, HealthTimeout: s.Deploy.HealthTimeout,
		}
	} else if s.Deploy.Backend == config.BackendExternal {
		return fmt.Errorf("%s uses the external backend, so it needs --endpoint URL", s.Name)
	}
	return j.Solo(ctx, s, func(job wire.Job, keeper *scenarios.Keeper) error {
		job.Scenarios, job.Helpers, job.Seed = chosen.Scenarios, chosen.Helpers, chosen.Seed
		return use(job, keeper)
	})
}

// run starts the working tree, if any scenario is chosen, and runs each once.
func (o *scenarioOptions) run(
	ctx context.Context, out *console, j *judge.Judge, s config.Service, chosen wire.Job,
) (*workbench.Results, error) {
	results := workbench.NewResults(s.Name, chosen.Seed)
	if len(chosen.Scenarios) == 0 {
		return results, nil
	}
	return results, o.deploy(ctx, j, s, chosen, func(job wire.Job, keeper *scenarios.Keeper) error {
		return runInto(ctx, out, results, job, keeper)
	})
}

func noService(s config.Service) error {
	return hint.With(fmt.Errorf(`scenarios need a service, and %s has backend = "none", which starts none`, s.Name),
		"run its [[checks]] with sigil-ci check; for scenarios, choose another backend in [deploy], or pass --endpoint URL")
}

func scenarioRunCommand(out *console, open *wiring) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Build and start the working tree, and run its scenarios once",
		Long: `Deploy the working tree as its config says, committed or not, and run its scenarios once.

Exit codes: 0 all pass, 1 some fail, 2 none matched, 3 it did not start, or bad usage.`,
		Example: "  sigil-ci scenario run\n  sigil-ci scenario run --filter refund",
	}
	resultsFormatFlags(cmd, out)
	o := deployFlags(cmd)
	return withRun(cmd, func(ctx context.Context, _ []string) error {
		var all []*workbench.Results
		err := o.eachService(ctx, open, func(j *judge.Judge, service config.Service, chosen wire.Job) error {
			results, err := o.run(ctx, out, j, service, chosen)
			all = append(all, results)
			return err
		})
		if err != nil {
			return err
		}
		return printResults(out, o.selection, all...)
	})
}

func scenarioListCommand(out *console, open *wiring) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the scenarios, and the features that they await",
		Long: `List the working tree's scenarios, with those that await a feature under its name. A feature is
listed for as long as its scenarios say so. --pending runs them, and so leaves out what is built.`,
		Example: "  sigil-ci scenario list --tag payment\n  sigil-ci scenario list --pending --format json",
	}
	formatFlag(cmd, out)
	o := scenarioFlags(cmd)
	selectionFlags(cmd, &o.selection)
	pending := cmd.Flags().Bool("pending", false, "start the working tree, and list only the awaiting scenarios that still fail")
	return withRun(cmd, func(ctx context.Context, _ []string) error {
		return o.eachService(ctx, open, func(j *judge.Judge, service config.Service, job wire.Job) error {
			files := runner.Inspect(ctx, job)
			if !*pending {
				return out.print(workbench.List(service.Name, files, job.Holdouts))
			}
			job.Scenarios = nil
			for _, file := range files {
				if file.Meta.Awaiting != "" {
					job.Scenarios = append(job.Scenarios, file.File)
				}
			}
			results, err := o.run(ctx, out, j, service, job)
			if err != nil {
				return err
			}
			results.Excuse()
			return out.print(workbench.Pending(results, job.Holdouts))
		})
	})
}

func scenarioLintCommand(out *console, open *wiring) *cobra.Command {
	cmd := &cobra.Command{
		Use: "lint", Short: "Find mistakes in scenarios without running them", Example: "  sigil-ci scenario lint --holdouts",
		Long: "Find mistakes in scenarios and helpers without starting the service.\n\nExit codes: 0 no error, 1 an error, 3 bad usage.",
	}
	formatFlag(cmd, out)
	o := scenarioFlags(cmd)
	return withRun(cmd, func(ctx context.Context, _ []string) error {
		return o.eachService(ctx, open, func(j *judge.Judge, service config.Service, job wire.Job) error {
			set, err := j.Rules.Scenarios(ctx, service)
			if err != nil {
				return err
			}
			lint := workbench.LintOf(service.Name, runner.Inspect(ctx, job), set)
			out.exitIf(lint.Errors > 0, exitFail)
			return out.print(lint)
		})
	})
}

func strengthCommand(out *console, open *wiring) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "strength",
		Short: "Measure which broken replies the scenarios would notice",
		Long: `Start the working tree once, and run its scenarios through a proxy that spoils one reply at a
time: a wrong status, a dropped field, a changed value or an emptied list. What no scenario
catches is what an ALLOW does not cover.`,
		Example: "  sigil-ci scenario strength\n  sigil-ci scenario strength --max-faults 100 --seed 1 --format json",
	}
	formatFlag(cmd, out)
	o := deployFlags(cmd)
	budget := cmd.Flags().Duration("budget", 5*time.Minute, "the time after which no further fault is tried")
	maxFaults := cmd.Flags().Int("max-faults", 0, "try no more than this many, drawn by the seed (default: all)")
	return withRun(cmd, func(ctx context.Context, _ []string) error {
		if *budget <= 0 || *maxFaults < 0 {
			return usagef(cmd, "--budget and --max-faults must be above 0")
		}
		return o.eachService(ctx, open, func(j *judge.Judge, service config.Service, chosen wire.Job) error {
			return o.deploy(ctx, j, service, chosen, func(job wire.Job, _ *scenarios.Keeper) error {
				measured, err := strength.Measure(ctx, job, strength.Options{Budget: *budget, MaxFaults: *maxFaults, Progress: out.showBar})
				out.clearBar()
				if err != nil {
					return err
				}
				return out.print(measured)
			})
		})
	})
}
