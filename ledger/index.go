package ledger

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/sigil-ci/sigil-ci/ledger/internal/filetree"
)

// draft holds the files that an addition rewrites, starting from their old contents.
type draft struct {
	files map[string][]byte
	// pulls holds, by path, the pull requests that got entries.
	pulls map[string]pullChange
}

type pullChange struct {
	service string
	before  []byte
}

// pathsOf lists the files that add reads or writes for an entry.
func pathsOf(e Entry) []string {
	paths := []string{seqPath(e.Service), logPath(e)}
	if e.PR > 0 {
		paths = append(paths, pullPath(e.Service, e.PR))
	}
	if e.Eval != nil {
		paths = append(paths, evalPath(e.Service, e.Eval.ID, pointerExt))
	}
	if exam := examOf(e); exam != "" {
		paths = append(paths, examPath(e.Service, exam))
	}
	if setsState(e) {
		paths = append(paths, statePath(e.Service))
	}
	return paths
}

// examOf returns the exam whose kept failure the entry sets or lifts, or "".
func examOf(e Entry) string {
	switch {
	case e.Eval != nil && e.Eval.Failed:
		return e.Eval.Exam
	case e.Override != nil && e.Override.To == RuleRerun:
		return e.Override.Exam
	}
	return ""
}

func setsState(e Entry) bool {
	return e.Freeze != nil || e.Incident != nil || e.Scan != nil || e.Transition != nil
}

func (d draft) add(r record) error {
	seq, err := nextSeq(d.files, r.Service)
	if err != nil {
		return err
	}
	if r.Seq != seq {
		return fmt.Errorf("%w: %s has the entry %d where %d is due", ErrUntrusted, r.Service, r.Seq, seq)
	}
	log := logPath(r.Entry)
	d.files[log] = slices.Concat(d.files[log], r.line)
	if r.PR > 0 {
		path := pullPath(r.Service, r.PR)
		if _, known := d.pulls[path]; !known {
			d.pulls[path] = pullChange{r.Service, d.files[path]}
		}
		d.files[path] = slices.Concat(d.files[path], r.line)
	}
	if r.Eval != nil {
		if path := evalPath(r.Service, r.Eval.ID, pointerExt); d.files[path] == nil {
			d.files[path] = []byte(log + "\n")
		}
	}
	if exam := examOf(r.Entry); exam != "" && r.Eval != nil {
		d.files[examPath(r.Service, exam)] = r.line
	} else if exam != "" {
		d.files[examPath(r.Service, exam)] = nil
	}
	if setsState(r.Entry) {
		return d.updateState(r)
	}
	return nil
}

// updateState drops the entries that r ends or replaces, and adds r if it is itself in force.
func (d draft) updateState(r record) error {
	path := statePath(r.Service)
	inForce, err := parseLines(d.files[path], parseRecord)
	if err != nil {
		return err
	}
	var file []byte
	for _, old := range inForce {
		var ended bool
		switch r.Kind {
		case KindIncidentOpened:
		case KindIncidentDismissed:
			ended = old.Incident != nil && old.Incident.ID == r.Incident.ID && old.PR == r.PR
		case KindFreezeCleared:
			ended = old.Kind == KindFreezeSet
		default:
			ended = old.Kind == r.Kind
		}
		if !ended {
			file = append(file, old.line...)
		}
	}
	if r.Kind != KindIncidentDismissed && r.Kind != KindFreezeCleared {
		file = append(file, r.line...)
	}
	d.files[path] = file
	return nil
}

// moveEndings takes each changed pull request off the page of its old ending, and
// puts it on that of its new one.
func (d draft) moveEndings(ctx context.Context, tree filetree.Tree) error {
	type pageChange struct {
		leaving  []int
		arriving []Ending
	}
	pages := map[string]pageChange{}
	for path, pull := range d.pulls {
		for i, file := range [][]byte{pull.before, d.files[path]} {
			entries, err := parseEntries(file)
			if err != nil {
				return err
			}
			ending, ended := EndingOf(entries)
			if !ended {
				continue
			}
			page := endingPath(pull.service, ending)
			change := pages[page]
			if i == 0 {
				change.leaving = append(change.leaving, ending.PR)
			} else {
				change.arriving = append(change.arriving, ending)
			}
			pages[page] = change
		}
	}
	old, err := tree.Walk(ctx, filetree.Paths(slices.Collect(maps.Keys(pages))...))
	if err != nil {
		return err
	}
	for page, change := range pages {
		endings, err := parseLines(old.Files[page], parseEnding)
		if err != nil {
			return err
		}
		endings = slices.DeleteFunc(endings, func(e Ending) bool { return slices.Contains(change.leaving, e.PR) })
		if d.files[page], err = encodeEndings(append(endings, change.arriving...)); err != nil {
			return err
		}
	}
	return nil
}

func parseEnding(line []byte) (e Ending, _ error) {
	if err := json.Unmarshal(line, &e); err != nil {
		return Ending{}, fmt.Errorf("%w: malformed ending: %w", ErrUntrusted, err)
	}
	return e, nil
}

func encodeEndings(endings []Ending) ([]byte, error) {
	slices.SortFunc(endings, func(a, b Ending) int { return cmp.Compare(a.Seq, b.Seq) })
	var page bytes.Buffer
	for _, e := range endings {
		if err := json.NewEncoder(&page).Encode(e); err != nil {
			return nil, err
		}
	}
	return page.Bytes(), nil
}
