package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/report"
)

// The exit codes. A command that is not about a decision uses the first three
// for pass, fail and incomplete.
const (
	exitAllow  = 0
	exitReview = 1
	exitBlock  = 2
	exitError  = 3

	exitPass, exitFail, exitIncomplete = exitAllow, exitReview, exitBlock
)

// The values of --format.
const (
	formatText  = "text"
	formatJSON  = "json"
	formatJUnit = "junit"
	formatHTML  = "html"
)

// console is what a run tells its caller: the output, and the exit code that it has come to.
type console struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	env            environment
	format         string
	printed        bool
	exit           int
}

// exitIf makes the exit code at least as strict as code, if the condition holds.
func (c *console) exitIf(condition bool, code int) {
	if condition {
		c.exit = max(c.exit, code)
	}
}

func (c *console) exitFor(v decide.Verdict) {
	c.exitIf(v != decide.Allow, exitReview)
	c.exitIf(v == decide.Block, exitBlock)
}

type printable interface {
	WriteText(io.Writer, report.Style) error
}

// print writes a result that is its own JSON document.
func (c *console) print(result printable) error { return c.printAs(result, result) }

// printAs writes the document as JSON, or else the text, with a blank line after the result before it.
func (c *console) printAs(document any, text printable) error {
	if c.format == formatJSON {
		return report.WriteJSON(c.stdout, document)
	}
	if c.printed {
		fmt.Fprintln(c.stdout)
	}
	c.printed = true
	return text.WriteText(c.stdout, c.style())
}

// printLine writes the document as JSON, or else the line.
func (c *console) printLine(document any, line string) error {
	if c.format == formatJSON {
		return report.WriteJSON(c.stdout, document)
	}
	_, err := fmt.Fprintln(c.stdout, line)
	return err
}

// printVerdicts prints each verdict, and makes the exit code that of the strictest.
func (c *console) printVerdicts(verdicts []report.Report) (err error) {
	for _, v := range verdicts {
		c.exitFor(v.Decision.Verdict)
		err = errors.Join(err, c.printAs(v.Document(), v))
	}
	return err
}

func (c *console) isTerminal() bool {
	file, ok := c.stdout.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func (c *console) style() report.Style {
	return report.Style{Colour: c.isTerminal() && c.env.get("NO_COLOR") == "" && c.env.get("TERM") != "dumb"}
}

func (c *console) progress(line string) {
	c.clearBar()
	fmt.Fprintln(c.stderr, "sigil-ci:", report.InertLine(line))
}

func (c *console) printError(err error) {
	c.clearBar()
	seen := map[string]bool{}
	for line := range strings.Lines(strings.TrimSpace(err.Error())) {
		if line = report.InertLine(line); line != "" && !seen[line] {
			seen[line] = true
			fmt.Fprintln(c.stderr, "sigil-ci: error:", line)
		}
	}
	if next := hint.Of(err); next != "" {
		fmt.Fprintln(c.stderr, "sigil-ci: hint:", report.InertLine(next))
	}
}

const barWidth = 24

// columns is the width of the terminal that shows progress, or 0 if progress goes to a log.
func (c *console) columns() (width int) {
	if file, ok := c.stderr.(*os.File); ok && c.env.get("TERM") != "dumb" {
		width, _, _ = term.GetSize(int(file.Fd()))
	}
	return width
}

// showBar says that done of total steps are over, and what the next one is. A terminal gets one line
// that is redrawn, and a log gets a line a step.
func (c *console) showBar(done, total int, next string) {
	step, columns := fmt.Sprintf("%d/%d ", done+1, total), c.columns()
	if columns == 0 {
		c.progress(step + next)
		return
	}
	filled := barWidth * done / total
	line := []rune("[" + strings.Repeat("#", filled) + strings.Repeat("-", barWidth-filled) + "] " + step + report.InertLine(next))
	fmt.Fprint(c.stderr, "\r\x1b[K"+string(line[:min(len(line), columns-1)]))
}

// countOnBar is showBar for many short steps, of which a log gets every hundredth.
func (c *console) countOnBar(done, total int, last string) {
	switch {
	case done == total:
		c.clearBar()
	case c.columns() > 0 || done%100 == 0:
		c.showBar(done-1, total, last)
	}
}

func (c *console) clearBar() {
	if c.columns() > 0 {
		fmt.Fprint(c.stderr, "\r\x1b[K")
	}
}
