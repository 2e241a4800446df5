// Package textfile turns a file that a person saved into text.
package textfile

import (
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode goes by a byte order mark, which it drops. PowerShell saves what is redirected to a file as UTF-16.
func Decode(data []byte) string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // what it cannot decode, it replaces
	return string(text)
}
