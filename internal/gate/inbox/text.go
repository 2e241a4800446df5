package inbox

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/report"
)

// maxPointers is how many passages and changed replies are shown under an item. JSON and the report have them all.
const maxPointers = 5

// Waited gives the length of the wait in its largest unit.
func (i Item) Waited(now time.Time) string {
	switch waited := now.Sub(i.Since); {
	case waited < time.Minute:
		return "under a minute"
	case waited < 2*time.Hour:
		return decide.Count(int(waited.Minutes()), "minute")
	case waited < 48*time.Hour:
		return decide.Count(int(waited.Hours()), "hour")
	default:
		return decide.Count(int(waited.Hours()/24), "day")
	}
}

// ToRead says in one line how much of the change a person has to read.
func (i Item) ToRead() string {
	if i.Reading == nil {
		return "the whole change, as nothing is known that narrows it down"
	}
	return i.Reading.Summary
}

// Pointers returns the first few things to read, each on one inert line, and counts the rest.
func (i Item) Pointers() (lines []string) {
	if i.Reading == nil {
		return nil
	}
	for _, p := range i.Reading.Passages {
		lines = append(lines, report.InertLine(p.Label()+": "+cmp.Or(p.String(), p.Message)))
	}
	// Many lines must not crowd out the replies.
	lines = lines[:min(len(lines), maxPointers-min(len(i.Changes), 2))]
	for _, c := range i.Changes[:min(len(i.Changes), maxPointers-len(lines))] {
		lines = append(lines, report.InertLine(fmt.Sprintf("changed reply: %s: %.200s", c.Endpoint, c.Message)))
	}
	if more := len(i.Reading.Passages) + i.Reading.Replies - len(lines); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return lines
}

// Headline counts the pull requests among some items, of those that are open.
func Headline(items []Item, open int) string {
	pulls := map[string]bool{}
	for _, item := range items {
		pulls[item.Name()] = true
	}
	switch all := decide.Count(open, "open pull request"); {
	case open == 0:
		return "No pull request is open."
	case len(pulls) == 0:
		return "Nothing needs a person, among " + all + "."
	case len(pulls) == 1:
		return "1 of " + all + " needs a person."
	default:
		return fmt.Sprintf("%d of %s need a person, longest waiting first.", len(pulls), all)
	}
}

// WriteText writes the inbox for a terminal.
func (box Inbox) WriteText(w io.Writer, _ report.Style) error {
	var b strings.Builder
	fmt.Fprintln(&b, Headline(box.Items, box.Open))
	for _, item := range box.Items {
		fmt.Fprintf(&b, "\n%s  %s\n", item.Name(), report.InertLine(item.Title))
		field := func(label, text string) { fmt.Fprintf(&b, "  %-8s %s\n", label+":", report.InertLine(text)) }
		field("Waiting", fmt.Sprintf("%s, for %s", item.Waited(box.At), item.Needs.Words()))
		field("Why", strings.TrimPrefix(item.Service+": "+item.Why, ": "))
		field("To read", item.ToRead())
		for _, line := range item.Pointers() {
			fmt.Fprintf(&b, "%13s%s\n", "", line)
		}
		if item.Needs == Override && item.EvalID != "" {
			field("Accept", "comment /sigil override "+item.EvalID+" allow REASON")
		}
		field("Link", item.URL)
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// WriteRows writes the inbox for a pipe: a row for each item, with tabs between its fields.
func (box Inbox) WriteRows(w io.Writer) error {
	var b strings.Builder
	for _, i := range box.Items {
		fields := []string{i.Name(), i.Service, i.Since.Format(time.RFC3339), string(i.Needs), i.Why, i.ToRead(), i.URL, i.Title}
		for n, field := range fields {
			fields[n] = report.InertLine(field)
		}
		fmt.Fprintln(&b, strings.Join(fields, "\t"))
	}
	_, err := io.WriteString(w, b.String())
	return err
}
