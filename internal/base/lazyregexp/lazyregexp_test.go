package lazyregexp

import "testing"

func TestItCompilesOnFirstUse(t *testing.T) {
	r := &Regexp{expr: `a(\d+)`} // as New makes it outside a test
	if r.String() != `a(\d+)` || r.compiled != nil {
		t.Fatalf("before its use it is %q, and compiled to %v", r, r.compiled)
	}
	if got := r.ReplaceAllString("a1 a23", "$1"); got != "1 23" {
		t.Errorf("got %q", got)
	}
}

func TestAMalformedExpressionFailsATestAtOnce(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("New took it")
		}
	}()
	New(`(`)
}
