package reportfile

import (
	"fmt"
	"regexp"
	"sync"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
)

// Format is a kind of report, in the words of a message.
type Format string

// The formats that the gate reads.
const (
	GoTest    Format = `the output of "go test -json"`
	JUnit     Format = "JUnit XML"
	SARIF     Format = "SARIF"
	LCOV      Format = "LCOV"
	Cobertura Format = "Cobertura XML"
	JaCoCo    Format = "JaCoCo XML"
	GoProfile Format = "a Go coverage profile"
)

// sign is what gives a format away, and what to do on finding it in place of another.
type sign struct {
	format  Format
	pattern *regexp.Regexp
	next    string
}

const asCoverage = "name it in the check's coverage key, not as its report"

var signs = sync.OnceValue(func() []sign {
	re := regexp.MustCompile
	return []sign{
		{GoTest, re(`(?m)^\{.*"Action": ?"`), `for a check's report, set format = "go-test"`},
		{JUnit, re(`<testsuites?[\s>/]`), `for a check's report, set format = "junit"`},
		{SARIF, re(`"runs"\s*:\s*\[|"\$schema"\s*:\s*"[^"]*sarif`), `for a check's report, set format = "sarif"`},
		{"Clover XML", re(`<coverage[^>]*>\s*<project[\s>/]`), ""},
		{"OpenCover XML", re(`<CoverageSession[\s>]`), ""},
		{Cobertura, re(`<coverage[\s>/]`), asCoverage},
		{JaCoCo, re(`<report\s+name=`), asCoverage},
		{GoProfile, re(`(?m)^mode: (set|count|atomic)\s*$`), asCoverage},
		{LCOV, re(`(?m)^SF:`), asCoverage},
		{`the output of "go test" without -json`, re(`(?m)^((ok|FAIL|\?) *\t\S|--- (PASS|FAIL|SKIP): |=== RUN )`),
			`add -json to "go test", and set format = "go-test"`},
		{"TAP", re(`(?m)^TAP version \d`), `have the runner write JUnit XML (node --test --test-reporter=junit), and set format = "junit"`},
		{"HTML", re(`(?i)\A\s*<(!doctype html|html)`), ""},
		{"XML of another kind", re(`\A\s*<[?!\w]`), ""},
		{"JSON of another kind", re(`\A\s*(\{\s*["}]|\[\s*[{\]])`), ""},
	}
})

func signOf(text []byte) sign {
	head := text[:min(len(text), 64<<10)]
	for _, s := range signs() {
		if s.pattern.Match(head) {
			return s
		}
	}
	return sign{format: "plain text"}
}

// FormatOf says what a report looks like, by its start.
func FormatOf(text []byte) Format { return signOf(text).format }

// Not is the error for a report that is not in the wanted format. next is the way out, unless what it looks like suggests a better one.
func Not(wanted Format, text []byte, next string) error {
	found := signOf(text)
	if found.format == wanted {
		return CutShort("it holds no whole record")
	}
	if found.next != "" {
		next = found.next
	}
	return hint.With(fmt.Errorf("it is not %s: it looks like %s", wanted, found.format), next)
}
