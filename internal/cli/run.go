package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sigil-ci/sigil-ci/internal/check/scenarios"
	"github.com/sigil-ci/sigil-ci/internal/cli/workbench"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

const formatJUnit = "junit"

// choosing is the flags that pick scenarios, and the seed that they run with.
type choosing struct {
	workbench.Selection
	seed string
}

func (c *choosing) register(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&c.Filters, "filter", nil, "only scenarios with this in their id or title, or whose id fits this glob")
	cmd.Flags().StringSliceVar(&c.Tags, "tag", nil, "only scenarios with one of these tags")
	cmd.Flags().StringSliceVar(&c.ExcludeTags, "exclude-tag", nil, "no scenario with one of these tags")
}

func (c *choosing) registerWithSeed(cmd *cobra.Command) {
	c.register(cmd)
	cmd.Flags().StringVar(&c.seed, "seed", "", "the seed of generated values (default: a new one)")
}

func (c *choosing) apply(ctx context.Context, job wire.Job) wire.Job {
	c.seed = cmp.Or(c.seed, strings.ToLower(rand.Text()[:8]))
	job.Seed = c.seed
	return c.Apply(ctx, job)
}

func resultsFormat(cmd *cobra.Command) func() *choice {
	format, json := formatFlag(cmd, formatJUnit), cmd.Flags().Bool("json", false, "short for --format json")
	cmd.MarkFlagsMutuallyExclusive("format", "json")
	return func() *choice {
		if *json {
			format.value = formatJSON
		}
		return format
	}
}

// runFlags are what a config would say, for a command that has none.
type runFlags struct {
	endpoints, env, resets, origins, denied []string
	libDir                                  string
}

func (in *invocation) runCommand() *cobra.Command {
	var (
		flags  runFlags
		chosen choosing
	)
	cmd := &cobra.Command{
		Use:   "run PATH... --endpoint URL",
		Short: "Run scenarios against a service that is already up",
		Long: `Run scenario files, or folders of them, once against a URL. It needs no config and no git.

Exit codes: 0 all pass, 1 some fail, 2 none matched, 3 bad usage.`,
		Example: `  sigil-ci run scenarios/api --endpoint http://localhost:8080
  sigil-ci run scenarios/api --endpoint http://localhost:8080 --tag smoke --format junit > report.xml`,
	}
	chosen.registerWithSeed(cmd)
	format := resultsFormat(cmd)
	cmd.Flags().StringArrayVar(&flags.endpoints, "endpoint", nil, "the service's URL (required); NAME=URL adds one for sigil.service")
	cmd.Flags().StringArrayVar(&flags.env, "env", nil, "NAME=VALUE for sigil.env; NAME alone copies your variable, and masks it")
	cmd.Flags().StringArrayVar(&flags.resets, "reset", nil, "a request before each scenario, as METHOD:/path")
	cmd.Flags().StringVar(&flags.libDir, "lib-dir", "", "the helpers' folder (default: the nearest lib above a scenario)")
	cmd.Flags().StringSliceVar(&flags.origins, "allow-origin", nil, "a further origin that scenarios may call")
	cmd.Flags().StringSliceVar(&flags.denied, "deny-capability", nil, "a capability that no scenario may use")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		job, err := in.jobFrom(flags)
		if err == nil && len(paths) == 0 {
			err = errors.New("run needs a scenario file or a folder")
		}
		if err != nil {
			return usageError(cmd, err)
		}
		suites, err := workbench.Find(in.Dir, paths, flags.libDir)
		if err != nil {
			return err
		}
		results := workbench.NewResults("", "")
		for _, suite := range suites {
			job.Scenarios, job.Helpers = suite.Scenarios, suite.Helpers
			if err := in.runInto(cmd.Context(), results, chosen.apply(cmd.Context(), job)); err != nil {
				return err
			}
		}
		return in.printResults(format(), results)
	}
	return cmd
}

var (
	namedEndpoint = regexp.MustCompile(`^([\w.-]+)=(.*)$`)
	resetHook     = regexp.MustCompile(`^(?i)(?:(GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS):)?(/.*)$`)
)

func (in *invocation) jobFrom(f runFlags) (wire.Job, error) {
	job := wire.Job{
		Invocation: rand.Text(), Runs: 1, Concurrency: 1, Budget: 24 * time.Hour, AllowedOrigins: f.origins, DeniedCapabilities: f.denied,
		Env: map[string]wire.EnvValue{}, Services: map[string]string{}, Exec: wire.Exec{Path: in.getenv("PATH"), Scratch: in.getenv("TMPDIR"), Dir: in.Dir},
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
		set := true
		if !given {
			value, set = in.LookupEnv(name)
		}
		if job.Env[name] = (wire.EnvValue{Value: value, Secret: !given}); !set {
			return job, fmt.Errorf("--env %s names a variable that is not set", name)
		}
	}
	for _, hook := range f.resets {
		m := resetHook.FindStringSubmatch(hook)
		if m == nil {
			return job, fmt.Errorf("--reset %q is not of the form POST:/reset", hook)
		}
		job.Resets = append(job.Resets, wire.Reset{Method: m[1], Path: m[2]})
	}
	for _, name := range f.denied {
		if !runner.KnowsCapability(name) {
			return job, fmt.Errorf("unknown capability %q (want http, property or exec)", name)
		}
	}
	return job, job.Validate()
}

func (in *invocation) runInto(ctx context.Context, results *workbench.Results, job wire.Job) error {
	if results.Seed = job.Seed; len(job.Scenarios) == 0 {
		return nil
	}
	bar := in.newBar()
	defer bar.clear()
	files, err := scenarios.RunJob(ctx, job, func(done, total int, result wire.FileResult) { bar.show(done-1, total, result.ID) })
	results.Add(files)
	return err
}

func (in *invocation) printResults(format *choice, all ...*workbench.Results) (err error) {
	total := 0
	for _, results := range all {
		if total += results.Counts.Total; results.Counts.Failed > 0 {
			in.exit = exitFail
		}
		if format.value != formatJUnit {
			err = errors.Join(err, in.print(format, results))
		}
	}
	if total == 0 {
		in.exit = exitIncomplete
	}
	if format.value == formatJUnit {
		return workbench.WriteJUnit(in.Stdout, all...)
	}
	return err
}
