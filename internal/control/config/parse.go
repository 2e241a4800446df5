package config

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
)

// Error is a mistake in the file.
type Error struct {
	// Line is 0 if the mistake is in no one line.
	Line    int
	Message string
	next    string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return Path + ": " + e.Message
	}
	return fmt.Sprintf("%s:%d: %s", Path, e.Line, e.Message)
}

// Hint says how to put the mistake right.
func (e *Error) Hint() string { return e.next }

// Parse reads the file's bytes. Any error is an *Error, for the earliest
// mistake of the first kind found: syntax, single values, then contradictions.
func Parse(data []byte) (*Config, error) {
	if len(data) > MaxSize {
		return nil, &Error{Message: "the file is larger than the limit of 1 MiB", next: "shorten it; one glob can stand for many paths"}
	}
	if !utf8.Valid(data) {
		return nil, &Error{Message: "the file is not UTF-8 text", next: "save it again with the encoding UTF-8"}
	}
	data = bytes.ReplaceAll(bytes.TrimPrefix(data, []byte("\uFEFF")), []byte("\r\n"), []byte("\n"))

	places, err := locate(data)
	if err != nil {
		return nil, err
	}
	var document map[string]any
	if err := toml.Unmarshal(data, &document); err != nil {
		return nil, syntaxError(err, string(data))
	}
	var r reader
	c := Default()
	c.ignored = r.adoptSigil(places, document)
	r.table(places, document, reflect.ValueOf(c).Elem())
	if r.first == nil {
		r.check(places, c)
	}
	if r.first != nil {
		return nil, r.first
	}
	return c, nil
}

func syntaxError(err error, text string) *Error {
	e := &Error{
		Message: "invalid TOML: " + strings.TrimPrefix(err.Error(), "toml: "),
		next:    "strings need quotes, brackets must close, and each key or table may appear once",
	}
	if decodeErr, ok := errors.AsType[*toml.DecodeError](err); ok {
		e.Line, _ = decodeErr.Position()
	}
	if lines := strings.Split(text, "\n"); e.Line > 0 && e.Line <= len(lines) && strings.ContainsAny(lines[e.Line-1], "\u00a0“”‘’") {
		e.next = "this line has a no-break space or a curly quote, as pasted text often does; type it again"
	}
	return e
}

// A reader keeps the earliest mistake, so that map order cannot change the message.
type reader struct{ first *Error }

func (r *reader) refuse(at *place, message, next string) {
	if r.first == nil || at.line < r.first.Line {
		r.first = &Error{Line: at.line, Message: message, next: next}
	}
}

// refuseValue names the key before what is wrong with its value.
func (r *reader) refuseValue(at *place, err error) {
	if err != nil {
		r.refuse(at, at.String()+": "+err.Error(), hint.Of(err))
	}
}
