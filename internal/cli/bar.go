package cli

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/sigil-ci/sigil-ci/internal/report"
)

const barWidth = 24

// bar shows how far long work has come: one line that is redrawn on a terminal, and a line a step in a log.
type bar struct {
	in *invocation
	// columns is 0 in a log.
	columns int
}

func (in *invocation) newBar() bar {
	b := bar{in: in}
	if file, ok := in.Stderr.(*os.File); ok && in.getenv("TERM") != "dumb" {
		b.columns, _, _ = term.GetSize(int(file.Fd()))
	}
	return b
}

// show says that done of total steps are over, and what the next one is.
func (b bar) show(done, total int, next string) {
	if b.columns == 0 {
		b.in.progress(fmt.Sprintf("%d/%d %s", done+1, total, next))
		return
	}
	filled := barWidth * done / total
	line := []rune(fmt.Sprintf("[%s%s] %d/%d %s", strings.Repeat("#", filled), strings.Repeat("-", barWidth-filled), done+1, total, report.InertLine(next)))
	fmt.Fprint(b.in.Stderr, "\r\x1b[K"+string(line[:min(len(line), b.columns-1)]))
}

// count is show for many short steps, of which a log gets every hundredth.
func (b bar) count(done, total int, last string) {
	switch {
	case done == total:
		b.clear()
	case b.columns > 0 || done%100 == 0:
		b.show(done-1, total, last)
	}
}

func (b bar) clear() {
	if b.columns > 0 {
		fmt.Fprint(b.in.Stderr, "\r\x1b[K")
	}
}
