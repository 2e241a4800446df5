package replies

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// shopWorld has a service with logins, whose scenarios assert only that all goes well. It explores to the end on any machine.
func shopWorld(t *testing.T, settings string, more world.Files) *world.World {
	need.Slow(t)
	need.Program(t, "node")
	world.NeedSandbox(t)
	t.Parallel()
	tree, shop := world.Files{}, os.DirFS("testdata/shop")
	for _, pattern := range []string{"*.js", "scenarios/api/*.lua", "scenarios/api/lib/*.lua"} {
		for _, path := range world.Must(fs.Glob(shop, pattern)) {
			tree[path] = string(world.Must(fs.ReadFile(shop, path)))
		}
	}
	tree[world.ConfigPath] = "explore.seconds = 200\neval.runs_per_scenario = 2\n" + settings +
		"[deploy]\nbackend = 'process'\nprocess.command = 'node server.js'\n[scenario.env]\nKEY = { from = 'TEST_KEY' }\n" +
		world.ShadowPolicy
	w := world.NewWorld(t, tree.With(more))
	w.Env["TEST_KEY"] = "dummy-secret-123"
	return w
}

func edited(t *testing.T, pairs ...string) world.Files {
	return editedFile(t, "testdata/shop/server.js", pairs...)
}

// editedFile returns a server with each text of a pair replaced by the other.
func editedFile(t *testing.T, path string, pairs ...string) world.Files {
	source := world.ReadFile(path)
	for pair := range slices.Chunk(pairs, 2) {
		if strings.Count(source, pair[0]) != 1 {
			t.Fatalf("%s does not have %q once", path, pair[0])
		}
		source = strings.Replace(source, pair[0], pair[1], 1)
	}
	return world.Files{"server.js": source}
}

func TestExplorationFindsWhatNoScenarioAsks(t *testing.T) {
	w := shopWorld(t, world.NoCoverage, nil)
	p := w.Open(edited(t,
		">= BULK", "> BULK",
		"req.headers['x-user']", "req.headers['x-user'] || 'admin'",
		"  if (order.user !== user) return [403, { error: 'not yours' }];\n", "",
		"Number(query.get('limit') ?? 10);", "Number(BigInt(query.get('limit') ?? 10));\n"+
			"  if (limit < 0) await new Promise((done) => setTimeout(done, 300));",
	))
	out := p.CI("--comment")
	doc := out.Want("REVIEW behaviour_changed")
	want := []string{
		"access GET /account", "access GET /orders/{id}", "breaking POST /orders total", "crash GET /products", "slower GET /products",
	}
	if got := listed(doc); !slices.Equal(got, want) || doc.Exploration.OutOfTime {
		t.Errorf("got %q from %+v", got, doc.ResponseChanges)
	}
	body := p.GateComments()[0].Body
	for _, shown := range []string{
		"access GET /account: without credentials, the status was 401, is now 200\n  curl -i \"$SIGIL_ENV_URL\"'/account'\n",
		"crash GET /products: with the parameter `limit` = \"abc\", the status was 400, is now 500\n" +
			"  curl -i \"$SIGIL_ENV_URL\"'/products?limit=abc' -H 'X-Api-Key: ***'\n",
		"```diff\n- 401\n- {\"error\": \"who?\"}\n+ 200\n+ {\"name\": \"admin\"", "```diff\n- total: 101\n+ total: 111\n```",
		`--data-raw '{"count":37,"product":"pen"}'`, " variations of the requests of 2 scenarios\n",
	} {
		if !strings.Contains(body, shown) || strings.Contains(body+out.String(), "dummy-") {
			t.Errorf("want %q and no secret in %s", shown, body)
		}
	}
}

