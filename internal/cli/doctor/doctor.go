// Package doctor checks a repository's set-up, from its config to GitHub's rules.
// It changes nothing, and each failure comes with its fix. Start at [Examine].
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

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

// Patient is what is examined.
type Patient struct {
	// Judge holds the working tree's rules, and Workspace the clone itself.
	Judge     *judge.Judge
	Workspace *judge.Workspace
	// GitHub is nil if there are no credentials; NoGitHub then says why.
	GitHub   *ghclient.Client
	NoGitHub error
	// AppID is the App whose credentials GitHub has, or 0.
	AppID int64
}

type exam struct {
	Patient
	Report
	services []config.Service
}

// Examine runs every check that the config and the credentials make possible.
func Examine(ctx context.Context, p Patient) Report {
	e := &exam{Patient: p, Report: Report{SchemaVersion: report.SchemaVersion}}
	if e.must("config", p.Judge.Rules.Unconfigured, config.Path+" is valid") {
		if warning := p.Judge.Rules.Config.Warning(); warning != "" {
			e.add("config", Warning, "remove them", "%s", warning)
		}
		for _, name := range p.Judge.Rules.Config.ServiceNames() {
			service, _ := p.Judge.Rules.Config.Service(name) // it has just been listed
			e.services = append(e.services, service)
			e.scenarios(ctx, service)
			e.backend(ctx, service)
		}
		e.keys()
		e.remote(ctx)
	}
	return e.Report
}

func (e *exam) add(name string, state State, fix, format string, args ...any) {
	check := Check{name, state, fmt.Sprintf(format, args...), fix}
	if slices.Contains(e.Checks, check) {
		return // services share much
	}
	if e.Checks = append(e.Checks, check); state == Failed {
		e.Failed++
	}
}

// must reports whether err is nil, and notes which.
func (e *exam) must(name string, err error, otherwise string) bool {
	if err != nil {
		e.add(name, Failed, cmp.Or(hint.Of(err), "remove the cause, and run sigil-ci doctor again"), "%v", err)
	} else if otherwise != "" {
		e.add(name, OK, "", "%s", otherwise)
	}
	return err == nil
}

// WriteText writes a line for each check, and one for its fix.
func (r Report) WriteText(w io.Writer, style report.Style) error {
	var b strings.Builder
	for _, c := range r.Checks {
		mark := map[State]string{OK: style.Passed(true), Failed: style.Passed(false), Warning: "warn", Skipped: "skip"}[c.State]
		fmt.Fprintf(&b, "%s  %-11s  %s\n", mark, c.Name, report.InertLine(c.Message))
		if c.Fix != "" {
			fmt.Fprintf(&b, "%19sfix: %s\n", "", report.InertLine(c.Fix))
		}
	}
	fmt.Fprintf(&b, "%d of %s failed\n", r.Failed, decide.Count(len(r.Checks), "check"))
	_, err := io.WriteString(w, b.String())
	return err
}
