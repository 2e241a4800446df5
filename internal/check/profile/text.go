package profile

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/check/reportfile"
)

// maxLineNumber is far above any real file's length.
const maxLineNumber = 5_000_000

// readLCOV reads the records that "man geninfo" describes. Only SF and DA lines say what we need.
func (r *report) readLCOV(text []byte) error {
	var file blocks
	name, number := "", 0
	for raw := range strings.Lines(string(text)) {
		number++
		if after, ended := strings.CutPrefix(strings.TrimSpace(raw), "end_of_record"); ended {
			file, raw = nil, after+"\n" // cat joins a file that has no last newline to the next
		}
		key, value, _ := strings.Cut(strings.TrimSpace(raw), ":")
		switch {
		case key == "SF" && file != nil:
			return reportfile.CutShort(fmt.Sprintf("the record of %.200q has no end_of_record", name))
		case key == "SF":
			name, file = value, r.file(value)
		case key == "DA":
			at, rest, _ := strings.Cut(value, ",")
			hits, _, _ := strings.Cut(rest, ",")
			if file != nil && file.addLine(at, hits, 0) {
				continue
			}
			if strings.HasSuffix(raw, "\n") || file == nil {
				return badLine(number, raw)
			}
		}
	}
	if file != nil {
		return reportfile.CutShort(fmt.Sprintf("the record of %.200q has no end_of_record", name))
	}
	return nil
}

// addLine reports whether it could read a line's number and count. Counts may overflow an integer, and some tools write a line 0.
func (b blocks) addLine(number, hits string, part int) bool {
	line, ok := lineNumber(number)
	count, err := strconv.ParseFloat(strings.TrimSpace(hits), 64)
	if ok && err == nil && line > 0 {
		b.add(block{line: int32(line), column: int32(part), endLine: int32(line)}, count > 0)
	}
	return ok && err == nil
}

func lineNumber(text string) (int, bool) {
	n, err := strconv.Atoi(strings.TrimSpace(text))
	return n, err == nil && 0 <= n && n <= maxLineNumber
}

// readGo reads lines such as "example.com/m/a.go:3.14,5.2 1 0". Several profiles may follow one another.
func (r *report) readGo(text []byte) error {
	number, begun := 0, false
	for raw := range strings.Lines(string(text)) {
		number++
		line := strings.TrimSpace(raw)
		isMode := strings.HasPrefix(line, "mode: ")
		if begun = begun || isMode; !begun || isMode || line == "" {
			continue
		}
		colon := strings.LastIndexByte(line, ':')
		b, hits, ok := goBlock(line[colon+1:])
		switch {
		case (!ok || colon < 1) && !strings.HasSuffix(raw, "\n"):
			return reportfile.CutShort("its last line is not whole")
		case !ok || colon < 1:
			return badLine(number, raw)
		default:
			r.file(line[:colon]).add(b, hits > 0)
		}
	}
	return nil
}

func goBlock(text string) (b block, hits int, ok bool) {
	var n [6]int
	for i, separator := range []string{".", ",", ".", " ", " ", "\n"} {
		var field string
		var err error
		field, text, _ = strings.Cut(text, separator)
		if n[i], err = strconv.Atoi(field); err != nil || n[i] < 0 || i < 4 && n[i] > math.MaxInt32 {
			return block{}, 0, false
		}
	}
	b = block{line: int32(n[0]), column: int32(n[1]), endLine: int32(n[2]), endColumn: int32(n[3])}
	return b, n[5], 0 < b.line && b.line <= b.endLine && b.endLine <= maxLineNumber
}

func badLine(number int, text string) error {
	return reportfile.Damaged(fmt.Errorf("line %d reads %.80q", number, strings.TrimSpace(text)))
}
