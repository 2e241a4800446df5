package diffview

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/change"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/control"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// judged returns the result of an eval of a head, with nothing in it but what was compared.
func judged(w *world.World, head string, merged bool) result.Result {
	ctx := w.T.Context()
	c := world.Must(change.Compare(ctx, world.Must(gitrepo.Open(ctx, w.Desk)), "main", w.Tip("main"), head, merged))
	return result.Result{Provenance: result.Provenance{
		Head: head, HeadTree: c.HeadTree, SubjectTree: c.SubjectTree, Baseline: c.Baseline, BaselineTree: c.BaselineTree,
	}}
}

// readAfresh uses an empty clone, as a web process has.
func readAfresh(w *world.World, r result.Result) (Diff, error) {
	repo := world.Must(control.OwnClone(w.T.Context(), w.T.TempDir(), w.PushURL()))
	return Read(w.T.Context(), &control.Clone{Repo: repo, Own: true}, r)
}

func describe(d Diff) string {
	var b strings.Builder
	for _, f := range d.Files {
		fmt.Fprintln(&b, strings.Join(strings.Fields(fmt.Sprint(f.Path(), " ", f.Change(), " ", f.NotShown)), " "))
		if f.Unmeasured {
			b.WriteString("  unmeasured\n")
		}
		if f.Guarded {
			b.WriteString("  guarded\n")
		}
		for _, finding := range f.Findings {
			fmt.Fprintf(&b, "  [%s]\n", finding.Message)
		}
		for _, row := range f.Rows {
			if row.AfterGap {
				b.WriteString("  ...\n")
			}
			fmt.Fprintf(&b, "  %d %d %s", row.Old, row.New, strings.TrimSpace(row.Text+" "+string(row.Mark)))
			for _, finding := range row.Findings {
				fmt.Fprintf(&b, " [%s]", finding.Message)
			}
			b.WriteString("\n")
		}
	}
	return b.String()
}

func want(t *testing.T, d Diff, text string) {
	t.Helper()
	if got := describe(d); got != text[1:] {
		t.Errorf("got\n%s\nwant%s", got, text)
	}
}

func lines(prefix string, from, to int) string {
	var b strings.Builder
	for i := from; i <= to; i++ {
		fmt.Fprint(&b, prefix, i, "\n")
	}
	return b.String()
}

func finding(code decide.Code, message, file string, line, endLine int) decide.Finding {
	return decide.Finding{Key: decide.Key{Code: code}, Message: message, File: file, Line: line, EndLine: endLine}
}

func TestLinesAreMarkedOnlyWithWhatIsKnown(t *testing.T) {
	t.Parallel()
	w := world.NewWorld(t, world.Files{"old.py": lines("a", 1, 20), "gone.py": "g\n"})
	pull := w.Open(world.Files{
		"old.py": world.Deleted, "new.py": "b\n# c\nd\ne\n# f\ng\n" + lines("a", 1, 9) + lines("a", 12, 20),
		"gone.py": world.Deleted, "a.sql": "drop\n", "README.md": "words",
	})
	r := judged(w, pull.Head, false)
	r.Coverage = &result.Coverage{Unmeasured: []string{"a.sql"}, Unrun: []result.Lines{
		{File: "new.py", Line: 4, EndLine: 6, Side: result.OnPR}, {File: "old.py", Line: 11, EndLine: 11, Side: result.OnBaseline},
	}}
	r.Checks = []decide.Check{{Findings: []decide.Finding{
		finding(decide.ChangeNotChecked, "unnoticed", "new.py", 1, 0), finding(decide.ChangeNotRun, "never ran", "new.py", 4, 6),
		finding(decide.ScanFinding, "scanned", "a.sql", 0, 0),
	}}}
	r.Guarded.NeverAuto = []string{"README.md"}
	released := r
	r.Measured = []result.MeasuredFile{
		{File: "new.py", Side: result.OnPR, Run: result.Ranges{{1, 1}, {3, 3}}, Unrun: result.Ranges{{4, 4}, {6, 6}}},
		{File: "old.py", Side: result.OnBaseline, Run: result.Ranges{{10, 10}}, Unrun: result.Ranges{{11, 11}}},
		{File: "gone.py", Side: result.OnBaseline, Run: result.Ranges{{1, 1}}},
	}
	d := world.Must(readAfresh(w, r))
	want(t, d, `
a.sql added
  unmeasured
  [scanned]
  0 1 drop
new.py renamed from old.py
  0 1 b unchecked [unnoticed]
  0 2 # c
  0 3 d run
  0 4 e unrun
  0 5 # f
  0 6 g unrun
  1 7 a1
  2 8 a2
  3 9 a3
  ...
  7 13 a7
  8 14 a8
  9 15 a9
  10 0 a10 run
  11 0 a11 unrun
  12 16 a12
  13 17 a13
  14 18 a14
README.md added
  guarded
  0 1 words
gone.py deleted
  1 0 g run
`)
	for at, anchor := range map[decide.Lines]string{
		r.Coverage.Unrun[0]: "f2R4", r.Coverage.Unrun[1]: "f2L11", {File: "a.sql"}: "f1",
		{File: "new.py", Line: 24}: "f2", {File: "other"}: "",
	} {
		if got := d.Anchor(at); got != anchor {
			t.Errorf("%s is at %q, want %q", at, got, anchor)
		}
	}

	t.Log("a result without the lines that ran marks none as run")
	got := describe(world.Must(readAfresh(w, released)))
	if strings.Contains(got, " run") || !strings.Contains(got, "b unchecked") || !strings.Contains(got, "e unrun") ||
		!strings.Contains(got, "a11 unrun") {
		t.Error(got)
	}
}

