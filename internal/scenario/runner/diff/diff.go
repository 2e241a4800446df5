// Package diff finds what a change answers differently from its baseline to the
// same requests. Whatever varies between the baseline's own runs is noise, of which
// only the presence and the type are compared. Start at [Comparer.Compare].
package diff

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/theory/jsonpath"
)

// Bounds on what is kept of one run.
const (
	MaxBody      = 1 << 20
	MaxExchanges = 200
)

// Exchange is one request of a run, and its reply.
type Exchange struct {
	// Site is the line that sent it.
	Site, Endpoint string
	Status         int
	ContentType    string
	// Body is nil unless it is JSON of at most MaxBody bytes.
	Body []byte
}

// Change is one difference. Its text comes from the service.
type Change struct {
	Endpoint string `json:"endpoint"`
	// Field is a path in the body, such as items[*].price, or "" for the reply as a whole.
	Field   string `json:"field"`
	Message string `json:"message"`
	// Varies is true if the message may show a value that another eval of the same change would not see.
	Varies bool `json:"varies,omitempty"`
}

// Comparer holds a job's settings.
type Comparer struct {
	Ignore []*jsonpath.Path
	// Show makes a value fit to publish.
	Show func(text string) string
	// Restartable is false if the sides cannot be started afresh.
	Restartable bool
}

// Compare takes each side's runs of one scenario, which must be as many. It reports only
// what holds in every run, so more runs can take a change back, and seldom add one.
func (c Comparer) Compare(baseline, change [][]Exchange) (changes []Change) {
	before, order := align(baseline)
	after, _ := align(change)
	for _, key := range order {
		was, now := before[key], after[key]
		if len(was) != len(baseline) || len(now) != len(change) || slices.EqualFunc(was, now, sameReply) {
			continue
		}
		for _, found := range c.replies(was, now) {
			found.Endpoint = c.Show(was[0].Endpoint)
			if !slices.Contains(changes, found) {
				changes = append(changes, found)
			}
		}
	}
	return changes
}

// turn is the nth request from one line.
type turn struct {
	site string
	n    int
}

func align(runs [][]Exchange) (byTurn map[turn][]Exchange, order []turn) {
	byTurn = map[turn][]Exchange{}
	for _, run := range runs {
		sent := map[string]int{}
		for _, e := range run {
			key := turn{e.Site, sent[e.Site]}
			sent[e.Site]++
			if byTurn[key] == nil {
				order = append(order, key)
			}
			byTurn[key] = append(byTurn[key], e)
		}
	}
	return byTurn, order
}

func sameReply(a, b Exchange) bool {
	return a.Status == b.Status && a.ContentType == b.ContentType && bytes.Equal(a.Body, b.Body)
}

func every[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}

// departs reports whether a reading is steady on the baseline, and is never that on the change.
func departs[T any](was, now []T, read func(T) string) (from, to string, departed bool) {
	from, to = read(was[0]), read(now[0])
	return from, to, !differs(was, read) && every(now, func(t T) bool { return read(t) != from })
}

func differs[T any](runs []T, read func(T) string) bool {
	first := read(runs[0])
	return slices.ContainsFunc(runs[1:], func(t T) bool { return read(t) != first })
}

func (c Comparer) replies(was, now []Exchange) []Change {
	status := func(e Exchange) string { return strconv.Itoa(e.Status) }
	if from, to, ok := departs(was, now, status); ok {
		return []Change{{Message: fmt.Sprintf("the status was %s, is now %s", from, to), Varies: differs(now, status)}}
	}
	media := func(e Exchange) string { return strconv.Quote(mediaType(e.ContentType)) }
	if from, to, ok := departs(was, now, media); ok {
		return []Change{{Message: fmt.Sprintf("the content type was %s, is now %s", c.Show(from), c.Show(to)), Varies: differs(now, media)}}
	}
	b := bodies{show: c.Show}
	for i := range was {
		if was[i].Body == nil || now[i].Body == nil {
			return nil
		}
		b.was, b.now = append(b.was, flatten(was[i].Body, c.Ignore)), append(b.now, flatten(now[i].Body, c.Ignore))
	}
	return b.compare()
}

// bodies is each side's replies to one request.
type bodies struct {
	was, now []fields
	show     func(text string) string
}

