package cli

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/gate"
	"github.com/sigil-ci/sigil-ci/internal/gate/hold"
	"github.com/sigil-ci/sigil-ci/internal/report"
)

var commitID = regexp.MustCompile(`^[0-9a-f]{7,64}$`)

// gateFlags are the flags of every command that runs the gate.
type gateFlags struct {
	scope
	apiURL                     *string
	dryRun, comment, autoMerge bool
}

func (f *gateFlags) register(cmd *cobra.Command) {
	f.scope.register(cmd)
	f.apiURL = apiURLFlag(cmd)
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "show what would be decided, and write nothing")
	cmd.Flags().BoolVar(&f.comment, "comment", false, "comment on the pull request (default: [ci] comment)")
	cmd.Flags().BoolVar(&f.autoMerge, "auto-merge", false, "enqueue or merge on ALLOW (default: [ci] auto_merge)")
}

func (in *invocation) gateOptions(cmd *cobra.Command, f gateFlags) gate.Options {
	return gate.Options{
		Service: f.service, ControlRef: f.controlRef, DryRun: f.dryRun, Public: in.getenv("GITHUB_ACTIONS") == "true",
		Job:     hold.JobIn(in.getenv),
		Comment: ifGiven(cmd, "comment", f.comment), AutoMerge: ifGiven(cmd, "auto-merge", f.autoMerge),
	}
}

func (in *invocation) ciCommand() *cobra.Command {
	var (
		flags gateFlags
		run   evalFlags
		sha   string
	)
	cmd := &cobra.Command{
		Use:   "ci OWNER/REPO#NUMBER",
		Short: "Judge a pull request, record the decision and tell GitHub",
		Long: `Judge a pull request against its baseline, record the decision in the ledger and
post the commit status. Run it inside a clone whose origin is the repository.

It reads GITHUB_TOKEN (or SIGIL_APP_ID with SIGIL_APP_PRIVATE_KEY) and AGE_KEY.
Exit codes: 0 ALLOW, 1 REVIEW, 2 BLOCK, 3 bad usage or the result was not posted.`,
		Example: `  sigil-ci ci acme/api#42 --service api --comment
  sigil-ci ci https://github.com/acme/api/pull/42 --dry-run --format json`,
		Args: takes("a pull request, such as acme/api#42"),
	}
	flags.register(cmd)
	run.register(cmd)
	format := formatFlag(cmd)
	cmd.Flags().StringVar(&sha, "sha", "", "the head commit to judge and post on (default: the present head)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ref, err := ghclient.ParsePullRef(args[0])
		if err != nil {
			return err
		}
		options := in.gateOptions(cmd, flags)
		options.SHA, options.EvidenceDir = strings.ToLower(sha), in.path(run.evidenceDir)
		if sha != "" && !commitID.MatchString(options.SHA) {
			return usageError(cmd, fmt.Errorf("--sha %q is not a commit id", sha))
		}
		github, err := in.github(*flags.apiURL)
		if err != nil {
			return err
		}
		if err := checkHost(ref, github); err != nil {
			return err
		}
		workspace, err := in.workspace(cmd.Context(), run)
		if err != nil {
			return err
		}
		verdicts, err := gate.New(*workspace, github, ref.Repo, options).Pull(cmd.Context(), ref.Number)
		return errors.Join(err, in.printVerdicts(format, verdicts))
	}
	return cmd
}

// checkHost refuses a URL of one GitHub when the token is for another, where the
// same name may be somebody else's repository.
func checkHost(ref ghclient.PullRef, github *ghclient.Client) error {
	web, err := url.Parse(github.Endpoints().Web)
	if err != nil || ref.Host == "" || strings.EqualFold(strings.TrimPrefix(ref.Host, "www."), web.Host) {
		return err
	}
	return hint.With(fmt.Errorf("the pull request is on %s, and the API address is for %s", ref.Host, web.Host),
		"set --github-api-url or GITHUB_API_URL, or write the pull request as "+ref.String())
}

// printVerdicts prints each verdict, and makes the exit code that of the strictest.
func (in *invocation) printVerdicts(format *choice, verdicts []report.Report) (err error) {
	for i, v := range verdicts {
		in.conclude(v.Decision.Verdict)
		if format.value == formatJSON {
			err = errors.Join(err, report.WriteJSON(in.Stdout, v.Document()))
			continue
		}
		if i > 0 {
			fmt.Fprintln(in.Stdout)
		}
		err = errors.Join(err, v.WriteText(in.Stdout, in.style()))
	}
	return err
}
