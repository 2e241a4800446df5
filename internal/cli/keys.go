package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/cli/vault"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/record"
	"github.com/sigil-ci/sigil-ci/internal/report"
)

func (in *invocation) keysCommand() *cobra.Command {
	return group("keys", "Say who can open holdouts and sealed reports",
		in.keysListCommand(), in.keysAddCommand(), in.keysAddSelfCommand(), in.keysRemoveCommand(), in.keysRotateCommand())
}

// changeKeys edits the config and seals the holdouts again.
func (in *invocation) changeKeys(v *vault.Vault, edits ...vault.Edit) error {
	id, err := keys.Load(in.getenv)
	if needed, listErr := v.HasHoldouts(); listErr != nil {
		return listErr
	} else if needed && err != nil {
		return fmt.Errorf("the holdouts must be sealed again: %w", err)
	}
	plan, err := v.Plan(id, edits...)
	if err != nil {
		return err
	}
	return in.applyKeys(plan)
}

func (in *invocation) applyKeys(plan vault.Plan) error {
	if err := plan.Write(); err != nil {
		return err
	}
	fmt.Fprintf(in.Stdout, "Updated %s and sealed %s again. It takes effect once merged into the control branch.\n", config.Path, decide.Count(plan.Resealed, "file"))
	return nil
}

// checkNameFree refuses to replace somebody's key silently.
func checkNameFree(v *vault.Vault, name, recipient string) error {
	if present, taken := v.Config.Keys[name]; taken && string(present) != recipient {
		return hint.With(fmt.Errorf("[keys] already has another key named %s", name), "choose another name, or remove that key first")
	}
	return nil
}

func (in *invocation) keysAddCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "add NAME RECIPIENT",
		Short:   "Add somebody's public key, and seal the holdouts to it",
		Example: "  sigil-ci keys add reviewer age1...",
		Args:    takes("a name", "an age public key"),
		RunE: func(cmd *cobra.Command, args []string) error {
			var recipient config.Recipient
			if err := recipient.UnmarshalText([]byte(args[1])); err != nil {
				return err
			}
			v, err := vault.Open(cmd.Context(), in.Dir)
			if err == nil {
				err = checkNameFree(v, args[0], string(recipient))
			}
			if err != nil {
				return err
			}
			return in.changeKeys(v, vault.Edit{Table: vault.KeysTable, Name: args[0], Value: string(recipient)})
		},
	}
}

func (in *invocation) keysAddSelfCommand() *cobra.Command {
	var signer bool
	cmd := &cobra.Command{
		Use:     "add-self [NAME]",
		Short:   "Add your own key, making one if you have none",
		Long:    "Add your own key under NAME, or under your user name. If you have no identity, one is made in your config folder.",
		Example: "  sigil-ci keys add-self reviewer --signer",
		Args:    cobra.MaximumNArgs(1),
	}
	cmd.Flags().BoolVar(&signer, "signer", false, "also let the key write the ledger, for override, incident and freeze")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		name := append(args, in.getenv("USER"))[0]
		v, err := vault.Open(cmd.Context(), in.Dir)
		if err != nil {
			return err
		}
		id, err := in.ownIdentity()
		if err == nil {
			err = checkNameFree(v, name, id.Recipient())
		}
		if err != nil {
			return err
		}
		edits := []vault.Edit{{Table: vault.KeysTable, Name: name, Value: id.Recipient()}}
		if signer {
			edits = append(edits, vault.Edit{Table: vault.SignersTable, Name: name, Value: record.SignerOf(id)})
		}
		plan, err := v.Plan(id, edits...)
		if errors.Is(err, keys.ErrNotARecipient) {
			in.progress(fmt.Sprintf("warning: you cannot open the present holdouts until somebody in [keys] runs: sigil-ci keys add %s %s", name, id.Recipient()))
			plan, err = v.Plan(nil, edits...)
		}
		if err != nil {
			return err
		}
		return in.applyKeys(plan)
	}
	return cmd
}

