package coverage

import (
	"slices"

	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/coverage/changed"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
)

// maxRanges bounds the ranges of all the measured files together, which the ledger keeps for good.
const maxRanges = 2000

// tally is what became of all the changed lines.
type tally struct {
	changed, run int
	unrun        []unrun
	unmeasured   []changed.File
	// dropping holds the files that have drops.
	dropping []changed.File
	measured []result.MeasuredFile
}

// unrun is changed lines that never ran, with no other code between them.
type unrun struct {
	file  changed.File
	lines []changed.Line
	cause cause
}

type cause int

const (
	notReached cause = iota
	notLoaded
	notServed
)

func (u unrun) span() result.Lines {
	return result.Lines{File: u.file.Path, Line: u.lines[0].Number, EndLine: u.lines[len(u.lines)-1].Number, Side: sideOf(u.file)}
}

func sideOf(f changed.File) result.SideName {
	if f.OnBaseline {
		return result.OnBaseline
	}
	return result.OnPR
}

func (t *tally) add(f changed.File, e evidence) {
	if len(f.Drops) > 0 {
		t.dropping = append(t.dropping, f)
	}
	readings := e.readingsOf(f)
	loaded := slices.ContainsFunc(readings, func(r *reading) bool { return r.Loaded })
	unmeasured := f.Opaque || len(f.Hunks) > 0 && f.Migrates()
	for _, h := range f.Hunks {
		sought := h.Texts != nil && !slices.ContainsFunc(h.Texts, func(text string) bool { _, sought := e.texts[text]; return !sought })
		switch {
		case loaded:
			// Code that the service loads is not a browser's, wherever it is kept.
			t.addLines(f, h, notReached, func(l changed.Line) bool {
				return slices.ContainsFunc(readings, func(r *reading) bool { return r.ran(l) })
			})
		case sought:
			served := !slices.ContainsFunc(h.Texts, func(text string) bool { return !e.texts[text] })
			t.addLines(f, h, notServed, func(changed.Line) bool { return served })
		case readings != nil:
			t.addLines(f, h, notLoaded, func(changed.Line) bool { return false })
		default:
			unmeasured = true
		}
	}
	if n := len(t.unmeasured); unmeasured && (n == 0 || t.unmeasured[n-1].Path != f.Path) {
		t.unmeasured = append(t.unmeasured, f)
	}
}

func (t *tally) addLines(f changed.File, h changed.Hunk, why cause, ran func(changed.Line) bool) {
	t.changed += len(h.Lines)
	measured, open := t.measuredFile(f), false
	for _, line := range h.Lines {
		if ran(line) {
			t.run, open = t.run+1, false
			measured.Run.Add(line.Number)
			continue
		}
		measured.Unrun.Add(line.Number)
		if open {
			last := &t.unrun[len(t.unrun)-1]
			last.lines = append(last.lines, line)
		} else {
			t.unrun, open = append(t.unrun, unrun{f, []changed.Line{line}, why}), true
		}
	}
}

// measuredFile returns the entry of the file whose hunks are being added.
func (t *tally) measuredFile(f changed.File) *result.MeasuredFile {
	if n := len(t.measured); n == 0 || t.measured[n-1].File != f.Path || t.measured[n-1].Side != sideOf(f) {
		t.measured = append(t.measured, result.MeasuredFile{File: f.Path, Side: sideOf(f)})
	}
	return &t.measured[len(t.measured)-1]
}

// measuredFiles leaves out whole files past the bound, so that each one that is listed is complete.
func (t tally) measuredFiles() (files []result.MeasuredFile) {
	room := maxRanges
	for _, f := range t.measured {
		if ranges := len(f.Run) + len(f.Unrun); ranges <= room {
			files, room = append(files, f), room-ranges
		}
	}
	return files
}

// noteUnrun gives the measures every line that never ran, as the result lists only the first. A side that has such lines was measured.
func (t tally) noteUnrun(measures check.Measures) {
	for _, u := range t.unrun {
		m := measures.PR
		if u.file.OnBaseline {
			m = measures.Baseline
		}
		if m.Unrun[u.file.Path] == nil {
			m.Unrun[u.file.Path] = map[int]bool{}
		}
		for _, line := range u.lines {
			m.Unrun[u.file.Path][line.Number] = true
		}
	}
}

func (t tally) summary() *result.Coverage {
	c := &result.Coverage{ChangedLines: t.changed, RunLines: t.run, Unrun: []result.Lines{}, Unmeasured: []string{}}
	for _, u := range t.unrun[:min(len(t.unrun), result.MaxListed)] {
		c.Unrun = append(c.Unrun, u.span())
	}
	for _, f := range t.unmeasured[:min(len(t.unmeasured), result.MaxListed)] {
		c.Unmeasured = append(c.Unmeasured, f.Path)
	}
	return c
}
