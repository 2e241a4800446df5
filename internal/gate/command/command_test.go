package command

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestWhichLinesAreCommands(t *testing.T) {
	const allow, block = "/sigil override id allow it is fine", "/sigil override id block not this"
	for body, want := range map[string]struct {
		rulings string
		err     error
	}{
		allow:                                   {"allow", nil},
		"\n\n  " + allow + "\r\nreally":         {"allow", nil},
		"\ufeff" + allow:                        {"allow", nil},
		allow + "\n---":                         {"allow", nil},
		allow + "\n/sigil override b allow too": {"allow allow", nil},
		"/SIGIL rerun":                          {"rerun", nil},

		"I looked.\n" + block:                                 {"block", nil},
		"I looked.\r\n\r\n" + block + "\r\nThanks":            {"block", nil},
		"> a quotation\n\n" + block:                           {"block", nil},
		"```\ncode\n```\n" + block:                            {"block", nil},
		"No.\n/sigil override `id` Block":                     {"block", nil},
		allow + "\n" + block:                                  {"block", nil},
		block + "\n" + allow:                                  {"block", nil},
		block + "\n/sigil override id review or rather, look": {"review block", nil},

		"    " + allow:                       {"", ErrNotPlain},
		"\t" + allow:                         {"", ErrNotPlain},
		"\n    " + allow + "\n":              {"", ErrNotPlain},
		"`" + allow + "`":                    {"", ErrNotPlain},
		"<pre>" + allow + "</pre>":           {"", ErrNotPlain},
		"```\n" + block + "\n```":            {"", ErrNotPlain},
		"Do this:\n- " + block:               {"", ErrNotPlain},
		"> a quotation\n" + block:            {"", ErrNotPlain},
		"I looked.\n" + allow:                {"", ErrNotFirst},
		"I looked.\n\n/sigil rerun":          {"", ErrNotFirst},
		"/sigil override id allow":           {"", ErrUsage},
		"I looked.\n/sigil overide id block": {"", ErrUsage},
		allow + "\n/sigil override id blok":  {"", ErrUsage},

		"```\n" + allow + "\n```":            {},
		"~~~sh\n" + allow + "\n~~~":          {},
		"```\n" + allow:                      {},
		"Like so:\n\n    " + allow:           {},
		"Like ``so:\n" + allow + "\n``":      {},
		"<!--\n" + allow + "\n-->":           {},
		"<pre>\n\n" + allow + "\n\n</pre>":   {},
		"> " + allow:                         {},
		"> " + block + "\n\nWhy did you?":    {},
		"You could say " + allow:             {},
		"/sigilant override id allow reason": {},
	} {
		commands, err := Parse(body)
		var rulings []string
		for _, c := range commands {
			rulings = append(rulings, string(c.To))
		}
		if got := strings.Join(rulings, " "); got != want.rulings || !errors.Is(err, want.err) {
			t.Errorf("%q gives %q and %v, want %q and %v", body, got, err, want.rulings, want.err)
		}
	}
}

// Property: only a comment that starts with /sigil lets anything through, a reason is
// one bounded line, and a command reads back from its own spelling.
func FuzzParse(f *testing.F) {
	f.Add("/sigil override `20260101-0123456789ab` Allow the\r\nreason")
	f.Add(" /SIGIL rerun")
	f.Add("> /sigil rerun")
	f.Add("No.\n/sigil override id block")
	f.Fuzz(func(t *testing.T, body string) {
		commands, _ := Parse(body)
		for _, c := range commands {
			opens := strings.HasPrefix(strings.ToLower(strings.ToUpper(strings.TrimSpace(invisible.Replace(body)))), "/sigil")
			if !opens && !c.HoldsBack() || strings.ContainsAny(c.Reason, "\r\n") || utf8.RuneCountInString(c.Reason) > maxReason {
				t.Fatalf("%q gives %+v", body, c)
			}
			spelled := fmt.Sprintf("/sigil override %s %s %s", c.EvalID, c.To, c.Reason)
			if c.EvalID == "" {
				spelled = "/sigil rerun " + c.Reason
			}
			again, err := Parse(spelled)
			if c.Reason = strings.TrimSpace(c.Reason); err != nil || len(again) != 1 || again[0] != c {
				t.Errorf("%+v reads back as %+v, %v", c, again, err)
			}
		}
	})
}

var invisible = strings.NewReplacer("\ufeff", "", "\u200b", "")
