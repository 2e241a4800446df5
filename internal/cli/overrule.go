package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/gate"
	"github.com/sigil-ci/sigil-ci/internal/gate/command"
	"github.com/sigil-ci/sigil-ci/internal/record"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/ledger"
)

var errNoReason = errors.New("--reason is needed: it goes in the ledger, for whoever asks why")

func overrideCommand(out *console, open *wiring) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "override EVAL_ID --to allow|intended|review|block --reason TEXT",
		Short: "Overrule the gate on one head of a pull request",
		Long: `Record a ruling on the head and base that an eval judged, and update its status.
GITHUB_TOKEN must be an approver's own, and the key must be in [ledger.signers].
Use intended where the gate was right to object, so that it costs the gate no trust.`,
		Example: `  sigil-ci override 20260131-3f9c2ab41d07 --to intended --reason "the v1 route is retired"`,
		Args:    takes(evalArgument),
	}
	formatFlag(cmd, out)
	controlRef, apiURL := controlRefFlag(cmd), apiURLFlag(cmd)
	to := cmd.Flags().String("to", "", "allow, intended, review or block")
	reason := cmd.Flags().String("reason", "", "why")
	repo := cmd.Flags().String("repo", "", "OWNER/REPO (default: that of origin)")
	return withRun(cmd, func(ctx context.Context, args []string) error {
		order := command.Command{EvalID: args[0], To: ledger.Ruling(strings.ToLower(*to)), Reason: command.Reason(*reason)}
		if !slices.Contains(command.Overrides, order.To) {
			return usagef(cmd, "--to must be allow, intended, review or block")
		}
		if order.Reason == "" {
			return usageError(cmd, errNoReason)
		}
		g, err := open.gate(ctx, *repo, *apiURL, gate.Options{ControlRef: *controlRef})
		if err != nil {
			return err
		}
		done, err := g.Override(ctx, order)
		if err != nil {
			return err
		}
		line := fmt.Sprintf("Recorded. The status of %s (%s) is now: %s", done.Pull, done.Service, done.Status)
		if done.ChecksDue {
			line += ". The App runs them now; a workflow does at its next run or sweep."
		}
		return out.printLine(struct {
			SchemaVersion int `json:"schema_version"`
			gate.Overridden
		}{report.SchemaVersion, done}, line)
	})
}

// actBuilder returns what a person wants appended to the ledger, and the error for when that applies to no service.
type actBuilder func(args []string, by, reason string) (act record.Act, ifNone error)

// actDocument is an act's JSON, one for each service.
type actDocument struct {
	SchemaVersion int          `json:"schema_version"`
	Service       string       `json:"service"`
	Kind          ledger.Kind  `json:"kind"`
	IncidentID    string       `json:"incident_id,omitempty"`
	TrustBefore   decide.Level `json:"trust_before"`
	TrustLevel    decide.Level `json:"trust_level"`
}

// withAct makes a command record one person's act.
func withAct(cmd *cobra.Command, out *console, open *wiring, needsReason bool, build actBuilder) *cobra.Command {
	formatFlag(cmd, out)
	controlRef := controlRefFlag(cmd)
	only := cmd.Flags().String("service", "", "the service (default: every service)")
	typedReason := cmd.Flags().String("reason", "", "why; authors can read it")
	return withRun(cmd, func(ctx context.Context, args []string) error {
		reason := command.Reason(*typedReason)
		if reason == "" && needsReason {
			return usageError(cmd, errNoReason)
		}
		j, err := open.currentJudge(ctx, *controlRef)
		if err != nil {
			return err
		}
		// Not default_service: whoever stops the gate in a hurry means all of it.
		services := j.Rules.Config.AllServices()
		if *only != "" {
			if services, err = j.Rules.Config.Select(*only); err != nil {
				return err
			}
		}
		by := cmp.Or(open.env.get("GITHUB_ACTOR"), j.Ledger.SignerName(), open.env.get("USER"), "a key holder")
		act, ifNone := build(args, by, reason)
		done, err := j.Ledger.Perform(ctx, services, act)
		if err != nil || len(done) == 0 {
			return cmp.Or(err, ifNone)
		}
		return printActs(out, done)
	})
}

func printActs(out *console, done []record.Acted) (err error) {
	for _, a := range done {
		doc := actDocument{report.SchemaVersion, a.Entry.Service, a.Entry.Kind, "", a.Before, a.After}
		line := fmt.Sprintf("%s: recorded %s", doc.Service, doc.Kind)
		if a.Entry.Incident != nil {
			doc.IncidentID = a.Entry.Incident.ID
			line += fmt.Sprintf(" %s; trust was %s, and is %s", doc.IncidentID, a.Before, a.After)
		}
		err = errors.Join(err, out.printLine(doc, line))
	}
	out.progress("it holds from the next decision or merge on; sigil-ci sweep updates the statuses that are already posted")
	return err
}

func incidentCommand(env environment, out *console, open *wiring) *cobra.Command {
	declare := &cobra.Command{
		Use:     "open --reason TEXT",
		Short:   "Declare an incident, which costs the gate a level of trust",
		Example: `  sigil-ci incident open --pr 42 --reason "refunds were doubled"`,
		Args:    takes(),
	}
	pr := declare.Flags().Int("pr", 0, "the pull request that caused it")
	withAct(declare, out, open, true, func(_ []string, by, reason string) (record.Act, error) {
		return record.OpenIncident(record.IncidentID(env.now(), record.RandomHex(3)), *pr, by, reason),
			hint.With(fmt.Errorf("the ledger knows nothing of #%d", *pr), "check the number, or leave out --pr")
	})
	dismiss := &cobra.Command{
		Use:     "dismiss INCIDENT_ID --reason TEXT",
		Short:   "Withdraw an incident that was not the gate's doing",
		Example: `  sigil-ci incident dismiss inc-20260131-4be1a0 --reason "it was the network"`,
		Args:    takes("an incident's id"),
	}
	withAct(dismiss, out, open, true, func(args []string, by, reason string) (record.Act, error) {
		return record.DismissIncident(args[0], by, reason),
			hint.With(fmt.Errorf("there is no open incident %s", args[0]), "see sigil-ci ledger list --kind incident.opened")
	})
	return group("incident", "Tell the gate that something it passed went wrong", declare, dismiss)
}

func freezeCommand(out *console, open *wiring) *cobra.Command {
	ifNone := errors.New("no service is frozen")
	set := &cobra.Command{
		Use:     "set --reason TEXT",
		Short:   "Stop the gate from allowing anything; approvals then need an override",
		Example: `  sigil-ci freeze set --reason "release weekend"`,
		Args:    takes(),
	}
	withAct(set, out, open, true, func(_ []string, by, reason string) (record.Act, error) {
		return record.SetFreeze(by, reason), ifNone
	})
	lift := &cobra.Command{Use: "clear", Short: "Lift the freeze", Example: "  sigil-ci freeze clear", Args: takes()}
	withAct(lift, out, open, false, func(_ []string, by, reason string) (record.Act, error) {
		return record.ClearFreeze(by, reason), ifNone
	})
	return group("freeze", "Suspend or restore the gate's autonomy", set, lift)
}
