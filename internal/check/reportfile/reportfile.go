// Package reportfile holds what the readers of test, scan and coverage reports share:
// decoding a file, telling its format, and the words for one that cannot be read.
package reportfile

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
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

var declaresLatin1 = lazyregexp.New(`(?i)<\?xml[^>]*encoding=["'](iso-8859-1|latin-?1|windows-1252|cp1252)`)

// decode goes by a byte order mark or an XML declaration. Bytes that are not valid become U+FFFD.
func decode(data []byte) []byte {
	encoding := unicode.UTF8
	if declaresLatin1.Match(data[:min(len(data), 4096)]) {
		encoding = charmap.Windows1252
	}
	text, _, _ := transform.Bytes(unicode.BOMOverride(encoding.NewDecoder()), data) // these decoders do not fail
	return text
}
