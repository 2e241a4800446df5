package languages

import (
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestAPageHasRunIfAScenarioGotItsText(t *testing.T) {
	need.Program(t, "node")
	const server = `require("node:http").createServer((_, res) => res.end(require("node:fs").readFileSync("home.html")))
  .listen(process.env.PORT, "127.0.0.1");`
	const page, offer = "<h1>Welcome to the shop</h1>\n", "<p>Shipping is free today</p>\n"
	p := newProject(t, "node",
		"[deploy]\nbackend = 'process'\nprocess.command = 'node pages.js'\n[eval]\nresponse_diff = 'off'\n", world.Files{
			"pages.js": server, "home.html": page + offer, "other.html": page,
			"scenarios/api/home.lua": world.ScenarioOf(`expect(sigil.get("/").status == 200)`),
		})
	p.want(t, clean, edit{"home.html", "the shop", "our shop"}, edit{"home.html", offer, ""})
	p.wantUnrun(t, "other.html", "our shop", false, edit{"other.html", "the shop", "our shop"})
}
