package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/sigil-ci/sigil-ci/internal/record"
	"github.com/sigil-ci/sigil-ci/internal/report/calibration"
	"github.com/sigil-ci/sigil-ci/ledger"
)

const formatHTML = "html"

func (in *invocation) trustCommand() *cobra.Command {
	show := in.calibrationCommand(&cobra.Command{
		Use:     "show",
		Short:   "Show the trust level, and the gate's verdicts against what people did",
		Example: "  sigil-ci trust show --service api\n  sigil-ci trust show --format html > trust.html",
	}, func(r calibration.Record) printable { return r.Summary() })
	history := in.calibrationCommand(&cobra.Command{
		Use:     "history",
		Short:   "List the changes of level, and the samples, incidents, freezes and overrides behind them",
		Example: "  sigil-ci trust history --service api --format json",
	}, func(r calibration.Record) printable { return r.History() })
	return group("trust", "See whether the gate deserves to merge", show, history)
}

// calibrationCommand prints one view of each service's record. The HTML report holds both.
func (in *invocation) calibrationCommand(cmd *cobra.Command, view func(calibration.Record) printable) *cobra.Command {
	var s scope
	s.register(cmd)
	format := formatFlag(cmd, formatHTML)
	cmd.Args = takes()
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		j, err := in.currentJudge(ctx, s)
		if err != nil {
			return err
		}
		services, err := j.Rules.Services(s.service)
		if err != nil {
			return err
		}
		book, err := in.readableLedger(ctx, j)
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
				Service: service.Name, Mode: service.Policy.Mode, Policy: record.TrustPolicy(service), Entries: entries, Home: home, Now: in.Now(),
			})
		}
		if format.value == formatHTML {
			return calibration.WriteHTML(in.Stdout, records)
		}
		for _, record := range records {
			err = errors.Join(err, in.print(format, view(record)))
		}
		return err
	}
	return cmd
}
