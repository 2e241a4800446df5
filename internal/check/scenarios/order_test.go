package scenarios

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner"
	"github.com/sigil-ci/sigil-ci/internal/side"
	"github.com/sigil-ci/sigil-ci/internal/side/cache"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestMain(m *testing.M) {
	if exit, ran := runner.RunIfAsked(os.Args[1:]); ran {
		os.Exit(exit)
	}
	m.Run()
}

// countedSide counts its starts.
type countedSide struct {
	side.Side
	endpoint side.Endpoint
	starts   int
}

func (s *countedSide) Start(context.Context) (side.Endpoint, error) {
	s.starts++
	return s.endpoint, nil
}

func TestAVisibleScenarioIsFoundUnbuiltOnceForEachBaseline(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	rules := world.Must(config.Parse([]byte("default_service = 'api'\n[deploy]\nbackend = 'process'\nprocess.command = 'serve'\n")))
	c, kept := For(check.Rules{Config: rules, Service: rules.AllServices()[0]}), cache.Results{Dir: t.TempDir(), Writable: true}
	source := strings.Replace(world.Checks("refunds", "P1"), "priority", "awaiting = 'refunds', priority", 1)
	set := &scenario.Set{Visible: []scenario.File{{ID: "refund", Path: "refund.lua", Source: []byte(source)}}}
	for _, run := range []struct {
		tree   string
		hidden bool
		starts int
	}{{"old", true, 1}, {"old", false, 1}, {"old", false, 0}, {"old", true, 1}, {"new", false, 1}} {
		baseline := &countedSide{endpoint: side.Endpoint{Origin: server.URL}}
		e := &check.Eval{Given: check.Given{Set: set}, Baseline: check.Side{Side: baseline, Endpoint: baseline.endpoint}, Kept: kept}
		e.Result.Provenance.BaselineTree, e.Result.Provenance.Seed = run.tree, "seed"
		job, err := c.InTurn(t.Context(), e, c.JobIn(e), run.hidden)
		if err != nil || !job.Scenarios[0].Unbuilt || baseline.starts != run.starts {
			t.Errorf("%+v: got %+v after %d starts, and %v", run, job.Scenarios, baseline.starts, err)
		}
	}
}
