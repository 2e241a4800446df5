package languages

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// growing is a change of some size, with a command that does next to nothing, so that the time is the gate's own.
type growing struct {
	name    string
	small   int
	verdict string
	// make returns the baseline with its config, and the change.
	make func(b *testing.B, size int) (base, change world.Files)
}

// cost is that of one run. cpu has its child processes' time too.
type cost struct {
	time, cpu time.Duration
	megabytes float64
}

// run reports how much more time and memory "sigil-ci check" takes for ten times the size, with nothing kept of the baseline.
func (g growing) run(b *testing.B) {
	need.Slow(b)
	world.NeedSandbox(b)
	measure := func(size int) (used cost) {
		base, change := g.make(b, size)
		w := world.NewWorld(b, base)
		world.WriteFiles(b, w.Clone, change)
		began := time.Now()
		check := e2e.Start(w, "check", "--format", "json")
		used.megabytes = check.PeakMegabytes()
		used.time = time.Since(began)
		check.Finish().Want(g.verdict)
		used.cpu = check.ProcessState.UserTime() + check.ProcessState.SystemTime()
		return used
	}
	b.Run(g.name, func(b *testing.B) {
		for b.Loop() {
			small, large := measure(g.small), measure(10*g.small)
			b.ReportMetric(large.time.Seconds()/small.time.Seconds(), "x-time")
			b.ReportMetric(large.cpu.Seconds()/small.cpu.Seconds(), "x-cpu")
			b.ReportMetric(large.megabytes/small.megabytes, "x-memory")
			b.ReportMetric(large.time.Seconds(), "s/large")
			b.ReportMetric(large.cpu.Seconds(), "cpu-s/large")
			b.ReportMetric(large.megabytes, "MB/large")
		}
	})
}

// repeated joins a text for each number from 1 to n, which stands where the text has a #.
func repeated(n int, text string) string {
	var all strings.Builder
	for i := range n {
		all.WriteString(strings.ReplaceAll(text, "#", fmt.Sprint(i+1)))
	}
	return all.String()
}

// printing gives a project whose one check prints a prepared report: before on the baseline, and after on the change.
// The reports are outside the tree, which would otherwise have to be checked out with them.
func printing(b *testing.B, entry, before, after string) (base, change world.Files) {
	dir := b.TempDir()
	world.WriteFiles(b, dir, world.Files{"before": before, "after": after})
	const config = "[deploy]\nbackend = 'none'\ntoolchains = [%q]\n[coverage]\nignore = ['side']\n[[checks]]\nname = 'unit'\n%s\n%s"
	entry = strings.ReplaceAll(entry, "PRINT", "cat "+dir+"/$(cat side)")
	base = world.Files{world.ConfigPath: fmt.Sprintf(config, dir, entry, world.ShadowPolicy), "side": "before"}
	return base, world.Files{"side": "after"}
}

// goTests is the report of n tests that each print some lines and end in the same way.
func goTests(n, lines int, action string) string {
	const event = `{"Time":"2026-01-01T00:00:00.000000001Z","Action":%q,"Package":"example.com/shop"%s}` + "\n"
	const name = `,"Test":"TestOrder#"`
	line := fmt.Sprintf(event, "output", name+`,"Output":"    order_test.go:#: the order was placed\n"`)
	test := fmt.Sprintf(event, "run", name) + strings.Repeat(line, lines) + fmt.Sprintf(event, action, name)
	return repeated(n, test) + fmt.Sprintf(event, "output", `,"Output":"`+strings.ToUpper(action)+`\n"`) + fmt.Sprintf(event, action, "")
}

// junitTests is the report of n tests whose names have a prefix, and which each hold some elements.
func junitTests(n int, prefix, inside string) string {
	test := `<testcase classname="shop.orders" name="` + prefix + `_#" time="0.001">` + inside + "</testcase>\n"
	return "<testsuite>\n" + repeated(n, test) + "</testsuite>\n"
}

const (
	printsGoTest = "command = 'PRINT'\nformat = 'go-test'"
	printsJUnit  = "command = 'PRINT'\nformat = 'junit'"
)

// BenchmarkGoalTenfoldTests has the number of tests grow.
func BenchmarkGoalTenfoldTests(b *testing.B) {
	const failure = `<failure message="the total is #"/>`
	for _, g := range []growing{
		{"go-test", 15_000, "ALLOW", func(b *testing.B, n int) (_, _ world.Files) {
			return printing(b, printsGoTest, goTests(n, 1, "pass"), goTests(n, 1, "pass"))
		}},
		{"junit", 20_000, "ALLOW", func(b *testing.B, n int) (_, _ world.Files) {
			return printing(b, printsJUnit, junitTests(n, "test", ""), junitTests(n, "test", ""))
		}},
		{"broken", 5000, "BLOCK test_failed", func(b *testing.B, n int) (_, _ world.Files) {
			return printing(b, printsJUnit, junitTests(n, "test", ""), junitTests(n, "test", failure))
		}},
		{"removed", 10_000, "REVIEW tests_weakened", func(b *testing.B, n int) (_, _ world.Files) {
			return printing(b, printsJUnit, junitTests(n, "test", ""), junitTests(1, "other", ""))
		}},
	} {
		g.run(b)
	}
}

