package profile

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/check/reportpath"
)

var paths = []string{
	"go.mod", "a.go", "a.js", "web/a.js", "app/u.py", "u.py", "A.cs", "core/src/main/java/x/A.java", "core/src/test/java/x/A.java",
}

func readTexts(texts ...string) (Profile, error) {
	reports := map[string][]byte{}
	for i, text := range texts {
		reports[fmt.Sprintf("core/out/%d", i)] = []byte(text)
	}
	return Read(reports, reportpath.NewTree(paths))
}

// describe writes "+3" for a line that ran, and "-3" for one that did not.
func describe(p Profile) string {
	var words []string
	for _, path := range slices.Sorted(maps.Keys(p)) {
		words = append(words, path)
		if !p[path].Loaded {
			words = append(words, "unloaded")
		}
		for _, line := range slices.Sorted(maps.Keys(p[path].Lines)) {
			words = append(words, map[bool]string{true: "+", false: "-"}[p[path].Lines[line]]+fmt.Sprint(line))
		}
	}
	return strings.Join(words, " ")
}

const (
	lcov      = "TN:\nSF:/sigil/src/a.js\nFN:1,f\nFNDA:2,f\nDA:1,2,checksum\nDA:2,0\nBRDA:1,0,1,0\nend_of_record\n"
	goProfile = "mode: set\nx.io/m/a.go:3.10,4.8 1 1\nx.io/m/a.go:4.8,6.3 1 0\nx.io/m/a.go:7.2,7.9 1 1\n"
	cobertura = `<?xml version="1.0"?><!DOCTYPE coverage SYSTEM "coverage-04.dtd"><coverage><sources><source>
		/ci/app </source></sources><packages><package><classes><class name="u" filename="u.py"><lines>
		<line number="1" hits="3" branch="true" condition-coverage="50% (1/2)"/><line number="2" hits="0"/></lines></class>
		<class name="gone" filename="../A.cs"/></classes></package></packages></coverage>`
	jacoco = `<!DOCTYPE report PUBLIC "-//JACOCO//DTD Report 1.1//EN" "report.dtd"><report name="r"><group name="g"><package name="x">
		<class name="x/A"><method name="f" line="3"/></class><sourcefile name="A.java">
		<line nr="3" mi="0" ci="2" mb="1" cb="1"/><line nr="4" mi="1" ci="2"/><line nr="5" mi="2" ci="0"/>
		</sourcefile></package></group></report>`
)

func TestRead(t *testing.T) {
	class := func(name string, hits int) string {
		return fmt.Sprintf(`<class name=%q filename="A.cs"><lines><line number="1" hits="%d"/></lines></class>`, name, hits)
	}
	for _, c := range []struct {
		behaviour string
		reports   []string
		want      string
	}{
		{"LCOV, where a branch not taken does not count", []string{lcov}, "a.js +1 -2"},
		{"a BOM and CRLF", []string{"\uFEFF" + strings.ReplaceAll(lcov, "\n", "\r\n")}, "a.js +1 -2"},
		{"LCOV records of one file", []string{strings.TrimSpace(lcov) + "SF:/sigil/src/a.js\nDA:1,0\nDA:2,1\nend_of_record"}, "a.js +1 +2"},
		{"a count past any integer", []string{"SF:a.js\nDA:0,1\nDA:1,1e+30\nDA:2,-1\nend_of_record"}, "a.js +1 -2"},
		{"a file in which nothing ran", []string{"SF:a.js\nDA:1,0\nend_of_record"}, "a.js unloaded -1"},
		{"a dependency", []string{lcov + "SF:/sigil/src/node_modules/x/web/a.js\nDA:1,1\nend_of_record"}, "a.js +1 -2"},
		{"Go blocks that share a line", []string{goProfile}, "a.go +3 -4 -5 -6 +7"},
		{
			"Go blocks that ran in different binaries",
			[]string{goProfile, "mode: count\nx.io/m/a.go:3.10,4.8 1 0\nmode: count\nx.io/m/a.go:4.8,6.3 1 9\n"}, "a.go +3 +4 +5 +6 +7",
		},
		{"Cobertura under its source", []string{cobertura}, "A.cs unloaded app/u.py +1 -2"},
		{"a lambda that never ran on a line that did", []string{"<coverage>" + class("A", 1) + class("A/c", 0) + "</coverage>"}, "A.cs -1"},
		{"a class from two runs", []string{"<coverage>" + class("A", 1) + class("A", 0) + "</coverage>"}, "A.cs +1"},
		{"JaCoCo, where a missed instruction counts", []string{jacoco}, "core/src/main/java/x/A.java +3 -4 -5"},
		{"formats side by side", []string{lcov, goProfile}, "a.go +3 -4 -5 -6 +7 a.js +1 -2"},
	} {
		if p, err := readTexts(c.reports...); err != nil || describe(p) != c.want {
			t.Errorf("%s: got %q, %v; want %q", c.behaviour, describe(p), err, c.want)
		}
	}
}

