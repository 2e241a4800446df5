package cli

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
	"github.com/sigil-ci/sigil-ci/internal/gate"
	"github.com/sigil-ci/sigil-ci/internal/gate/hold"
	"github.com/sigil-ci/sigil-ci/internal/gate/reconcile"
)

var commitID = lazyregexp.New(`^[0-9a-f]{7,64}$`)

// gateFlags adds the flags of every command that runs the gate, and returns what reads them.
func gateFlags(cmd *cobra.Command, env environment) func() gate.Options {
	service, controlRef := serviceFlag(cmd), controlRefFlag(cmd)
	dryRun := cmd.Flags().Bool("dry-run", false, "show what would be decided, and write nothing")
	comment := cmd.Flags().Bool("comment", false, "comment on the pull request (default: [ci] comment)")
	autoMerge := cmd.Flags().Bool("auto-merge", false, "enqueue or merge on ALLOW (default: [ci] auto_merge)")
	return func() gate.Options {
		return gate.Options{
			Service: *service, ControlRef: *controlRef, DryRun: *dryRun, Public: env.inActions(), Job: hold.JobIn(env.get),
			Comment: ifGiven(cmd, "comment", *comment), AutoMerge: ifGiven(cmd, "auto-merge", *autoMerge),
		}
	}
}

func ciCommand(env environment, out *console, open *wiring) *cobra.Command {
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
	formatFlag(cmd, out)
	gateOptions, run, apiURL := gateFlags(cmd, env), evalFlags(cmd), apiURLFlag(cmd)
	sha := cmd.Flags().String("sha", "", "the head commit to judge and post on (default: the present head)")
	return withRun(cmd, func(ctx context.Context, args []string) error {
		ref, err := ghclient.ParsePullRef(args[0])
		if err != nil {
			return err
		}
		options := gateOptions()
		options.SHA, options.EvidenceDir = strings.ToLower(*sha), env.path(run.evidenceDir)
		if *sha != "" && !commitID.MatchString(options.SHA) {
			return usagef(cmd, "--sha %q is not a commit id", *sha)
		}
		github, err := open.github(*apiURL)
		if err != nil {
			return err
		}
		if err := checkHost(ref, github); err != nil {
			return err
		}
		workspace, err := open.workspace(ctx, *run)
		if err != nil {
			return err
		}
		verdicts, err := gate.New(*workspace, github, ref.Repo, options).Pull(ctx, ref.Number)
		return errors.Join(err, out.printVerdicts(verdicts))
	})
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

func sweepCommand(env environment, out *console, open *wiring) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sweep [OWNER/REPO]",
		Short: "Bring every open pull request and merge group up to date",
		Long: `Record outcomes, judge the heads that have no verdict, recompute every open pull
request's status, dequeue what is no longer green, finish waiting merges and judge
the merge groups. The repository defaults to origin's.

It prints the verdicts that it gives. Exit codes: 0 done, 3 something could not be done.`,
		Example: "  sigil-ci sweep acme/api --auto-merge",
		Args:    cobra.MaximumNArgs(1),
	}
	formatFlag(cmd, out)
	gateOptions, apiURL := gateFlags(cmd, env), apiURLFlag(cmd)
	return withRun(cmd, func(ctx context.Context, args []string) error {
		g, err := open.gate(ctx, argumentOr(args, ""), *apiURL, gateOptions())
		if err != nil {
			return err
		}
		done, err := reconcile.Sweep(ctx, g)
		err = errors.Join(err, out.printVerdicts(done.Verdicts))
		out.exit = exitPass
		for _, m := range done.Merges {
			out.progress(m.Pull + ": " + m.Reason)
		}
		out.progress(fmt.Sprintf("swept %s and %s", decide.Count(done.Pulls, "pull request"), decide.Count(done.Groups, "merge group")))
		return err
	})
}
