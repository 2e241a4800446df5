package testreport

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/check/reportfile"
)

// GoTest reads the output of "go test -json". Each key is a report's name, for messages.
// roots are the folders that the side's tree is known by, which are kept out of ids.
// A test that ran several times is listed once, and has failed if any run did.
func GoTest(reports map[string][]byte, roots ...string) (Report, error) {
	g := goReader{builder: newBuilder(roots), places: map[[2]string]int{}, cut: map[string]bool{}}
	if err := reportfile.Each(reports, g.read); err != nil {
		return Report{}, err
	}
	g.Tests = slices.DeleteFunc(g.Tests, func(t Test) bool { return t.Status == "" })
	g.CutShort = slices.Sorted(maps.Keys(g.cut))
	return g.Report, nil
}

// goEvent is one line, as "go doc test2json" and "go help buildjson" describe it.
type goEvent struct{ Action, Package, Test, Output, ImportPath, FailedBuild string }

// endings holds the actions that end a test or a package.
var endings = map[string]Status{"pass": Passed, "fail": Failed, "skip": Skipped}

type goReader struct {
	*builder
	// places finds a test in Tests by its package and name. It has no status until a run of it ends.
	places map[[2]string]int
	cut    map[string]bool
	// running has the packages that have not ended, and builds what the compiler said of each import path.
	running map[string]*goPackage
	builds  map[string]*excerpt
	// unclaimed has the failed builds that no package has named as its cause.
	unclaimed map[string]bool
}

func (g *goReader) read(_ string, text []byte) error {
	g.running, g.builds, g.unclaimed = map[string]*goPackage{}, map[string]*excerpt{}, map[string]bool{}
	events, number, plainFailures := 0, 0, []string(nil)
	for line := range bytes.Lines(text) {
		number++
		event, err := parseEvent(line)
		switch {
		case err != nil && !bytes.HasSuffix(line, []byte("\n")):
			return reportfile.CutShort("its last line is not whole")
		case err != nil:
			return reportfile.Damaged(fmt.Errorf("line %d: %w", number, err))
		case event.Action != "":
			events++
			if err := g.take(event); err != nil {
				return err
			}
		case bytes.HasPrefix(line, []byte("FAIL\t")) && bytes.Contains(line, []byte(" failed]")): // before Go 1.24
			plainFailures = append(plainFailures, string(line))
		}
	}
	if events == 0 && (plainFailures == nil || bytes.Contains(text, []byte("ok  \t"))) {
		return reportfile.Not(reportfile.GoTest, text, `run "go test -json", or set the format that the command writes`)
	}
	if len(g.running) > 0 {
		return reportfile.CutShort(fmt.Sprintf("package %q never ends", slices.Min(slices.Collect(maps.Keys(g.running)))))
	}
	for _, line := range plainFailures {
		g.addBroken(g.stable(strings.Fields(line)[1]), "it does not build")
	}
	for _, path := range slices.Sorted(maps.Keys(g.unclaimed)) {
		suite, _, _ := strings.Cut(path, " [")
		g.addBroken(g.stable(suite), g.build(path).String())
	}
	return nil
}

// parseEvent returns no action for a line that something else wrote, such as make.
func parseEvent(line []byte) (event goEvent, err error) {
	for _, opening := range []string{`{"Time":`, `{"ImportPath":`, `{"Action":`} {
		if start := bytes.Index(line, []byte(opening)); start >= 0 {
			err = json.Unmarshal(line[start:], &event)
			if err != nil && bytes.HasSuffix(line, []byte("\n")) && !bytes.Contains(line, []byte(`"Action":`)) {
				return goEvent{}, nil
			}
			return event, err
		}
	}
	if !bytes.HasPrefix(line, []byte("{")) {
		return event, nil
	}
	const usual = `{"Time":`
	if err := json.Unmarshal(line, &event); err != nil && string(line) == usual[:min(len(line), len(usual))] {
		return event, err
	}
	return event, nil
}

func (g *goReader) build(path string) *excerpt {
	if g.builds[path] == nil {
		g.builds[path] = &excerpt{}
	}
	return g.builds[path]
}

func (g *goReader) take(e goEvent) error {
	switch e.Action {
	case "build-output":
		g.build(e.ImportPath).add(e.Output)
		return nil
	case "build-fail":
		g.unclaimed[e.ImportPath] = true
		return nil
	}
	p := g.running[e.Package]
	if p == nil {
		p = &goPackage{name: g.stable(e.Package), open: map[string]*goRun{}}
		g.running[e.Package] = p
	}
	status := endings[e.Action]
	run := p.open[e.Test]
	switch {
	case e.Test == "" && status != "":
		g.endPackage(p, status, e.FailedBuild)
		delete(g.running, e.Package)
	case e.Action == "output":
		p.print(run, e.Output)
	case e.Test == "":
	case e.Action == "run" || status != "":
		if run == nil {
			place, err := g.place(p, e.Test)
			if err != nil {
				return err
			}
			run = &goRun{place: place}
			p.open[e.Test] = run
		}
		if status != "" {
			g.endTest(p, run, status)
			delete(p.open, e.Test)
		}
	case run != nil && (e.Action == "pause" || e.Action == "cont"):
		run.waiting = e.Action == "pause"
	}
	return nil
}

func (g *goReader) place(p *goPackage, name string) (int, error) {
	key := [2]string{p.name, name}
	if place, known := g.places[key]; known {
		return place, nil
	}
	t := Test{ID: strings.TrimPrefix(p.name+"."+g.stable(name), "."), Suite: p.name, Name: name}
	if parent := p.parent(name); parent != nil {
		t.Parent = g.Tests[parent.place].ID
	}
	g.places[key] = len(g.Tests)
	return g.places[key], g.add(t)
}

func (g *goReader) endTest(p *goPackage, run *goRun, status Status) {
	t := &g.Tests[run.place]
	if status == Failed {
		p.failed = append(p.failed, run.place)
	}
	if t.Status == Failed || t.Status == Passed && status == Skipped {
		return
	}
	t.Status, t.Message, t.File, t.Line = status, "", "", 0
	if status != Passed {
		t.Message, t.File, t.Line = run.output.String(), run.file, run.line
	}
}

func (g *goReader) endPackage(p *goPackage, status Status, failedBuild string) {
	for name, run := range p.open {
		// A benchmark that passes has no last event. A parallel test that was still waiting for its turn has not run.
		if !run.waiting && (!strings.HasPrefix(name, "Benchmark") || status == Failed && !p.finished) {
			run.output.add("the test never ended\n")
			g.endTest(p, run, Failed)
			g.cut[p.name] = true
		}
	}
	switch {
	case failedBuild != "":
		g.addBroken(p.name, cmp.Or(g.build(failedBuild).String(), "it does not build"))
		delete(g.unclaimed, failedBuild)
	case status == Failed && len(p.failed) == 0:
		g.addBroken(p.name, cmp.Or(p.crash.String(), p.output.String()))
	case status == Failed && !p.finished:
		g.cut[p.name] = true
		// A subtest's panic is printed under its top-level test, and a time-out under only one of the tests that hang.
		crash := cmp.Or(p.crash.String(), p.output.String())
		for _, place := range p.failed {
			g.Tests[place].Message = cmp.Or(g.Tests[place].Message, crash)
		}
	}
}
