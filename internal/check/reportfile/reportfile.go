// Package reportfile holds what the readers of test, scan and coverage reports share:
// decoding a file, telling its format, and the words for one that cannot be read.
package reportfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sync"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
)

// Each gives read the reports as UTF-8, in the order of their names. An error names its report.
func Each(reports map[string][]byte, read func(name string, text []byte) error) error {
	if len(reports) == 0 {
		return hint.With(errors.New("there is no report"), "check that the command writes one where the check looks for it")
	}
	for _, name := range slices.Sorted(maps.Keys(reports)) {
		text := decode(reports[name])
		if len(bytes.TrimSpace(text)) == 0 {
			return hint.With(fmt.Errorf("%s: it is empty", name), "check that the command writes its report there, and runs to its end")
		}
		if err := read(name, text); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// CutShort is the error for a report whose end is missing.
func CutShort(sign string) error {
	return hint.With(fmt.Errorf("it is cut short: %s", sign),
		"see whether the command was killed, ran out of memory or disk, or exited before it had written everything")
}

// Damaged is the error for a report that is in the right format and breaks its rules.
func Damaged(cause error) error {
	return hint.With(fmt.Errorf("it is damaged: %w", cause), "have the tool write the report to a file that nothing else writes to")
}

var declaresLatin1 = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)<\?xml[^>]*encoding=["'](iso-8859-1|latin-?1|windows-1252|cp1252)`)
})

func decode(data []byte) []byte {
	switch {
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		return fromUTF16(data[2:], binary.LittleEndian)
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		return fromUTF16(data[2:], binary.BigEndian)
	case utf8.Valid(data):
	case declaresLatin1().Match(data[:min(len(data), 4096)]):
		text := make([]byte, 0, len(data))
		for _, b := range data {
			text = utf8.AppendRune(text, rune(b))
		}
		return text
	default:
		data = bytes.ToValidUTF8(data, []byte("\uFFFD"))
	}
	return bytes.TrimPrefix(data, []byte("\uFEFF"))
}

func fromUTF16(data []byte, order binary.ByteOrder) []byte {
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	return []byte(string(utf16.Decode(units)))
}
