package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/judge"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/ledger"
)

func ledgerCommand(env environment, out *console, open *wiring) *cobra.Command {
	return group("ledger", "Read, check and mend the signed ledger",
		ledgerListCommand(env, out, open), ledgerVerifyCommand(out, open), ledgerRepairCommand(out, open))
}

// withLedger gives a command an action on the ledger, as the control ref now configures it.
func withLedger(cmd *cobra.Command, open *wiring, run func(context.Context, *judge.Judge, *ledger.Ledger) error) *cobra.Command {
	controlRef := controlRefFlag(cmd)
	return withRun(cmd, func(ctx context.Context, _ []string) error {
		j, err := open.currentJudge(ctx, *controlRef)
		if err != nil {
			return err
		}
		book, err := open.ledger(ctx, j)
		if err != nil {
			return err
		}
		return run(ctx, j, book)
	})
}

func ledgerListCommand(env environment, out *console, open *wiring) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the ledger's entries, oldest first",
		Long:    "List the ledger's entries, oldest first. With --format json, each is a line as it is stored.",
		Example: "  sigil-ci ledger list --service api --kind eval.decision --since 7d",
		Args:    takes(),
	}
	formatFlag(cmd, out)
	service := cmd.Flags().String("service", "", "only this service")
	kinds := cmd.Flags().StringSlice("kind", nil, "only these kinds, such as pr.outcome")
	since := cmd.Flags().String("since", "", "only from this time on: 36h, 7d, 2026-01-31 (UTC) or RFC 3339")
	var filter ledger.Filter
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) (err error) {
		filter, err = ledgerFilter(*service, *kinds, *since, env.now())
		return usageError(cmd, err)
	}
	return withLedger(cmd, open, func(ctx context.Context, _ *judge.Judge, book *ledger.Ledger) error {
		view, err := book.Sync(ctx)
		if err != nil {
			return err
		}
		if known, err := view.Services(ctx); err == nil && len(known) > 0 && *service != "" && !slices.Contains(known, *service) {
			out.progress(fmt.Sprintf("the ledger has nothing on %q; it knows %s", *service, strings.Join(known, ", ")))
		}
		entries, err := view.Entries(ctx, filter)
		slices.SortStableFunc(entries, func(a, b ledger.Entry) int { return a.Time.Compare(b.Time) })
		for _, e := range entries {
			line := fmt.Sprintf("%s\t%s\t%-18s\t%s", e.Time.UTC().Format(time.RFC3339), e.Service, e.Kind, report.Describe(e))
			if err := out.printLine(e, line); err != nil {
				return err
			}
		}
		return err
	})
}

func ledgerFilter(service string, kinds []string, since string, now time.Time) (filter ledger.Filter, err error) {
	filter.Service = service
	for _, name := range kinds {
		kind := ledger.Kind(strings.ToLower(strings.TrimSpace(name)))
		if !slices.Contains(ledger.Kinds(), kind) {
			return filter, fmt.Errorf("unknown kind %q (want one of %v)", name, ledger.Kinds())
		}
		filter.Kinds = append(filter.Kinds, kind)
	}
	if since != "" {
		filter.Since, err = parseSince(since, now)
	}
	return filter, err
}

func parseSince(text string, now time.Time) (time.Time, error) {
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		if days, err := strconv.ParseUint(number, 10, 16); err == nil {
			return now.AddDate(0, 0, -int(days)), nil
		}
	}
	if ago, err := time.ParseDuration(text); err == nil && ago >= 0 {
		return now.Add(-ago), nil
	}
	for _, layout := range []string{time.DateOnly, time.RFC3339} {
		if at, err := time.Parse(layout, text); err == nil {
			return at, nil
		}
	}
	return time.Time{}, fmt.Errorf("--since %q is no time (want 36h, 7d, 2026-01-31 or 2026-01-31T09:00:00Z)", text)
}

func ledgerVerifyCommand(out *console, open *wiring) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Check every commit's signature, and that each only appends",
		Long: `Fetch the whole ledger and check every commit.

Exit codes: 0 sound, 1 not sound, 3 it could not be checked.`,
		Example: "  sigil-ci ledger verify",
		Args:    takes(),
	}
	formatFlag(cmd, out)
	return withLedger(cmd, open, func(ctx context.Context, j *judge.Judge, book *ledger.Ledger) error {
		audit, err := book.Verify(ctx)
		if err != nil && len(audit.Faults) == 0 && !errors.Is(err, ledger.ErrRollback) {
			return err
		}
		out.exitIf(err != nil, exitFail)
		if audit.RepositoryID != 0 && j.Ledger.RepositoryID == 0 {
			out.progress(fmt.Sprintf("the ledger is bound to repository %d; to check that this is the one, "+
				"the ledger must be on origin and GITHUB_TOKEN set", audit.RepositoryID))
		}
		if errors.Is(err, ledger.ErrOtherRepository) {
			err = hint.With(err, hint.Of(ledger.ErrOtherRepository))
		} else if len(audit.Faults) > 0 {
			err = hint.With(err, "if the signer is one of yours, add it to [ledger.signers]; if not, run sigil-ci ledger repair")
		}
		return out.print(report.AuditOf(audit, err))
	})
}

func ledgerRepairCommand(out *console, open *wiring) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "repair",
		Short: "Resume the ledger from its highest signed commit",
		Long: `Resume the ledger from the highest sound, signed commit that the remote or this clone has.
No signed entry of this repository is lost, and nothing is force-pushed. It needs the gate's key, or one in [ledger.signers].
With GITHUB_TOKEN set, it starts a new ledger in place of one that is another repository's.`,
		Example: "  sigil-ci ledger repair && sigil-ci sweep",
		Args:    takes(),
	}
	formatFlag(cmd, out)
	return withLedger(cmd, open, func(ctx context.Context, _ *judge.Judge, book *ledger.Ledger) error {
		repair, err := book.Repair(ctx)
		if err != nil {
			return err
		}
		return out.print(report.RepairOf(repair))
	})
}
