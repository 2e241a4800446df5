package judge

import (
	"context"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/ledger"
	"github.com/sigil-ci/sigil-ci/ledger/trust"
)

// standing is the gate's authority, as far as it could be read.
type standing struct {
	decide.Authority
	trust trust.Standing
	// failure is why deciding cannot be finished, if it cannot.
	failure error
}

// standingIn reads a service's trust and freeze.
func (j *Judge) standingIn(ctx context.Context, view *ledger.View, service config.Service) (standing, error) {
	state, err := view.State(ctx, service.Name)
	if err != nil {
		return standing{}, err
	}
	assessed, err := trust.Assess(ctx, view, service.Name, TrustPolicy(service), j.Now())
	s := standing{trust: assessed}
	s.Trust, s.SyncAge = assessed.Level, j.Now().Sub(view.SyncedAt())
	if state.Freeze != nil {
		s.Frozen, s.FreezeReason = true, state.Freeze.Freeze.Reason
	}
	return s, err
}

// verdict decides on a result of the given age.
func (c *Case) verdict(ctx context.Context, r result.Result, age time.Duration, s standing) report.Verdict {
	facts := decide.Facts{
		Policy: c.Service.DecidePolicy, Eval: r.Facts(age), Authority: s.Authority,
		Change: decide.Change{
			Base: c.Base, BaseGated: c.baseGated(), GovernancePaths: publicPaths(c.paths.Governance),
			EditsConfig: c.paths.EditsConfig, Risk: c.paths.Risk, Tags: slices.Concat(c.Labels, c.paths.Tags),
			UntrustedAuthor: c.UntrustedAuthor,
		},
	}
	facts.Authority.AuditDraw = c.auditDraw()
	if s.failure == nil {
		facts.Rego, s.failure = c.askRego(ctx, facts)
	}
	if s.failure != nil {
		facts.Failure = s.failure.Error()
	}
	decision := decide.Decide(facts)
	for i, reason := range decision.Reasons {
		if next := hint.Of(s.failure); reason.Code == decide.DecideFailed && next != "" {
			decision.Reasons[i].Next = next
		}
	}
	return report.Verdict{
		Subject: c.Name, Result: r, Decision: decision, Mode: c.Service.Policy.Mode, Trust: s.trust, DecideError: facts.Failure,
		KeyHolders: slices.Sorted(maps.Keys(c.Config.Keys)), Reproduce: c.reproduce(), Warnings: slices.Clone(r.Warnings),
		Merge: report.Merge{Action: report.MergeNone, Reason: "merging was not asked for"},
	}
}

// notAffected is the verdict for a service whose paths the change does not touch.
func (c *Case) notAffected() report.Verdict {
	r := c.blank()
	r.ID = ""
	return report.Verdict{
		Subject: c.Name, Result: r, NotAffected: true, Mode: c.Service.Policy.Mode, Decision: decide.Decision{Verdict: decide.Allow},
		Merge: report.Merge{Action: report.MergeNone, Reason: "merging was not asked for"},
	}
}

// auditDraw is 0 without a key, which counts as drawn at any rate above 0.
func (c *Case) auditDraw() float64 {
	switch {
	case len(c.Members) > 0:
		return 1 // each member had its own draw
	case c.Identity == nil:
		return 0
	}
	return float64(binary.BigEndian.Uint64(c.Identity.Hash("audit", strconv.Itoa(c.PR)))>>11) / (1 << 53)
}

// publicPaths replaces sealed files' names, which are part of what a holdout hides.
func publicPaths(paths []string) []string {
	public := slices.DeleteFunc(slices.Clone(paths), isSealed)
	if sealed := len(paths) - len(public); sealed > 0 {
		public = append(public, report.Count(sealed, "sealed file"))
	}
	return public
}

func isSealed(path string) bool { return strings.HasSuffix(strings.ToLower(path), ".age") }

func (c *Case) reproduce() string {
	ref := c.Head
	if c.FromFork {
		ref = fmt.Sprintf("pull/%d/head", c.PR) // this form withholds build_env
	}
	command := fmt.Sprintf("sigil-ci eval %s --service %s", ref, c.Service.Name)
	if c.Service.Deploy.Backend == config.BackendExternal {
		command += " --pr-endpoint URL --baseline-endpoint URL"
	}
	return command
}
