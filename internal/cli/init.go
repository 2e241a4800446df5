package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
	"github.com/sigil-ci/sigil-ci/internal/cli/setup"
)

var (
	actionName = lazyregexp.New(`^[\w.-]+/[\w.-]+@[\w./-]+$`)
	codeOwner  = lazyregexp.New(`^(@[\w-]+(/[\w.-]+)?)?$`)
)

func initCommand(env environment, out *console, open *wiring) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Find how this repository is built and tested, and write a config, keys and workflows",
		Long: `Look at the repository, and write what the gate needs, in shadow mode. It replaces no file,
and keeps secrets outside the repository. It then prints the commands that finish the set-up.`,
		Example: "  sigil-ci init --code-owner @acme/maintainers --action acme/sigil-ci@v1.0.0\n  sigil-ci init --quick --service api",
		Args:    takes(),
	}
	var o setup.Init
	choiceVar(cmd, (*string)(&o.Backend), "backend", "how the service is run; none is for a library or a command",
		"detect", "process", "container", "compose", "none")
	cmd.Flags().StringVar(&o.Service, "service", "", "the service's name (default: the repository's)")
	cmd.Flags().BoolVar(&o.Quick, "quick", false, "write one workflow, which trusts branch authors, in place of the hardened pair")
	cmd.Flags().StringVar(&o.Action, "action", setup.ActionPlaceholder, "where the workflows get sigil-ci")
	cmd.Flags().StringVar(&o.CodeOwner, "code-owner", "", "the @user or @org/team that reviews the gate's files")
	return withRun(cmd, func(ctx context.Context, _ []string) error {
		if o.CodeOwner != "" {
			o.CodeOwner = "@" + strings.TrimPrefix(o.CodeOwner, "@")
		}
		if !actionName.MatchString(o.Action) || !codeOwner.MatchString(o.CodeOwner) {
			return usagef(cmd, "--action is written as acme/sigil-ci@v1.0.0, and --code-owner as @login or @org/team")
		}
		workspace, err := open.workspace(ctx, evalOptions{})
		if err == nil {
			o.Root, err = gitrepo.WorkTree(ctx, env.dir)
		}
		if err != nil {
			return err
		}
		if workspace.Clone.OriginPage(ctx) != "" {
			o.Repo, _ = workspace.Clone.OriginName(ctx) // an address with a page has a name
		}
		if o.Backend == "detect" {
			o.Backend = ""
		}
		o.Person, o.Branch = env.get("USER"), workspace.Clone.LikelyDefaultBranch(ctx)
		next, err := o.Run(ctx)
		fmt.Fprint(out.stdout, next)
		return err
	})
}

func schemaCommand(out *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "schema", Short: "Print the config's JSON Schema", Example: "  sigil-ci schema > sigil.schema.json", Args: takes(),
	}
	return withRun(cmd, func(context.Context, []string) error {
		_, err := fmt.Fprint(out.stdout, setup.Schema())
		return err
	})
}

func generateTypesCommand(env environment, out *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "generate-types",
		Short:   "Write what editors need to complete scenarios and the config",
		Long:    "Write the Lua language server's types and the config's schema to .sigil/types, and .luarc.json if there is none.",
		Example: "  sigil-ci generate-types",
		Args:    takes(),
	}
	return withRun(cmd, func(ctx context.Context, _ []string) error {
		top, err := gitrepo.WorkTree(ctx, env.dir)
		if err != nil {
			top = env.dir // scenarios need no repository
		}
		return setup.WriteEditorFiles(top, out.stdout)
	})
}
