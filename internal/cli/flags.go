package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/sigil-ci/sigil-ci/internal/eval"
	"github.com/sigil-ci/sigil-ci/internal/report"
)

// choice is a flag with a fixed set of values; the first is its default.
type choice struct {
	value   string
	options []string
}

func newChoice(options ...string) *choice { return &choice{options[0], options} }

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return strings.Join(c.options, "|") }

func (c *choice) Set(text string) error {
	if text = strings.ToLower(text); !slices.Contains(c.options, text) {
		return fmt.Errorf("want one of %s", strings.Join(c.options, ", "))
	}
	c.value = text
	return nil
}

const (
	formatText = "text"
	formatJSON = "json"
)

func formatFlag(cmd *cobra.Command, more ...string) *choice {
	format := newChoice(append([]string{formatText, formatJSON}, more...)...)
	cmd.Flags().Var(format, "format", "how to print the result")
	return format
}

// printable is a result that is its own JSON document.
type printable interface {
	WriteText(io.Writer, report.Style) error
}

// print writes one result, with a blank line after the one before it.
func (in *invocation) print(format *choice, result printable) error {
	if format.value == formatJSON {
		return report.WriteJSON(in.Stdout, result)
	}
	if in.printed {
		fmt.Fprintln(in.Stdout)
	}
	in.printed = true
	return result.WriteText(in.Stdout, in.style())
}

// scope says which rules apply, and to which services.
type scope struct{ service, controlRef string }

func (s *scope) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&s.service, "service", "", "the service (default: default_service, else every service)")
	s.registerControlRef(cmd)
}

func (s *scope) registerControlRef(cmd *cobra.Command) {
	cmd.Flags().StringVar(&s.controlRef, "control-ref", "", "where the config and scenarios are read from (default: origin's default branch, usually origin/main)")
}

// evalFlags are the flags of every command that runs an eval.
type evalFlags struct{ evidenceDir, prEndpoint, baselineEndpoint string }

func (f *evalFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.evidenceDir, "evidence-dir", "", "a new folder for the runner's journal and observed.json")
	f.registerEndpoints(cmd)
}

func (f *evalFlags) registerEndpoints(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.prEndpoint, "pr-endpoint", "", "the change's URL, for the external backend")
	cmd.Flags().StringVar(&f.baselineEndpoint, "baseline-endpoint", "", "the baseline's URL, for the external backend")
}

func noSandboxFlag(cmd *cobra.Command) func() eval.NoSandbox {
	given := cmd.Flags().Bool("no-sandbox", false, "where there is no sandbox, run the code all the same, with your own access to this machine")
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

// path resolves a path that the user typed.
func (in *invocation) path(typed string) string {
	if typed == "" || filepath.IsAbs(typed) {
		return typed
	}
	return filepath.Join(in.Dir, typed)
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func (in *invocation) style() report.Style {
	return report.Style{Colour: isTerminal(in.Stdout) && in.getenv("NO_COLOR") == "" && in.getenv("TERM") != "dumb"}
}
