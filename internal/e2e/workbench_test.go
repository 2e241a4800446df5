package e2e

import (
	"encoding/xml"
	"strings"
	"sync/atomic"
	"testing"
)

func TestRunNeedsNoConfigOrGit(t *testing.T) {
	t.Parallel()
	const hostile = `<b>&]]> "quoted"`
	w := &world{t: t, ahead: new(atomic.Int64), clone: t.TempDir(), env: files{"TOKEN": "dummy-token-value"}}
	writeFiles(t, w.clone, files{
		"my checks/lib/shop.lua":    `return { state = function() return sigil.get("/status").json.state end }`,
		"my checks/größe.lua":       "\ufeffreturn { priority = 'P1', tags = { 'smoke' },\r\nrun = function() expect(require('lib.shop').state() == 'up') end }\r\n",
		"my checks/deep/fails.lua":  scenarioOf(`sigil.log(sigil.env("TOKEN"), sigil.env("PLAIN"), sigil.service("other").get("/status").status) expect(false, '` + hostile + `\1')`),
		"my checks/idea.staged.lua": "not Lua",
	})
	shop := startShop(t, alteration{})
	run := func(flags ...string) outcome {
		return w.run(append([]string{"run", "my checks", "--endpoint", shop, "--endpoint", "other=" + shop, "--env", "TOKEN", "--env", "PLAIN=shown"}, flags...)...)
	}
	run("--reset", "POST:/reset").wantExit(1, "1 of 2 scenarios passed", "deep/fails", "***", "shown")
	run("--tag", "smoke", "--json").wantExit(0, `"id":"größe"`, `"total":1`)
	run("--exclude-tag", "smoke", "--filter", "deep/*").wantExit(1, "0 of 1 scenario passed")
	run("--filter", "nothing").wantExit(2, "No scenario matched")
	run("--deny-capability", "http").wantExit(1, "0 of 2")
	run("--reset", "reset").wantExit(3, "POST:/reset")
	run("--env", "UNSET").wantExit(3, "is not set")
	w.run("run", "absent", "--endpoint", shop).wantExit(3, "absent")

	var junit struct {
		Cases []struct {
			Name    string `xml:"name,attr"`
			Failure string `xml:"failure"`
		} `xml:"testsuite>testcase"`
	}
	o := run("--format", "junit").wantExit(1)
	if err := xml.Unmarshal([]byte(o.stdout), &junit); err != nil || len(junit.Cases) != 2 || !strings.Contains(junit.Cases[0].Failure, hostile) || strings.Contains(o.stdout, "dummy-token") {
		t.Errorf("%v: %+v from %s", err, junit, o)
	}
}

func TestTheAuthorsInnerLoop(t *testing.T) {
	t.Parallel()
	w := newWorld(t, project(2, shadowPolicy))
	w.run("scenario", "run").wantExit(0, "2 of 2 scenarios passed")
	writeFiles(t, w.clone, breaking("r2").with(files{"scenarios/api/new.lua": scenarioOf(`expect(sigil.gett("/r1"))`)}))
	before := w.git(w.clone, "status", "--porcelain")
	w.run("scenario", "run", "--filter", "r2").wantExit(1, "left:  500")
	w.run("scenario", "list").wantExit(0, "new  P1", "api: 3 scenarios")
	w.run("scenario", "lint").wantExit(1, "scenarios/api/new.lua:2: there is no sigil.gett")
	w.run("__complete", "ci", "--service", "").wantExit(0, "api\n")
	w.run("completion", "bash").wantExit(0, "__start_sigil-ci")
	if after := w.git(w.clone, "status", "--porcelain"); after != before {
		t.Errorf("the index changed from\n%s\nto\n%s", before, after)
	}
	w.run("generate-types").wantExit(0, ".sigil/types/sigil.lua")
	writeFiles(t, w.clone, files{"crash-at-start": ""})
	w.run("scenario", "run").wantExit(3, "cannot open the database")
	w.wantNothingLeft()
}

func TestAReviewerSeesTheProposedRules(t *testing.T) {
	t.Parallel()
	w := newWorld(t, project(1, shadowPolicy+"[scenario.env]\nX = \"set\""))
	doc := w.open(files{
		configPath: "[deploy]\nbackend = \"proces\"", "routes/added.json": "{}", "scenarios/api/added.lua": checks("added", "P0"),
		"scenarios/api/exec.lua": `return { priority = "P1", policy = { capabilities = { "exec" } }, run = function() sigil.exec("true") end }`,
		"scenarios/api/env.lua":  scenarioOf(`expect(sigil.env("X"))`),
	}).ci().want("REVIEW governance_files_changed")
	p := doc.Preview
	if p == nil || doc.Counts.Total != 1 || !strings.Contains(p.Config, "proces") || len(p.Scenarios) != 3 || !p.Scenarios[0].Passed || p.Scenarios[1].Passed || p.Scenarios[2].Passed {
		t.Errorf("got %+v, with the counts %+v", p, doc.Counts)
	}
}
