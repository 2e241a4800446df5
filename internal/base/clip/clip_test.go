package clip_test

import (
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/base/clip"
)

func TestTextIsCutBetweenCharacters(t *testing.T) {
	for text, want := range map[string]string{"abcd": "abcd", "abcde": "abcd…", "abcé": "abc…"} {
		if got := clip.Text(text, 4); got != want {
			t.Errorf("Text(%q, 4) = %q, want %q", text, got, want)
		}
	}
}

func TestAHeadAcceptsMoreThanItKeeps(t *testing.T) {
	head := clip.Head{Limit: 4}
	for _, step := range []struct {
		write, kept string
		truncated   bool
	}{{"ab", "ab", false}, {"cd", "abcd", false}, {"ef", "abcd", true}, {"", "abcd", true}} {
		n, err := head.Write([]byte(step.write))
		if n != len(step.write) || err != nil || string(head.Data) != step.kept || head.Truncated != step.truncated {
			t.Errorf("Write(%q) = %d, %v, and left %+v", step.write, n, err, head)
		}
	}
}
