package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/sigil-ci/sigil-ci/internal/cli/demo"
)

func demoCommand(env environment, out *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch the gate earn its first merge, against a fake GitHub",
		Long: `Run the real gate on a small service and a fake GitHub, from shadow mode to its
first automatic merge. It needs Go and git, and touches nothing outside a temporary folder.`,
		Example: "  sigil-ci demo\n  sigil-ci demo --serve",
		Args:    takes(),
	}
	serve := cmd.Flags().Bool("serve", false, "let the App judge, and leave its pages open until interrupted")
	address := cmd.Flags().String("listen", "127.0.0.1:0", "with --serve, the address of the pages")
	return withRun(cmd, func(ctx context.Context, _ []string) (err error) {
		options := demo.Options{Out: out.stdout, Sigil: demoProgram(env)}
		if *serve {
			if options.Serve, err = listen("--listen", *address); err != nil {
				return err
			}
			defer options.Serve.Close()
		}
		return withTwin("127.0.0.1:0", 0, func(twin string) error {
			options.GitHub = twin
			return demo.Run(ctx, options)
		})
	})
}

// demoProgram runs this program with the demo's variables, and none of the user's credentials.
func demoProgram(user environment) demo.Program {
	return func(ctx context.Context, dir string, env map[string]string, out io.Writer, args ...string) int {
		return Run(ctx, Process{Args: args, Dir: dir, Stdout: out, Stderr: out, Now: user.now, LookupEnv: func(name string) (string, bool) {
			if name == "NO_COLOR" {
				return user.lookup(name)
			}
			value, ok := env[name]
			return value, ok
		}})
	}
}