// ownIdentity returns the user's identity, and saves a new one if they have none.
func (in *invocation) ownIdentity() (*keys.Identity, error) {
	id, err := keys.Load(in.getenv)
	if !errors.Is(err, keys.ErrNoIdentity) {
		return id, err
	}
	path, err := keys.SavedPath()
	if err != nil {
		return nil, err
	}
	id, created, err := keys.LoadOrCreate(path)
	if created {
		in.progress("saved a new identity in " + path)
	}
	return id, err
}

func (in *invocation) keysRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "remove NAME",
		Short:   "Remove a key and its signer, and seal the holdouts without it",
		Example: "  sigil-ci keys remove reviewer",
		Args:    takes("a name"),
		RunE: func(cmd *cobra.Command, args []string) error {
			v, err := vault.Open(cmd.Context(), in.Dir)
			if err != nil {
				return err
			}
			name := args[0]
			if _, known := v.Config.Keys[name]; !known {
				return hint.With(fmt.Errorf("[keys] has no key named %s", name), "see sigil-ci keys list")
			}
			edits := []vault.Edit{{Table: vault.KeysTable, Name: name}}
			if _, signs := v.Config.Ledger.Signers[name]; signs {
				edits = append(edits, vault.Edit{Table: vault.SignersTable, Name: name})
			}
			if err := in.changeKeys(v, edits...); err != nil {
				return err
			}
			in.progress("warning: that key still opens the holdouts in git history; replace them if its holder should not know them")
			return nil
		},
	}
}

// keyListing is the JSON of keys list.
type keyListing struct {
	SchemaVersion int         `json:"schema_version"`
	Keys          []listedKey `json:"keys"`
	Signers       []listedKey `json:"signers"`
	// OwnRecipient and OwnSigner are empty without an identity.
	OwnRecipient string `json:"own_recipient"`
	OwnSigner    string `json:"own_signer"`
}

type listedKey struct {
	Name string `json:"name"`
	Key  string `json:"key"`
	Own  bool   `json:"own"`
}

func listKeys[T ~string](table map[string]T, own string) []listedKey {
	listed := []listedKey{}
	for _, name := range slices.Sorted(maps.Keys(table)) {
		listed = append(listed, listedKey{name, string(table[name]), string(table[name]) == own})
	}
	return listed
}

func (in *invocation) keysListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the keys and the ledger's signers, and show your own", Example: "  sigil-ci keys list", Args: takes()}
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		v, err := vault.Open(cmd.Context(), in.Dir)
		if err != nil {
			return err
		}
		listing := keyListing{SchemaVersion: report.SchemaVersion}
		if id, err := keys.Load(in.getenv); err == nil {
			listing.OwnRecipient, listing.OwnSigner = id.Recipient(), record.SignerOf(id)
		} else if !errors.Is(err, keys.ErrNoIdentity) {
			return err
		}
		listing.Keys, listing.Signers = listKeys(v.Config.Keys, listing.OwnRecipient), listKeys(v.Config.Ledger.Signers, listing.OwnSigner)
		if format.value == formatJSON {
			return report.WriteJSON(in.Stdout, listing)
		}
		table := tabwriter.NewWriter(in.Stdout, 0, 0, 2, ' ', 0)
		for i, listed := range [][]listedKey{listing.Keys, listing.Signers} {
			for _, key := range listed {
				fmt.Fprintln(table, strings.Join([]string{[]string{"key", "signer"}[i], report.InertLine(key.Name), key.Key}, "\t")+map[bool]string{true: " (yours)"}[key.Own])
			}
		}
		if listing.OwnRecipient != "" {
			fmt.Fprintf(table, "\nYour key:\t%s\nYour signer:\t%s\n", listing.OwnRecipient, listing.OwnSigner)
		}
		return table.Flush()
	}
	return cmd
}
