package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/cli/setup"
)

func (in *invocation) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use: "schema", Short: "Print the config's JSON Schema", Example: "  sigil-ci schema > sigil.schema.json", Args: takes(),
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Fprint(in.Stdout, setup.Schema())
			return err
		},
	}
}

func (in *invocation) generateTypesCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "generate-types",
		Short:   "Write what editors need to complete scenarios and the config",
		Long:    "Write the Lua language server's types and the config's schema to .sigil/types, and " + setup.LuaSettings + " if there is none.",
		Example: "  sigil-ci generate-types",
		Args:    takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			top, err := gitrepo.WorkTree(cmd.Context(), in.Dir)
			if err != nil {
				top = in.Dir // scenarios need no repository
			}
			root, err := os.OpenRoot(top)
			if err != nil {
				return err
			}
			defer root.Close()
			files := setup.EditorFiles()
			if _, err := root.Lstat(setup.LuaSettings); !errors.Is(err, fs.ErrNotExist) {
				delete(files, setup.LuaSettings)
			}
			for _, name := range slices.Sorted(maps.Keys(files)) {
				if err := cmp.Or(root.MkdirAll(filepath.Dir(name), 0o755), root.WriteFile(name, []byte(files[name]), 0o644)); err != nil {
					return err
				}
				fmt.Fprintln(in.Stdout, "wrote", name)
			}
			return nil
		},
	}
}
