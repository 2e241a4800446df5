package gate

import (
	"context"
	"slices"
	"testing"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/gate/status"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestWritingStatuses(t *testing.T) {
	t.Parallel()
	p := shadowProject(t)
	commit := p.Tip("main")
	open := func(options Options) *commitStatuses {
		return world.Must(p.gate(options).statusesOf(t.Context(), commit))
	}
	// want checks all that a context has had, newest first.
	want := func(name string, err error, history ...status.Wanted) {
		t.Helper()
		var got, wanted []world.Status
		for _, s := range p.Statuses(commit) {
			if s.Context == name {
				got = append(got, s)
			}
		}
		for _, w := range history {
			s, _ := w.Commit(name, "")
			wanted = append(wanted, world.Status{Context: name, State: string(s.State), Description: s.Description})
		}
		if err != nil || !slices.Equal(got, wanted) {
			t.Errorf("%s: got %+v and the error %v, want %+v", name, got, err, wanted)
		}
	}
	ctx := t.Context()

	var wrote []bool
	c := open(Options{Shown: func(_ context.Context, _ string, _ Shown, did bool) { wrote = append(wrote, did) }})
	want("unchanged", c.showAll(ctx, status.NotAffected, "unchanged", "unchanged"), status.NotAffected)
	if !slices.Equal(wrote, []bool{true, false}) {
		t.Errorf("the listener was told %v, want a write and then none", wrote)
	}
	want("dry run", open(Options{DryRun: true}).showAll(ctx, status.NotAffected, "dry run"))

	want("interrupted", c.evaluating(ctx, "interrupted"), status.Evaluating)
	want("ended", c.evaluating(ctx, "ended"), status.Evaluating)
	want("ended", c.evaluating(ctx, "ended"), status.Evaluating, status.Evaluating)
	want("ended", c.showAll(ctx, status.NotAffected, "ended"), status.NotAffected, status.Evaluating, status.Evaluating)
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	want("interrupted", c.failPending(cancelled), status.Incomplete, status.Evaluating)
	want("ended", nil, status.NotAffected, status.Evaluating, status.Evaluating)

	c.posted = slices.Repeat(ghclient.Statuses{{Context: "near the cap"}}, ghclient.StatusCap-statusReserve)
	want("near the cap", c.showAll(ctx, status.NotAffected, "near the cap"), status.UsedUp)
	want("near the cap", c.evaluating(ctx, "near the cap"), status.UsedUp)
}

func TestGivingUpTurnsOnlyTheGatesStatusesRed(t *testing.T) {
	t.Parallel()
	p := shadowProject(t)
	pull := p.Open(p.Harmless())
	p.Check(pull.Head, "lint", "success")
	if err := p.gate(Options{}).GiveUp(t.Context(), "main", pull.Head, "it crashed"); err != nil {
		t.Fatal(err)
	}
	pull.WantStatus("failure", "sigil: REVIEW — eval incomplete; it crashed")
	if err := p.gate(Options{}).GiveUpWithoutConfig(t.Context(), pull.Head, "no config"); err != nil {
		t.Fatal(err)
	}
	pull.WantStatus("failure", "sigil: REVIEW — eval incomplete; no config")
	if all := p.Statuses(pull.Head); len(all) != 3 {
		t.Errorf("want no other status written, got %+v", all)
	}
}
