package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/cli/vault"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/judge"
	"github.com/sigil-ci/sigil-ci/internal/record"
)

func keysCommand(env environment, out *console, open *wiring) *cobra.Command {
	return group("keys", "Say who can open holdouts and sealed reports", keysListCommand(env, out), keysAddCommand(env, out),
		keysAddSelfCommand(env, out), keysRemoveCommand(env, out), keysRotateCommand(env, out, open))
}

// changeKeys edits the config and seals the holdouts again.
func changeKeys(env environment, out *console, v *vault.Vault, edits ...vault.Edit) error {
	needsKey, err := v.HasHoldouts()
	if err != nil {
		return err
	}
	id, err := keys.Load(env.get)
	if needsKey && err != nil {
		return fmt.Errorf("the holdouts must be sealed again: %w", err)
	}
	plan, err := v.Plan(id, edits...)
	if err != nil {
		return err
	}
	return writePlan(out, plan)
}

func writePlan(out *console, plan vault.Plan) error {
	if err := plan.Write(); err != nil {
		return err
	}
	fmt.Fprintf(out.stdout, "Updated %s and sealed %s again. It takes effect once merged into the control branch.\n",
		config.Path, decide.Count(plan.Resealed, "file"))
	return nil
}

// checkNameFree refuses to replace somebody's key silently.
func checkNameFree(v *vault.Vault, name, recipient string) error {
	if present, taken := v.Config.Keys[name]; taken && string(present) != recipient {
		return hint.With(fmt.Errorf("[keys] already has another key named %s", name), "choose another name, or remove that key first")
	}
	return nil
}

func keysAddCommand(env environment, out *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "add NAME RECIPIENT",
		Short:   "Add somebody's public key, and seal the holdouts to it",
		Example: "  sigil-ci keys add reviewer age1...",
		Args:    takes("a name", "an age public key"),
	}
	var recipient config.Recipient
	cmd.PreRunE = func(_ *cobra.Command, args []string) error { return recipient.UnmarshalText([]byte(args[1])) }
	return withVault(cmd, env, func(_ context.Context, v *vault.Vault, args []string) error {
		if err := checkNameFree(v, args[0], string(recipient)); err != nil {
			return err
		}
		return changeKeys(env, out, v, vault.Edit{Table: vault.KeysTable, Name: args[0], Value: string(recipient)})
	})
}

func keysAddSelfCommand(env environment, out *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "add-self [NAME]",
		Short:   "Add your own key, making one if you have none",
		Long:    "Add your own key under NAME, or under your user name. If you have no identity, one is made in your config folder.",
		Example: "  sigil-ci keys add-self reviewer --signer",
		Args:    cobra.MaximumNArgs(1),
	}
	signer := cmd.Flags().Bool("signer", false, "also let the key write the ledger, for override, incident and freeze")
	return withVault(cmd, env, func(_ context.Context, v *vault.Vault, args []string) error {
		name := argumentOr(args, env.get("USER"))
		id, err := ownIdentity(env, out)
		if err == nil {
			err = checkNameFree(v, name, id.Recipient())
		}
		if err != nil {
			return err
		}
		edits := []vault.Edit{{Table: vault.KeysTable, Name: name, Value: id.Recipient()}}
		if *signer {
			edits = append(edits, vault.Edit{Table: vault.SignersTable, Name: name, Value: record.SignerOf(id)})
		}
		plan, err := v.Plan(id, edits...)
		if errors.Is(err, keys.ErrNotARecipient) {
			out.progress("warning: you cannot open the present holdouts until somebody in [keys] runs: " +
				"sigil-ci keys add " + name + " " + id.Recipient())
			plan, err = v.Plan(nil, edits...)
		}
		if err != nil {
			return err
		}
		return writePlan(out, plan)
	})
}

