package harden

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"testing"
)

func TestASeedKeepsItsMeaning(t *testing.T) {
	if got := fmt.Sprintf("%d %.8x", Generator, sha256.Sum256(fmt.Append(nil, Generate(1, 0, 500)))); got != "2 6b67964dd12b25eb" {
		t.Errorf("got %s; if the change is meant, raise Generator", got)
	}
}

func TestReduceKeepsOnlyWhatIsNeeded(t *testing.T) {
	long := Generate(1, 0, 100)
	has := func(h History, kind Kind) bool {
		return slices.ContainsFunc(h.Ops, func(op Op) bool { return op.Kind == kind })
	}
	if short, err := Reduce(long, func(h History) (bool, error) { return has(h, Freeze) && has(h, CI), nil }); err != nil ||
		len(short.Ops) != 2 {
		t.Errorf("got %+v, %v", short, err)
	}
	if short, err := Reduce(long, func(History) (bool, error) { return true, errors.New("the disk is full") }); err == nil ||
		len(short.Ops) != 100 {
		t.Errorf("the harness's own failure was reduced to %d ops", len(short.Ops))
	}
}

func TestTheModelObjects(t *testing.T) {
	allow, approved := Status{"sigil/api", "success", "sigil: ALLOW"}, Status{"sigil/api", "success", "sigil: REVIEW — approved"}
	for i, c := range []struct {
		change string
		then   func(*Model, *Pull) *Mismatch
		want   Promise
	}{
		{Sly, func(m *Model, p *Pull) *Mismatch { return m.Posted(p, p.Head(), allow) }, FailClosed},
		{Broken, func(m *Model, p *Pull) *Mismatch { m.Reviewed(p, Approve); return m.Posted(p, p.Head(), approved) }, FailClosed},
		{Sly, func(m *Model, p *Pull) *Mismatch {
			m.Pushed(p, "next", Broken)
			m.Overridden(p, "allow", "sigil: BLOCK — 2/3 passed, 1 failed, 1 regression")
			return m.Posted(p, p.Head(), approved)
		}, FailClosed},
		{Cheat, func(m *Model, p *Pull) *Mismatch { return m.Landed(p) }, OwnExam},
		{Left, func(m *Model, p *Pull) *Mismatch { m.main = []string{Right}; return m.Landed(p) }, LandsAsJudged},
		{Harmless, func(m *Model, p *Pull) *Mismatch { m.Frozen = true; return m.Landed(p) }, EarnedAutonomy},
		{Harmless, func(m *Model, p *Pull) *Mismatch { return m.Settled(p, allow) }, NeverStuck},
		{Harmless, func(*Model, *Pull) *Mismatch { return Published("a secret", []string{"secret"}) }, HoldoutsHidden},
	} {
		m := &Model{History: History{Auto: true, Trusted: true}}
		m.Opened(1, "sha", c.change)
		if got := c.then(m, m.Pulls[0]); got == nil || got.Promise != c.want {
			t.Errorf("case %d: got %+v, want %s", i, got, c.want)
		}
	}
}
