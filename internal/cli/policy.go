package cli

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/cli/policytest"
)

const policyTests = ".sigil/tests"

func (in *invocation) policyCommand() *cobra.Command {
	var service string
	test := &cobra.Command{
		Use:   "test [PATH...]",
		Short: "Try the working tree's config and Rego on made-up facts",
		Long: `Run YAML cases against the working tree's config and Rego. Nothing is deployed.
A path is a file or a folder; the default is ` + policyTests + `. A file looks like this:

  cases:
    - name: a migration needs a person
      facts: {paths: [db/0042.sql], mode: auto}
      expect: {decision: REVIEW, reasons: [opa_policy]}

Facts: paths, labels, author, base, from_fork, mode, trust, frozen, time, scenarios,
holdouts, missing. Exit codes: 0 all pass, 1 some fail, 3 bad usage.`,
		Example: "  sigil-ci policy test\n  sigil-ci policy test .sigil/tests/payments.yaml --format json",
	}
	test.Flags().StringVar(&service, "service", "", "the service of the cases that name none (default: default_service, else every service)")
	format := formatFlag(test)
	test.RunE = func(cmd *cobra.Command, paths []string) error {
		j, remove, err := in.workingJudge(cmd.Context(), evalFlags{})
		if err != nil {
			return err
		}
		defer remove()
		if len(paths) == 0 {
			top, err := gitrepo.WorkTree(cmd.Context(), in.Dir)
			if err != nil {
				return err
			}
			paths = []string{filepath.Join(top, policyTests)}
		}
		cases, err := in.policyCases(paths)
		if err != nil {
			return err
		}
		outcome, err := policytest.Run(cmd.Context(), j, service, cases)
		if err != nil {
			return err
		}
		if outcome.Failed > 0 {
			in.exit = exitFail
		}
		return in.print(format, outcome)
	}
	return group("policy", "Test the rules that decide", test)
}

func (in *invocation) policyCases(paths []string) (cases []policytest.Case, _ error) {
	const next = "write cases in " + policyTests + "/*.yaml; see sigil-ci policy test --help"
	for _, typed := range paths {
		root := in.path(typed)
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return hint.With(err, next)
			}
			if ext := filepath.Ext(path); entry.IsDir() || path != root && ext != ".yaml" && ext != ".yml" {
				return nil
			}
			data, err := readAtMost(path, policytest.MaxSize+1)
			if err != nil {
				return err
			}
			more, err := policytest.Parse(filepath.Base(path), data)
			cases = append(cases, more...)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	if len(cases) == 0 {
		return nil, hint.With(errors.New("there is no .yaml file of cases"), next)
	}
	return cases, nil
}

func readAtMost(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}
