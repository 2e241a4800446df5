package judge

import (
	"context"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/ledger/trust"
)

// Supposition stands in for the ledger and the clock, to ask what the gate would say.
type Supposition struct {
	Trust  decide.Level
	Frozen bool
	Time   time.Time
}

// Suppose decides on made-up facts, by the same rules as a real run. It runs and records nothing.
func (j *Judge) Suppose(ctx context.Context, service config.Service, change Change, paths []string, r result.Result, s Supposition) report.Verdict {
	c := j.newCase(service, change)
	if c.classify(paths); c.spared {
		return c.notAffected()
	}
	return c.supposing(ctx, r, s)
}

func (c *Case) supposing(ctx context.Context, r result.Result, s Supposition) report.Verdict {
	workspace, then := *c.Workspace, *c
	workspace.Now = func() time.Time { return s.Time }
	then.Judge = &Judge{Workspace: &workspace, Snapshot: c.Snapshot}
	// The draw is by chance, and says nothing about the change.
	then.Service.DecidePolicy.AuditRate = 0
	v := then.verdict(ctx, r, 0, standing{Authority: decide.Authority{Trust: s.Trust, Frozen: s.Frozen, Recorded: true}, trust: trust.Standing{Level: s.Trust}})
	v.DryRun = true
	return v
}
