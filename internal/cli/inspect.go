package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/check/sealed"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/internal/scenario/evidence"
)

const evalArgument = "an eval's id"

// openedReport is the JSON of the report command.
type openedReport struct {
	SchemaVersion int                   `json:"schema_version"`
	EvalID        string                `json:"eval_id"`
	Service       string                `json:"service"`
	Provenance    result.Provenance     `json:"provenance"`
	Scenarios     []result.Scenario     `json:"scenarios"`
	Logs          []sealed.Scenario     `json:"logs"`
	Holdouts      *sealed.HoldoutDetail `json:"holdouts"`
}

func reportCommand(out *console, open *wiring) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "report EVAL_ID",
		Short:   "Open an eval's full report, with the holdouts' failures",
		Long:    "Open an eval's sealed report. It needs an identity from [keys]. Keep its output from the author.",
		Example: "  sigil-ci report 20260131-3f9c2ab41d07",
		Args:    takes(evalArgument),
	}
	formatFlag(cmd, out)
	controlRef := controlRefFlag(cmd)
	return withRun(cmd, func(ctx context.Context, args []string) error {
		j, err := open.localJudge(ctx, *controlRef, evalOptions{})
		if err != nil {
			return err
		}
		files, err := j.Files(ctx, args[0])
		if err != nil {
			return err
		}
		stored, err := result.Unmarshal(files.Result)
		if err != nil {
			return err
		}
		var full sealed.Report
		if len(files.Sealed) > 0 {
			if j.Identity == nil {
				return j.NoIdentity
			}
			if full, err = sealed.Open(j.Identity, files.Sealed); err != nil {
				return err
			}
		}
		if out.format == formatJSON {
			return report.WriteJSON(out.stdout, openedReport{
				report.SchemaVersion, stored.ID, stored.Service, stored.Provenance,
				append([]result.Scenario{}, stored.Scenarios...), append([]sealed.Scenario{}, full.Visible...), full.Holdouts,
			})
		}
		return errors.Join(out.print(report.Eval{Subject: "eval " + stored.ID, Result: stored.Anonymous()}), writeSealed(out.stdout, full))
	})
}

func writeSealed(w io.Writer, full sealed.Report) error {
	var b strings.Builder
	section := func(title string, lines ...string) {
		if text := strings.TrimSpace(strings.Join(lines, "\n")); text != "" {
			fmt.Fprintf(&b, "\n%s\n    %s\n", title, strings.ReplaceAll(text, "\n", "\n    "))
		}
	}
	for _, s := range full.Visible {
		section("Logs of "+s.ID, s.Logs...)
	}
	if hidden := full.Holdouts; hidden != nil {
		section("The holdouts did not all finish", hidden.Error)
		for _, s := range hidden.Scenarios {
			section(fmt.Sprintf("Holdout %s (%s): %s", s.ID, s.Label, cmp.Or(string(s.Outcome), "cannot load")), s.Title, s.Failure)
			section("Logs of "+s.ID, s.Logs...)
		}
		if hidden.Omitted > 0 {
			fmt.Fprintf(&b, "\n%s did not fit in the report.\n", decide.Count(hidden.Omitted, "more holdout"))
		}
		section("The service's last output", hidden.Output)
	}
	_, err := fmt.Fprint(w, report.Inert(b.String()))
	return err
}

func replayCommand(out *console, open *wiring) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay EVAL_ID",
		Short: "Run an eval again with the same provenance, and list what differs",
		Long: `Run an eval again on the same commits, scenarios and seed. Nothing is recorded.

Exit codes: 0 the same, 1 different, 2 the replay is incomplete, 3 bad usage.`,
		Example: "  sigil-ci replay 20260131-3f9c2ab41d07",
		Args:    takes(evalArgument),
	}
	formatFlag(cmd, out)
	controlRef, endpoints, noSandbox := controlRefFlag(cmd), endpointFlags(cmd), noSandboxFlag(cmd)
	return withRun(cmd, func(ctx context.Context, args []string) error {
		j, err := open.localJudge(ctx, *controlRef, *endpoints)
		if err != nil {
			return err
		}
		j.Host.NoSandbox = noSandbox()
		original, again, err := j.Replay(ctx, args[0])
		if err != nil {
			return err
		}
		for _, gap := range again.Gaps {
			if gap.Next != "" {
				out.progress("hint: " + gap.Next)
			}
		}
		compared := report.CompareReplay(original, again)
		out.exitIf(len(compared.Differences) > 0, exitFail)
		out.exitIf(len(compared.Gaps) > 0, exitIncomplete)
		return out.print(compared)
	})
}

func evidenceCommand(env environment, out *console) *cobra.Command {
	verify := &cobra.Command{
		Use:   "verify DIR",
		Short: "Check that a folder of evidence is whole, and say what it shows",
		Long: `Repeat the observer's check on a folder that --evidence-dir wrote.

Exit codes: 0 complete pass, 1 complete fail, 2 incomplete.`,
		Example: "  sigil-ci evidence verify evidence/",
		Args:    takes("a folder"),
	}
	formatFlag(verify, out)
	return group("evidence", "Check an eval's evidence", withRun(verify, func(_ context.Context, args []string) error {
		settled := evidence.Verify(env.path(args[0]))
		out.exitIf(settled.Verdict != evidence.CompletePass, exitFail)
		out.exitIf(settled.Verdict != evidence.CompletePass && settled.Verdict != evidence.CompleteFail, exitIncomplete)
		return out.printLine(struct {
			SchemaVersion int `json:"schema_version"`
			evidence.Settlement
		}{report.SchemaVersion, settled}, report.InertLine(strings.TrimSuffix(string(settled.Verdict)+": "+settled.Cause, ": ")))
	}))
}
