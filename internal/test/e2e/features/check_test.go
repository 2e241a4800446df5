package features

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

const (
	unitTests = "[[checks]]\nname = 'unit'\ncommand = 'node --test --test-reporter=junit'\nformat = 'junit'\n"
	prices    = "exports.gross = (cents) => {\n  return cents * 2;\n};\n"
)

func unitTest(name, body string) string {
	const test = "const prices = require('./prices');\nconst assert = require('node:assert');\n" +
		"require('node:test')(%q, () => {\n  %s;\n});\n"
	return fmt.Sprintf(test, name, body)
}

func pricedShop(t *testing.T, source string) *world.World {
	return shopWorld(t, 0, unitTests, world.Files{
		"prices.js": source, "gross.test.js": unitTest("gross", "assert.equal(prices.gross(4), 8)"),
		"scenarios/api/hidden.lua.age": world.Checks("products", "P1"),
	})
}

// check runs the command as an author does, with no key and no token. It fails the test if anything reaches GitHub or the index.
func check(w *world.World, flags ...string) world.Outcome {
	w.T.Helper()
	gates := maps.Clone(w.Env)
	defer maps.Copy(w.Env, gates)
	delete(w.Env, "AGE_KEY")
	delete(w.Env, "GITHUB_TOKEN")
	var requests atomic.Int64
	w.Before.Store(new(func(*http.Request) { requests.Add(1) }))
	defer w.Before.Store(nil)
	before := w.Git(w.Clone, "status", "--porcelain")
	out := w.Run(append([]string{"check"}, flags...)...)
	if after := w.Git(w.Clone, "status", "--porcelain"); requests.Load() > 0 || after != before {
		w.T.Errorf("%d requests reached the twin, and the status went from %q to %q", requests.Load(), before, after)
	}
	return out
}

func allFindings(doc report.Document) (all []decide.Finding) {
	for _, c := range doc.Checks {
		all = append(all, c.Findings...)
	}
	return all
}

// author knows what each function of its change should return. Which one to mend or to test, it learns from the findings alone.
type author struct {
	files world.Files
	// meant has each function's body, and an example of it.
	meant map[string]struct{ body, call, result string }
}

var definition = regexp.MustCompile(`exports\.(\w+) =`)

func (a author) functionAt(f decide.Finding) string {
	lines := strings.Split(a.files[f.File], "\n")[:f.Line]
	defined := definition.FindAllStringSubmatch(strings.Join(lines, "\n"), -1)
	return defined[len(defined)-1][1]
}

func (a author) follow(t *testing.T, f decide.Finding) {
	switch {
	case strings.HasPrefix(f.Next, "fix the change"):
		name := f.Subject[strings.LastIndexAny(f.Subject, " ./:")+1:]
		body := regexp.MustCompile(`(?s)(exports\.` + name + ` = .*?\{\n).*?(\n\};)`)
		a.files["prices.js"] = body.ReplaceAllString(a.files["prices.js"], "${1}"+a.meant[name].body+"${2}")
	case strings.HasPrefix(f.Next, "add a test that runs"):
		name := a.functionAt(f) // it does no more than it is asked
		a.files[name+".test.js"] = unitTest(name, a.meant[name].call)
	case strings.HasPrefix(f.Next, "add a test that fails with the fault"):
		name := a.functionAt(f)
		a.files[name+".test.js"] = unitTest(name, fmt.Sprintf("assert.equal(%s, %s)", a.meant[name].call, a.meant[name].result))
	default:
		t.Fatalf("the author cannot follow %+v", f)
	}
}

func TestAnAuthorWhoReadsOnlyTheJSONOfCheckGetsToACleanChangeAndCIAgrees(t *testing.T) {
	w := pricedShop(t, prices)
	const tip = "\nexports.tip = (cents) => {\n  return cents + 30;\n};\n"
	a := author{
		files: world.Files{"prices.js": strings.Replace(prices, "* 2", "+ 2", 1) + tip},
		meant: map[string]struct{ body, call, result string }{
			"gross": {body: "  return cents + cents;"},
			"tip":   {call: "prices.tip(100)", result: "130"},
		},
	}
	var way []string
	for len(way) < 6 && !slices.Contains(way, "ALLOW") {
		world.WriteFiles(t, w.Clone, a.files)
		out := check(w, "--format", "json")
		local := out.Docs()[0]
		way = append(way, world.Summary(local))
		out.Want(world.Summary(local))
		if ranBaseline := strings.Contains(out.Stderr, "on the baseline"); ranBaseline && len(way) > 1 {
			t.Errorf("run %d of check ran the baseline's tests again: %s", len(way), out.Stderr)
		}

		gate := w.Open(a.files).CI().Want(world.Summary(local))
		keys := func(doc report.Document) (all []string) {
			for _, f := range allFindings(doc) {
				all = append(all, fmt.Sprint(f.Key, f.Place(), f.Next))
			}
			return all
		}
		if !slices.Equal(keys(local), keys(gate)) || local.Holdouts.State != "skipped" {
			t.Errorf("check found %q with %+v, and ci %q", keys(local), local.Holdouts, keys(gate))
		}
		for _, f := range allFindings(local) {
			a.follow(t, f)
		}
	}
	if want := []string{"BLOCK test_failed", "REVIEW change_not_run", "REVIEW change_not_checked", "ALLOW"}; !slices.Equal(way, want) {
		t.Errorf("the way was %q", way)
	}
}

func TestCheckKeepsWhatTheBaselineRanOfTheLinesThatAChangeDeletes(t *testing.T) {
	const guard, unused = "  if (cents < 0) {\n    throw new Error('negative');\n  }\n", "  console.assert(cents !== 1);\n"
	w := pricedShop(t, strings.Replace(prices, "  return", guard+unused+"  return", 1))
	world.WriteFiles(t, w.Clone, world.Files{"prices.js": prices})
	first, second := check(w, "--format", "json"), check(w, "--format", "json")
	if !strings.Contains(first.Stderr, "running unit on the baseline") || strings.Contains(second.Stderr, "on the baseline") {
		t.Errorf("the first run said\n%s\nand the second\n%s", first.Stderr, second.Stderr)
	}
	was, now := first.Docs()[0], second.Docs()[0]
	if fmt.Sprint(was.Coverage) != fmt.Sprint(now.Coverage) || now.Coverage.RunLines == 0 || len(now.Coverage.Unrun) != 1 {
		t.Errorf("the coverage was %+v, and is now %+v", was.Coverage, now.Coverage)
	}
}

func TestCheckSaysWhatItLacks(t *testing.T) {
	w := pricedShop(t, prices)
	check(w, "--service", "apx").WantExit(3, `did you mean "api"`)
	check(w, "--control-ref", "origin/nope").WantExit(3, "give --control-ref a revision")

	// The working tree's own rules count for nothing.
	world.WriteFiles(t, w.Clone, world.Files{world.ConfigPath: "not a config"})
	w.Git(w.Clone, "remote", "remove", "origin")
	check(w).WantExit(1, "REVIEW  the working tree against ", "governance_files_changed")
	w.Git(w.Clone, "branch", "-m", "main", "trunk")
	check(w).WantExit(3, "name it with --control-ref")
}
