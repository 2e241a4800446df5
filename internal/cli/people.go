package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/gate/command"
	"github.com/sigil-ci/sigil-ci/internal/judge"
	"github.com/sigil-ci/sigil-ci/internal/record"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/ledger"
)

var errNoReason = errors.New("--reason is needed: it goes in the ledger, for whoever asks why")

// deed is a command that appends one person's act to the ledger.
type deed struct {
	needsReason bool
	act         func(j *judge.Judge, args []string, by, reason string) record.Act
	// idle is the error when the act applies to no service.
	idle func(args []string) error
}

// actDocument is a deed's JSON, one for each service.
type actDocument struct {
	SchemaVersion int          `json:"schema_version"`
	Service       string       `json:"service"`
	Kind          ledger.Kind  `json:"kind"`
	IncidentID    string       `json:"incident_id,omitempty"`
	TrustBefore   decide.Level `json:"trust_before"`
	TrustLevel    decide.Level `json:"trust_level"`
}

func (in *invocation) deedCommand(cmd *cobra.Command, d deed) *cobra.Command {
	var (
		s      scope
		reason string
	)
	s.registerControlRef(cmd)
	cmd.Flags().StringVar(&s.service, "service", "", "the service (default: every service)")
	cmd.Flags().StringVar(&reason, "reason", "", "why; authors can read it")
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if reason = command.Reason(reason); reason == "" && d.needsReason {
			return usageError(cmd, errNoReason)
		}
		j, err := in.currentJudge(cmd.Context(), s)
		if err != nil {
			return err
		}
		// Not default_service: whoever stops the gate in a hurry means all of it.
		var services []config.Service
		for _, name := range j.Rules.Config.ServiceNames() {
			service, err := j.Rules.Config.Service(cmp.Or(s.service, name))
			if err != nil {
				return err
			}
			if service.Name == name {
				services = append(services, service)
			}
		}
		by := cmp.Or(in.getenv("GITHUB_ACTOR"), j.Ledger.SignerName(), in.getenv("USER"), "a key holder")
		done, err := j.Ledger.Perform(cmd.Context(), services, d.act(j, args, by, reason))
		if err == nil && len(done) == 0 {
			err = d.idle(args)
		}
		if err != nil {
			return err
		}
		return in.printActs(format, done)
	}
	return cmd
}

func (in *invocation) printActs(format *choice, done []record.Acted) (err error) {
	for _, a := range done {
		doc := actDocument{SchemaVersion: report.SchemaVersion, Service: a.Entry.Service, Kind: a.Entry.Kind, TrustBefore: a.Before, TrustLevel: a.After}
		line := fmt.Sprintf("%s: recorded %s", doc.Service, doc.Kind)
		if a.Entry.Incident != nil {
			doc.IncidentID = a.Entry.Incident.ID
			line += fmt.Sprintf(" %s; trust was %s, and is %s", doc.IncidentID, a.Before, a.After)
		}
		if format.value == formatJSON {
			err = errors.Join(err, report.WriteJSON(in.Stdout, doc))
		} else {
			fmt.Fprintln(in.Stdout, line)
		}
	}
	in.progress("it holds from the next decision or merge on; sigil-ci sweep updates the statuses that are already posted")
	return err
}

func (in *invocation) incidentCommand() *cobra.Command {
	var pr int
	open := in.deedCommand(&cobra.Command{
		Use:     "open --reason TEXT",
		Short:   "Declare an incident, which costs the gate a level of trust",
		Example: `  sigil-ci incident open --pr 42 --reason "refunds were doubled"`,
		Args:    takes(),
	}, deed{
		needsReason: true,
		act: func(j *judge.Judge, _ []string, by, reason string) record.Act {
			return record.OpenIncident(record.IncidentID(j.Now(), record.RandomHex(3)), pr, by, reason)
		},
		idle: func([]string) error {
			return hint.With(fmt.Errorf("the ledger knows nothing of #%d", pr), "check the number, or leave out --pr")
		},
	})
	open.Flags().IntVar(&pr, "pr", 0, "the pull request that caused it")
	dismiss := in.deedCommand(&cobra.Command{
		Use:     "dismiss INCIDENT_ID --reason TEXT",
		Short:   "Withdraw an incident that was not the gate's doing",
		Example: `  sigil-ci incident dismiss inc-20260131-4be1a0 --reason "it was the network"`,
		Args:    takes("an incident's id"),
	}, deed{
		needsReason: true,
		act: func(_ *judge.Judge, args []string, by, reason string) record.Act {
			return record.DismissIncident(args[0], by, reason)
		},
		idle: func(args []string) error {
			return hint.With(fmt.Errorf("there is no open incident %s", args[0]), "see sigil-ci ledger list --kind incident.opened")
		},
	})
	return group("incident", "Tell the gate that something it passed went wrong", open, dismiss)
}

func (in *invocation) freezeCommand() *cobra.Command {
	noServices := func([]string) error { return errors.New("no service is frozen") }
	set := in.deedCommand(&cobra.Command{
		Use:     "set --reason TEXT",
		Short:   "Stop the gate from allowing anything; approvals then need an override",
		Example: `  sigil-ci freeze set --reason "release weekend"`,
		Args:    takes(),
	}, deed{needsReason: true, idle: noServices, act: func(_ *judge.Judge, _ []string, by, reason string) record.Act { return record.SetFreeze(by, reason) }})
	lift := in.deedCommand(&cobra.Command{Use: "clear", Short: "Lift the freeze", Example: "  sigil-ci freeze clear", Args: takes()},
		deed{idle: noServices, act: func(_ *judge.Judge, _ []string, by, reason string) record.Act { return record.ClearFreeze(by, reason) }})
	return group("freeze", "Suspend or restore the gate's autonomy", set, lift)
}
