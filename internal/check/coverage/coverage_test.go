package coverage

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/change"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestOnlyASideWithLinesToRunIsMeasured(t *testing.T) {
	b, base := newBench(t), files{"a.py": "a()\nb()\n", "a.c": "int a;"}
	const scanned = library + "[[checks]]\nname = 'scan'\ncommand = 'true'\nformat = 'sarif'\n"
	for _, c := range []struct {
		name, settings string
		edits          files
		pr, baseline   bool
		// next is part of the one finding's next step.
		next string
	}{
		{
			"docs, tests and scenarios", tested, files{"a.md": "1", "tests/a.py": "a()", "scenarios/api/a.lua": "1",
				".sigil/a": "1"}, false, false, "",
		},
		{"ignored files", tested + "[coverage]\nignore = ['gen/**']", files{"gen/a.py": "a()"}, false, false, ""},
		{"a comment", tested, files{"a.py": "a()\nb() # c\n"}, false, false, ""},
		{"an edit", tested, files{"a.py": "a()\nb(1)\n"}, true, false, ""},
		{"a deletion", tested, files{"a.py": "a()\n"}, false, true, ""},
		{"a move into the tests", tested, files{"a.py": world.Deleted, "tests/a.py": base["a.py"]}, false, true, ""},
		{"code that only a scanner reads", scanned, files{"a.py": "a()\nb(1)\n"}, false, false, "add [[checks]]"},
		{"a script past the probe's limit", tested, files{"a.js": strings.Repeat("a()\n", 3000)}, true, false, "split a very large change"},
		{"a language with no report", tested, files{"a.c": "int b;"}, false, false, "set coverage in [[checks]]"},
		{"a page with no scenario", tested, files{"a.html": "<h1>Welcome back</h1>"}, false, false, "a scenario that requests"},
		{"a migration that ran", reported, files{"db/migrate/1_drop.rb": "drop # RAN"}, false, false, "existing data"},
		{"a lock file", reported, files{"yarn.lock": "1"}, false, false, "[coverage] ignore"},
	} {
		e, findings := b.run(c.settings, base, c.edits)
		if pr, baseline := e.Measures.PR != nil, e.Measures.Baseline != nil; pr != c.pr || baseline != c.baseline {
			t.Errorf("%s: the change is measured: %v, and the baseline: %v", c.name, pr, baseline)
		}
		if clean := !c.pr && !c.baseline && c.next == ""; clean != (len(findings) == 0) || !clean &&
			!strings.Contains(findings[0].Next, c.next) {
			t.Errorf("%s: got %+v", c.name, findings)
		}
	}
}

func TestTheModeAndTheLimitSayWhatNeedsAPerson(t *testing.T) {
	b := newBench(t)
	base := files{"a.py": "a\nold() # UNRUN\nb # RAN"}
	edits := files{"a.py": "a\nb\nc # RAN\nd # UNRUN\ne # UNRUN", "a.sql": "1"}
	want := &result.Coverage{ChangedLines: 4, RunLines: 1, Unmeasured: []string{"a.sql"}, Unrun: []result.Lines{
		{File: "a.py", Line: 4, EndLine: 5, Side: result.OnPR}, {File: "a.py", Line: 2, EndLine: 2, Side: result.OnBaseline},
	}}
	for settings, kinds := range map[string]string{
		"max_unrun_lines = 2": "unrun deleted unmeasured ", "max_unrun_lines = 3": "unmeasured ", "mode = 'report'": "",
	} {
		e, findings := b.run(reported+"[coverage]\n"+settings, base, edits)
		got := ""
		for _, f := range findings {
			got += f.Kind + " "
		}
		if difference := cmp.Diff(want, e.Result.Coverage); got != kinds || difference != "" {
			t.Errorf("%s: got %s, and %s", settings, got, difference)
		}
	}
	if _, err := checkUnder(library+"[coverage]\nmode = 'off'").Prepare(t.Context(), &check.Eval{}); !errors.Is(err,
		check.ErrNothingToCheck) {
		t.Errorf("when it is off, got %v", err)
	}
}

func TestTheResultSaysOfEachChangedLineWhetherItRan(t *testing.T) {
	b := newBench(t)
	var alternating strings.Builder
	for i := range maxRanges {
		fmt.Fprintf(&alternating, "a%d # RAN\nb%d # UNRUN\n", i, i)
	}
	e, _ := b.run(reported, files{"b.py": "a\nold() # UNRUN\nb # RAN"}, files{
		"a.py": alternating.String(), "b.py": "a\nb\nc # RAN\nd # RAN\n# a comment\ne # RAN\nf # UNRUN\n\ng # UNRUN",
	})
	want := []result.MeasuredFile{
		{File: "b.py", Side: result.OnPR, Run: result.Ranges{{3, 4}, {6, 6}}, Unrun: result.Ranges{{7, 7}, {9, 9}}},
		{File: "b.py", Side: result.OnBaseline, Unrun: result.Ranges{{2, 2}}},
	}
	if difference := cmp.Diff(want, e.Result.Measured); difference != "" {
		t.Error(difference)
	}
}

