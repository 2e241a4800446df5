package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/sigil-ci/sigil-ci/internal/record"
	"github.com/sigil-ci/sigil-ci/internal/report/calibration"
	"github.com/sigil-ci/sigil-ci/ledger"
)

func trustCommand(out *console, open *wiring) *cobra.Command {
	show := calibrationCommand(out, open, &cobra.Command{
		Use:     "show",
		Short:   "Show the trust level, the gate's verdicts against what people did, and the share that merged unread",
		Example: "  sigil-ci trust show --service api\n  sigil-ci trust show --format html > trust.html",
	}, func(r calibration.Record) printable { return r.Summary() })
	history := calibrationCommand(out, open, &cobra.Command{
		Use:     "history",
		Short:   "List the changes of level, and the samples, incidents, freezes and overrides behind them",
		Example: "  sigil-ci trust history --service api --format json",
	}, func(r calibration.Record) printable { return r.History() })
	return group("trust", "See whether the gate deserves to merge", show, history)
}

// calibrationCommand prints one view of each service's record. The HTML report holds both.
func calibrationCommand(out *console, open *wiring, cmd *cobra.Command, view func(calibration.Record) printable) *cobra.Command {
	formatFlag(cmd, out, formatHTML)
	service, controlRef := serviceFlag(cmd), controlRefFlag(cmd)
	cmd.Args = takes()
	return withRun(cmd, func(ctx context.Context, _ []string) error {
		j, err := open.currentJudge(ctx, *controlRef)
		if err != nil {
			return err
		}
		services, err := j.Rules.Services(*service)
		if err != nil {
			return err
		}
		book, err := open.ledger(ctx, j)
		if err != nil {
			return err
		}
		tip, err := book.Sync(ctx)
		if err != nil {
			return err
		}
		home := j.Clone.OriginPage(ctx)
		var records []calibration.Record
		for _, service := range services {
			entries, err := tip.Entries(ctx, ledger.Filter{Service: service.Name})
			if err != nil {
				return err
			}
			records = append(records, calibration.Record{
				Service: service.Name, Mode: service.Policy.Mode, Policy: record.TrustPolicy(service),
				Entries: entries, Home: home, Now: j.Now(),
			})
		}
		if out.format == formatHTML {
			return calibration.WriteHTML(out.stdout, records)
		}
		for _, r := range records {
			err = errors.Join(err, out.print(view(r)))
		}
		return err
	})
}
