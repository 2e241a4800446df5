package policytest

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestEverySpellingOfATimeIsRead(t *testing.T) {
	read := func(text string) ([]Case, error) {
		return parse("cases.yaml", fmt.Appendf(nil, "cases:\n- expect: {decision: ALLOW}\n  facts:\n    time: %s\n", text))
	}
	want := time.Date(2026, 3, 4, 10, 0, 0, 0, time.UTC)
	for _, text := range []string{
		"2026-03-04 10:00:00Z", "2026-03-04T10:00:00Z", "2026-3-4t10:00:00.0 Z", `"2026-03-04 10:00:00"`, "2026-03-04 10:00",
		"2026-03-04 11:00:00+01:00", "2026-03-04 5:00:00 -5", "2026-03-04 15:30:00 +0530", "2026-03-04 10:00:00 UTC",
	} {
		if cases, err := read(text); err != nil || !cases[0].Facts.Time.Equal(want) {
			t.Errorf("%s: got %v, %v", text, cases, err)
		}
	}
	for _, text := range []string{"04/03/2026", "2026-03-04 10:00:00 CET", "2026-13-01"} {
		if _, err := read(text); !strings.Contains(fmt.Sprint(err), "line 4: \""+text+"\" is not a time") {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
