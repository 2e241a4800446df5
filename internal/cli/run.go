package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
	"github.com/sigil-ci/sigil-ci/internal/check/scenarios"
	"github.com/sigil-ci/sigil-ci/internal/cli/workbench"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/engine"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

func selectionFlags(cmd *cobra.Command, s *workbench.Selection) {
	cmd.Flags().StringArrayVar(&s.Filters, "filter", nil, "only scenarios with this in their id or title, or whose id fits this glob")
	cmd.Flags().StringSliceVar(&s.Tags, "tag", nil, "only scenarios with one of these tags")
	cmd.Flags().StringSliceVar(&s.ExcludeTags, "exclude-tag", nil, "no scenario with one of these tags")
	cmd.Flags().StringVar(&s.Feature, "feature", "", "only scenarios that await this feature; in a run, they then have to pass")
}

func seedFlag(cmd *cobra.Command, s *workbench.Selection) {
	cmd.Flags().StringVar(&s.Seed, "seed", "", "the seed of generated values (default: a new one)")
}

func resultsFormatFlags(cmd *cobra.Command, out *console) {
	formatFlag(cmd, out, formatJUnit)
	asJSON := cmd.Flags().Bool("json", false, "short for --format json")
	cmd.MarkFlagsMutuallyExclusive("format", "json")
	cmd.PreRun = func(*cobra.Command, []string) {
		if *asJSON {
			out.format = formatJSON
		}
	}
}

// runFlags are what a config would say, for a command that has none.
type runFlags struct {
	endpoints, env, resets, origins, denied []string
}

func runCommand(env environment, out *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run PATH... --endpoint URL",
		Short: "Run scenarios against a service that is already up",
		Long: `Run scenario files, or folders of them, once against a URL. It needs no config and no git.

Exit codes: 0 all pass, 1 some fail, 2 none matched, 3 bad usage.`,
		Example: `  sigil-ci run scenarios/api --endpoint http://localhost:8080
  sigil-ci run scenarios/api --endpoint http://localhost:8080 --tag smoke --format junit > report.xml`,
	}
	var flags runFlags
	var selection workbench.Selection
	selectionFlags(cmd, &selection)
	seedFlag(cmd, &selection)
	resultsFormatFlags(cmd, out)
	cmd.Flags().StringArrayVar(&flags.endpoints, "endpoint", nil, "the service's URL (required); NAME=URL adds one for sigil.service")
	cmd.Flags().StringArrayVar(&flags.env, "env", nil, "NAME=VALUE for sigil.env; NAME alone copies your variable, and masks it")
	cmd.Flags().StringArrayVar(&flags.resets, "reset", nil, "a request before each scenario, as METHOD:/path")
	libDir := cmd.Flags().String("lib-dir", "", "the helpers' folder (default: the nearest lib above a scenario)")
	cmd.Flags().StringSliceVar(&flags.origins, "allow-origin", nil, "a further origin that scenarios may call")
	cmd.Flags().StringSliceVar(&flags.denied, "deny-capability", nil, "a capability that no scenario may use")
	return withRun(cmd, func(ctx context.Context, paths []string) error {
		job, err := flags.job(env)
		if err == nil && len(paths) == 0 {
			err = errors.New("run needs a scenario file or a folder")
		}
		if err != nil {
			return usageError(cmd, err)
		}
		suites, err := workbench.Find(env.dir, paths, *libDir)
		if err != nil {
			return err
		}
		results := workbench.NewResults("", "")
		for _, suite := range suites {
			job.Scenarios, job.Helpers = suite.Scenarios, suite.Helpers
			if err := runInto(ctx, out, results, selection.Apply(ctx, job), nil); err != nil {
				return err
			}
		}
		return printResults(out, selection, results)
	})
}

var (
	namedEndpoint = lazyregexp.New(`^([\w.-]+)=(.*)$`)
	resetHook     = lazyregexp.New(`^(?i)(?:(GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS):)?(/.*)$`)
)

func (f runFlags) job(env environment) (wire.Job, error) {
	job := wire.Job{
		Invocation: rand.Text(), Runs: 1, Concurrency: 1, Budget: 24 * time.Hour, AllowedOrigins: f.origins, DeniedCapabilities: f.denied,
		Env: map[string]wire.EnvValue{}, Services: map[string]string{},
		Exec: wire.Exec{Path: env.get("PATH"), Scratch: env.get("TMPDIR"), Dir: env.dir},
	}
	for _, endpoint := range f.endpoints {
		if m := namedEndpoint.FindStringSubmatch(endpoint); m != nil {
			job.Services[m[1]] = m[2]
		} else {
			job.Targets = append(job.Targets, wire.Target{Origin: endpoint})
		}
	}
	if len(job.Targets) != 1 {
		return job, errors.New("run needs one --endpoint URL without a name")
	}
	for _, pair := range f.env {
		name, value, given := strings.Cut(pair, "=")
		if !given {
			var set bool
			if value, set = env.lookup(name); !set {
				return job, fmt.Errorf("--env %s names a variable that is not set", name)
			}
		}
		job.Env[name] = wire.EnvValue{Value: value, Secret: !given}
	}
	for _, hook := range f.resets {
		m := resetHook.FindStringSubmatch(hook)
		if m == nil {
			return job, fmt.Errorf("--reset %q is not of the form POST:/reset", hook)
		}
		job.Resets = append(job.Resets, wire.Reset{Method: m[1], Path: m[2]})
	}
	for _, name := range f.denied {
		if !engine.KnowsCapability(name) {
			return job, fmt.Errorf("unknown capability %q (want http, property or exec)", name)
		}
	}
	return job, job.Validate()
}

func runInto(ctx context.Context, out *console, results *workbench.Results, job wire.Job, keeper *scenarios.Keeper) error {
	results.Seed = job.Seed
	if len(job.Scenarios) == 0 {
		return nil
	}
	defer out.clearBar()
	progress := func(done, total int, result wire.FileResult) {
		if total > workbench.MaxListed {
			out.countOnBar(done, total, result.ID)
		} else {
			out.showBar(done-1, total, result.ID)
		}
	}
	files, err := scenarios.RunJob(ctx, job, keeper, progress)
	results.Add(files)
	return err
}

func printResults(out *console, chosen workbench.Selection, all ...*workbench.Results) (err error) {
	total := 0
	for _, results := range all {
		if chosen.Feature == "" {
			results.Excuse()
		}
		total += results.Counts.Total
		out.exitIf(results.Counts.Failed > 0, exitFail)
	}
	out.exitIf(total == 0, exitIncomplete)
	if out.format == formatJUnit {
		return workbench.WriteJUnit(out.stdout, all...)
	}
	for _, results := range all {
		err = errors.Join(err, out.print(results))
	}
	return err
}