func TestCoverageThatDoesNotArriveIsAGapUnlessItIsOnlyReported(t *testing.T) {
	b := newBench(t)
	for mode, isGap := range map[string]bool{"review": true, "report": false} {
		e := b.evalOf(files{"a.py": "a()"}, files{"a.py": "a(1)"})
		run := world.Must(checkUnder(tested+"[coverage]\nmode = '"+mode+"'").Prepare(t.Context(), e))
		e.Measures.PR.Lines = []string{"python3 -m unittest"}
		_, err := run(t.Context())
		if err == nil || errors.Is(err, check.ErrNothingToCheck) == isGap || (len(e.Result.Warnings) == 0) != isGap ||
			e.Result.Coverage != nil {
			t.Errorf("%s: got %v and %+v", mode, err, e.Result)
		}
	}
}

func TestAKeyCoversOnlyWhatWasSeen(t *testing.T) {
	b := newBench(t)
	keys := func(base, edited string) (keys []decide.Key) {
		_, findings := b.run(reported, files{"a.py": base}, files{"a.py": edited})
		for _, f := range findings {
			keys = append(keys, f.Key)
		}
		return keys
	}
	const f, g, line = "def f(): # RAN\n  a() # RAN\n", "def g(): # RAN\n  a() # RAN\n", "  b(1) # UNRUN\n"
	first := keys(f+g, f+line+g)
	if moved := keys("import x\n"+g+f, "import x\n"+g+f+line); len(first) != 1 || !slices.Equal(first, moved) {
		t.Errorf("lines with other numbers have the key %v, and not %v", moved, first)
	}
	for name, edited := range map[string]string{
		"other text": f + "  b(2) # UNRUN\n" + g, "one more line": f + line + line + g, "another function": f + g + line,
		"a second range": f + line + "  c() # RAN\n" + line + g,
	} {
		if got := keys(f+g, edited); !slices.ContainsFunc(got, func(k decide.Key) bool { return k != first[0] }) {
			t.Errorf("%s is covered by %v", name, first)
		}
	}
}

func TestTheLastFindingStandsForExactlyTheRest(t *testing.T) {
	b, edits := newBench(t), files{}
	for i := range result.MaxListed + 10 {
		edits[fmt.Sprintf("%03d.sql", i)] = "1"
	}
	e, findings := b.run(tested, files{"a": ""}, edits)
	last := findings[len(findings)-1]
	if len(findings) != maxFindings+1 || last.Count != len(edits)-maxFindings || len(e.Result.Coverage.Unmeasured) != result.MaxListed {
		t.Fatalf("got %d findings, of which the last is %+v", len(findings), last)
	}
	if _, other := b.run(tested, files{"a": ""}, edits.With(files{"205.sql": "2"})); other[maxFindings].Key == last.Key {
		t.Error("the key covers an edit to a file that is not listed")
	}
}

func TestGitCannotHideAChange(t *testing.T) {
	b := newBench(t)
	const code = "a # RAN\n"
	inline := func(mode, path, content string) string {
		return fmt.Sprintf("M %s inline %s\ndata %d\n%s\n", mode, path, len(content), content)
	}
	base := files{"a.rb": code, ".gitattributes": "*.rb -diff binary linguist-generated export-ignore\n"}
	for name, c := range map[string]struct{ commands, want string }{
		"attributes":              {inline("100644", "a.rb", "b # UNRUN\n"), "a.rb"},
		"a mode":                  {inline("100755", "a.rb", code), "a.rb"},
		"a link":                  {inline("120000", "a.rb", code), "a.rb"},
		"a harmless name for one": {inline("120000", "LICENSE", "a.rb"), "LICENSE"},
		"a pointer of Git LFS": {inline("100644", "model.py",
			"version https://git-lfs.github.com/spec/v1\noid sha256:"+strings.Repeat("1", 64)+"\nsize 9\n"), "model.py"},
		"a submodule": {"M 160000 " + strings.Repeat("1", 40) + " lib.rb\n", "lib.rb"},
		"a huge file": {inline("100644", "a.rb", code+strings.Repeat("# comment\n", 220_000)), "a.rb"},
		"an odd path": {inline("100644", `"-é \"x\"\n*.rb"`, "b"), "-é \"x\"\n*.rb"},
	} {
		e := b.evalOf(base, nil)
		b.Serial++
		stream := fmt.Sprintf("commit refs/made/%d\nmark :1\ncommitter a <a@example.com> 1 +0000\ndata 0\nfrom %s\n%s\nget-mark :1\n",
			b.Serial, e.Given.Trees.Baseline.ID, c.commands)
		e.Given.Trees = change.TreesOf(b.repo, b.GitInput(b.Desk, stream, "fast-import", "--quiet"), e.Given.Trees.Baseline.ID)
		run := world.Must(checkUnder(reported).Prepare(t.Context(), e))
		if findings := world.Must(run(t.Context())); len(findings) == 0 || findings[0].Subject != c.want {
			t.Errorf("%s: got %+v", name, findings)
		}
	}
}

func TestAMigrationInAStringNeedsAPersonEvenIfItRan(t *testing.T) {
	const code = "STEPS = [ # RAN\n    'ALTER TABLE a ADD b', # RAN\n%s]\n"
	b := newBench(t)
	for step, want := range map[string]int{"'DROP TABLE keys;'": 1, "'CREATE INDEX i ON a (b)'": 0} {
		_, found := b.run(reported, files{"db.py": fmt.Sprintf(code, "")}, files{"db.py": fmt.Sprintf(code, "    "+step+", # RAN\n")})
		if len(found) != want || want == 1 && !strings.Contains(found[0].Next, "migration") {
			t.Errorf("%s gives %+v", step, found)
		}
	}
}
