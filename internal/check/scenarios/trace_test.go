package scenarios

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/probe"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/observer"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
	"github.com/sigil-ci/sigil-ci/internal/side"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
)

const tracedService = `const port = process.env.PORT;
require('http').createServer(async (request, reply) => {
  if (request.url === '/sale') {
    await null;
    reply.statusCode = 201;
  }
  reply.end();
}).listen(port);
`

func TestLinesAreLaidOnTheScenariosThatRanThem(t *testing.T) {
	need.Slow(t)
	need.Program(t, "node")
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	c, err := config.Parse([]byte("[deploy]\nbackend = 'process'\nhealth_check = '/'\nprocess.command = 'node app.js'\n"))
	must(err)
	measure := &check.Measure{Probe: probe.New(map[string][]byte{"app.js": []byte(tracedService)})}
	spec := side.Spec{
		Config: *c.Deploy, Name: "change", Restartable: true, Unconfined: true,
		Tree: t.TempDir(), Scratch: t.TempDir(), Probe: measure.Probe,
	}
	must(os.WriteFile(filepath.Join(spec.Tree, "app.js"), []byte(tracedService), 0o600))
	service := &check.Side{}
	service.Side, err = side.New(spec)
	must(err)
	defer func() { must(service.Stop(t.Context())) }()
	keeper := NewKeeper(service)
	must(errors.Join(service.Build(t.Context()), keeper.Restart(t.Context(), []int{wire.PR})))
	get := func(path string) {
		reply, err := http.Get(service.Endpoint.Origin + path) //nolint:noctx // the service is the test's own
		must(err)
		must(reply.Body.Close())
	}

	options := traced(t.Context(), observer.Options{Sides: keeper}, wire.PR, measure)
	get("/sale")
	options.Ran([]string{"first"})
	get("/")
	options.Ran([]string{"plain"})
	get("/sale")
	must(options.Sides.Restart(t.Context(), []int{wire.PR}))
	options.Ran([]string{"again", "beside"})

	for line, want := range map[int][]string{1: {""}, 5: {"again", "beside", "first"}, 7: {"", "again", "beside", "first", "plain"}} {
		var got []string
		for id, reached := range measure.Scenarios {
			if reached["app.js"][line] {
				got = append(got, id)
			}
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("line %d was reached by %q, want %q", line, got, want)
		}
	}
}