func TestFilesThatCannotBeShownSaySo(t *testing.T) {
	t.Parallel()
	w := world.NewWorld(t, world.Files{"long.py": lines("a", 1, 5000), "moved": "same\n", "far.py": lines("f", 1, 30)})
	pull := w.Open(world.Files{
		"a.png": "\x89PNG\x00", "bundle.js": strings.Repeat("x", maxFileBytes+1), "blank": strings.Repeat("\n", maxFileLines+1),
		"long.py": lines("b", 1, 5000), "moved": world.Deleted, "renamed": "same\n", ".gitattributes": "*.py binary\r\n",
		"far.py": "f0\n" + lines("f", 2, 30), `"wide\n.txt"`: "if admin \u202e" + strings.Repeat("é", maxLineLength),
	})
	r := judged(w, pull.Head, false)
	r.Measured = []result.MeasuredFile{
		{File: "long.py", Side: result.OnPR, Run: result.Ranges{{1, 4999}}, Unrun: result.Ranges{{5000, 5000}}},
		{File: "far.py", Side: result.OnPR, Unrun: result.Ranges{{30, 30}}},
	}
	d := world.Must(readAfresh(w, r))
	want(t, d, `
far.py
  1 0 f1
  0 1 f0
  2 2 f2
  3 3 f3
  4 4 f4
  ...
  27 27 f27
  28 28 f28
  29 29 f29
  30 30 f30 unrun
long.py
  0 4997 b4997 run
  0 4998 b4998 run
  0 4999 b4999 run
  0 5000 b5000 unrun
.gitattributes added
  0 1 *.py binary
a.png added It is a binary file.
blank added It is too large to show.
bundle.js added It is too large to show.
renamed renamed from moved
wide .txt added
  0 1 if admin \u202e`+strings.Repeat("é", maxLineLength-10)+` … and 10 more characters
`)
	if omitted := d.Files[1].Omitted; omitted != 9996 {
		t.Errorf("%d lines are said to be left out", omitted)
	}
}

func TestAChangeTooLargeForAPageKeepsTheLinesToRead(t *testing.T) {
	t.Parallel()
	w, files := world.NewWorld(t, world.Files{"README.md": ""}), world.Files{"z.py": "z\n"}
	for i := range maxFiles + 9 {
		files[fmt.Sprint("a", i)] = lines("a", 1, 30)
	}
	r := judged(w, w.Open(files).Head, false)
	r.Measured = []result.MeasuredFile{{File: "z.py", Side: result.OnPR, Unrun: result.Ranges{{1, 1}}}}
	d, rows := world.Must(readAfresh(w, r)), 0
	for _, f := range d.Files {
		rows += len(f.Rows)
	}
	if d.Files[0].Rows[0].Mark != Unrun || d.Unlisted != 10 || rows != maxAllRows || d.Files[maxFiles-1].NotShown != noRoom {
		t.Errorf("%d rows and %d files left out, starting with %+v", rows, d.Unlisted, d.Files[0])
	}
}

