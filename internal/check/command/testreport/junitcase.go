package testreport

import (
	"cmp"
	"encoding/xml"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/clip"
	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
	"github.com/sigil-ci/sigil-ci/internal/check/reportfile"
)

// junitCase is a <testcase>.
type junitCase struct {
	class, name, file string
	line              int
	failed, skipped   bool
	// todo is true for a test whose failure fails nothing: Node's todo, or pytest's xfail.
	todo bool
	// inTotals is true if its suite's totals may count it as a failure.
	inTotals   bool
	wholeSuite bool
	// message and body come from its first failure, or else its skip. explaining is true inside that element.
	message    string
	body       excerpt
	explaining bool
}

func newCase(e xml.StartElement) *junitCase {
	attr := func(name string) string { return reportfile.Attr(e, name) }
	c := &junitCase{class: cmp.Or(attr("classname"), attr("class")), name: attr("name"), file: attr("file")}
	c.line, _ = strconv.Atoi(attr("line"))
	for _, status := range []string{attr("status"), attr("result")} {
		switch strings.ToLower(status) {
		case "fail", "failed", "failure", "error", "errored", "timedout":
			c.failed, c.inTotals = true, true
		case "skip", "skipped", "disabled", "notrun", "ignored", "pending", "suppressed":
			c.skipped = true
		}
	}
	return c
}

func (c *junitCase) child(e xml.StartElement) {
	switch e.Name.Local {
	case "failure", "error", "rerunFailure", "rerunError":
		c.explaining = !c.failed || c.message == "" && c.body.size == 0
		c.failed, c.inTotals = true, true
	case "skipped":
		c.explaining = !c.failed
		c.skipped, c.todo = true, slices.Contains([]string{"todo", "pytest.xfail"}, reportfile.Attr(e, "type"))
	case "flakyFailure", "flakyError": // Surefire ran it again, and it passed
		c.inTotals = true
	}
	if c.explaining {
		c.message, c.body = reportfile.Attr(e, "message"), excerpt{}
	}
}

func (c *junitCase) status() Status {
	switch {
	case c.failed && (!c.todo || !c.fromNode()):
		return Failed
	case c.skipped:
		return Skipped
	}
	return Passed
}

// fromNode is true for a case of "node --test", which gives them all one class.
func (c *junitCase) fromNode() bool { return c.class == "test" }

// isNodeFile is true for a file that has no tests of its own, or exited with an error: Node names it by its absolute path.
func (c *junitCase) isNodeFile() bool {
	scripts := []string{".js", ".cjs", ".mjs", ".jsx", ".ts", ".cts", ".mts", ".tsx"}
	absolute := strings.HasPrefix(c.name, "/") || strings.Index(c.name, `:\`) == 1
	return c.fromNode() && absolute && slices.Contains(scripts, path.Ext(c.name))
}

// isPytestModule is true for a module that pytest could not collect, or skipped whole.
func (c *junitCase) isPytestModule() bool {
	return c.message == "collection failure" || c.message == "collection skipped"
}

func (c *junitCase) standsForSuite() bool {
	return c.status() == Failed && (c.wholeSuite || c.isPytestModule() || c.isNodeFile() && strings.Contains(c.body.String(), "exitCode:"))
}

// test names a case by its class if it has one, since that varies less between runs than its suites do.
func (c *junitCase) test(b *builder, suite junitSuite) Test {
	t := Test{Name: c.name, Status: c.status(), Message: c.explanation(), File: cmp.Or(c.file, suite.file), Line: max(c.line, 0)}
	t.ExpectedToFail = c.todo && t.Status == Skipped
	if c.fromNode() {
		t.Name = strings.ReplaceAll(t.Name, "&quot;", `"`) // Node escapes quotes twice
	}
	name, class := b.stable(t.Name), b.stable(c.class)
	switch {
	case c.wholeSuite:
		t.Suite = cmp.Or(suite.outermost, "unnamed suite")
	case c.isNodeFile():
		if name == c.name { // its root is unknown, and may differ between the sides
			name = path.Base(strings.ReplaceAll(name, `\`, "/"))
		}
		t.ID, t.Suite, t.File = join(suite.path, name), name, c.name
	case c.isPytestModule():
		t.ID = strings.TrimPrefix(class+"."+name, ".")
		t.Suite = t.ID
	case class == "" || class == name || c.fromNode():
		t.ID, t.Suite = join(suite.path, cmp.Or(name, "unnamed test")), suite.outermost
	default:
		t.ID, t.Suite = join(class, cmp.Or(name, "unnamed test")), class
	}
	return t
}

func (c *junitCase) explanation() string {
	if c.status() == Passed {
		return ""
	}
	message, body := clip.Text(strings.TrimSpace(c.message), maxMessage/4), c.body.String()
	if first, _, _ := strings.Cut(body, "\n"); strings.Contains(first, message) {
		return body
	}
	return strings.TrimSpace(message + "\n" + body)
}

var timestamp = lazyregexp.New(`\d{4}-?\d\d-?\d\d[T _-]?\d\d[:-]?\d\d[:-]?\d\d([.,]\d+)?(Z|[+-]\d\d:?\d\d)?`)

// suiteName leaves out when and where a suite ran.
func suiteName(e xml.StartElement) string {
	name, when := reportfile.Attr(e, "name"), reportfile.Attr(e, "timestamp")
	if when == "" && reportfile.Attr(e, "disabled") != "" { // Node's, whose names are the author's own
		return strings.ReplaceAll(name, "&quot;", `"`)
	}
	host := reportfile.Attr(e, "hostname")
	words := strings.Fields(timestamp.ReplaceAllString(name, ""))
	for i, word := range words {
		if host != "" && strings.Trim(word, "()[]:,") == host {
			words[i] = "host"
		} else if host != "" {
			words[i] = strings.Replace(word, "@"+host, "", 1)
		}
	}
	return strings.Join(words, " ")
}

func join(outer, inner string) string {
	if outer == "" {
		return inner
	}
	return outer + " > " + inner
}
