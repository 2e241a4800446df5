package cli

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"

	"github.com/spf13/cobra"

	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/cli/vault"
)

// withVault gives a command an action on the working tree's keys and holdouts.
func withVault(cmd *cobra.Command, env environment, run func(ctx context.Context, v *vault.Vault, args []string) error) *cobra.Command {
	return withRun(cmd, func(ctx context.Context, args []string) error {
		v, err := vault.Open(ctx, env.dir)
		if err != nil {
			return err
		}
		return run(ctx, v, args)
	})
}

func sealCommand(env environment, out *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "seal FILE...",
		Short:   "Turn scenarios or helpers into holdouts",
		Long:    "Encrypt each file to everyone in [keys], as FILE.age, and delete the plain one.",
		Example: "  sigil-ci scenario seal scenarios/api/refund.lua",
	}
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return usagef(cmd, "seal needs a .lua file")
		}
		return nil
	}
	return withVault(cmd, env, func(ctx context.Context, v *vault.Vault, paths []string) error {
		for _, path := range paths {
			exposed, err := v.Seal(ctx, env.path(path))
			if err != nil {
				return err
			}
			fmt.Fprintln(out.stdout, "sealed", vault.SealedPath(path))
			if exposed {
				out.progress("warning: the plain text of " + path + " is already in git history, where an author can read it; " +
					"write a new holdout with sigil-ci scenario edit")
			}
		}
		return nil
	})
}

func openCommand(env environment, out *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "open FILE",
		Short:   "Print a holdout",
		Example: "  sigil-ci scenario open scenarios/api/refund.lua.age",
		Args:    takes("a sealed file"),
	}
	return withRun(cmd, func(_ context.Context, args []string) error {
		id, err := keys.Load(env.get)
		if err != nil {
			return err
		}
		plain, err := vault.ReadSealed(id, vault.SealedPath(env.path(args[0])))
		if err == nil {
			_, err = out.stdout.Write(plain)
		}
		return err
	})
}

func editCommand(env environment, out *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "edit FILE",
		Short:   "Change a holdout, or write a new one, in your editor",
		Long:    "Open a holdout in $VISUAL or $EDITOR, from a private temporary file that is removed afterwards.",
		Example: "  sigil-ci scenario edit scenarios/api/refund.lua.age",
		Args:    takes("a sealed file"),
	}
	return withVault(cmd, env, func(_ context.Context, v *vault.Vault, args []string) error {
		id, err := keys.Load(env.get)
		if err != nil {
			return err
		}
		changed, err := v.Edit(id, vault.SealedPath(env.path(args[0])), func(file string) error {
			// The editor is not tied to the run's context: Ctrl-C is its own to handle.
			editor := exec.Command("sh", "-c", cmp.Or(env.get("VISUAL"), env.get("EDITOR"), "vi")+` "$1"`, "sh", file)
			editor.Stdin, editor.Stdout, editor.Stderr = out.stdin, out.stdout, out.stderr
			return editor.Run()
		})
		if err != nil {
			return err
		}
		outcome := "unchanged"
		if changed {
			outcome = "sealed"
		}
		fmt.Fprintln(out.stdout, outcome, vault.SealedPath(args[0]))
		return nil
	})
}
