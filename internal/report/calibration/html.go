package calibration

import (
	"bytes"
	_ "embed" // for the page and its style
	"html/template"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
)

var (
	//go:embed report.html
	reportTemplate string
	// Stylesheet is the look of the report, and of pages that hold a [Record.Section].
	//
	//go:embed style.css
	Stylesheet string
)

// shownRows is how much of a long list is open at first.
const shownRows = 10

// eventList is a table of events, with the older ones folded away.
type eventList struct {
	Title, Empty  string
	Shown, Folded []Event
}

func listOf(title, empty string, events []Event) eventList {
	n := min(len(events), shownRows)
	return eventList{title, empty, events[:n], events[n:]}
}

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("report").Funcs(template.FuncMap{
		"minute": func(t time.Time) string { return t.UTC().Format(minute) }, "percent": decide.Percent,
	}).Parse(reportTemplate))
})

// Section returns one service's part of the report.
func (r Record) Section() (template.HTML, error) {
	summary, history := r.Summary(), r.History()
	events := func(samples []Sample) (list []Event) {
		for _, s := range samples {
			list = append(list, Event{Time: s.Time, Text: s.headline(), URL: s.URL})
		}
		return list
	}
	newestFirst := slices.Clone(history.Events)
	slices.Reverse(newestFirst)
	lists := []eventList{
		listOf("Bad samples", "No change without findings has been undone.", events(summary.Bad)),
		listOf("Disagreements", "Nobody has disagreed with the gate.", events(summary.Disagreements)),
		listOf("History", "Nothing has happened yet.", newestFirst),
	}
	var b bytes.Buffer
	err := templates().ExecuteTemplate(&b, "service", struct {
		Summary
		Charts []chart
		Lists  []eventList
	}{summary, r.charts(history), lists})
	return template.HTML(b.String()), err
}

// WriteHTML writes one page that needs no other file and runs no script. It takes at least one record.
func WriteHTML(w io.Writer, records []Record) error {
	var sections []template.HTML
	for _, r := range records {
		section, err := r.Section()
		if err != nil {
			return err
		}
		sections = append(sections, section)
	}
	return templates().Execute(w, struct {
		Style    template.CSS
		Home     string
		Now      time.Time
		Sections []template.HTML
	}{template.CSS(Stylesheet), records[0].Home, records[0].Now, sections})
}
