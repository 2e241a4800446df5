package onboarding

import (
	"encoding/xml"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestRunNeedsNoConfigOrGit(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	const hostile = `<b>&]]> "quoted"`
	w := &world.World{T: t, Ahead: new(atomic.Int64), Clone: t.TempDir(), Env: world.Files{"TOKEN": "dummy-token-value"}}
	world.WriteFiles(t, w.Clone, world.Files{
		"my checks/lib/shop.lua": `return { state = function() return sigil.get("/status").json.state end }`,
		"my checks/größe.lua": "\ufeffreturn { priority = 'P1', tags = { 'smoke' },\r\n" +
			"run = function() expect(require('lib.shop').state() == 'up') end }\r\n",
		"my checks/deep/fails.lua": world.ScenarioOf(`sigil.log(sigil.env("TOKEN"), sigil.env("PLAIN"), ` +
			`sigil.service("other").get("/status").status) expect(false, '` + hostile + `\1')`),
		"my checks/idea.staged.lua": "not Lua",
	})
	shop := world.StartShop(t, world.Alteration{})
	run := func(flags ...string) world.Outcome {
		return w.Run(append([]string{
			"run", "my checks", "--endpoint", shop, "--endpoint", "other=" + shop, "--env", "TOKEN", "--env", "PLAIN=shown",
		}, flags...)...)
	}
	run("--reset", "POST:/reset").WantExit(1, "1 of 2 scenarios passed", "deep/fails", "***", "shown")
	run("--tag", "smoke", "--json").WantExit(0, `"id":"größe"`, `"total":1`)
	run("--exclude-tag", "smoke", "--filter", "deep/*").WantExit(1, "0 of 1 scenario passed")
	run("--filter", "nothing").WantExit(2, "No scenario matched")
	run("--deny-capability", "http").WantExit(1, "0 of 2")
	run("--reset", "reset").WantExit(3, "POST:/reset")
	run("--env", "UNSET").WantExit(3, "is not set")
	w.Run("run", "absent", "--endpoint", shop).WantExit(3, "absent")

	var junit struct {
		Cases []struct {
			Name    string `xml:"name,attr"`
			Failure string `xml:"failure"`
		} `xml:"testsuite>testcase"`
	}
	o := run("--format", "junit").WantExit(1)
	if err := xml.Unmarshal([]byte(o.Stdout), &junit); err != nil || len(junit.Cases) != 2 ||
		!strings.Contains(junit.Cases[0].Failure, hostile) || strings.Contains(o.Stdout, "dummy-token") {
		t.Errorf("%v: %+v from %s", err, junit, o)
	}
}

func TestTheAuthorsInnerLoop(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Project(2, world.ShadowPolicy))
	w.Run("scenario", "run").WantExit(0, "2 of 2 scenarios passed")
	world.WriteFiles(t, w.Clone, world.Breaking("r2").With(world.Files{
		"scenarios/api/new.lua": world.ScenarioOf(`expect(sigil.gett("/r1"))`),
	}))
	before := w.Git(w.Clone, "status", "--porcelain")
	w.Run("scenario", "run", "--filter", "r2").WantExit(1, "left:  500")
	w.Run("scenario", "list").WantExit(0, "new  P1", "api: 3 scenarios")
	w.Run("scenario", "lint").WantExit(1, "scenarios/api/new.lua:2: there is no sigil.gett")
	w.Run("__complete", "ci", "--service", "").WantExit(0, "api\n")
	w.Run("completion", "bash").WantExit(0, "__start_sigil-ci")
	if after := w.Git(w.Clone, "status", "--porcelain"); after != before {
		t.Errorf("the index changed from\n%s\nto\n%s", before, after)
	}
	w.Run("generate-types").WantExit(0, ".sigil/types/sigil.lua")
	world.WriteFiles(t, w.Clone, world.Files{"crash-at-start": ""})
	w.Run("scenario", "run").WantExit(3, "cannot open the database")
	w.WantNothingLeft()
}

func TestAReviewerSeesTheProposedRules(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Project(1, world.ShadowPolicy+"[scenario.env]\nX = { from = 'DUMMY' }\nY = 'public'"))
	w.Env["DUMMY"] = "a dummy secret"
	doc := w.Open(world.Files{
		world.ConfigPath: "[deploy]\nbackend = \"proces\"", "routes/added.json": "{}",
		"scenarios/api/added.lua": world.Checks("added", "P0"),
		"scenarios/api/exec.lua": `return { priority = "P1", policy = { capabilities = { "exec" } }, ` +
			`run = function() sigil.exec("true") end }`,
		"scenarios/api/env.lua":     world.ScenarioOf(`expect(sigil.env("X"))`),
		"scenarios/api/literal.lua": world.ScenarioOf(`expect(sigil.env("Y") == "public")`),
	}).CI().Want("REVIEW governance_files_changed")
	p := doc.Preview
	if p == nil || doc.Counts.Total != 1 || !strings.Contains(p.Config, "proces") || len(p.Scenarios) != 4 ||
		!p.Scenarios[0].Passed || p.Scenarios[1].Passed || p.Scenarios[2].Passed || !p.Scenarios[3].Passed {
		t.Errorf("got %+v, with the counts %+v", p, doc.Counts)
	}
}
