package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"

	"github.com/spf13/cobra"

	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/cli/vault"
)

func (in *invocation) sealCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "seal FILE...",
		Short:   "Turn scenarios or helpers into holdouts",
		Long:    "Encrypt each file to everyone in [keys], as FILE.age, and delete the plain one.",
		Example: "  sigil-ci scenario seal scenarios/api/refund.lua",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return usageError(cmd, errors.New("seal needs a .lua file"))
			}
			v, err := vault.Open(cmd.Context(), in.Dir)
			if err != nil {
				return err
			}
			for _, path := range args {
				exposed, err := v.Seal(cmd.Context(), in.path(path))
				if err != nil {
					return err
				}
				fmt.Fprintln(in.Stdout, "sealed", vault.SealedPath(path))
				if exposed {
					in.progress("warning: the plain text of " + path + " is already in git history, where an author can read it; write a new holdout with sigil-ci scenario edit")
				}
			}
			return nil
		},
	}
}

func (in *invocation) openCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "open FILE",
		Short:   "Print a holdout",
		Example: "  sigil-ci scenario open scenarios/api/refund.lua.age",
		Args:    takes("a sealed file"),
		RunE: func(_ *cobra.Command, args []string) error {
			id, err := keys.Load(in.getenv)
			if err != nil {
				return err
			}
			plain, err := vault.ReadSealed(id, vault.SealedPath(in.path(args[0])))
			if err == nil {
				_, err = in.Stdout.Write(plain)
			}
			return err
		},
	}
}

func (in *invocation) editCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "edit FILE",
		Short:   "Change a holdout, or write a new one, in your editor",
		Long:    "Open a holdout in $VISUAL or $EDITOR, from a private temporary file that is removed afterwards.",
		Example: "  sigil-ci scenario edit scenarios/api/refund.lua.age",
		Args:    takes("a sealed file"),
		RunE: func(cmd *cobra.Command, args []string) error {
			v, err := vault.Open(cmd.Context(), in.Dir)
			if err != nil {
				return err
			}
			id, err := keys.Load(in.getenv)
			if err != nil {
				return err
			}
			changed, err := v.Edit(id, vault.SealedPath(in.path(args[0])), in.runEditor)
			if err == nil {
				fmt.Fprintln(in.Stdout, map[bool]string{true: "sealed", false: "unchanged"}[changed], vault.SealedPath(args[0]))
			}
			return err
		},
	}
}

// runEditor is not tied to the run's context: Ctrl-C is the editor's to handle.
func (in *invocation) runEditor(file string) error {
	editor := exec.Command("sh", "-c", cmp.Or(in.getenv("VISUAL"), in.getenv("EDITOR"), "vi")+` "$1"`, "sh", file)
	editor.Stdin, editor.Stdout, editor.Stderr = in.Stdin, in.Stdout, in.Stderr
	return editor.Run()
}
