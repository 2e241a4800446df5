package command

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"
)

// Property: only a comment that starts with /sigil is a command, its reason is one bounded line, and it reads back from its own spelling.
func FuzzParse(f *testing.F) {
	f.Add("/sigil override `20260101-0123456789ab` Allow the\r\nreason")
	f.Add(" /SIGIL rerun")
	f.Add("> /sigil rerun")
	f.Fuzz(func(t *testing.T, body string) {
		c, err := Parse(body)
		if err != nil {
			return
		}
		if !strings.EqualFold(strings.Fields(body)[0], "/sigil") || strings.ContainsAny(c.Reason, "\r\n") || utf8.RuneCountInString(c.Reason) > maxReason {
			t.Fatalf("%q gives %+v", body, c)
		}
		spelled := fmt.Sprintf("/sigil override %s %s %s", c.EvalID, c.To, c.Reason)
		if c.EvalID == "" {
			spelled = "/sigil rerun " + c.Reason
		}
		if again, err := Parse(spelled); err != nil || again.To != c.To || again.EvalID != c.EvalID || again.Reason != strings.TrimSpace(c.Reason) {
			t.Errorf("%+v reads back as %+v, %v", c, again, err)
		}
	})
}
