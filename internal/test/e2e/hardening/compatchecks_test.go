package hardening

import (
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

const checkedConfig = `explore.seconds = 300 # time enough to finish on any machine

[deploy]
backend = "process"
process.command = "node server.js"

[[checks]]
name = "unit"
command = "node --test --test-reporter=junit"
format = "junit"
tests = ["*.test.js"]
`

const checkedShop = `exports.tax = (cents) => {
  return cents / 5;
};

exports.routes = {
  '/price': () => {
    return { cents: 500, currency: 'EUR' };
  },
};
`

// checkedProject has work for every check but the holdouts, and a feature that is awaited.
var checkedProject = world.Files{
	world.ConfigPath: checkedConfig + world.AutoPolicy + "new_scenarios = \"allow\"\n",
	"shop.js":        checkedShop,
	"server.js": `const { routes } = require('./shop');
require('node:http').createServer((req, res) => {
  const route = routes[req.url.split('?')[0]];
  res.writeHead(route ? 200 : 404, { 'content-type': 'application/json' }).end(JSON.stringify(route ? route() : {}));
}).listen(process.env.PORT, '127.0.0.1');
`,
	"shop.test.js": `require('node:test')('tax', () => require('node:assert').ok(require('./shop').tax(500) > 0));
`,
	"scenarios/api/price.lua": world.Checks("price", "P1"),
	"scenarios/api/stock.lua": `return { priority = "P1", awaiting = "stock", run = function()
  expect(sigil.get("/stock").json.left == 3)
end }`,
}

// observeChecks gives the JSON of findings, tests, coverage, mutation, changed replies, features and added scenarios.
func observeChecks(t *testing.T) (lines []string) {
	need.Program(t, "node")
	world.NeedSandbox(t)
	w := world.NewWorld(t, checkedProject)
	w.SeedTrust(w.Identity)
	edited := func(pairs ...string) world.Files {
		return world.Files{"shop.js": strings.NewReplacer(pairs...).Replace(checkedShop)}
	}
	judge := func(name, verdict string, change world.Files) *world.Pull {
		p := w.Open(change)
		o := p.CI()
		o.Want(verdict)
		lines = append(lines, spelled(o, name)...)
		return p
	}
	observe := func(command string) {
		lines = append(lines, spelled(w.Run(append(strings.Fields(command), "--format", "json")...), command)...)
	}

	judge("test failed", "BLOCK test_failed", edited("cents / 5", "0"))
	judge("to read", "REVIEW behaviour_changed change_not_run change_not_checked", edited(
		"'EUR'", "'USD', sale: true",
		"cents / 5", "cents / 4",
		"exports.routes", "exports.tip = () => {\n  return 50;\n};\n\nexports.routes",
	).With(world.Files{"schema.sql": "create table orders (id int);\n"}))
	observe("inbox")
	observe("scenario list")
	judge("fulfilled", "ALLOW", edited("  '/price'", "  '/stock': () => {\n    return { left: 3 };\n  },\n  '/price'").
		With(world.Files{"scenarios/api/missing.lua": world.ScenarioOf(`expect(sigil.get("/missing").status == 404)`)})).Merge("squash")
	w.Clone = w.FreshClone()
	observe("backtest --last 1")
	world.WriteFiles(t, w.Clone, world.Files{"README.md": "A shop\n"})
	observe("check")
	return lines
}
