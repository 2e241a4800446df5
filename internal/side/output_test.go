package side

import (
	"strings"
	"testing"
)

func TestTailMasksASecretWhereverItIsCut(t *testing.T) {
	const secret = "QWERTY\nZXCVB\n"
	for after := tailSize - len(secret) - 1; after <= tailSize+1; after++ {
		output := newTail([]string{secret})
		_, _ = output.Write([]byte(strings.Repeat("a", 3*tailSize) + secret[:3]))
		_, _ = output.Write([]byte(secret[3:] + strings.Repeat("b", after)))
		got := output.String()
		if strings.ContainsAny(got, "QWERTYZXCVB") || !strings.HasPrefix(got, "…") ||
			!strings.HasSuffix(got, "bbb") || len(got) > tailSize+10 {
			t.Errorf("with %d bytes after it: %d bytes, starting %.30q", after, len(got), got)
		}
	}
}

func TestTailMasksOverlappingSecretsAndStaysText(t *testing.T) {
	output := newTail([]string{"abcd", "cdef", ""})
	_, _ = output.Write([]byte("1 abcdef 2 \xff"))
	if got, want := output.String(), "1 *** 2 \uFFFD"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
