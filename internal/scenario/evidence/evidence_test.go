package evidence

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var pass = Settlement{Verdict: CompletePass}

// goodRecord is a complete run of three scenarios, two at a time, and two holdouts.
func goodRecord(t testing.TB, failedOnPR int, stop Stop) *Record {
	t.Helper()
	a, b, c := File{"a", "sha256:aa"}, File{"b", "sha256:bb"}, File{"c", "sha256:cc"}
	clean := []Count{{Runs: 3}, {Runs: 3}}
	r := &Record{
		Plan:     Plan{Invocation: "inv", Sides: 2, Runs: 3, Concurrency: 2, Files: []File{a, b, c}, Holdouts: 2},
		Reported: map[string][]Count{"a": clean, "b": {{Runs: 6, Failed: failedOnPR}, {Runs: 6}}, "c": clean},
	}
	var journal bytes.Buffer
	w := NewWriter(&journal, r.Plan)
	w.StartFile(a)
	w.StartFile(b)
	w.EndFile(b, r.Reported["b"])
	w.StartFile(c)
	w.EndFile(a, clean)
	w.EndFile(c, clean)
	if stop == HoldoutsSkipped {
		r.HoldoutsSkipped = "no key"
	}
	for stop == Finished && r.HoldoutsFinished < r.Plan.Holdouts {
		w.StartHoldout()
		w.EndHoldout()
		r.HoldoutsFinished++
	}
	if err := w.Close(stop); err != nil {
		t.Fatal(err)
	}
	r.Journal = journal.Bytes()
	return r
}

func written(t *testing.T, r *Record, claim Settlement) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "new folder", "evidence")
	if err := r.Write(dir, claim); err != nil {
		t.Fatal(err)
	}
	return dir
}

func overwrite(t *testing.T, dir, name string, content []byte) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), content, 0o644); err != nil {
		t.Fatal(err)
	}
}

// damaged returns every journal that is one drop, doubling, swap, cut or edit away.
func damaged(journal []byte) map[string][]byte {
	lines := slices.Collect(bytes.Lines(journal))
	all := map[string][]byte{"blank line added": append(slices.Clone(journal), '\n')}
	for i := range lines {
		all[fmt.Sprint("drop ", i)] = slices.Concat(slices.Delete(slices.Clone(lines), i, i+1)...)
		all[fmt.Sprint("double ", i)] = slices.Concat(slices.Insert(slices.Clone(lines), i, lines[i])...)
		for j := range i {
			swapped := slices.Clone(lines)
			swapped[i], swapped[j] = swapped[j], swapped[i]
			all[fmt.Sprint("swap ", i, j)] = slices.Concat(swapped...)
		}
	}
	for at := range journal {
		all[fmt.Sprint("cut at ", at)] = journal[:at]
		all[fmt.Sprint("drop byte ", at)] = slices.Delete(slices.Clone(journal), at, at+1)
		for _, bit := range []byte{0x01, 0x20} {
			edited := slices.Clone(journal)
			edited[at] ^= bit
			all[fmt.Sprint("edit ", at, bit)] = edited
		}
	}
	return all
}

func TestAnyDamageToTheJournalIsIncomplete(t *testing.T) {
	r := goodRecord(t, 0, Finished)
	dir := written(t, r, pass)
	if got := Verify(dir); got.Verdict != CompletePass {
		t.Fatalf("the undamaged folder gave %+v", got)
	}
	for name, journal := range damaged(r.Journal) {
		r.Journal = journal
		if r.Check() == nil { // without the help of the hash
			t.Errorf("%s: Check passed", name)
		}
		overwrite(t, dir, JournalFile, journal)
		if got := Verify(dir); got.Verdict != Incomplete || got.Cause == "" {
			t.Errorf("%s: Verify gave %+v", name, got)
		}
	}
}

func TestRenumberingDoesNotHideADroppedOrDoubledRecord(t *testing.T) {
	r := goodRecord(t, 0, Finished)
	for name, journal := range damaged(r.Journal) {
		if !strings.HasPrefix(name, "double") && (!strings.HasPrefix(name, "drop") || strings.Contains(name, "byte")) {
			continue
		}
		var renumbered bytes.Buffer
		w := Writer{out: json.NewEncoder(&renumbered), plan: r.Plan}
		for text := range bytes.Lines(journal) {
			var l line
			if err := json.Unmarshal(text, &l); err != nil {
				t.Fatal(err)
			}
			w.write(l)
		}
		if r.Journal = renumbered.Bytes(); r.Check() == nil {
			t.Errorf("%s: Check passed", name)
		}
	}
}

