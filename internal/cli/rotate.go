package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/cli/vault"
	"github.com/sigil-ci/sigil-ci/internal/judge"
	"github.com/sigil-ci/sigil-ci/internal/record"
)

func (in *invocation) keysRotateCommand() *cobra.Command {
	var (
		s   scope
		out string
	)
	cmd := &cobra.Command{
		Use:   "rotate",
		Short: "Replace your key: seal the holdouts again and hand the ledger over",
		Long: `Make a new identity to replace the one in use, put it in the old one's places in the
config, seal the holdouts again, and sign the ledger over to it. The new identity file
still holds the old key, to open earlier reports. If it is interrupted, run it again.`,
		Example: `  AGE_KEY="$(cat ~/ci.txt)" sigil-ci keys rotate --out ~/ci-new.txt`,
		Args:    takes(),
	}
	s.registerControlRef(cmd)
	cmd.Flags().StringVar(&out, "out", "", "the file for the new identity, outside the repository (default: in your config folder)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		v, err := vault.Open(ctx, in.Dir)
		if err != nil {
			return err
		}
		j, err := in.localJudge(ctx, s, evalFlags{})
		if err != nil {
			return err
		}
		if j.Identity == nil {
			return j.NoIdentity
		}
		next, path, err := successor(j.Identity, in.path(out), v.Root)
		if err != nil {
			return err
		}
		plan, err := v.Plan(next, replacements(v, j.Identity, next)...)
		if err != nil {
			return err
		}
		if err := in.handOver(ctx, j, next); err != nil {
			return hint.With(fmt.Errorf("hand the ledger over: %w", err), "no file of the repository was changed; remove the cause and run the same command again")
		}
		if err := in.applyKeys(plan); err != nil {
			return err
		}
		fmt.Fprintf(in.Stdout, "The new identity is in %s. Use it in place of the old one now; for CI:\n  gh secret set %s < '%s'\n", path, keys.Variable, path)
		return nil
	}
	return cmd
}

// successor returns the identity that replaces old. It is saved before anything
// depends on it, and a second attempt picks the same one up again.
func successor(old *keys.Identity, path, repository string) (*keys.Identity, string, error) {
	if path == "" {
		saved, err := keys.SavedPath()
		if err != nil {
			return nil, "", err
		}
		path = filepath.Join(filepath.Dir(saved), "after-"+old.Recipient()[:16]+".txt")
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, "", err
	}
	if strings.HasPrefix(path, repository+string(filepath.Separator)) {
		return nil, "", hint.With(fmt.Errorf("%s is inside the repository, where it could be committed", path), "give --out a path elsewhere")
	}
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		next, err := old.Successor()
		if err == nil {
			err = next.Save(path)
		}
		return next, path, err
	}
	if next, _ := keys.Parse(string(text)); next != nil && next.Succeeds(old) {
		return next, path, nil
	}
	return nil, "", hint.With(errors.Join(fmt.Errorf("%s already exists", path), err), "give --out a new file")
}

// replacements puts next wherever the config names old.
func replacements(v *vault.Vault, old, next *keys.Identity) (edits []vault.Edit) {
	for name, recipient := range v.Config.Keys {
		if string(recipient) == old.Recipient() {
			edits = append(edits, vault.Edit{Table: vault.KeysTable, Name: name, Value: next.Recipient()})
		}
	}
	for name, signer := range v.Config.Ledger.Signers {
		if string(signer) == record.SignerOf(old) {
			edits = append(edits, vault.Edit{Table: vault.SignersTable, Name: name, Value: record.SignerOf(next)})
		}
	}
	return edits
}

// handOver signs the ledger over, if the old key is one that writes it. A
// handover by any other key would leave a tip that the gate does not trust.
func (in *invocation) handOver(ctx context.Context, j *judge.Judge, next *keys.Identity) error {
	book, err := j.Ledger.Open(ctx)
	if err != nil {
		return err
	}
	if view, err := book.Sync(ctx); err == nil && (view.Commit() == "" || !j.Ledger.Signs(view)) {
		return nil
	}
	if _, err = book.Handover(ctx, next.SigningKey()); err == nil {
		fmt.Fprintln(in.Stdout, "Signed the ledger over. The old key can no longer write it.")
	}
	return err
}