func (b bodies) compare() (changes []Change) {
	all := maps.Clone(b.was[0])
	maps.Copy(all, b.now[0])
	// reported holds the changed paths, and all that lies below them, which that change explains.
	reported := map[string]bool{}
	for _, path := range slices.Sorted(maps.Keys(all)) {
		if reported[all[path].parent] {
			reported[path] = true
			continue
		}
		message := b.describe(path, all[path].parent)
		if message == "" {
			continue
		}
		reported[path] = true
		subject := "`" + b.show(path) + "`"
		if path == "" {
			subject = "the body"
		}
		changes = append(changes, Change{Field: b.show(path), Message: subject + " " + message, Varies: b.varies(path)})
	}
	return changes
}

// varies reports whether a field that both sides have is not the same in each of a side's runs, or looks made up.
func (b bodies) varies(path string) bool {
	was, now := present(b.was, path), present(b.now, path)
	unsteady := func(runs []*field) bool {
		return slices.ContainsFunc(runs[0].values, madeUp.MatchString) ||
			differs(runs, func(f *field) string { return fmt.Sprint(f.kinds, f.sizes, f.values) })
	}
	return len(was) > 0 && len(now) > 0 && (unsteady(was) || unsteady(now))
}

func present(runs []fields, path string) (found []*field) {
	for _, run := range runs {
		if f := run[path]; f != nil {
			found = append(found, f)
		}
	}
	return found
}

func (b bodies) describe(path, parent string) string {
	was, now, runs := present(b.was, path), present(b.now, path), len(b.was)
	// A member can only be missed where its object is, and the items of a list are told by its size.
	member := path != Items(parent) && len(present(b.was, parent)) == runs && len(present(b.now, parent)) == runs
	switch {
	case len(was) == runs && len(now) == 0 && member:
		return "is gone"
	case len(was) == 0 && len(now) == runs && member:
		return "is new"
	case len(was) < runs || len(now) < runs:
		return ""
	}
	var known []string
	for _, f := range was {
		known = append(known, f.kinds...)
	}
	isKnown := func(kind string) bool { return slices.Contains(known, kind) }
	if !slices.ContainsFunc(now, func(f *field) bool { return every(f.kinds, isKnown) }) {
		return fmt.Sprintf("was %s, is now %s", strings.Join(was[0].kinds, " or "), strings.Join(now[0].kinds, " or "))
	}
	if message := describeSizes(was, now); message != "" {
		return message
	}
	return b.describeValues(was, now)
}

func sorted(values []string) string { return strings.Join(slices.Sorted(slices.Values(values)), ", ") }

func describeSizes(was, now []*field) string {
	empty := func(f *field) bool { return every(f.sizes, func(size string) bool { return size == "0" }) }
	if !slices.ContainsFunc(was, empty) && every(now, empty) {
		return "had items, is now empty"
	}
	if from, to, ok := departs(was, now, func(f *field) string { return sorted(f.sizes) }); ok {
		return fmt.Sprintf("had the length %.60s, has now %.60s", from, to)
	}
	return ""
}

// madeUp matches what a service can make up once, when it starts, which no repeated run can show to be noise.
var madeUp = regexp.MustCompile(`^"(?:[0-9a-fA-F]{8}(?:-?[0-9a-fA-F]{4}){3}-?[0-9a-fA-F]{12}|\d{4}-\d\d-\d\d[T ]\d\d:\d\d.*)"$` +
	`|^1[7-9]\d{8}(?:\d{3}){0,3}(?:\.\d+)?$`)

// A made-up value is compared without its fraction and with its digits blanked, so that a change of format still shows.
var fraction, digit = regexp.MustCompile(`\.\d+`), regexp.MustCompile(`[0-9a-fA-F]`)

func (b bodies) describeValues(was, now []*field) string {
	steady := func(f *field) []string {
		values := slices.Clone(f.values)
		for i, value := range values {
			if madeUp.MatchString(value) {
				values[i] = digit.ReplaceAllString(fraction.ReplaceAllString(value, ""), "0")
			}
		}
		return values
	}
	if _, _, ok := departs(was, now, func(f *field) string { return sorted(steady(f)) }); ok {
		return fmt.Sprintf("was %s, is now %s", b.show(strings.Join(was[0].values, ", ")), b.show(strings.Join(now[0].values, ", ")))
	}
	if _, _, ok := departs(was, now, func(f *field) string { return strings.Join(steady(f), ", ") }); ok {
		return "comes in another order"
	}
	return ""
}
