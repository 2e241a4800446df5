package engine

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/parse"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
	"github.com/sigil-ci/sigil-ci/internal/scenario"
)

// chunk is a compiled file. It is never changed, so all states share it.
type chunk struct {
	path  string
	lines []string
	proto *lua.FunctionProto
	sites []*site
}

type syntaxError struct {
	place   place
	message string
}

func compile(file scenario.File) (_ *chunk, bad *syntaxError) {
	text := string(file.Source)
	c := &chunk{path: file.Path, lines: strings.Split(text, "\n")}
	defer func() {
		if cause := recover(); cause != nil {
			bad = &syntaxError{place{chunk: c}, fmt.Sprint("cannot be compiled: ", cause)}
		}
	}()
	if bytes.HasPrefix(file.Source, []byte("\xff\xfe")) || bytes.HasPrefix(file.Source, []byte("\xfe\xff")) {
		return nil, &syntaxError{place{chunk: c}, "the file is UTF-16: save it as UTF-8"}
	}
	if line, message := findLaterSyntax(text); message != "" {
		return nil, &syntaxError{place{c, line}, message}
	}
	statements, err := parse.Parse(strings.NewReader(text), c.path)
	if err == nil {
		rewriteExpects(c, statements)
		markTailCalls(statements)
		c.proto, err = lua.Compile(statements, c.path)
	}
	if err != nil {
		return nil, c.explain(err)
	}
	return c, nil
}

func (c *chunk) explain(err error) *syntaxError {
	if e, ok := errors.AsType[*parse.Error](err); ok {
		if e.Pos.Line == parse.EOF {
			last := len(strings.Split(strings.TrimRight(strings.Join(c.lines, "\n"), "\n"), "\n"))
			return &syntaxError{place{c, last}, e.Message + " at the end of the file"}
		}
		return &syntaxError{place{c, e.Pos.Line}, fmt.Sprintf("%s near '%s'", e.Message, e.Token)}
	}
	if e, ok := errors.AsType[*lua.CompileError](err); ok {
		return &syntaxError{place{c, e.Line}, e.Message}
	}
	return &syntaxError{place{chunk: c}, err.Error()}
}

// line returns the text of a line, counting from 1, or "" if there is none.
func (c *chunk) line(number int) string {
	if number < 1 || number > len(c.lines) {
		return ""
	}
	return strings.TrimSpace(c.lines[number-1])
}

var descriptionLine = lazyregexp.New(`^---(?:[^-]|$)`)

// descriptionAbove joins the --- comment lines that end just above a line.
func (c *chunk) descriptionAbove(number int) string {
	var parts []string
	for number--; descriptionLine.MatchString(c.line(number)); number-- {
		parts = append(parts, strings.TrimSpace(c.line(number)[len("---"):]))
	}
	slices.Reverse(parts)
	return strings.TrimSpace(strings.Join(parts, " "))
}
