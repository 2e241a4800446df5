package cli

import (
	"fmt"
	"sync"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/record/history"
	"github.com/sigil-ci/sigil-ci/internal/report"
)

// slowChange is how long a change may take before a log gets its stages too.
const slowChange = time.Minute

// backtestProgress names each change. One can take many minutes, so it also says what that one is doing.
type backtestProgress struct {
	out     *console
	service string

	mu      sync.Mutex
	current *changeInProgress
}

type changeInProgress struct {
	done, total int
	commit      string
	// stage is the latest, and showsStages is true once each is shown as it begins.
	stage       string
	showsStages bool
}

func (p *backtestProgress) change(done, total int, step history.Step) {
	p.mu.Lock()
	defer p.mu.Unlock()
	c := &changeInProgress{done: done, total: total, commit: report.Short(step.Commit), showsStages: p.out.columns() > 0}
	p.current = c
	p.show(step.Subject)
	time.AfterFunc(slowChange, func() { p.provesSlow(c) })
}

// provesSlow shows the stage that a change is in, as the next may be long in coming.
func (p *backtestProgress) provesSlow(c *changeInProgress) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.current == c && !c.showsStages {
		c.showsStages = true
		p.showStage()
	}
}

func (p *backtestProgress) stage(line string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.current != nil {
		p.current.stage = line
		p.showStage()
	}
}

func (p *backtestProgress) end() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.current = nil
	p.out.clearBar()
}

func (p *backtestProgress) showStage() {
	if c := p.current; c.showsStages && c.stage != "" {
		p.show("(" + c.stage + ")")
	}
}

func (p *backtestProgress) show(text string) {
	c := p.current
	p.out.showBar(c.done, c.total, fmt.Sprintf("%s %s %s", p.service, c.commit, text))
}
