package reportfile

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

const maxDepth = 200

// WalkXML gives visit the tokens of each element whose name begins with root, and reports whether there was one.
// It passes over other text, since a report on standard output may follow a banner or another report.
func WalkXML(text []byte, root string, visit func(xml.Token) error) (found bool, err error) {
	text = withoutControls(text)
	for {
		start := bytes.Index(text, []byte("<"+root))
		if start < 0 {
			return found, nil
		}
		text = text[start:]
		after := bytes.TrimPrefix(text[1+len(root):], []byte("s"))
		if len(after) > 0 && !strings.ContainsRune(" \t\r\n/>", rune(after[0])) {
			text = after
			continue
		}
		decoder := xml.NewDecoder(bytes.NewReader(text))
		decoder.Entity = xml.HTMLEntity
		if err := walk(decoder, visit); err != nil {
			return true, err
		}
		found, text = true, text[decoder.InputOffset():]
	}
}

func walk(decoder *xml.Decoder, visit func(xml.Token) error) error {
	for depth := 0; ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) || err != nil && strings.Contains(err.Error(), "unexpected EOF") { // encoding/xml has no type for this
			return CutShort("its XML ends inside an element")
		} else if err != nil {
			return Damaged(fmt.Errorf("%.200w", err))
		}
		switch token.(type) {
		case xml.StartElement:
			depth++
		case xml.EndElement:
			depth--
		}
		if depth > maxDepth {
			return Damaged(fmt.Errorf("its elements are nested more than %d deep", maxDepth))
		}
		if err := visit(token); err != nil || depth == 0 {
			return err
		}
	}
}

// withoutControls drops the characters that XML forbids. Runners copy them, raw or as references, from coloured output.
func withoutControls(text []byte) []byte {
	forbidden := func(r rune) bool {
		return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF
	}
	parts := bytes.SplitSeq(text, []byte("&#"))
	kept, first := make([]byte, 0, len(text)), true
	for part := range parts {
		if !first {
			if r, size := reference(part); size > 0 && forbidden(r) {
				part = part[size:]
			} else {
				kept = append(kept, "&#"...)
			}
		}
		kept, first = append(kept, part...), false
	}
	if !bytes.ContainsFunc(kept, forbidden) {
		return kept
	}
	return bytes.Map(func(r rune) rune {
		if forbidden(r) {
			return -1
		}
		return r
	}, kept)
}

// reference reads what follows "&#". Its size is 0 if that is no number.
func reference(text []byte) (r rune, size int) {
	digits, _, ended := strings.Cut(string(text[:min(len(text), 10)]), ";")
	size, base := len(digits)+1, 10
	if hex, is := strings.CutPrefix(digits, "x"); is {
		digits, base = hex, 16
	}
	n, err := strconv.ParseUint(digits, base, 21)
	if !ended || err != nil {
		return 0, 0
	}
	return rune(n), size
}

// Attr returns the value of an element's attribute, or "".
func Attr(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}
