package logtext

import (
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

// A trace is the lines from start up to end of a log.
type trace struct {
	start, end int
	// message names the error, and frame is the call in which it arose.
	message, frame string
	// harmless marks a trace that no error caused, such as a warning's.
	harmless bool
}

// lookBack is how many lines may stand between an error's name and its first frame.
const lookBack = 12

const (
	pythonStart = "Traceback (most recent call last):"
	cutLine     = cutMark + "\n"
)

var (
	goroutine   = lazyregexp.New(`\bgoroutine \d+ .*\[.*\]:\s*$`)
	goFailure   = lazyregexp.New(`(?i)panic|fatal error`)
	goLocation  = lazyregexp.New(`^\t\S.*:\d+( \+0x.*)?\s*$`)
	goCall      = lazyregexp.New(`^(\S+\(.*\)|created by .*|\.\.\..* elided\.\.\.)\s*$`)
	goPlumbing  = lazyregexp.New(`^(panic\(|runtime[./])`)
	atFrame     = lazyregexp.New(`^\s+at \S.*(:\d+:\d+|\(.*\))`)
	errorName   = lazyregexp.New(`(Error|Exception|Warning)\b`)
	pythonChain = lazyregexp.New(`^(During handling of the above|The above exception was the direct)`)
	// escapedTrace is a trace inside a quoted string, as structured loggers write it.
	escapedTrace = lazyregexp.New(`(\[running\]:|most recent call last\):)\\n|\\n( +|\\t)at `)
	unescape     = strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\"`, `"`)
)

// findTraces returns the traces among lines, in order.
func findTraces(lines []string) (traces []trace) {
	for floor, i := 0, 0; i < len(lines); i++ {
		t, found := traceAt(lines[floor:], i-floor)
		if found {
			t.start, t.end = t.start+floor, t.end+floor
			traces = append(traces, t)
			floor, i = t.end, t.end-1
		}
	}
	return traces
}

// traceAt returns the trace whose calls open at line i. The plain searches spare most lines a regular expression.
func traceAt(lines []string, i int) (trace, bool) {
	switch line := lines[i]; {
	case mayEscapeTrace(line) && escapedTrace.MatchString(line):
		if inner := findTraces(splitLines(unescape.Replace(line))); len(inner) > 0 {
			inner[0].start, inner[0].end = i, i+1
			return inner[0], true
		}
	case strings.Contains(line, pythonStart):
		return pythonTrace(lines, i), true
	case strings.Contains(line, "goroutine ") && goroutine.MatchString(line):
		return goTrace(lines, i), true
	case indented(line) && atFrame.MatchString(line):
		return atTrace(lines, i), true
	}
	return trace{}, false
}

// mayEscapeTrace looks for more than an escaped line break, which most lines of "go test -json" have.
func mayEscapeTrace(line string) bool {
	has := func(text string) bool { return strings.Contains(line, text) }
	return has(`\n`) && (has(`:\n`) || has(" at ") || has(`\tat `))
}

func goTrace(lines []string, i int) trace {
	t := trace{start: i, end: i + 1}
	if !goFailure.MatchString(lines[i]) {
		t.start = headline(lines, i, goFailure)
	}
	t.message = lines[t.start]
	t.harmless = !goFailure.MatchString(t.message)
	for ; t.end < len(lines); t.end++ {
		switch line := lines[t.end]; {
		case strings.HasPrefix(line, "panic("):
			// The calls above this one only recovered from it.
			t.frame, t.harmless = "", false
		case goCall.MatchString(line):
			if t.frame == "" && !goPlumbing.MatchString(line) {
				t.frame = line[:max(0, strings.LastIndexByte(line, '('))]
			}
		case line == cutLine, goLocation.MatchString(line):
		case blank(line) && goroutine.MatchString(at(lines, t.end+1)):
			t.end++
		default:
			return t
		}
	}
	return t
}

func pythonTrace(lines []string, i int) trace {
	t := trace{start: i}
	if before := at(lines, i-1); strings.Contains(before, "Exception") && !indented(before) {
		t.start--
	}
	for {
		// The lines of an exception group are all indented, its message too.
		group := indented(lines[i])
		for i++; indented(at(lines, i)) || at(lines, i) == cutLine; i++ {
			if t.message = lines[i]; strings.Contains(lines[i], `File "`) {
				t.frame = lines[i]
			} else if group && errorName.MatchString(lines[i]) {
				t.frame += lines[i]
			}
		}
		if !group && i < len(lines) {
			t.message = lines[i]
			i++
		}
		if !pythonChain.MatchString(at(lines, i+1)) || !strings.Contains(at(lines, i+3), pythonStart) {
			break
		}
		i += 3
	}
	t.end = i
	// The standard library's servers draw a rule above and below.
	if rule := at(lines, t.start-1); strings.HasPrefix(rule, "-----") && at(lines, t.end) == rule {
		t.start, t.end = t.start-1, t.end+1
	}
	return t
}

// atTrace reads the form that Node and Java share.
func atTrace(lines []string, i int) trace {
	t := trace{start: headline(lines, i, errorName), end: i, frame: lines[i]}
	t.message = lines[t.start]
	t.harmless = strings.Contains(t.message, "Warning: ")
	// Node first quotes the line that threw, with its place above and a caret below.
	if t.start >= 4 && blank(lines[t.start-1]) && strings.HasPrefix(strings.TrimSpace(lines[t.start-2]), "^") {
		t.start -= 4
	}
	for ; t.end < len(lines); t.end++ {
		if line := lines[t.end]; !indented(line) && line != cutLine && line != "}\n" && !strings.HasPrefix(line, "Caused by: ") {
			break
		}
	}
	return t
}

// headline returns the nearest line above i that names an error, or else the line just above.
func headline(lines []string, i int, names *lazyregexp.Regexp) int {
	floor := max(0, i-lookBack)
	for j, line := range slices.Backward(lines[floor:i]) {
		if names.MatchString(line) && !indented(line) {
			return floor + j
		}
	}
	if i > 0 && repeatsIn(lines[i-1]) == 0 {
		return i - 1
	}
	return i
}

func splitLines(text string) []string { return slices.Collect(strings.Lines(text)) }
func blank(line string) bool          { return strings.TrimSpace(line) == "" }
func indented(line string) bool       { return !blank(line) && (line[0] == ' ' || line[0] == '\t') }

// at returns "" for a line that does not exist.
func at(lines []string, i int) string {
	if i < 0 || i >= len(lines) {
		return ""
	}
	return lines[i]
}
