package inbox

import (
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/report"
)

func TestTheInboxOnATerminal(t *testing.T) {
	reading := &report.Reading{Summary: "6 of 44 changed lines and 1 changed reply", Replies: 1}
	for line := range 6 {
		at := decide.Lines{File: "a\x1b[2J.go", Line: line + 1}
		reading.Passages = append(reading.Passages, report.Passage{Lines: at, Concern: report.Unrun})
	}
	box := Inbox{At: hour(9), Open: 7, Items: []Item{{
		Repository: "acme/api", PR: 3, Title: "Two\nlines ##[error]", URL: "https://github.example/3", Service: "api", Needs: Approval,
		Since: hour(9).Add(-73 * time.Hour), Why: "change not run", Reading: reading,
		Changes: []result.Change{{Endpoint: "GET /orders", Message: "total is gone"}},
	}, {
		Repository: "acme/api", PR: 2, Title: "Second", URL: "https://github.example/2", Service: "api", Needs: Override,
		Since: hour(8), Why: "eval incomplete", EvalID: "20260105-0123456789ab",
	}}}
	const want = `2 of 7 open pull requests need a person, longest waiting first.

acme/api#3  Two lines ##\[error]
  Waiting: 3 days, for an approval
  Why:     api: change not run
  To read: 6 of 44 changed lines and 1 changed reply
             never ran: a\u001b[2J.go:1
             never ran: a\u001b[2J.go:2
             never ran: a\u001b[2J.go:3
             never ran: a\u001b[2J.go:4
             changed reply: GET /orders: total is gone
             and 2 more
  Link:    https://github.example/3

acme/api#2  Second
  Waiting: 60 minutes, for an override
  Why:     api: eval incomplete
  To read: the whole change, as nothing is known that narrows it down
  Accept:  comment /sigil override 20260105-0123456789ab allow REASON
  Link:    https://github.example/2
`
	var got strings.Builder
	if err := box.WriteText(&got, report.Style{}); err != nil || got.String() != want {
		t.Errorf("got %v and\n%s", err, &got)
	}
}
