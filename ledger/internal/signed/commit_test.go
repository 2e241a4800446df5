package signed

import (
	"crypto/ed25519"
	"slices"
	"testing"
	"time"
)

// Property: no edit of a signed commit leaves it signed by the same key.
func FuzzCommit(f *testing.F) {
	commit, err := Origin().Next(1).Sign(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), "A subject", time.Unix(1, 0))
	good := Parse(commit.Data)
	if err != nil || good.Flaw != nil {
		f.Fatal(err, good.Flaw)
	}
	f.Add(uint16(0), uint8(0), []byte("parent 0\n"))
	f.Add(uint16(300), uint8(1), []byte("\n "))
	f.Add(uint16(len(commit.Data)-2), uint8(0), []byte("0"))
	f.Fuzz(func(t *testing.T, at uint16, cut uint8, inserted []byte) {
		from := int(at) % len(commit.Data)
		edited := slices.Concat(commit.Data[:from], inserted, commit.Data[min(from+int(cut), len(commit.Data)):])
		if c := Parse(edited); c.Signer == good.Signer && c.ID != good.ID {
			t.Errorf("it accepts\n%s", edited)
		}
	})
}
