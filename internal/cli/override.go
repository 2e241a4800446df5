package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sigil-ci/sigil-ci/internal/gate"
	"github.com/sigil-ci/sigil-ci/internal/gate/command"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/ledger"
)

func (in *invocation) overrideCommand() *cobra.Command {
	var (
		s                scope
		repo, to, reason string
	)
	cmd := &cobra.Command{
		Use:   "override EVAL_ID --to allow|intended|review|block --reason TEXT",
		Short: "Overrule the gate on one head of a pull request",
		Long: `Record a ruling on the head and base that an eval judged, and update its status.
GITHUB_TOKEN must be an approver's own, and the key must be in [ledger.signers].
Use intended where the gate was right to object, so that it costs the gate no trust.`,
		Example: `  sigil-ci override 20260131-3f9c2ab41d07 --to intended --reason "the v1 route is retired"`,
		Args:    takes(evalArgument),
	}
	s.registerControlRef(cmd)
	apiURL, format := apiURLFlag(cmd), formatFlag(cmd)
	cmd.Flags().StringVar(&to, "to", "", "allow, intended, review or block")
	cmd.Flags().StringVar(&reason, "reason", "", "why")
	cmd.Flags().StringVar(&repo, "repo", "", "OWNER/REPO (default: that of origin)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		order := command.Command{EvalID: args[0], To: ledger.Ruling(strings.ToLower(to)), Reason: command.Reason(reason)}
		if !slices.Contains(command.Overrides, order.To) {
			return usageError(cmd, errors.New("--to must be allow, intended, review or block"))
		}
		if order.Reason == "" {
			return usageError(cmd, errNoReason)
		}
		g, err := in.gateFor(cmd.Context(), repo, *apiURL, gate.Options{ControlRef: s.controlRef})
		if err != nil {
			return err
		}
		done, err := g.Override(cmd.Context(), order)
		if err != nil {
			return err
		}
		if format.value == formatJSON {
			return report.WriteJSON(in.Stdout, struct {
				SchemaVersion int `json:"schema_version"`
				gate.Overridden
			}{report.SchemaVersion, done})
		}
		_, err = fmt.Fprintf(in.Stdout, "Recorded. The status of %s (%s) is now: %s\n", done.Pull, done.Service, done.Status)
		return err
	}
	return cmd
}
