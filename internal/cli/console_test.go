package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/report"
)

// note is a result with one line of text.
type note struct {
	Text string `json:"text"`
}

func (n note) WriteText(w io.Writer, _ report.Style) error {
	_, err := fmt.Fprintln(w, n.Text)
	return err
}

func bufferedConsole(format string) (c *console, stdout, stderr *bytes.Buffer) {
	stdout, stderr = &bytes.Buffer{}, &bytes.Buffer{}
	return &console{stdout: stdout, stderr: stderr, env: environmentOf(nil), format: format}, stdout, stderr
}

func TestResultsAreSetApartAsTextAndOneToALineAsJSON(t *testing.T) {
	for format, want := range map[string]string{formatText: "a\n\nb\n", formatJSON: `{"text":"a"}` + "\n" + `{"text":"b"}` + "\n"} {
		c, stdout, _ := bufferedConsole(format)
		if err := errors.Join(c.print(note{"a"}), c.print(note{"b"})); err != nil || stdout.String() != want {
			t.Errorf("%s: got %q, %v; want %q", format, stdout, err, want)
		}
	}
}

func TestTheStrictestVerdictGivesTheExitCode(t *testing.T) {
	for _, tc := range []struct {
		verdicts []decide.Verdict
		want     int
	}{
		{[]decide.Verdict{decide.Allow}, 0},
		{[]decide.Verdict{decide.Review, decide.Allow}, 1},
		{[]decide.Verdict{decide.Undecided}, 1},
		{[]decide.Verdict{decide.Allow, decide.Block, decide.Review}, 2},
	} {
		c, _, _ := bufferedConsole(formatText)
		for _, v := range tc.verdicts {
			c.exitFor(v)
		}
		if c.exit != tc.want {
			t.Errorf("%v exits with %d, want %d", tc.verdicts, c.exit, tc.want)
		}
	}
}

func TestAnErrorIsPrintedOnceWithItsHintAndNoControlCodes(t *testing.T) {
	c, stdout, stderr := bufferedConsole(formatText)
	c.printError(hint.With(errors.Join(errors.New("one"), errors.New("one"), errors.New("two\x1b[2J")), "try again"))
	lines := strings.Split(strings.TrimSpace(stderr.String()), "\n")
	if len(lines) != 3 || lines[0] != "sigil-ci: error: one" || lines[2] != "sigil-ci: hint: try again" {
		t.Errorf("printed %q", lines)
	}
	if strings.Contains(stderr.String(), "\x1b") || stdout.Len() > 0 {
		t.Errorf("stdout %q, stderr %q", stdout, stderr)
	}
}

func TestALogGetsEveryHundredthOfManySteps(t *testing.T) {
	c, _, stderr := bufferedConsole(formatText)
	for done := 1; done <= 300; done++ {
		c.countOnBar(done, 300, "step")
	}
	if want := "sigil-ci: 100/300 step\nsigil-ci: 200/300 step\n"; stderr.String() != want {
		t.Errorf("logged %q, want %q", stderr, want)
	}
}
