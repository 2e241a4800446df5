package decide_test

import (
	"testing"

	"github.com/sigil-ci/sigil-ci/decide"
)

func TestNeverAutoMatchesAsItWasMeant(t *testing.T) {
	for entry, want := range map[string]decide.Verdict{
		" payment": decide.Review, "Payment\u00a0": decide.Review, "\u200bpayment\t": decide.Review, "auth, payment": decide.Review,
		"payments": decide.Allow,
	} {
		f := allowable(1)
		f.Policy.NeverAuto, f.Change.Tags = []string{entry}, []string{"payment"}
		if got := decide.Decide(f).Verdict; got != want {
			t.Errorf("%q gave %v", entry, got)
		}
	}
}
