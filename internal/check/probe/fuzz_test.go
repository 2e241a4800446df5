package probe

import (
	"bytes"
	"encoding/json"
	"go/parser"
	"go/token"
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/sigil-ci/sigil-ci/internal/check/coverage/source"
)

func FuzzMarkedGoParses(f *testing.F) {
	f.Add("package p; func f() { a: b: for { goto c }; if x {} else if y { f(func() { g() }) }; c: }")
	f.Add("package p\nvar v = func() { select { case <-c: ; default: } } // end")
	f.Fuzz(func(t *testing.T, source string) {
		marked, _, err := markGo([]byte(source), "_p", "/a */ b", nil)
		if err != nil || strings.Contains(source, "sigil") {
			return
		}
		for _, text := range []string{marked, strings.NewReplacer(goMarkOpen, "", goMarkClose, "").Replace(marked)} {
			if _, err := parser.ParseFile(token.NewFileSet(), "", text, 0); err != nil {
				t.Fatalf("%v\n%s", err, text)
			}
		}
	})
}

func FuzzStatementsLieInTheirScript(f *testing.F) {
	f.Add("\ufeff#!/bin/node\r\na('é🎁');\r\nfor (b of c) if (b) d(() => { e() }, `\n${f}`)")
	f.Add("a()\nb(<p>it's\n</p>) /* open")
	f.Fuzz(func(t *testing.T, text string) {
		length := len(utf16.Encode([]rune(text)))
		for _, s := range doubtfulStatements([]byte(text), slices.Collect(source.Parse("a.jsx", []byte(text)).Root.Inside())) {
			if !slices.IsSorted([]int{0, s.Head[0], s.Head[1], length}) || !slices.IsSorted([]int{0, s.Whole[0], s.Whole[1], length}) {
				t.Errorf("got %v in a text of %d", s, length)
			}
		}
	})
}

func FuzzRecordsNameOnlyRealLines(f *testing.F) {
	f.Add([]byte("a = `x\n${/[/]/}`; // b\n'\\"), []byte(`{"files": {"id": {"ran": [[-1, 99]], "unrun": [[9, 2]]}}}`))
	f.Add([]byte("a\nb\n"), []byte("1 2\n\n2\n"))
	f.Fuzz(func(t *testing.T, source, record []byte) {
		script := newFile("a.js", source)
		script.id = "id"
		script.starts, script.blocks = scriptTokens(source)
		var report nodeReport
		_ = json.Unmarshal(record, &report)
		report.apply([]*file{script})
		for line := range script.lines() {
			if line < 1 || line > bytes.Count(source, []byte("\n"))+1 {
				t.Errorf("the script has no line %d", line)
			}
		}
		blocks, alsoReached := parseBlocks(record, len(source))
		for _, line := range slices.Concat(slices.AppendSeq(blocks, maps.Values(alsoReached))...) {
			if line < 1 || line > len(source) {
				t.Errorf("the file has no line %d", line)
			}
		}
	})
}