func TestNothingOfASealedScenarioIsGiven(t *testing.T) {
	t.Parallel()
	const folder = "scenarios/api/" + world.Marker
	w := world.NewWorld(t, world.Files{
		folder + "1.lua": world.Checks(world.Marker, "P1"), folder + "2.lua.age": "two", folder + "3.lua.age": "three",
		"login.lua": "checked",
	})
	pull := w.Open(world.Files{
		folder + "1.lua": world.Deleted, folder + "1.lua.age": "one", folder + "2.lua.age": "2",
		folder + "3.lua.age": world.Deleted, "scenarios/api/open.lua": "open",
		// A holdout's name hides neither the other end of its rename, nor an edit beside it.
		"notes.txt": "three", "login.lua": "open to all", "login.lua.age": "junk",
	})
	d := world.Must(readAfresh(w, judged(w, pull.Head, false)))
	want(t, d, "\nlogin.lua\n  1 0 checked\n  0 1 open to all\nnotes.txt added\n  0 1 three\nscenarios/api/open.lua added\n  0 1 open\n")
	if d.Sealed != 5 {
		t.Errorf("%d files are counted as sealed", d.Sealed)
	}
}

func TestTheDiffIsOfTheTreesThatWereJudged(t *testing.T) {
	t.Parallel()
	w := world.NewWorld(t, world.Files{"a.py": lines("a", 1, 9)})
	pull := w.Open(world.Files{"a.py": lines("a", 1, 10)})
	w.Land(world.Files{"a.py": lines("a", 0, 9)})
	merged := judged(w, pull.Head, true)
	merged.Measured = []result.MeasuredFile{{File: "a.py", Side: result.OnPR, Unrun: result.Ranges{{11, 11}}}}
	w.Land(world.Files{"later": ""})
	want(t, world.Must(readAfresh(w, merged)), "\na.py\n  8 8 a7\n  9 9 a8\n  10 10 a9\n  0 11 a10 unrun\n")

	otherMerge, neverPushed := merged, judged(w, w.Draft("author", w.Tip("main"), "", world.Files{"b": ""}), false)
	otherMerge.Provenance.SubjectTree = merged.Provenance.BaselineTree
	for wanted, r := range map[error]result.Result{ErrMerge: otherMerge, ErrGone: neverPushed, ErrNoTrees: {}} {
		if _, err := readAfresh(w, r); !errors.Is(err, wanted) {
			t.Errorf("got %v, want %v", err, wanted)
		}
	}
}

func TestTheRowsOfAFileSpellBothItsTexts(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	words := []string{"a\n", "b\n", "c\r", "\n", "}\n", "diff --git 0 0\n", "@@ -1,1 +1,1 @@\n", "\\ x\n", "end"}
	base, edits := world.Files{}, world.Files{}
	for i := range 200 {
		var text []string
		for range random.IntN(30) {
			text = append(text, words[random.IntN(len(words))])
		}
		base[strconv.Itoa(i)] = strings.Join(text, "")
		for range 1 + random.IntN(3) {
			at := random.IntN(len(text) + 1)
			text = slices.Replace(text, at, min(at+random.IntN(3), len(text)), words[random.IntN(len(words))])
		}
		edits[strconv.Itoa(i)] = strings.Join(text, "")
	}
	w := world.NewWorld(t, base)
	repo := world.Must(gitrepo.Open(t.Context(), w.Desk))
	var files []File
	for _, c := range world.Must(repo.FileChanges(t.Context(), w.Tip("main"), w.Open(edits).Head)) {
		files = append(files, File{FileChange: c})
	}
	all := world.Must(readTexts(t.Context(), repo, files))
	if len(all) < 150 {
		t.Fatalf("only %d files differ", len(all))
	}
	for i, texts := range all {
		var spelled [2]string
		var counts [2]int
		for _, row := range texts.rows() {
			for side, number := range []int{row.Old, row.New} {
				if number == counts[side]+1 {
					spelled[side], counts[side] = spelled[side]+row.Text, number
				}
			}
		}
		if want := [2]string{base[files[i].Path()], edits[files[i].Path()]}; spelled != want {
			t.Fatalf("%q gave %q", want, spelled)
		}
	}
}