func TestNamesAreRelativeToAFolderAroundTheReport(t *testing.T) {
	p, err := Read(map[string][]byte{"web/coverage/lcov.info": []byte("SF:a.js\nDA:1,1\nend_of_record")}, reportpath.NewTree(paths))
	if got := describe(p); err != nil || got != "web/a.js +1" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestReadRefuses(t *testing.T) {
	for _, c := range []struct{ report, want string }{
		{" \n", "is empty"},
		{"mode: set\n", "describes no file"},
		{strings.TrimSuffix(lcov, "end_of_record\n"), "cut short"},
		{"SF:a.js\nDA:1,", "cut short"},
		{"SF:b.js\nDA:1,1\n" + lcov, `"b.js" has no end_of_record`},
		{"SF:a.js\nDA:one,1\nend_of_record\n", `line 2 reads "DA:one,1"`},
		{goProfile[:len(goProfile)-5], "cut short"},
		{"mode: set\nx.io/m/a.go:9.1,3.1 1 1\n", "line 2"},
		{"mode: set\nx.io/m/a.go:1.1,4000000.1 1 1\nx.io/m/a.go:1.2,4000000.1 1 1\nx.io/m/a.go:1.3,4000000.1 1 1\n", "more than"},
		{cobertura[:len(cobertura)-20], "cut short"},
		{jacoco[:len(jacoco)-20], "cut short"},
		{strings.Replace(jacoco, `mi="1" `, "", 1), "lacks its number or its counts"},
		{strings.Replace(cobertura, `hits="0"`, "", 1), "damaged"},
		{`<coverage generated="1"><project/></coverage>`, "Clover"},
		{`<testsuite/>`, "looks like JUnit XML"},
		{`{"a.js": {"s": {}}}`, "looks like JSON"},
		{"SF:/ci/dist/b.js\nDA:1,1\nend_of_record", `one is "/ci/dist/b.js"`},
	} {
		p, err := readTexts(lcov, c.report)
		if err == nil || p != nil || !strings.Contains(err.Error(), c.want) || hint.Of(err) == "" {
			t.Errorf("%q: got %v; want %q with a hint", c.report, err, c.want)
		} else if c.want != "more than" && !strings.HasPrefix(err.Error(), "core/out/1: ") {
			t.Errorf("%v does not name its report", err)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{lcov, goProfile, cobertura, jacoco} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		p, err := readTexts(text)
		if err != nil && hint.Of(err) == "" {
			t.Fatalf("no hint: %v", err)
		}
		for path, file := range p {
			for line, ran := range file.Lines {
				if !slices.Contains(paths, path) || line < 1 || ran && !file.Loaded {
					t.Fatalf("%s:%d ran %v, loaded %v", path, line, ran, file.Loaded)
				}
			}
		}
	})
}