// ownIdentity returns the user's identity, and saves a new one if they have none.
func ownIdentity(env environment, out *console) (*keys.Identity, error) {
	id, err := keys.Load(env.get)
	if !errors.Is(err, keys.ErrNoIdentity) {
		return id, err
	}
	path, err := keys.SavedPath()
	if err != nil {
		return nil, err
	}
	id, created, err := keys.LoadOrCreate(path)
	if created {
		out.progress("saved a new identity in " + path)
	}
	return id, err
}

func keysRemoveCommand(env environment, out *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "remove NAME",
		Short:   "Remove a key and its signer, and seal the holdouts without it",
		Example: "  sigil-ci keys remove reviewer",
		Args:    takes("a name"),
	}
	return withVault(cmd, env, func(_ context.Context, v *vault.Vault, args []string) error {
		name := args[0]
		if _, known := v.Config.Keys[name]; !known {
			return hint.With(fmt.Errorf("[keys] has no key named %s", name), "see sigil-ci keys list")
		}
		edits := []vault.Edit{{Table: vault.KeysTable, Name: name}}
		if _, signs := v.Config.Ledger.Signers[name]; signs {
			edits = append(edits, vault.Edit{Table: vault.SignersTable, Name: name})
		}
		if err := changeKeys(env, out, v, edits...); err != nil {
			return err
		}
		out.progress("warning: that key still opens the holdouts in git history; replace them if its holder should not know them")
		return nil
	})
}

func keysListCommand(env environment, out *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "list", Short: "List the keys and the ledger's signers, and show your own", Example: "  sigil-ci keys list", Args: takes(),
	}
	formatFlag(cmd, out)
	return withVault(cmd, env, func(_ context.Context, v *vault.Vault, _ []string) error {
		id, err := keys.Load(env.get)
		if err != nil && !errors.Is(err, keys.ErrNoIdentity) {
			return err
		}
		return out.print(v.List(id))
	})
}

func keysRotateCommand(env environment, out *console, open *wiring) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rotate",
		Short: "Replace your key: seal the holdouts again and hand the ledger over",
		Long: `Make a new identity to replace the one in use, put it in the old one's places in the
config, seal the holdouts again, and sign the ledger over to it. The new identity file
still holds the old key, to open earlier reports. If it is interrupted, run it again.`,
		Example: `  AGE_KEY="$(cat ~/ci.txt)" sigil-ci keys rotate --out ~/ci-new.txt`,
		Args:    takes(),
	}
	controlRef := controlRefFlag(cmd)
	file := cmd.Flags().String("out", "", "the file for the new identity, outside the repository (default: in your config folder)")
	return withVault(cmd, env, func(ctx context.Context, v *vault.Vault, _ []string) error {
		j, err := open.localJudge(ctx, *controlRef, evalOptions{})
		if err != nil {
			return err
		}
		if j.Identity == nil {
			return j.NoIdentity
		}
		next, path, err := v.NextIdentity(j.Identity, env.path(*file))
		if err != nil {
			return err
		}
		plan, err := v.Plan(next, v.Replacements(j.Identity, next)...)
		if err != nil {
			return err
		}
		if err := handOver(ctx, out, j, next); err != nil {
			return hint.With(fmt.Errorf("hand the ledger over: %w", err),
				"no file of the repository was changed; remove the cause and run the same command again")
		}
		if err := writePlan(out, plan); err != nil {
			return err
		}
		fmt.Fprintf(out.stdout, "The new identity is in %s. Use it in place of the old one now; for CI:\n  gh secret set %s < '%s'\n",
			path, keys.Variable, path)
		return nil
	})
}

// handOver signs the ledger over, if the old key is one that writes it. A
// handover by any other key would leave a tip that the gate does not trust.
func handOver(ctx context.Context, out *console, j *judge.Judge, next *keys.Identity) error {
	book, err := j.Ledger.Open(ctx)
	if err != nil {
		return err
	}
	if view, err := book.Sync(ctx); err == nil && (view.Commit() == "" || !j.Ledger.Signs(view)) {
		return nil
	}
	if _, err = book.Handover(ctx, next.SigningKey()); err == nil {
		fmt.Fprintln(out.stdout, "Signed the ledger over. The old key can no longer write it.")
	}
	return err
}
