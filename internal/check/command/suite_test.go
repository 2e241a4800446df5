package command

import (
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

func TestAnErrorIsToldFromAFailedAssertion(t *testing.T) {
	for message, want := range map[string]bool{
		"assert 9 == 10\ndef test_tax():\n>       assert tax(50) == 10":                                  false,
		"Failed: DID NOT RAISE <class 'Empty'>":                                                          false,
		"test_tax.py:4: AssertionError":                                                                  false,
		"cause: AssertionError [ERR_ASSERTION]: 9 == 10":                                                 false,
		"Error: expect(received).toBe(expected)":                                                         false,
		"TypeError: no\n    try:\n>       assert tax(50)\n    except AssertionError as e:\nE  TypeError": true,
		"cause: TypeError: Cannot read properties of null":                                               true,
	} {
		if got := crashed(&entry{message: message}, config.FormatJUnit); got != want {
			t.Errorf("%q: crashed is %t", message, got)
		}
	}
	if crashed(&entry{message: "a_test.go:3: got 9"}, config.FormatGoTest) || !crashed(&entry{message: "panic: nil"}, config.FormatGoTest) {
		t.Error("in Go, only a panic is an error")
	}
}
