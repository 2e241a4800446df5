package cli

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sigil-ci/sigil-ci/internal/cli/vault"
)

// completeFlags teaches the shell the values of each choice, and the working tree's services.
func (in *invocation) completeFlags(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		var complete cobra.CompletionFunc
		if c, ok := flag.Value.(*choice); ok {
			complete = cobra.FixedCompletions(c.options, cobra.ShellCompDirectiveNoFileComp)
		} else if flag.Name == "service" {
			complete = in.completeService
		} else {
			return
		}
		_ = cmd.RegisterFlagCompletionFunc(flag.Name, complete) // it fails only for a flag that is unknown, or has one
	})
	for _, below := range cmd.Commands() {
		in.completeFlags(below)
	}
}

func (in *invocation) completeService(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	v, err := vault.Open(cmd.Context(), in.Dir)
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return v.Config.ServiceNames(), cobra.ShellCompDirectiveNoFileComp
}
