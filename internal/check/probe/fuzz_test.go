package probe

import (
	"bytes"
	"encoding/json"
	"go/parser"
	"go/token"
	"slices"
	"strings"
	"testing"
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
		for _, line := range slices.Concat(parseBlocks(record, len(source))...) {
			if line < 1 || line > len(source) {
				t.Errorf("the file has no line %d", line)
			}
		}
	})
}
