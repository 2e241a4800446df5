package logtext_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/sigil-ci/sigil-ci/internal/base/logtext"
)

// In each sample, NUM changes with every repeat, LINE and DIR with the build, and WHAT and FUNC with the error.
var samples = map[string]string{
	"a Go handler": `2026/01/02 10:00:NUM http: panic serving 127.0.0.1:4NUM: WHAT
goroutine NUM [running]:
net/http.(*conn).serve.func1()
	/go/src/net/http/server.go:1947 +0xbe
panic({0x6aNUM?, 0xc000NUM?})
	/go/src/runtime/panic.go:792 +0x132
main.FUNC({0x7f, 0xc000NUM}, 0x0?)
	/DIR/main.go:LINE +0x25
created by net/http.(*Server).Serve in goroutine 1
	/go/src/net/http/server.go:3454 +0x485
`,
	"a Go program": `panic: WHAT
[signal SIGSEGV: segmentation violation code=0x1 addr=0x0 pc=0x4NUM]

goroutine NUM [running]:
main.FUNC(...)
	/DIR/main.go:LINE

goroutine 1 [IO wait, NUM minutes]:
main.main()
	/DIR/main.go:9 +0x1d
`,
	"a structured log": `{"time":"10:00:NUM","msg":"panic: WHAT","stack":"goroutine NUM [running]:\nmain.FUNC(0xNUM)\n\t/DIR/a.go:LINE\n"}
`,
	"Python": `----------------------------------------
Exception occurred during processing of request from ('127.0.0.1', 4NUM)
Traceback (most recent call last):
  File "/DIR/app.py", line 3, in find
    return items[key]
           ~~~~~^^^^^
KeyError: NUM

During handling of the above exception, another exception occurred:

Traceback (most recent call last):
  File "/DIR/app.py", line LINE, in FUNC
    raise ValueError(text)
ValueError: WHAT <Item at 0x7fNUM>
----------------------------------------
`,
	"Node": `/DIR/app.js:LINE
  throw error;
  ^

TypeError: WHAT
    at FUNC (/DIR/app.js:LINE:9)
    at Server.emit (node:events:524:28) {
  port: NUM
}
`,
	"Java": `Exception in thread "pool-1-thread-NUM" java.lang.IllegalStateException: WHAT
	at shop.Cart.FUNC(Cart.java:LINE)
	at java.base/java.lang.Thread.run(Thread.java:840)
Caused by: java.io.IOException: request NUM
	at shop.Store.read(Store.java:5)
	... 2 more
`,
}

// fill takes pairs that replace the usual values.
func fill(sample string, n int, pairs ...string) string {
	usual := []string{"NUM", fmt.Sprint(n), "LINE", "12", "DIR", "tmp/abc", "WHAT", "no cart", "FUNC", "total"}
	return strings.NewReplacer(append(pairs, usual...)...).Replace(sample)
}

func TestARepeatedTraceIsKeptOnceAndCounted(t *testing.T) {
	for name, sample := range samples {
		var log, requests string
		for n := range 30 {
			request := fmt.Sprintf("GET /%d\n", n)
			log, requests = log+request+fill(sample, n), requests+request
			if n%7 == 0 {
				log = logtext.Fold(log)
			}
		}
		want := requests + "sigil-ci: repeats of the next stack trace left out: 29\n" + fill(sample, 29) + "bye\n"
		if got := logtext.Fold(log + "bye\n"); got != want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, want)
		}
	}
}

func TestDifferentTracesAndOtherRepeatsAreAllKept(t *testing.T) {
	for name, sample := range samples {
		log := "ready\nready\n  at noon\n  at noon\n" + fill(sample, 1) +
			fill(sample, 1, "WHAT", "no user") + fill(sample, 1, "FUNC", "tax")
		if got := logtext.Fold(log); got != log {
			t.Errorf("%s: got\n%s", name, got)
		}
		if got := logtext.Fingerprints(log); len(got) != 3 {
			t.Errorf("%s: got the fingerprints %q, want 3", name, got)
		}
	}
}

func TestTwoBuildsAgreeOnAFingerprint(t *testing.T) {
	for name, sample := range samples {
		one := logtext.Fingerprints(fill(sample, 1))
		moved := fill(sample, 2, "LINE", "140", "DIR", "var/x")
		other := logtext.Fingerprints("ready\n" + logtext.Fold(moved+fill(sample, 33)+fill(sample, 4)))
		if len(one) != 1 || !slices.Equal(one, other) {
			t.Errorf("%s: got %q and %q", name, one, other)
		}
	}
}

func TestATraceWithoutAnErrorHasNoFingerprint(t *testing.T) {
	for _, log := range []string{
		"error: no panic here\n",
		"slow request\ngoroutine 5 [running]:\nruntime/debug.Stack()\n\t/go/stack.go:26 +0x5e\nmain.watch()\n\t/a/main.go:3 +0x1\n",
		"(node:7) DeprecationWarning: old\n    at load (/a/app.js:1:2)\n",
	} {
		if got := logtext.Fingerprints(log); len(got) > 0 {
			t.Errorf("got %q for %q", got, log)
		}
	}
}

func TestATailStartsAtALine(t *testing.T) {
	for _, row := range []struct {
		text  string
		limit int
		want  string
	}{
		{"one\ntwo\n", 8, "one\ntwo\n"},
		{"the first\nsecond\nthird\n", 16, "…\nthird\n"},
		{"the first\nsecond\nthird\n", 17, "…\nsecond\nthird\n"},
		{"one\néééééé", 8, "…éé"},
		{"a long last line\n\n", 9, "…line\n\n"},
	} {
		if got := logtext.Tail(row.text, row.limit); got != row.want {
			t.Errorf("%q in %d bytes: got %q, want %q", row.text, row.limit, got, row.want)
		}
	}
}

func TestATailKeepsTheOpeningOfALongTrace(t *testing.T) {
	long := "Error: no cart\n" + strings.Repeat("    at total (/a/app.js:1:2)\n", 500)
	log := logtext.Fold("ready\n" + long + long + "bye\n")
	for _, limit := range []int{5000, 1000, 300} {
		log = logtext.Tail(log, limit)
		opening := "…\nsigil-ci: repeats of the next stack trace left out: 1\nError: no cart\n    at total"
		if !strings.HasPrefix(log, opening) || !strings.HasSuffix(log, ")\nbye\n") || len(log) > limit {
			t.Errorf("in %d bytes: got\n%s", limit, log)
		}
	}
}

func TestAnyPartOfALogCanBeFoldedAndCut(t *testing.T) {
	for name, sample := range samples {
		log := fill(sample, 1) + "é\n" + fill(sample, 2, "WHAT", "no user")
		for i := range log {
			for _, part := range []string{log[:i], log[i:]} {
				if got := logtext.Tail(logtext.Fold(part), 150); len(got) > 150 || !utf8.ValidString(got) {
					t.Fatalf("%s: got %q from %q", name, got, part)
				}
			}
		}
	}
}
