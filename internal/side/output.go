package side

import (
	"bytes"
	"slices"
	"strings"
	"sync"
)

const (
	tailSize   = 16 << 10
	maskedText = "***"
)

// A tail keeps the end of a stream, and masks secrets when it is read.
type tail struct {
	secrets [][]byte
	// keep exceeds tailSize by the longest secret, so one that straddles the cut is still found.
	keep int

	mu   sync.Mutex
	data []byte
}

func newTail(secrets []string) *tail {
	t := &tail{keep: tailSize + 1}
	for _, secret := range secrets {
		t.keep = max(t.keep, tailSize+len(secret))
		// Programs often print a value trimmed, or line by line.
		for line := range strings.Lines(secret) {
			if line = strings.TrimSpace(line); line != "" {
				t.secrets = append(t.secrets, []byte(line))
			}
		}
	}
	return t
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.data = append(t.data, p...); len(t.data) > 2*t.keep {
		t.data = slices.Delete(t.data, 0, len(t.data)-t.keep)
	}
	return len(p), nil
}

func (t *tail) reset() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	masked := make([]bool, len(t.data))
	for _, secret := range t.secrets {
		for i := range t.data {
			if bytes.HasPrefix(t.data[i:], secret) {
				for j := range secret {
					masked[i+j] = true
				}
			}
		}
	}
	var text strings.Builder
	start := max(0, len(t.data)-tailSize)
	if start > 0 {
		text.WriteString("…")
	}
	for i := start; i < len(t.data); i++ {
		if !masked[i] {
			text.WriteByte(t.data[i])
		} else if i == start || !masked[i-1] {
			text.WriteString(maskedText)
		}
	}
	return strings.ToValidUTF8(text.String(), "\uFFFD")
}
