// Package clip keeps the start of a text or a stream whose size someone else chooses.
package clip

import "strings"

// Text cuts text to limit bytes, and marks a cut with "…". It copies what it keeps, so that a large text can be freed.
func Text(text string, limit int) string {
	if len(text) <= limit {
		return strings.Clone(text)
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

// Head keeps the first Limit bytes of a stream. It accepts the rest, so that the writer is not held up.
type Head struct {
	Limit     int
	Data      []byte
	Truncated bool
}

func (h *Head) Write(p []byte) (int, error) {
	n := min(len(p), h.Limit-len(h.Data))
	h.Data = append(h.Data, p[:n]...)
	h.Truncated = h.Truncated || n < len(p)
	return len(p), nil
}
