package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/record/history"
	"github.com/sigil-ci/sigil-ci/internal/report"
)

const maxBacktest = 10_000

func (in *invocation) backtestCommand() *cobra.Command {
	var (
		s    scope
		last int
	)
	cmd := &cobra.Command{
		Use:   "backtest",
		Short: "Show what the gate would have said of the last merged changes",
		Long: `Run today's scenarios and policy over the last changes of the control branch, and set
the verdicts against which changes were later reverted. It needs only git, and earns no
trust. After an interruption, the same command goes on where it stopped.`,
		Example: `  sigil-ci backtest --last 50
  sigil-ci backtest --last 20 --control-ref HEAD   # with rules that are committed and not yet merged`,
		Args: takes(),
	}
	s.register(cmd)
	format, noSandbox := formatFlag(cmd), noSandboxFlag(cmd)
	cmd.Flags().IntVar(&last, "last", 20, "how many changes")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if last < 1 || last > maxBacktest {
			return usageError(cmd, fmt.Errorf("--last must be from 1 to %d", maxBacktest))
		}
		j, err := in.localJudge(cmd.Context(), s, evalFlags{})
		if err != nil {
			return err
		}
		services, err := j.Rules.Services(s.service)
		if err = errors.Join(j.Rules.Unconfigured, err); err != nil {
			return err
		}
		j.Host.Progress, j.Host.NoSandbox = func(string) {}, noSandbox()
		for _, service := range services {
			if service.Deploy.Backend == config.BackendExternal {
				return hint.With(fmt.Errorf("%s uses the external backend, which cannot start an old commit", service.Name), "choose another service with --service")
			}
			lack, err := j.Host.CheckSandbox(cmd.Context(), service.Deploy)
			if err != nil {
				return err
			}
			if lack != nil {
				in.progress("warning: the changes run without a sandbox, with your own access to this machine")
			}
			bar := in.newBar()
			test, err := j.Backtest(cmd.Context(), service, last, func(done, total int, step history.Step) {
				bar.show(done, total, fmt.Sprintf("%s %s %s", service.Name, report.Short(step.Commit), step.Subject))
			})
			if bar.clear(); err != nil {
				in.progress("the finished changes are kept; run the same command to go on")
				return err
			}
			if err := in.print(format, test); err != nil {
				return err
			}
		}
		return nil
	}
	return cmd
}
