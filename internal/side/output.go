package side

import (
	"bytes"
	"strings"
	"sync"

	"github.com/sigil-ci/sigil-ci/internal/base/logtext"
)

const (
	tailSize = 16 << 10
	// keptSize leaves room for a long trace and its repeat, which can be folded only once both are whole.
	keptSize   = 8 * tailSize
	maskedText = "***"
)

// StackTraces returns a short fingerprint of each distinct panic or uncaught exception in a side's Output.
// The same error has the same fingerprint on both sides, wherever its lines have moved.
func StackTraces(output string) []string { return logtext.Fingerprints(output) }

// A tail keeps the end of a stream, with secrets masked and each stack trace once.
type tail struct {
	// secrets hold no line break, so a text can be masked, and cut, line by line.
	secrets [][]byte
	longest int

	mu   sync.Mutex
	data []byte
}

func newTail(secrets []string) *tail {
	t := &tail{}
	for _, secret := range secrets {
		// Programs often print a value trimmed, or line by line.
		for line := range strings.Lines(secret) {
			if line = strings.TrimSpace(line); line != "" {
				t.secrets, t.longest = append(t.secrets, []byte(line)), max(t.longest, len(line))
			}
		}
	}
	return t
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.data = append(t.data, p...); len(t.data) > 3*(keptSize+t.longest) {
		t.shrink()
	}
	return len(p), nil
}

// shrink leaves the unfinished line unmasked, since it may end in the first half of a secret.
func (t *tail) shrink() {
	whole := bytes.LastIndexByte(t.data, '\n') + 1
	unfinished := t.data[whole:]
	cut := len(unfinished) - keptSize - t.longest
	if cut <= 0 {
		t.data = append([]byte(t.shortened(t.data[:whole], keptSize)), unfinished...)
		return
	}
	for secret := t.secretBytes(unfinished); cut < len(unfinished) && secret[cut]; {
		cut++
	}
	t.data = append([]byte("…"), unfinished[cut:]...)
}

func (t *tail) reset() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.shortened(t.data, tailSize)
}

func (t *tail) shortened(data []byte, limit int) string {
	return logtext.Tail(logtext.Fold(t.masked(data)), limit)
}

func (t *tail) masked(data []byte) string {
	var text strings.Builder
	secret := t.secretBytes(data)
	for i, b := range data {
		if !secret[i] {
			text.WriteByte(b)
		} else if i == 0 || !secret[i-1] {
			text.WriteString(maskedText)
		}
	}
	return strings.ToValidUTF8(text.String(), "\uFFFD")
}

// secretBytes marks each byte that is part of a secret. Secrets may overlap.
func (t *tail) secretBytes(data []byte) []bool {
	marks := make([]bool, len(data))
	for _, secret := range t.secrets {
		for from := 0; ; from++ {
			found := bytes.Index(data[from:], secret)
			if found < 0 {
				break
			}
			from += found
			for i := range secret {
				marks[from+i] = true
			}
		}
	}
	return marks
}
