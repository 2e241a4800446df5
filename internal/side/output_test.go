package side

import (
	"fmt"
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

func TestTailMasksASecretWhereALongLineIsShrunk(t *testing.T) {
	const secret = "QWERTYZXCVB"
	// The rest of the line is masked to almost nothing, which brings the place of the cut into view.
	filler := strings.Repeat("s", keptSize+len(secret))
	for short := range len(secret) + 2 {
		output := newTail([]string{secret, "ssssssss"})
		_, _ = output.Write([]byte(strings.Repeat("a", 3*keptSize) + secret + "b" + filler[short+2:] + secret[:1]))
		_, _ = output.Write([]byte(secret[1:] + "."))
		if got := output.String(); strings.ContainsAny(got, secret) || !strings.HasSuffix(got, "***.") {
			t.Errorf("cut %d bytes from its end: got %.40q", short, got)
		}
	}
}

func TestTailShowsAFloodOfOneTraceOnce(t *testing.T) {
	output := newTail([]string{"hunter"})
	frames := strings.Repeat("main.total(0xc000123)\n\t/src/main.go:12 +0x25\n", 10)
	for n := range 2000 {
		trace := fmt.Sprintf("GET /%d\nhttp: panic serving 127.0.0.1:%d: hunter\ngoroutine %[1]d [running]:\n%[3]s", n, 40000+n, frames)
		_, _ = output.Write([]byte(trace[:n%len(trace)]))
		_, _ = output.Write([]byte(trace[n%len(trace):]))
	}
	got := output.String()
	want := "left out: 1999\nhttp: panic serving 127.0.0.1:41999: ***\ngoroutine 1999 [running]:\n" + frames
	if !strings.HasPrefix(got, "…\nGET /") || !strings.HasSuffix(got, want) || strings.Count(got, "panic") != 1 {
		t.Errorf("got %.20q … %q", got, got[len(got)-1000:])
	}
	if prints := StackTraces(got); len(prints) != 1 {
		t.Errorf("got the fingerprints %q, want one", prints)
	}
}
