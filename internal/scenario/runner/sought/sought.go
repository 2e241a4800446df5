// Package sought looks for texts in a side's replies, whatever their white space, at a bounded cost.
package sought

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// maxScanned bounds the bytes that one search reads, once for each text that is still missing. Past it, nothing more is found.
const maxScanned = 4 << 30

// whole starts a text that stands for a whole reply. No other text has a space.
const whole = "sha256 "

// Part returns the text that is found in any reply which holds s. That must be UTF-8.
func Part(s string) string { return strings.Join(strings.Fields(s), "") }

// Whole returns the text that is found in a reply which is exactly body.
func Whole(body []byte) string { return fmt.Sprintf("%s%x", whole, sha256.Sum256(body)) }

// Search is safe for concurrent use. A nil one finds nothing.
type Search struct {
	mu      sync.Mutex
	missing map[int][]byte
	found   []int
	read    map[string]bool
	scanned int64
}

// For returns a search for texts that come from [Part] and [Whole].
func For(texts []string) *Search {
	s := &Search{missing: map[int][]byte{}, read: map[string]bool{}}
	for i, text := range texts {
		s.missing[i] = []byte(text)
	}
	return s
}

// Read looks through one reply's body.
func (s *Search) Read(body []byte) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.missing) == 0 || s.scanned > maxScanned {
		return
	}
	digest := Whole(body)
	if s.read[digest] {
		return
	}
	s.read[digest] = true
	text := make([]byte, 0, len(body))
	for word := range bytes.FieldsSeq(body) {
		text = append(text, word...)
	}
	for i, wanted := range s.missing {
		found := string(wanted) == digest
		if !bytes.HasPrefix(wanted, []byte(whole)) && s.scanned <= maxScanned {
			found, s.scanned = bytes.Contains(text, wanted), s.scanned+int64(len(text))
		}
		if found {
			s.found = append(s.found, i)
			delete(s.missing, i)
		}
	}
}

// Found returns the indexes of the texts that have been found so far, in order.
func (s *Search) Found() []int {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(slices.Values(s.found))
}
