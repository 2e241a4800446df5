package testreport

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
)

type reader func(map[string][]byte, ...string) (Report, error)

func (read reader) text(text string) (Report, error) {
	return read(map[string][]byte{"out": []byte(text)}, "/run/side")
}

func describe(r Report) string {
	var parts []string
	for _, t := range r.Tests {
		part := fmt.Sprintf("%s %s", t.Status, t.ID)
		if t.Parent != "" {
			part += " in " + t.Parent
		}
		parts = append(parts, part)
	}
	for _, b := range r.Broken {
		parts = append(parts, "broken "+b.Suite)
	}
	for _, suite := range r.CutShort {
		parts = append(parts, "cut "+suite)
	}
	return strings.Join(parts, "; ")
}

type row struct{ behaviour, report, want string }

func reads(t *testing.T, read reader, rows []row) {
	t.Helper()
	for _, c := range rows {
		if r, err := read.text(c.report); err != nil || describe(r) != c.want {
			t.Errorf("%s:\n got %s, %v\nwant %s", c.behaviour, describe(r), err, c.want)
		}
	}
}

func refuses(t *testing.T, read reader, rows []row) {
	t.Helper()
	for _, c := range rows {
		r, err := read.text(c.report)
		if err == nil || !strings.HasPrefix(err.Error(), "out: ") || !strings.Contains(err.Error()+hint.Of(err), c.want) || r.Tests != nil {
			t.Errorf("%s: got %v, with the hint %q; want %q", c.behaviour, err, hint.Of(err), c.want)
		}
	}
}

func fuzz(f *testing.F, read reader, rows []row) {
	for _, c := range rows {
		f.Add(c.report)
	}
	f.Fuzz(func(t *testing.T, text string) {
		r, err := read.text(text)
		if err != nil && hint.Of(err) == "" {
			t.Fatalf("no hint: %v", err)
		}
		ids := map[string]bool{}
		for _, test := range r.Tests {
			if test.ID == "" || ids[test.ID] || test.Status == "" || len(test.Message) > 2*maxMessage {
				t.Fatalf("%+v", test)
			}
			ids[test.ID] = true
		}
	})
}

func TestALongMessageKeepsBothEnds(t *testing.T) {
	var e excerpt
	e.add("first\n")
	for range 1000 {
		e.add("a line of lögging\n")
	}
	e.add(strings.Repeat("é", 5000) + "last")
	if got := e.String(); !strings.HasPrefix(got, "first") || !strings.HasSuffix(got, "last") || len(got) > maxMessage+10 {
		t.Errorf("%d bytes: %q", len(got), got)
	}
}

func TestLongNamesGiveShortIDsThatDiffer(t *testing.T) {
	b, long := newBuilder(nil), strings.Repeat("x", 10_000)
	if one, other := b.stable(long+"1"), b.stable(long+"2"); one == other || len(one) > maxName {
		t.Errorf("%q and %q", one, other)
	}
}
