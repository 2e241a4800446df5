package history

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

const (
	repairWindow = 90 * 24 * time.Hour
	// A fix that touches more files than this is a sweep, and repairs no one change.
	maxRepairedFiles = 20
)

var (
	saysFix = lazyregexp.New(`(?i)\b((hot|bug)?fix(e[sd]|ing|up)?|revert(s|ed)?|restor(e[sd]?|ing)|regressions?|repair(s|ed)?)\b`)
	// Fixes of these mend nothing that a user would have met.
	saysCosmetic = lazyregexp.New(`(?i)\b(typos?|spelling|lint(s|ers?|ing)?|whitespace|style$|indentation|flak(y|es?|iness))\b` +
		`|^((tests?|style)[:(]|(docs?|document)\b)`)
	citedPull = lazyregexp.New(`(?:^|[\s(])#(\d{1,9})\b`)
)

// Repair is a later step that probably mended a fault of a change.
type Repair struct {
	By Step
	// Files are where it touched the change's work.
	Files []string
}

// FindRepairs returns the first repair of each step that has one, by the step's commit. Steps are newest first.
// counts says whether a file's lines are evidence, as those of docs and tests are not.
//
// A repair calls itself a fix, or cites the change's pull request in its title. At least half of the lines that it
// touches are ones that the change wrote or removed; one is enough if it both is a fix and cites the change.
func FindRepairs(ctx context.Context, repo *gitrepo.Repo, steps []Step, counts func(path string) bool) (map[string]Repair, error) {
	repairs := map[string]Repair{}
	for i, fix := range steps {
		earlier := slices.DeleteFunc(slices.Clone(steps[i+1:]), func(s Step) bool { return fix.At.Sub(s.At) > repairWindow })
		title := fix.title()
		isFix := saysFix.MatchString(title)
		named := slices.ContainsFunc(earlier, func(s Step) bool { return cites(title, s) })
		if len(earlier) == 0 || !isFix && !named || saysCosmetic.MatchString(title) {
			continue
		}
		found, err := touchedBy(ctx, repo, fix, earlier, counts)
		if err != nil {
			return nil, err
		}
		for _, s := range earlier {
			lines := found.lines[s.Commit]
			most, cited := 2*lines >= found.total, cites(fix.Message, s)
			if lines > 0 && (isFix && (most || cited) || most && cites(title, s)) {
				repairs[s.Commit] = Repair{fix, slices.Sorted(maps.Keys(found.files[s.Commit]))}
			}
		}
	}
	return repairs, nil
}

// title is the subject, and for a merge also the pull request's title, which GitHub puts under it.
func (s Step) title() string {
	if !strings.HasPrefix(s.Subject, "Merge ") {
		return s.Subject
	}
	title, _, _ := strings.Cut(strings.TrimSpace(strings.TrimPrefix(s.Message, s.Subject)), "\n")
	return strings.TrimSpace(title + " " + s.Subject)
}

func cites(text string, s Step) bool {
	isIt := func(m []string) bool { return m[1] == fmt.Sprint(s.PR) }
	return s.PR > 0 && slices.ContainsFunc(citedPull.FindAllStringSubmatch(text, -1), isIt)
}

// touched counts the lines that a fix touches, and those that each commit answers for.
type touched struct {
	total int
	lines map[string]int
	files map[string]map[string]bool
}

func (t *touched) add(commit, path string, lines int) {
	if t.files[commit] == nil {
		t.files[commit] = map[string]bool{}
	}
	t.total, t.lines[commit], t.files[commit][path] = t.total+lines, t.lines[commit]+lines, true
}

func touchedBy(ctx context.Context, repo *gitrepo.Repo, fix Step, earlier []Step, counts func(string) bool) (touched, error) {
	t := touched{lines: map[string]int{}, files: map[string]map[string]bool{}}
	paths, err := repo.ChangedPaths(ctx, fix.Parent, fix.Commit)
	if paths = slices.DeleteFunc(paths, func(path string) bool { return !counts(path) }); err != nil || len(paths) > maxRepairedFiles {
		return t, err
	}
	spans := []gitrepo.Span{{From: fix.Parent, To: fix.Commit}}
	for _, s := range earlier {
		spans = append(spans, gitrepo.Span{From: s.Parent, To: s.Commit})
	}
	for _, path := range paths {
		edits, err := repo.Edits(ctx, spans, path)
		if err != nil {
			return t, err
		}
		own := edits[fix.Commit]
		var writers map[int]string
		if len(edits) > 1 {
			if writers, err = repo.Blame(ctx, gitrepo.Span{From: spans[len(spans)-1].From, To: fix.Parent}, path); err != nil {
				return t, err
			}
		}
		removers := removersOf(earlier, edits)
		for _, e := range own {
			t.addEdit(e, path, writers, removers)
		}
	}
	return t, nil
}

// addEdit counts removed lines for the commits that wrote them. An edit that only adds lines counts for the commit
// that had removed most of them, or else on the one that wrote the lines on both sides.
func (t *touched) addEdit(e gitrepo.Edit, path string, writers map[int]string, removers map[string]string) {
	for i, text := range e.Removed {
		if isCode(text) {
			t.add(writers[e.Line+i], path, 1)
		}
	}
	added := slices.DeleteFunc(slices.Clone(e.Added), func(text string) bool { return !isCode(text) })
	if len(added) == 0 || slices.ContainsFunc(e.Removed, isCode) {
		return
	}
	restored := map[string]int{}
	for _, text := range added {
		if commit := removers[text]; commit != "" {
			if restored[commit]++; 2*restored[commit] > len(added) {
				t.add(commit, path, 1)
				return
			}
		}
	}
	if writers[e.Line] == writers[e.Line+1] {
		t.add(writers[e.Line], path, 1)
	} else {
		t.add("", path, 1)
	}
}

// removersOf returns the latest step to take each line out of a file, and not merely move it.
func removersOf(steps []Step, edits map[string][]gitrepo.Edit) map[string]string {
	removers := map[string]string{}
	for _, s := range slices.Backward(steps) {
		for _, e := range edits[s.Commit] {
			for _, text := range e.Removed {
				removers[text] = s.Commit
			}
		}
		for _, e := range edits[s.Commit] {
			for _, text := range e.Added {
				delete(removers, text)
			}
		}
	}
	return removers
}

// isCode is false for blank lines, lone brackets and the usual comments.
func isCode(line string) bool {
	marks := []string{"//", "# ", "/*", "* ", "-- ", "<!--"}
	comment := slices.ContainsFunc(marks, func(mark string) bool { return strings.HasPrefix(line, mark) })
	return !comment && strings.ContainsFunc(line, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}
