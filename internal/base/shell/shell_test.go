package shell

import "testing"

func TestWordQuotesOnlyWhatNeedsIt(t *testing.T) {
	for text, want := range map[string]string{"./cmd/a-b": "./cmd/a-b", "": "''", "a $b": "'a $b'", "it's": `'it'\''s'`} {
		if got := Word(text); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}