// covered gives a project of n files of 1,000 lines, whose check writes a coverage report of them all. The change edits one line.
func covered(b *testing.B, n int, extension, report string) (base, change world.Files) {
	base, change = printing(b, "command = 'PRINT > coverage.out'\ncoverage = 'coverage.out'", report, report)
	for i := range n {
		base[fmt.Sprint("src/file", i+1, extension)] = "" // the gate takes a report's word for its lines
	}
	base["src/file1"+extension], change["src/file1"+extension] = "total = 1\n", "total = 2\n"
	return base, change
}

// BenchmarkGoalTenfoldReports has a report grow from about 5 MB to about 50 MB. The limit is 64 MiB.
func BenchmarkGoalTenfoldReports(b *testing.B) {
	for _, g := range []growing{
		{"go-test", 30, "ALLOW", func(b *testing.B, n int) (_, _ world.Files) {
			return printing(b, printsGoTest, goTests(1000, n, "pass"), goTests(1000, n, "pass"))
		}},
		{"junit", 200, "ALLOW", func(b *testing.B, n int) (_, _ world.Files) {
			report := junitTests(1000, "test", "<system-out>"+strings.Repeat("the order # was placed\n", n)+"</system-out>")
			return printing(b, printsJUnit, report, report)
		}},
		{"sarif", 9000, "REVIEW scan_finding no_scenarios", func(b *testing.B, n int) (_, _ world.Files) {
			result := `{"ruleId": "rule#", "level": "warning", "message": {"text": "` + strings.Repeat("an error is not checked; ", 14) +
				`"}, "locations": [{"physicalLocation": {"artifactLocation": {"uri": "src/file#.rb"}, "region": {"startLine": #}}}]},`
			log := func(n int) string {
				return `{"version": "2.1.0", "runs": [{"results": [` + strings.TrimSuffix(repeated(n, result), ",") + "]}]}"
			}
			return printing(b, "command = 'PRINT'\nformat = 'sarif'", log(n/2), log(n))
		}},
		{"lcov", 500, "ALLOW", func(b *testing.B, n int) (_, _ world.Files) {
			return covered(b, n, ".rb", repeated(n, "SF:src/file#.rb\n"+repeated(1000, "DA:#,1\n")+"end_of_record\n"))
		}},
		{"go-profile", 150, "ALLOW", func(b *testing.B, n int) (_, _ world.Files) {
			blocks := strings.ReplaceAll(repeated(1000, "src/file@.rb:#.2,#.30 1 1\n"), "@", "#")
			return covered(b, n, ".rb", "mode: set\n"+repeated(n, blocks))
		}},
	} {
		g.run(b)
	}
}

// rewriting gives a Python service that loads some modules, as its one check does, and a change of all their lines that have @.
// A line is deleted if it has ~. One mutant is enough to have every hunk found and drawn.
func rewriting(b *testing.B, modules world.Files) (base, change world.Files) {
	need.Program(b, "python3")
	const config = "coverage.mutants = 1\nexplore.seconds = 1\neval.runs_per_scenario = 1\n" +
		"[deploy]\nbackend = 'process'\nprocess.command = 'python3 server.py'\n" +
		"[[checks]]\nname = 'unit'\ncommand = 'python3 -c \"import shop\"'\n"
	base, change = filesOf(b, "python", config).With(freeShippingScenario), world.Files{}
	for name, text := range modules {
		base["shop.py"] += "import " + name + "\n"
		base[name+".py"] = strings.NewReplacer("@", "1", "~", "").Replace(text)
		var edited strings.Builder
		for line := range strings.Lines(strings.ReplaceAll(text, "@", "2")) {
			if !strings.Contains(line, "~") {
				edited.WriteString(line)
			}
		}
		change[name+".py"] = edited.String()
	}
	return base, change
}

// BenchmarkGoalTenfoldLines has the number of changed lines grow, with every check on. All of them run, and nothing checks them.
func BenchmarkGoalTenfoldLines(b *testing.B) {
	inOneFile := func(head, line, tail string) func(*testing.B, int) (_, _ world.Files) {
		return func(b *testing.B, n int) (_, _ world.Files) {
			return rewriting(b, world.Files{"prices": head + repeated(n, line) + tail})
		}
	}
	tenInEachFile := func(line string) func(*testing.B, int) (_, _ world.Files) {
		return func(b *testing.B, n int) (_, _ world.Files) {
			modules := world.Files{}
			for i := range n / 10 {
				modules[fmt.Sprint("prices", i)] = repeated(10, line)
			}
			return rewriting(b, modules)
		}
	}
	const (
		function = "def price#(total):\n    return total * # + @\nprice#(1)\n"
		deleting = "def note#(seen):\n    seen.append(#)~\n    return seen\nnote#([])\nlimit# = @\n"
		verdict  = "REVIEW change_not_checked"
	)
	for _, g := range []growing{
		{"many-functions", 1000, verdict, inOneFile("", function, "")},
		{"one-function", 1000, verdict, inOneFile("def price(total):\n", "    total += max(#, @)\n", "price(1)\n")},
		{"one-table", 1000, verdict, inOneFile("PRICES = {\n", "    'item#': @,\n", "}\n")},
		{"many-files", 1000, verdict, tenInEachFile(function)},
		{"deleted", 1000, verdict, tenInEachFile(deleting)},
	} {
		g.run(b)
	}
}
