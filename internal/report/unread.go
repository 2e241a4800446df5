package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
)

// Share counts some changes among others.
type Share struct {
	Changes int     `json:"changes"`
	Of      int     `json:"of"`
	Share   float64 `json:"share"`
}

// Add counts one more change, which may be among those that are wanted.
func (s *Share) Add(wanted bool) {
	if s.Of++; wanted {
		s.Changes++
	}
	s.Share = float64(s.Changes) / float64(s.Of)
}

// Percent gives the share as a whole percentage.
func (s Share) Percent() string { return fmt.Sprintf("%.0f%%", 100*s.Share) }

// ReasonCount counts the changes that had a reason, and those that had no other.
type ReasonCount struct {
	Code    decide.Code `json:"code"`
	Changes int         `json:"changes"`
	Alone   int         `json:"alone"`
}

// ReasonCounts is what held changes back, from the most frequent reason.
type ReasonCounts []ReasonCount

// Add counts the reasons of one change.
func (counts *ReasonCounts) Add(codes []decide.Code) {
	for _, code := range codes {
		i := slices.IndexFunc(*counts, func(counted ReasonCount) bool { return counted.Code == code })
		if i < 0 {
			i, *counts = len(*counts), append(*counts, ReasonCount{Code: code})
		}
		if (*counts)[i].Changes++; len(codes) == 1 {
			(*counts)[i].Alone++
		}
	}
	slices.SortFunc(*counts, func(a, b ReasonCount) int { return cmp.Or(b.Changes-a.Changes, cmp.Compare(a.Code, b.Code)) })
}

// WriteTable writes a blank line and the counts, if there are any. unit heads the column of changes.
func (counts ReasonCounts) WriteTable(w io.Writer, unit string) error {
	if len(counts) == 0 {
		return nil
	}
	rows := []string{"Reasons for the rest\t" + unit + "\tAs the only reason"}
	for _, r := range counts {
		rows = append(rows, fmt.Sprintf("%s\t%d\t%d", InertLine(string(r.Code)), r.Changes, r.Alone))
	}
	var b strings.Builder
	writeTable(&b, rows)
	_, err := io.WriteString(w, b.String())
	return err
}
