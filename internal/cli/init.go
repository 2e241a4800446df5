package cli

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/cli/doctor"
	"github.com/sigil-ci/sigil-ci/internal/cli/setup"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

var (
	actionName = regexp.MustCompile(`^[\w.-]+/[\w.-]+@[\w./-]+$`)
	codeOwner  = regexp.MustCompile(`^(@[\w-]+(/[\w.-]+)?)?$`)
)

func (in *invocation) initCommand() *cobra.Command {
	var o setup.Init
	backend := newChoice("detect", "process", "container", "compose")
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a config, a first scenario, keys and workflows for this repository",
		Long: `Look at the repository, and write what the gate needs, in shadow mode. It replaces no file,
and keeps secrets outside the repository. It then prints the commands that finish the set-up.`,
		Example: "  sigil-ci init --code-owner @acme/maintainers --action acme/sigil-ci@v1.0.0\n  sigil-ci init --quick --service api",
		Args:    takes(),
	}
	cmd.Flags().StringVar(&o.Service, "service", "", "the service's name (default: the repository's)")
	cmd.Flags().Var(backend, "backend", "how the service is run")
	cmd.Flags().BoolVar(&o.Quick, "quick", false, "write one workflow, which trusts branch authors, in place of the hardened pair")
	cmd.Flags().StringVar(&o.Action, "action", setup.ActionPlaceholder, "where the workflows get sigil-ci")
	cmd.Flags().StringVar(&o.CodeOwner, "code-owner", "", "the @user or @org/team that reviews the gate's files")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if o.CodeOwner != "" {
			o.CodeOwner = "@" + strings.TrimPrefix(o.CodeOwner, "@")
		}
		if !actionName.MatchString(o.Action) || !codeOwner.MatchString(o.CodeOwner) {
			return usageError(cmd, errors.New("--action is written as acme/sigil-ci@v1.0.0, and --code-owner as @login or @org/team"))
		}
		ctx := cmd.Context()
		workspace, err := in.workspace(ctx, evalFlags{})
		if err == nil {
			o.Root, err = gitrepo.WorkTree(ctx, in.Dir)
		}
		if err != nil {
			return err
		}
		if workspace.Clone.OriginPage(ctx) != "" {
			o.Repo, _ = workspace.Clone.OriginName(ctx) // an address with a page has a name
		}
		o.Backend, o.Person, o.Branch = config.Backend(strings.TrimPrefix(backend.value, "detect")), in.getenv("USER"), workspace.Clone.LikelyDefaultBranch(ctx)
		done, err := o.Run(ctx)
		if err != nil {
			return err
		}
		next, err := done.NextSteps()
		fmt.Fprint(in.Stdout, next)
		return err
	}
	return cmd
}

func (in *invocation) doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the set-up, and say how to fix what is wrong",
		Long: `Check the working tree's config, scenarios and workflows, your key, and the sandbox or Docker.
With a token it also checks that token's permissions, and the repository's rules. It changes nothing.

Exit codes: 0 no check failed, 1 some did, 3 bad usage.`,
		Example: "  sigil-ci doctor\n  GITHUB_TOKEN=\"$(gh auth token)\" sigil-ci doctor",
		Args:    takes(),
	}
	apiURL, format := apiURLFlag(cmd), formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		workspace, err := in.workspace(cmd.Context(), evalFlags{})
		if err != nil {
			return err
		}
		working := *workspace
		rules, remove, err := working.Clone.WorkingTree(cmd.Context(), in.Dir)
		if err != nil {
			return err
		}
		defer remove()
		patient := doctor.Patient{Judge: working.Judge(rules), Workspace: workspace}
		patient.GitHub, patient.NoGitHub = in.github(*apiURL)
		patient.AppID, _ = strconv.ParseInt(strings.TrimSpace(in.getenv("SIGIL_APP_ID")), 10, 64) // NoGitHub tells of a bad one
		checks := doctor.Examine(cmd.Context(), patient)
		if checks.Failed > 0 {
			in.exit = exitFail
		}
		return cmp.Or(cmd.Context().Err(), in.print(format, checks))
	}
	return cmd
}