func TestWhatTheObserverSawOutweighsAGoodJournal(t *testing.T) {
	for want, spoil := range map[string]func(*Record){
		"signal (killed)":        func(r *Record) { r.Process.Signal = "killed" },
		"exited with status 2":   func(r *Record) { r.Process.ExitStatus = 2 },
		"was killed":             func(r *Record) { r.Process.TimedOut = true },
		"memory cap":             func(r *Record) { r.Process.OutOfMemory = true },
		"gave up":                func(r *Record) { r.Fault = "gave up" },
		"1 (run-plan) differs":   func(r *Record) { r.Plan.Files[2].Digest = "sha256:dd" },
		"4 (file-end) differs":   func(r *Record) { r.Reported["b"] = []Count{{6, 6}, {6, 0}} },
		"(run-terminal) differs": func(r *Record) { r.HoldoutsFinished-- },
		"no plan":                func(r *Record) { *r = Record{} },
	} {
		r := goodRecord(t, 0, Finished)
		spoil(r)
		if got := Verify(written(t, r, pass)); got.Verdict != Incomplete || !strings.Contains(got.Cause, want) {
			t.Errorf("got %+v, want incomplete with %q", got, want)
		}
	}
}

func TestAVerdictIsNeverBetterThanTheRecord(t *testing.T) {
	fail := Settlement{Verdict: CompleteFail}
	for name, c := range map[string]struct {
		failed int
		stop   Stop
		claim  Settlement
		want   Verdict
	}{
		"a holdout failed":           {0, Finished, fail, CompleteFail},
		"the caller withholds":       {0, Finished, Settlement{Verdict: Incomplete, Cause: "withheld"}, Incomplete},
		"no verdict":                 {0, Finished, Settlement{}, Incomplete},
		"a failure is not excused":   {1, Finished, pass, CompleteFail},
		"a flake is excused":         {1, Finished, Settlement{Verdict: CompletePass, Excused: []string{"b"}}, CompletePass},
		"a pass without holdouts":    {0, HoldoutsSkipped, pass, Incomplete},
		"blocked before holdouts":    {6, HoldoutsSkipped, fail, CompleteFail},
		"out of budget, with a pass": {0, OutOfBudget, pass, Incomplete},
		"out of budget, with a fail": {6, OutOfBudget, fail, Incomplete},
	} {
		if got := Verify(written(t, goodRecord(t, c.failed, c.stop), c.claim)); got.Verdict != c.want {
			t.Errorf("%s: got %+v, want %s", name, got, c.want)
		}
	}
}

func TestVerifyDoesNotTrustObservedJSON(t *testing.T) {
	for _, edit := range [][2]string{
		{"complete-fail", "complete-pass"}, {"complete-fail", "fine"}, {`"version": 1`, `"version": 2`},
		{`"journal_sha256": "`, `"journal_sha256": "0`}, {`"inv"`, `"other"`}, {`"signal"`, `"signa"`}, {"\n}\n", "\n}\n{}"},
	} {
		dir := written(t, goodRecord(t, 6, Finished), Settlement{Verdict: CompleteFail})
		text, err := os.ReadFile(filepath.Join(dir, ObservedFile))
		if err != nil {
			t.Fatal(err)
		}
		overwrite(t, dir, ObservedFile, bytes.Replace(text, []byte(edit[0]), []byte(edit[1]), 1))
		if got := Verify(dir); got.Verdict != Incomplete {
			t.Errorf("%q: got %+v", edit, got)
		}
	}
	if got := Verify(t.TempDir()); got.Verdict != Incomplete || !strings.Contains(got.Cause, ObservedFile) {
		t.Errorf("an empty folder gave %+v", got)
	}
}

func TestTheFolderMustBeNew(t *testing.T) {
	dir := t.TempDir()
	for _, err := range []error{CheckNew(dir), goodRecord(t, 0, Finished).Write(dir, pass)} {
		if err == nil || !strings.Contains(err.Error(), "already exists") {
			t.Errorf("got %v", err)
		}
	}
}

// Property: against one plan, a journal passes only if it is a whole one, with its records in some order.
func FuzzJournal(f *testing.F) {
	good := goodRecord(f, 0, Finished)
	f.Add(good.Journal)
	number := regexp.MustCompile(`"seq":\d+`)
	records := func(journal []byte) []string {
		return slices.Sorted(strings.Lines(number.ReplaceAllString(string(journal), "")))
	}
	f.Fuzz(func(t *testing.T, journal []byte) {
		r := *good
		if r.Journal = journal; r.Check() == nil && !slices.Equal(records(journal), records(good.Journal)) {
			t.Errorf("it accepts\n%s", journal)
		}
	})
}

func BenchmarkCheck(b *testing.B) {
	good := goodRecord(b, 0, Finished)
	for b.Loop() {
		if err := good.Check(); err != nil {
			b.Fatal(err)
		}
	}
}
