package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/judge"
)

const maxBacktest = 10_000

func backtestCommand(out *console, open *wiring) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backtest",
		Short: "Show what the gate would have said of the last merged changes",
		Long: `Run today's checks and policy over the last changes of the control branch. It shows how many
would have merged unread, why the rest would not, which were later reverted or repaired, and
how long trust would take at this pace. It needs only git, and earns no trust.
After an interruption, the same command goes on where it stopped.`,
		Example: `  sigil-ci backtest --last 50
  sigil-ci backtest --last 20 --control-ref HEAD   # with rules that are committed and not yet merged`,
		Args: takes(),
	}
	formatFlag(cmd, out)
	service, controlRef, noSandbox := serviceFlag(cmd), controlRefFlag(cmd), noSandboxFlag(cmd)
	last := cmd.Flags().Int("last", 20, "how many changes")
	return withRun(cmd, func(ctx context.Context, _ []string) error {
		if *last < 1 || *last > maxBacktest {
			return usagef(cmd, "--last must be from 1 to %d", maxBacktest)
		}
		j, err := open.localJudge(ctx, *controlRef, evalOptions{})
		if err != nil {
			return err
		}
		services, err := j.Rules.Services(*service)
		if err = errors.Join(j.Rules.Unconfigured, err); err != nil {
			return err
		}
		j.Host.NoSandbox = noSandbox()
		for _, service := range services {
			if err := backtest(ctx, out, j, service, *last); err != nil {
				return err
			}
		}
		return nil
	})
}

func backtest(ctx context.Context, out *console, j *judge.Judge, service config.Service, last int) error {
	if service.Deploy.Backend == config.BackendExternal {
		return hint.With(fmt.Errorf("%s uses the external backend, which cannot start an old commit", service.Name),
			"choose another service with --service")
	}
	lack, err := j.Host.CheckSandbox(ctx, service)
	if err != nil {
		return err
	}
	if lack != nil {
		out.progress("warning: the changes run without a sandbox, with your own access to this machine")
	}
	progress := &backtestProgress{out: out, service: service.Name}
	j.Host.Progress = progress.stage
	test, err := j.Backtest(ctx, service, last, progress.change)
	progress.end()
	if err != nil {
		out.progress("the finished changes are kept; run the same command to go on")
		return err
	}
	return out.print(test)
}
