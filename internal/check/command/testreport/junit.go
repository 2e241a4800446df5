package testreport

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"strconv"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/check/reportfile"
)

// JUnit reads JUnit XML. Each key is a report's name, for messages.
// roots are the folders that the side's tree is known by, which are kept out of ids.
// Cases decide: totals are read only to refuse a report that claims failures and shows none.
func JUnit(reports map[string][]byte, roots ...string) (Report, error) {
	j := junitReader{builder: newBuilder(roots)}
	err := reportfile.Each(reports, func(_ string, text []byte) error {
		found, err := reportfile.WalkXML(text, "testsuite", j.take)
		if !found {
			return reportfile.Not(reportfile.JUnit, text, "have the runner write JUnit XML, and name its file in the check's report key")
		}
		return err
	})
	if err != nil {
		return Report{}, err
	}
	j.orderNamesakes()
	return j.Report, nil
}

type junitReader struct {
	*builder
	// suites are the open <testsuites> and <testsuite> elements, the outermost first.
	suites []junitSuite
	// open is the case being read, if any. A failure outside any case is read as a case that stands for its suite.
	open *junitCase
	// depth counts the open elements inside that case, or inside an element that is being passed over.
	depth int
	// lastID is the id that the last case asked for.
	lastID string
	node   nodeCounts
}

type junitSuite struct {
	name, file string
	// outermost and path name it for cases without a class: by the first name on the way to it, and by all of them.
	outermost, path string
	claims, shows   bool
}

func (j *junitReader) take(token xml.Token) error {
	switch t := token.(type) {
	case xml.StartElement:
		j.start(t)
	case xml.CharData:
		if j.open != nil && j.open.explaining {
			j.open.body.add(string(t))
		}
	case xml.Comment:
		if j.depth == 0 && len(j.suites) == 1 {
			j.node.read(string(t))
		}
	case xml.EndElement:
		if j.depth == 0 {
			return j.endSuite()
		}
		if j.depth--; j.open != nil && j.depth == 0 {
			return j.endCase()
		} else if j.open != nil && j.depth == 1 {
			j.open.explaining = false
		}
	}
	return nil
}

func (j *junitReader) start(e xml.StartElement) {
	switch name := e.Name.Local; {
	case j.open != nil:
		if j.depth++; j.depth == 2 {
			j.open.child(e)
		}
	case j.depth == 0 && (name == "testsuite" || name == "testsuites"):
		j.startSuite(e)
	case j.depth == 0 && name == "testcase":
		j.open, j.depth = newCase(e), 1
	case j.depth == 0 && (name == "failure" || name == "error"):
		j.open, j.depth = &junitCase{wholeSuite: true}, 1
		j.open.child(e)
	case j.depth == 0 && name == "testcases": // a wrapper that some runners add
		j.startSuite(xml.StartElement{})
	default:
		j.depth++
	}
}

func (j *junitReader) startSuite(e xml.StartElement) {
	var s junitSuite
	if len(j.suites) > 0 {
		s = j.suites[len(j.suites)-1]
	} else {
		j.node = nodeCounts{}
	}
	s.file, s.claims, s.shows = cmp.Or(reportfile.Attr(e, "file"), s.file), false, false
	for _, total := range []string{"failures", "errors"} {
		n, _ := strconv.ParseFloat(strings.TrimSpace(reportfile.Attr(e, total)), 64)
		s.claims = s.claims || n > 0
	}
	if name := j.stable(suiteName(e)); name != "" && e.Name.Local == "testsuite" {
		s.name, s.outermost, s.path = name, cmp.Or(s.outermost, name), j.stable(join(s.path, name))
	}
	j.suites = append(j.suites, s)
}

func (j *junitReader) endSuite() error {
	s := j.suites[len(j.suites)-1]
	j.suites = j.suites[:len(j.suites)-1]
	if s.claims && !s.shows {
		return hint.With(fmt.Errorf("the totals of suite %q claim failures, and none of its cases has failed", s.name),
			"have the runner list every test case; if it does, see whether it died before it had written them")
	}
	if len(j.suites) == 0 {
		if j.node.hidesFailure() {
			j.addBroken("node --test", "a test failed outside its subtests, and the JUnit reporter does not say which")
		}
	} else if s.shows {
		j.suites[len(j.suites)-1].shows = true
		j.node.shown++
	}
	return nil
}

func (j *junitReader) endCase() error {
	c, suite := j.open, &j.suites[len(j.suites)-1]
	j.open = nil
	suite.shows = suite.shows || c.inTotals
	t := c.test(j.builder, *suite)
	if t.Status == Failed {
		j.node.shown++
	}
	if c.standsForSuite() {
		j.addBroken(t.Suite, t.Message)
		return nil
	}
	// pytest writes a test again if its teardown fails too, and once for each rerun.
	again := t.ID == j.lastID && len(j.Tests) > 0 && (suite.name == "pytest" || strings.HasPrefix(c.message, "failed on teardown"))
	if j.lastID = t.ID; !again {
		return j.add(t)
	}
	if last := &j.Tests[len(j.Tests)-1]; last.Status != Failed && t.Status != Passed {
		last.Status, last.Message = t.Status, t.Message
	}
	return nil
}

// nodeCounts finds a failure that Node's reporter shows only in the comments at its end: that of a test whose subtests all pass.
type nodeCounts struct {
	// shown counts the failed cases and the suites around them.
	claimed, shown int
}

func (n *nodeCounts) read(comment string) {
	word, number, _ := strings.Cut(strings.TrimSpace(comment), " ")
	count, err := strconv.Atoi(number)
	switch {
	case err != nil:
	case word == "fail": // a test's own diagnostics come earlier, so the last one is Node's
		n.claimed = count
	case word == "cancelled":
		n.claimed += count
	}
}

func (n *nodeCounts) hidesFailure() bool { return n.claimed > n.shown }
