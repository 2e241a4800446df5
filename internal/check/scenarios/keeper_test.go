package scenarios

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
	"github.com/sigil-ci/sigil-ci/internal/side"
)

// fakeSide answers only the questions about its life.
type fakeSide struct {
	side.Side
	exited, silent, unstartable error
	restartsUnseen              bool
	output                      string
}

func (s *fakeSide) Running(context.Context) error           { return s.exited }
func (s *fakeSide) Answering(context.Context) (bool, error) { return !s.restartsUnseen, s.silent }
func (s *fakeSide) Output() string                          { return s.output }

func (s *fakeSide) Start(context.Context) (side.Endpoint, error) {
	s.exited, s.output = nil, "started again"
	return side.Endpoint{Origin: "http://moved"}, s.unstartable
}

func TestAKeeperRemembersAnExitPastTheRestart(t *testing.T) {
	service := &fakeSide{exited: &side.Failure{Cause: "it exited"}, output: "last words"}
	keeper := NewKeeper(&check.Side{Side: service})
	how, err := keeper.Inspect(t.Context(), wire.Inspection{Scenario: "s"})
	if err := errors.Join(err, keeper.Restart(t.Context(), []int{wire.PR})); err != nil || how != "it exited" {
		t.Fatalf("got %q, %v", how, err)
	}
	if how, err := keeper.Inspect(t.Context(), wire.Inspection{}); how != "" || err != nil {
		t.Errorf("after the restart: %q, %v", how, err)
	}
	if keeper.Output(wire.PR) != "last words" || keeper.Targets()[0].Origin != "http://moved" || keeper.ChangeLost() != nil {
		t.Errorf("got %q at %v", keeper.Output(wire.PR), keeper.Targets())
	}
}

func TestAMachineThatFailsIsNoExit(t *testing.T) {
	keeper := NewKeeper(&check.Side{Side: &fakeSide{exited: errors.New("the engine is gone")}})
	if how, err := keeper.Inspect(t.Context(), wire.Inspection{}); how != "" || err == nil {
		t.Errorf("got %q, %v", how, err)
	}
	if err := keeper.ChangeLost(); !errors.As(err, new(check.Transient)) {
		t.Errorf("got %v", err)
	}
}

func TestADeadBaselineExcusesNothing(t *testing.T) {
	t.Parallel()
	gone := &side.Failure{Cause: "it exited"}
	fine, mended := named("fine", ran(".", ".")), named("mended", ran("...", "eee"))
	for name, c := range map[string]struct {
		side             fakeSide
		files            []wire.FileResult
		hidden, external bool
		lost             string
	}{
		"it failed, and answers":         {files: []wire.FileResult{ran("x", "x")}},
		"it failed, and does not answer": {side: fakeSide{silent: gone}, files: []wire.FileResult{ran("x", "x")}, lost: "answering"},
		"it failed, and exited later":    {side: fakeSide{exited: gone}, files: []wire.FileResult{ran("x", "x")}, lost: "shows nothing"},
		"it exited, and failed nothing":  {side: fakeSide{exited: gone}, files: []wire.FileResult{fine}},
		"it does not start again":        {side: fakeSide{exited: gone, unstartable: gone}, lost: "did not start again"},
		"it cannot be started again": {
			side: fakeSide{exited: gone, unstartable: errors.ErrUnsupported}, external: true, lost: "it exited",
		},
		"neither side replied":          {files: []wire.FileResult{ran("d", "d")}, lost: "no reply"},
		"one drop among its failures":   {files: []wire.FileResult{ran("xxx", "xdx")}},
		"a flake that drops":            {files: []wire.FileResult{ran("d..", ".d.")}},
		"the change fixes a panic":      {files: []wire.FileResult{ran(".", "d")}},
		"the change fixes an exit":      {files: []wire.FileResult{mended, fine}},
		"it exits in most scenarios":    {files: []wire.FileResult{mended, mended, fine}, lost: "in 2 of 3 scenarios"},
		"it may have restarted":         {side: fakeSide{restartsUnseen: true}, files: []wire.FileResult{ran("x", "x")}, lost: "dropped"},
		"a fixed holdout must not show": {files: []wire.FileResult{ran(".", "d")}, hidden: true, lost: "no reply"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			phase := phaseOf(c.files...)
			phase.Hidden, phase.Keeper.sides[wire.Baseline].Side.Side = c.hidden, &c.side
			if how, _ := phase.Keeper.Inspect(t.Context(), wire.Inspection{Side: wire.Baseline, Disconnected: true}); how != "" {
				_ = phase.Keeper.Restart(t.Context(), []int{wire.Baseline}) // the keeper remembers why not
			}
			err := Check{Restartable: !c.external}.CheckBaseline(phase)
			if gap, _ := errors.AsType[decide.Gap](err); (err == nil) != (c.lost == "") || !strings.Contains(gap.Cause, c.lost) {
				t.Errorf("got %v, want %q", err, c.lost)
			}
		})
	}
}