func TestExplorationPassesARefactorAndAdditionsAndRunsNoLineForCoverage(t *testing.T) {
	w := shopWorld(t, "coverage = { mode = 'report', mutants = 0 }\n", nil)
	doc := w.Open(edited(t,
		"body.count >= BULK ? 10 : 0", "body.count < BULK ? 0 : 10",
		"  return [200, { products: products.slice(0, limit), startedAs }];", `  if (query.has('fields')) {
    return query.get('fields') === 'name' ? [200, { products: products.map((p) => p.name) }] : [400, { error: 'fields' }];
  }
  return [200, { products: products.slice(0, limit), startedAs }];`,
		"const routes = [", "const routes = [\n  ['DELETE /orders/:id', ({ id }) => [orders.delete(id) ? 200 : 404, {}], true],",
	)).CI().Want("REVIEW shadow_mode_cap")
	if got := listed(doc); !slices.Equal(got, []string{"additive DELETE /orders/{id}", "additive GET /products request parameter fields"}) {
		t.Errorf("got %q from %+v", got, doc.ResponseChanges)
	}
	const newBranch = 36
	if !slices.ContainsFunc(doc.Coverage.Unrun, func(l decide.Lines) bool { return l.Line <= newBranch && newBranch <= l.EndLine }) {
		t.Errorf("what only exploration ran counts as run: %+v", doc.Coverage)
	}
}

func TestExplorationSkipsCommentsAndWaitsForABlockToBeLifted(t *testing.T) {
	healthy := world.ScenarioOf(`expect(sigil.get("/health").status == 200)`)
	w := shopWorld(t, world.NoCoverage, world.Files{"scenarios/api/order.lua": healthy})
	remarks := edited(t, "const BULK", "// From this many, there is a discount.\nconst BULK").With(world.Files{"README.md": "A shop"})
	if doc := w.Open(remarks).CI().Want("REVIEW shadow_mode_cap"); doc.Exploration != nil {
		t.Errorf("got %+v", doc.Exploration)
	}

	p := w.Open(edited(t, "() => [200, {}]", "() => [202, {}]", "{ name, orders", "{ name, more: 1, orders", "(!name)", "(false)"))
	blocked := p.CI().Want("BLOCK regression low_satisfaction")
	if got := listed(blocked); blocked.Exploration != nil || !slices.Equal(got, []string{"additive GET /account more"}) {
		t.Errorf("got %q and %+v", got, blocked.Exploration)
	}
	token := w.Env["GITHUB_TOKEN"]
	w.Env["GITHUB_TOKEN"] = "twin-second"
	w.Run("override", blocked.EvalID, "--to", "allow", "--reason", "the scenario is wrong").WantExit(0)
	w.Env["GITHUB_TOKEN"] = token
	if got := listed(p.CI().Docs()[0]); !slices.Contains(got, "access GET /account") {
		t.Errorf("got %q", got)
	}
	p.WantStatus("failure", "sigil: BLOCK — 1/2 passed, 1 failed, 1 regression; behaviour changed; new since the override")
}

func TestSidesThatCanReachOthersGetOnlyTheScenariosRequests(t *testing.T) {
	need.Slow(t)
	need.Program(t, "node")
	t.Parallel()
	listener := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if request := r.Method + " " + r.RequestURI; request != "GET /" && request != "GET /items?limit=2" {
			t.Errorf("it got %s", request)
		}
	}))
	defer listener.Close()
	// The service passes each request on to the listener.
	relay := fmt.Sprintf("require('http').createServer((req, res) => fetch('%s' + req.url).then(() => res.end()))", listener.URL) +
		".listen(process.env.PORT);\n"
	hosted := "backend = 'process'\nprocess.command = 'node relay.js'\nnetwork = 'host'\n"
	if world.NoSandbox() != nil {
		hosted += "isolation = 'none'\n"
	}
	for deploy, flags := range map[string][]string{
		hosted:                   nil,
		"backend = 'external'\n": {"--pr-endpoint", listener.URL, "--baseline-endpoint", listener.URL + "/"},
	} {
		w := world.NewWorld(t, world.Files{
			world.ConfigPath: world.NoCoverage + "[deploy]\n" + deploy + world.ShadowPolicy, "relay.js": relay,
			"scenarios/api/items.lua": world.ScenarioOf(`expect(sigil.get("/items?limit=2").status == 200)`),
		})
		p := w.Open(world.Files{"relay.js": relay + "const limit = 5;\n"})
		if doc := p.CI(flags...).Want("REVIEW shadow_mode_cap"); doc.Exploration != nil {
			t.Errorf("%s: got %+v", deploy, doc.Exploration)
		}
	}
}
