package ledger

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sigil-ci/sigil-ci/ledger/internal/filetree"
)

// Services lists the services that the ledger has anything about, by name.
func (v *View) Services(ctx context.Context) ([]string, error) {
	part, err := v.walk(ctx, filetree.Paths())
	return slices.Sorted(slices.Values(part.Names(""))), err
}

// Pull returns all the entries about one pull request, in order.
func (v *View) Pull(ctx context.Context, service string, pr int) ([]Entry, error) {
	return v.entriesIn(ctx, pullPath(service, pr))
}

// Pulls is [View.Pull] for several pull requests, whose entries it fetches together.
func (v *View) Pulls(ctx context.Context, service string, prs []int) (map[int][]Entry, error) {
	paths := make([]string, len(prs))
	for i, pr := range prs {
		paths[i] = pullPath(service, pr)
	}
	part, err := v.walk(ctx, filetree.Paths(paths...))
	if err != nil {
		return nil, err
	}
	pulls := map[int][]Entry{}
	for i, pr := range prs {
		if pulls[pr], err = parseEntries(part.Files[paths[i]]); err != nil {
			return nil, err
		}
	}
	return pulls, nil
}

// Filter selects entries. Its zero value selects all.
type Filter struct {
	Service string
	Kinds   []Kind
	// Since is the earliest time of appending.
	Since time.Time
}

// Entries returns the selected entries by service, and in order within each.
func (v *View) Entries(ctx context.Context, filter Filter) ([]Entry, error) {
	day := dayOf(filter.Since)
	part, err := v.walk(ctx, func(path string, _ int) bool {
		service, _, _ := splitPath(path)
		return (filter.Service == "" || service == filter.Service) && inLogSince(path, day)
	})
	if err != nil {
		return nil, err
	}
	var selected []Entry
	for path, file := range part.Files {
		entries, err := parseEntries(file)
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", path, err)
		}
		for _, e := range entries {
			if !e.Time.Before(filter.Since) && (len(filter.Kinds) == 0 || slices.Contains(filter.Kinds, e.Kind)) {
				selected = append(selected, e)
			}
		}
	}
	slices.SortFunc(selected, inLedgerOrder)
	return selected, nil
}

// Recent returns a service's entries from since on, in order.
func (v *View) Recent(ctx context.Context, service string, since time.Time) ([]Entry, error) {
	if err := checkService(service); err != nil {
		return nil, err
	}
	return v.Entries(ctx, Filter{Service: service, Since: since})
}

// FailedExam returns the latest failed eval of an exam, of any pull request and
// any age, unless a later [RuleRerun] has lifted it.
func (v *View) FailedExam(ctx context.Context, service, exam string) (Entry, bool, error) {
	entries, err := v.entriesIn(ctx, examPath(service, exam))
	if err != nil || len(entries) == 0 {
		return Entry{}, false, err
	}
	return entries[0], true, nil
}

// FindEval returns the first eval.complete entry with the id, in any service.
func (v *View) FindEval(ctx context.Context, id string) (Entry, bool, error) {
	services, err := v.Services(ctx)
	if err != nil {
		return Entry{}, false, err
	}
	var pointers []string
	for _, service := range services {
		pointers = append(pointers, evalPath(service, id, pointerExt))
	}
	part, err := v.walk(ctx, filetree.Paths(pointers...))
	if err != nil {
		return Entry{}, false, err
	}
	for _, pointer := range pointers {
		log, ok := part.Files[pointer]
		if !ok {
			continue
		}
		entries, err := v.entriesIn(ctx, strings.TrimSpace(string(log)))
		if err != nil {
			return Entry{}, false, err
		}
		if i := slices.IndexFunc(entries, func(e Entry) bool { return e.Eval != nil && e.Eval.ID == id }); i >= 0 {
			return entries[i], true, nil
		}
	}
	return Entry{}, false, nil
}

// Report returns an eval's report, or [ErrNoReport].
func (v *View) Report(ctx context.Context, service, evalID string) (Report, error) {
	path := func(ext string) string { return evalPath(service, evalID, ext) }
	part, err := v.walk(ctx, filetree.Paths(path(markdownExt), path(resultExt), path(sealedExt)))
	if err != nil {
		return Report{}, err
	}
	if len(part.Files) == 0 {
		return Report{}, fmt.Errorf("%w: %q of %s", ErrNoReport, evalID, service)
	}
	file := func(ext string) []byte { return bytes.Clone(part.Files[path(ext)]) }
	return Report{Service: service, EvalID: evalID, Markdown: file(markdownExt), Result: file(resultExt), Sealed: file(sealedExt)}, nil
}

// Results returns the public results of some evals by their ids, and fetches them together. It leaves out those that are not stored.
func (v *View) Results(ctx context.Context, service string, evalIDs []string) (map[string][]byte, error) {
	paths := make([]string, len(evalIDs))
	for i, id := range evalIDs {
		paths[i] = evalPath(service, id, resultExt)
	}
	part, err := v.walk(ctx, filetree.Paths(paths...))
	results := map[string][]byte{}
	for i, id := range evalIDs {
		if file, stored := part.Files[paths[i]]; stored {
			results[id] = bytes.Clone(file)
		}
	}
	return results, err
}

// State holds the entries that are in force for a service. Each may be absent.
type State struct {
	// Freeze is the last freeze.set, unless it was cleared.
	Freeze *Entry
	// Incidents are the incident.opened entries that were not dismissed, in order.
	Incidents []Entry
	// Scan and Transition are the last of their kinds.
	Scan       *Entry
	Transition *Entry
}

// State returns what is in force for a service.
func (v *View) State(ctx context.Context, service string) (State, error) {
	entries, err := v.entriesIn(ctx, statePath(service))
	var state State
	for _, e := range entries {
		switch {
		case e.Freeze != nil:
			state.Freeze = &e
		case e.Incident != nil:
			state.Incidents = append(state.Incidents, e)
		case e.Scan != nil:
			state.Scan = &e
		case e.Transition != nil:
			state.Transition = &e
		}
	}
	return state, err
}
