package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sigil-ci/sigil-ci/internal/cli/vault"
	"github.com/sigil-ci/sigil-ci/internal/eval"
)

// choice is a flag with a fixed set of values.
type choice struct {
	value   *string
	options []string
}

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return strings.Join(c.options, "|") }

func (c choice) Set(text string) error {
	if text = strings.ToLower(text); !slices.Contains(c.options, text) {
		return fmt.Errorf("want one of %s", strings.Join(c.options, ", "))
	}
	*c.value = text
	return nil
}

// choiceVar adds a choice whose default is the first option.
func choiceVar(cmd *cobra.Command, into *string, name, usage string, options ...string) {
	*into = options[0]
	cmd.Flags().Var(choice{into, options}, name, usage)
}

// formatFlag lets the user choose how the console prints a result: as text, as JSON, or in one of more formats.
func formatFlag(cmd *cobra.Command, out *console, more ...string) {
	choiceVar(cmd, &out.format, "format", "how to print the result", append([]string{formatText, formatJSON}, more...)...)
}

func serviceFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("service", "", "the service (default: default_service, else every service)")
}

func controlRefFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("control-ref", "",
		"where the config and scenarios are read from (default: origin's default branch, usually origin/main)")
}

func apiURLFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("github-api-url", "", "GitHub's REST root (default: $GITHUB_API_URL, else https://api.github.com)")
}

// evalOptions say where an eval finds an external service, and where it leaves its evidence.
type evalOptions struct{ evidenceDir, prEndpoint, baselineEndpoint string }

func endpointFlags(cmd *cobra.Command) *evalOptions {
	var o evalOptions
	cmd.Flags().StringVar(&o.prEndpoint, "pr-endpoint", "", "the change's URL, for the external backend")
	cmd.Flags().StringVar(&o.baselineEndpoint, "baseline-endpoint", "", "the baseline's URL, for the external backend")
	return &o
}

func evalFlags(cmd *cobra.Command) *evalOptions {
	o := endpointFlags(cmd)
	cmd.Flags().StringVar(&o.evidenceDir, "evidence-dir", "", "a new folder for the runner's journal and observed.json")
	return o
}

func noSandboxFlag(cmd *cobra.Command) func() eval.NoSandbox {
	given := cmd.Flags().Bool("no-sandbox", false,
		"where there is no sandbox, run the code all the same, with your own access to this machine")
	return func() eval.NoSandbox {
		if *given {
			return eval.RunUnconfined
		}
		return eval.RefuseUnlessAsked
	}
}

// ifGiven returns a flag's value only if it was typed, so that it can beat the config either way.
func ifGiven(cmd *cobra.Command, name string, value bool) *bool {
	if cmd.Flags().Changed(name) {
		return &value
	}
	return nil
}

// completeFlags teaches the shell the values of each choice, and the working tree's services.
func completeFlags(env environment, cmd *cobra.Command) {
	services := func(cmd *cobra.Command, _ []string, _ string) (names []string, _ cobra.ShellCompDirective) {
		if v, err := vault.Open(cmd.Context(), env.dir); err == nil {
			names = v.Config.ServiceNames()
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
	// Registering fails only for a flag that is unknown, or has a completion already.
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if c, ok := flag.Value.(choice); ok {
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, cobra.FixedCompletions(c.options, cobra.ShellCompDirectiveNoFileComp))
		} else if flag.Name == "service" {
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, services)
		}
	})
	for _, below := range cmd.Commands() {
		completeFlags(env, below)
	}
}
