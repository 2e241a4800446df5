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

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/control"
	"github.com/sigil-ci/sigil-ci/internal/judge"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/ledger"
)

func (in *invocation) ledgerCommand() *cobra.Command {
	return group("ledger", "Read, check and mend the signed ledger", in.ledgerListCommand(), in.ledgerVerifyCommand(), in.ledgerRepairCommand())
}

func (in *invocation) openLedger(ctx context.Context, s scope) (*ledger.Ledger, error) {
	j, err := in.currentJudge(ctx, s)
	if err != nil {
		return nil, err
	}
	return in.readableLedger(ctx, j)
}

func (in *invocation) readableLedger(ctx context.Context, j *judge.Judge) (*ledger.Ledger, error) {
	if j.Identity == nil && len(j.Rules.Config.Ledger.Signers) == 0 {
		return nil, fmt.Errorf("[ledger.signers] is empty, so only the gate's own key can vouch for the ledger: %w", j.NoIdentity)
	}
	var err error
	if j.Ledger.RepositoryID, err = in.originID(ctx, j); err != nil {
		return nil, err
	}
	return j.Ledger.Open(ctx)
}

// originID returns GitHub's id of origin, or 0 if there is no token for its host. It is
// 0 too if the ledger is kept elsewhere, since origin may then be a person's fork.
func (in *invocation) originID(ctx context.Context, j *judge.Judge) (int64, error) {
	if strings.TrimSpace(in.getenv("GITHUB_TOKEN")) == "" || j.Rules.Config.Ledger.Remote != control.Origin {
		return 0, nil
	}
	github, err := in.github("")
	if err != nil {
		return 0, err
	}
	name, onGitHub := strings.CutPrefix(j.Clone.OriginPage(ctx), github.Endpoints().Web+"/")
	if !onGitHub {
		return 0, nil
	}
	repo, err := ghclient.ParseRepo(name)
	if err != nil {
		return 0, err
	}
	found, err := github.Repository(ctx, repo)
	if err != nil {
		return 0, fmt.Errorf("find which repository the ledger must belong to: %w", err)
	}
	return found.ID, nil
}

func (in *invocation) ledgerListCommand() *cobra.Command {
	var (
		s     scope
		kinds []string
		since string
	)
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the ledger's entries, oldest first",
		Long:    "List the ledger's entries, oldest first. With --format json, each is a line as it is stored.",
		Example: "  sigil-ci ledger list --service api --kind eval.decision --since 7d",
		Args:    takes(),
	}
	s.registerControlRef(cmd)
	cmd.Flags().StringVar(&s.service, "service", "", "only this service")
	cmd.Flags().StringSliceVar(&kinds, "kind", nil, "only these kinds, such as pr.outcome")
	cmd.Flags().StringVar(&since, "since", "", "only from this time on: 36h, 7d, 2026-01-31 (UTC) or RFC 3339")
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		filter, err := ledgerFilter(s.service, kinds, since, in.Now())
		if err != nil {
			return usageError(cmd, err)
		}
		entries, err := in.ledgerEntries(cmd.Context(), s, filter)
		for _, e := range entries {
			if format.value == formatJSON {
				err = report.WriteJSON(in.Stdout, e)
			} else {
				_, err = fmt.Fprintf(in.Stdout, "%s\t%s\t%-18s\t%s\n", e.Time.UTC().Format(time.RFC3339), e.Service, e.Kind, report.Describe(e))
			}
			if err != nil {
				break
			}
		}
		return err
	}
	return cmd
}

func (in *invocation) ledgerEntries(ctx context.Context, s scope, filter ledger.Filter) ([]ledger.Entry, error) {
	book, err := in.openLedger(ctx, s)
	if err != nil {
		return nil, err
	}
	view, err := book.Sync(ctx)
	if err != nil {
		return nil, err
	}
	if known, err := view.Services(ctx); err == nil && len(known) > 0 && filter.Service != "" && !slices.Contains(known, filter.Service) {
		in.progress(fmt.Sprintf("the ledger has nothing on %q; it knows %s", filter.Service, strings.Join(known, ", ")))
	}
	entries, err := view.Entries(ctx, filter)
	slices.SortStableFunc(entries, func(a, b ledger.Entry) int { return a.Time.Compare(b.Time) })
	return entries, err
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

func (in *invocation) ledgerVerifyCommand() *cobra.Command {
	var s scope
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Check every commit's signature, and that each only appends",
		Long: `Fetch the whole ledger and check every commit.

Exit codes: 0 sound, 1 not sound, 3 it could not be checked.`,
		Example: "  sigil-ci ledger verify",
		Args:    takes(),
	}
	s.registerControlRef(cmd)
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		j, err := in.currentJudge(cmd.Context(), s)
		if err != nil {
			return err
		}
		book, err := in.readableLedger(cmd.Context(), j)
		if err != nil {
			return err
		}
		audit, err := book.Verify(cmd.Context())
		if err != nil && len(audit.Faults) == 0 && !errors.Is(err, ledger.ErrRollback) {
			return err
		}
		if err != nil {
			in.exit = exitFail
		}
		if audit.RepositoryID != 0 && j.Ledger.RepositoryID == 0 {
			in.progress(fmt.Sprintf("the ledger is bound to repository %d; to check that this is the one, "+
				"the ledger must be on origin and GITHUB_TOKEN set", audit.RepositoryID))
		}
		if errors.Is(err, ledger.ErrOtherRepository) {
			err = hint.With(err, hint.Of(ledger.ErrOtherRepository))
		} else if len(audit.Faults) > 0 {
			err = hint.With(err, "if the signer is one of yours, add it to [ledger.signers]; if not, run sigil-ci ledger repair")
		}
		return in.print(format, report.AuditOf(audit, err))
	}
	return cmd
}

func (in *invocation) ledgerRepairCommand() *cobra.Command {
	var s scope
	cmd := &cobra.Command{
		Use:   "repair",
		Short: "Resume the ledger from its highest signed commit",
		Long: `Resume the ledger from the highest sound, signed commit that the remote or this clone has.
No signed entry of this repository is lost, and nothing is force-pushed. It needs the gate's key, or one in [ledger.signers].
With GITHUB_TOKEN set, it starts a new ledger in place of one that is another repository's.`,
		Example: "  sigil-ci ledger repair && sigil-ci sweep",
		Args:    takes(),
	}
	s.registerControlRef(cmd)
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		book, err := in.openLedger(cmd.Context(), s)
		if err != nil {
			return err
		}
		mending, err := book.Repair(cmd.Context())
		if err != nil {
			return err
		}
		return in.print(format, report.RepairOf(mending))
	}
	return cmd
}
