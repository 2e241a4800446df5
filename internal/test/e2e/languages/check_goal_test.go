package languages

import (
	"fmt"
	"net"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/cmd/devtool/judgement"
	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// service is one of those that measure the gate's judgement: a few hundred lines, with their tests and scenarios.
type service struct {
	name string
	// build, test and start are what a developer would type. comment starts one in its language.
	build, test, start, comment string
	// refactors each edit one line.
	refactors []edit
}

var (
	goShop = service{
		name: "shop", comment: "//",
		build: "go build -o .bin/service ./cmd/shop", test: "go test -count=1 -json ./...", start: ".bin/service",
		refactors: []edit{
			{"internal/orders/pricing.go", "goods := unit * quantity", "goods := quantity * unit"},
			{"internal/auth/auth.go", "ToLower(strings.TrimSpace(email))", "TrimSpace(strings.ToLower(email))"},
			{"internal/api/handlers.go", "return c.reply(201, placed)", "return c.reply(201, &placed)"},
		},
	}
	nodeNotes = service{
		name: "notes", test: "node --test", start: "node server.js", comment: "//",
		refactors: []edit{
			{"src/notes.js", "const start = (page - 1) * size;", "const start = page * size - size;"},
			{"src/notes.js", "note.revision += 1;", "note.revision = note.revision + 1;"},
			{"src/validate.js", "tag.trim().toLowerCase()))];", "tag.toLowerCase().trim()))];"},
		},
	}
	pythonRooms = service{
		name: "rooms", test: "PYTHONPATH=. pytest", start: "python3 main.py", comment: "#",
		refactors: []edit{
			{"rooms/bookings.py", "rate // 2 if hour >= EVENING else rate", "rate if hour < EVENING else rate // 2"},
			{"rooms/bookings.py", "if finish > CLOSES:", "if CLOSES < finish:"},
			{"rooms/bookings.py", "return dict(row)", "return {**row}"},
		},
	}
)

// withSlowTests repeats each Go test ten times, each with a wait of 100 ms as if for a database.
func withSlowTests(files world.Files) world.Files {
	const test = "\nfunc %[1]sSlowly%[2]d(t *testing.T) {\n\ttime.Sleep(100 * time.Millisecond)\n\t%[1]s(t)\n}\n"
	slow := world.Files{}
	for name, text := range files {
		if !strings.HasSuffix(name, "_test.go") {
			continue
		}
		more := fmt.Sprintf("package %s\n\nimport (\n\t\"testing\"\n\t\"time\"\n)\n", path.Base(path.Dir(name)))
		for _, found := range regexp.MustCompile(`(?m)^func (Test\w+)\(`).FindAllStringSubmatch(text, -1) {
			for i := range 10 {
				more += fmt.Sprintf(test, found[1], i)
			}
		}
		slow[path.Join(path.Dir(name), "slow_test.go")] = more
	}
	return files.With(slow)
}

// BenchmarkGoalCheck compares a warm "sigil-ci check" after an edit of one line with building the service, running its tests,
// starting it and running its scenarios once. The config is the one that init writes, so every check is on.
func BenchmarkGoalCheck(b *testing.B) {
	need.Slow(b)
	world.NeedSandbox(b)
	cases, cache := world.Must(judgement.Load()), b.TempDir()
	run := func(name string, s service, extend func(world.Files) world.Files) {
		b.Run(name, func(b *testing.B) {
			original := cases[slices.IndexFunc(cases, func(c judgement.Case) bool { return c.Service.Name == s.name })].Service
			for _, program := range original.Programs {
				need.Program(b, program)
			}
			s.benchmarkCheck(b, extend(world.Files(original.Files)), cache)
		})
	}
	asItIs := func(files world.Files) world.Files { return files }
	run("go/short", goShop, asItIs)
	run("go/long", goShop, withSlowTests)
	run("node/short", nodeNotes, asItIs)
	run("python/short", pythonRooms, asItIs)
}

func (s service) benchmarkCheck(b *testing.B, files world.Files, cache string) {
	p := project{world.NewWorld(b, files), files}
	p.Env["SIGIL_CACHE_DIR"] = cache
	e2e.UseGoSettings(p.World, "GOCACHE") // for the developer's own commands; the gate passes it to no side
	p.Run("init", "--service", s.name).WantExit(0)
	p.Git(p.Clone, "add", "--all")
	p.Git(p.Clone, "commit", "--message", "Set up the gate")
	p.Run("scenario", "run").WantExit(0) // fills the build's cache with one side, where the first check would take two

	var check, once time.Duration
	spent, rounds := map[string]float64{}, 0
	round := func(e edit) {
		// The comment keeps any cache from knowing the file.
		e.new += fmt.Sprintf(" %s %d", s.comment, time.Now().UnixNano())
		p.Git(p.Clone, "reset", "--hard")
		world.WriteFiles(b, p.Clone, p.edited(b, []edit{e}))
		once += s.timeOnce(p.World)
		p.Git(p.Clone, "clean", "-fd") // what the tests have left is no part of the change
		began := time.Now()
		doc := p.Run("check", "--control-ref", "main", "--format", "json").Want("ALLOW")
		check, rounds = check+time.Since(began), rounds+1
		if m := doc.Mutation; m == nil || m.CheckedHunks == 0 || doc.Exploration == nil {
			b.Fatalf("not every check did its work: %+v and %+v", m, doc.Exploration)
		}
		spent["variations"] += float64(doc.Exploration.Variations)
		for _, c := range doc.Checks {
			if c.Seconds != nil && *c.Seconds > 0 {
				spent["s/"+c.Name] += *c.Seconds
			}
		}
	}
	round(s.refactors[0])
	check, once, spent, rounds = 0, 0, map[string]float64{}, 0
	for b.Loop() {
		for _, e := range s.refactors {
			round(e)
		}
	}
	b.ReportMetric(check.Seconds()/once.Seconds(), "x-once")
	b.ReportMetric((check.Seconds()-spent["s/behaviour"])/once.Seconds(), "x-once-without-exploration")
	b.ReportMetric(once.Seconds()/float64(rounds), "s/once")
	for unit, sum := range spent {
		b.ReportMetric(sum/float64(rounds), unit)
	}
}

// timeOnce builds the clone's working tree in place, and runs its tests and its scenarios once, with no sandbox.
func (s service) timeOnce(w *world.World) time.Duration {
	began, port := time.Now(), world.FreePort()
	e2e.Shell(w, s.build+"\n"+s.test).WantExit(0)
	server := e2e.StartProgram(w, "env", slices.Concat([]string{"PORT=" + port}, strings.Fields(s.start))...)
	defer server.Finish()
	defer server.Process.Kill() //nolint:errcheck // Finish shows if it has not ended
	world.WaitFor(w.T, "the service listens", func() bool {
		connection, err := net.Dial("tcp", "127.0.0.1:"+port)
		return err == nil && connection.Close() == nil
	})
	w.Run("scenario", "run", "--endpoint", "http://127.0.0.1:"+port).WantExit(0)
	return time.Since(began)
}
