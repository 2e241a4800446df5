// Package doctor checks a repository's set-up, from its config to GitHub's rules.
// It changes nothing, and each failure comes with its fix. Start at [Run].
package doctor

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/judge"
	"github.com/sigil-ci/sigil-ci/internal/report"
)

// State is how a check came out.
type State string

// The states. Skipped means that it could not be told.
const (
	OK      State = "ok"
	Warning State = "warning"
	Failed  State = "failed"
	Skipped State = "skipped"
)

// Check is one thing that was looked at.
type Check struct {
	Name    string `json:"name"`
	State   State  `json:"state"`
	Message string `json:"message"`
	// Fix is set unless State is OK.
	Fix string `json:"fix,omitempty"`
}

// Report is every check.
type Report struct {
	SchemaVersion int     `json:"schema_version"`
	Failed        int     `json:"failed"`
	Checks        []Check `json:"checks"`
}

// Target is what is checked.
type Target struct {
	// Judge holds the working tree's rules, and Workspace the clone itself.
	Judge     *judge.Judge
	Workspace *judge.Workspace
	// Root is the top of the working tree.
	Root string
	// GitHub is nil if there are no credentials; NoGitHub then says why.
	GitHub   *ghclient.Client
	NoGitHub error
	// AppID is the App whose credentials GitHub has, or 0.
	AppID int64
}

// checker gathers the report on a target.
type checker struct {
	target Target
	// config is the working tree's, and services are all of its services.
	config   *config.Config
	services []config.Service
	report   Report
}

// Run runs every check that the config and the credentials make possible.
func Run(ctx context.Context, target Target) Report {
	c := &checker{target: target, config: target.Judge.Rules.Config, report: Report{SchemaVersion: report.SchemaVersion}}
	c.ignored(ctx)
	if !c.must("config", target.Judge.Rules.Unconfigured, config.Path+" is valid") {
		return c.report
	}
	if warning := c.config.Warning(); warning != "" {
		c.add("config", Warning, "remove them", "%s", warning)
	}
	for _, service := range c.config.AllServices() {
		c.services = append(c.services, service)
		c.scenarios(ctx, service)
		c.checks(service)
		c.coverage(ctx, service)
		c.backend(ctx, service)
	}
	c.globs(ctx)
	c.keys()
	c.remote(ctx)
	return c.report
}

func (c *checker) add(name string, state State, fix, format string, args ...any) {
	check := Check{name, state, fmt.Sprintf(format, args...), fix}
	if slices.Contains(c.report.Checks, check) {
		return // services share much
	}
	c.report.Checks = append(c.report.Checks, check)
	if state == Failed {
		c.report.Failed++
	}
}

func (c *checker) ok(name, format string, args ...any) { c.add(name, OK, "", format, args...) }

// must reports whether err is nil. It notes a failure, or else the success if there are words for it.
func (c *checker) must(name string, err error, success string) bool {
	if err != nil {
		c.add(name, Failed, cmp.Or(hint.Of(err), "remove the cause, and run sigil-ci doctor again"), "%v", err)
	} else if success != "" {
		c.add(name, OK, "", "%s", success)
	}
	return err == nil
}

// WriteText writes a line for each check, and one for its fix.
func (r Report) WriteText(w io.Writer, style report.Style) error {
	b := bufio.NewWriter(w)
	marks := map[State]string{OK: style.Passed(true), Failed: style.Passed(false), Warning: "warn", Skipped: "skip"}
	for _, c := range r.Checks {
		fmt.Fprintf(b, "%s  %-11s  %s\n", marks[c.State], c.Name, report.InertLine(c.Message))
		if c.Fix != "" {
			fmt.Fprintf(b, "%19sfix: %s\n", "", report.InertLine(c.Fix))
		}
	}
	fmt.Fprintf(b, "%d of %s failed\n", r.Failed, decide.Count(len(r.Checks), "check"))
	return b.Flush()
}
