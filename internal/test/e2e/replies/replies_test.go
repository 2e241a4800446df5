package replies

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

var goService = world.Program("./internal/test/e2e/replies/testdata/go")

// scenarios assert next to nothing, and so leave the replies to the diff.
var scenarios = world.Files{
	"scenarios/api/data.lua": world.ScenarioOf(`expect(sigil.get("/status").status == 200)
		expect(sigil.get("/products").status == 200)
		expect(sigil.post("/orders", { item = "pen" }).status == 201)`),
	"scenarios/api/pages.lua": world.ScenarioOf(`expect(sigil.post("/login", nil, { form = { user = "ann" } }).status == 200)
		expect(sigil.get("/report").status == 200)`),
	"scenarios/api/others.lua": world.ScenarioOf(`expect(sigil.get("/admin").status < 500)
		sigil.get("/cache")
		sigil.get("/search")`),
}

// eachLanguage gives test a repository with the same service in Go, in Node and in Python.
func eachLanguage(t *testing.T, test func(t *testing.T, w *world.World)) {
	need.Slow(t)
	t.Parallel()
	script := func(program, path string) func(*testing.T) (string, world.Files) {
		return func(t *testing.T) (string, world.Files) {
			need.Program(t, program)
			name := filepath.Base(path)
			return program + " " + name, world.Files{name: string(world.Must(os.ReadFile(path)))}
		}
	}
	for language, service := range map[string]func(*testing.T) (command string, tree world.Files){
		"Go":     func(*testing.T) (string, world.Files) { return goService(), nil },
		"Node":   script("node", "testdata/node/server.js"),
		"Python": script("python3", "testdata/python/server.py"),
	} {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			command, tree := service(t)
			config := world.NoCoverage + world.NoExploration + fmt.Sprintf(
				"[deploy]\nbackend = 'process'\nhealth_check = '/health'\ntoolchains = [%q]\nprocess.command = %q\n",
				filepath.Dir(goService()), command)
			if world.NoSandbox() != nil {
				config += "isolation = 'none'\n"
			}
			test(t, world.NewWorld(t, scenarios.With(tree).With(world.Files{world.ConfigPath: config + world.ShadowPolicy})))
		})
	}
}

func TestUnchangedServicesGiveNoChange(t *testing.T) {
	eachLanguage(t, func(t *testing.T, w *world.World) {
		evals := 3
		if need.Full() {
			evals = 50
		}
		for range evals {
			if doc := w.Open(w.Harmless()).CI().Want("REVIEW shadow_mode_cap"); len(doc.ResponseChanges) > 0 || doc.ReusedFrom != "" {
				t.Errorf("got %+v, reused from %q", doc.ResponseChanges, doc.ReusedFrom)
			}
		}
	})
}

func listed(doc report.Document) (all []string) {
	for _, c := range doc.ResponseChanges {
		// A swap shows in the items, or in one of their fields if the runs happen to have had one order.
		field, _, _ := strings.Cut(c.Field, "[*]")
		all = append(all, strings.TrimSpace(fmt.Sprint(c.Kind, " ", c.Endpoint, " ", field)))
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func TestChangesAreFoundAmongTheNoise(t *testing.T) {
	eachLanguage(t, func(t *testing.T, w *world.World) {
		additions := []string{"additive GET /status region", "additive POST /login"}
		adding := w.Open(world.Files{"changes": "field banner"})
		if got := listed(adding.CI().Want("REVIEW shadow_mode_cap")); !slices.Equal(got, additions) {
			t.Errorf("got %q", got)
		}

		p := w.Open(world.Files{"changes": "field banner swap cookie text access slow cold"})
		doc := p.CI("--comment").Want("REVIEW behaviour_changed")
		want := slices.Concat([]string{"access GET /admin"}, additions, []string{
			"breaking GET /products products", "breaking GET /report", "breaking POST /login cookie sid httponly of redirect 1",
			"crash GET /cache", "slower GET /search",
		})
		if got := listed(doc); !slices.Equal(got, want) {
			t.Errorf("got %q from %s", got, world.Must(json.Marshal(doc.ResponseChanges)))
		}
		const shown = "access GET /admin: the status was 401, is now 200\n  curl -i \"$SIGIL_ENV_URL\"'/admin'\n"
		if body := p.GateComments()[0].Body; !strings.Contains(body, shown) {
			t.Error(body)
		}
	})
}
