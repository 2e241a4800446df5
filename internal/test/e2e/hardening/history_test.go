package hardening

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
	"github.com/sigil-ci/sigil-ci/internal/test/harden"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// play is one history, acted out against the twin and the real gate.
type play struct {
	*world.World
	model harden.Model
	pulls map[int]*playedPull
	// config is main's before any rule is added, and checksToken that of another tool's workflow.
	config, checksToken string
	// exitSwitch names the file that makes sides exit, and spared is the pull request whose own sides do not.
	exitSwitch      string
	spared          *playedPull
	strangerHasFork bool
	// armed are the faults, crashes and races that wait for the gate's next run.
	armed []harden.Op
	// counted is how many of each commit's statuses have been judged.
	counted map[string]int
	// reports are the evals that green statuses link to, and mergeCommits what merges made, by pull request.
	reports      []string
	mergeCommits map[int]string
	observed     []string
	tally        map[string]int
	mismatch     *harden.Mismatch
}

// playedPull is a pull request, with what it takes to act on it later.
type playedPull struct {
	*world.Pull
	author string
	// root is the commit that it branched from, and files all that it changes.
	root      string
	files     world.Files
	firstFile string
	// heldBy holds the obstacles that have been all that kept the gate from landing it.
	heldBy map[string]bool
}

func playHistory(t testing.TB, h harden.History) *play {
	p := &play{
		model: harden.Model{History: h}, pulls: map[int]*playedPull{}, exitSwitch: rand.Text(),
		counted: map[string]int{}, mergeCommits: map[int]string{}, tally: map[string]int{},
	}
	p.setUp(t)
	for _, op := range h.Ops {
		p.do(op)
		if p.mismatch != nil {
			return p
		}
	}
	p.finish()
	return p
}

func (p *play) note(m *harden.Mismatch) { p.mismatch = cmp.Or(p.mismatch, m) }

// gate runs a command under all that is armed, and then judges what it did.
func (p *play) gate(args ...string) world.Outcome {
	var (
		mu       sync.Mutex
		requests int
		run      *e2e.Running
	)
	if p.sparedHasLanded() {
		p.setObstacle(nil, harden.DyingBaseline, false)
	}
	p.model.QueuedByHand(p.queued())
	armed := p.armed
	p.armed = nil
	for _, op := range armed {
		if op.Kind == harden.Fault {
			faultAt(p.World, op.How, op.At/3)
		}
	}
	hook := func(r *http.Request) {
		if !isGates(r) {
			return
		}
		mu.Lock()
		defer mu.Unlock()
		for _, op := range armed {
			if op.At == requests {
				p.strike(op, run)
			}
		}
		requests++
	}
	mu.Lock()
	p.Before.Store(&hook)
	run = e2e.Start(p.World, append(args, "--format", "json")...)
	mu.Unlock()
	o := run.Finish()
	p.Before.Store(nil)
	mu.Lock()
	defer mu.Unlock()
	armed = nil
	p.ClearFaults()
	p.look(o)
	return o
}

func (p *play) strike(op harden.Op, run *e2e.Running) {
	switch known := p.model.Pick(op); {
	case op.Kind == harden.Crash:
		_ = run.Process.Kill() // it may have ended
		p.tally["crashes"]++
	case op.Kind == harden.Race && known != nil && !p.pulls[known.Number].Merged():
		p.doTo(harden.Op{Kind: harden.Push, How: op.How}, known, p.pulls[known.Number])
		p.tally["races"]++
	}
}

func (p *play) queued() (numbers []int) {
	if p.model.Queue {
		numbers, _ = p.Queue()
	}
	return numbers
}

// look tells the model of every new status, of the merges in their order, and of the queue.
func (p *play) look(o world.Outcome) {
	p.note(harden.Published(o.Stdout+o.Stderr, world.Spellings()))
	p.observed = append(p.observed, fmt.Sprint("exit ", o.Exit))
	p.tally["runs"]++
	p.model.Ran()
	if p.sparedHasLanded() {
		p.model.RevivedBy(p.spared.Number)
		p.setObstacle(nil, harden.DyingBaseline, false)
	}
	var landed []*harden.Pull
	for _, known := range p.model.Pulls {
		for _, head := range known.Heads {
			all := p.Statuses(head.SHA)
			for _, s := range slices.Backward(all[:len(all)-p.counted[head.SHA]]) {
				if isOtherCheck(s.Context) {
					continue
				}
				p.note(p.model.Posted(known, head, harden.Status{Context: s.Context, State: s.State, Description: s.Description}))
				p.note(harden.Published(s.Description, world.Spellings()))
				p.observed = append(p.observed, fmt.Sprint(known.Number, " ", s.State, " ", s.Description))
				if p.tally[s.State+" statuses"]++; s.State == "success" {
					p.reports = append(p.reports, evalOf(s))
				}
			}
			p.counted[head.SHA] = len(all)
		}
		var state struct {
			Merged bool
			Commit string `json:"merge_commit_sha"`
		}
		p.API("maintainer", "GET", p.pulls[known.Number].Path(""), "", &state)
		if state.Merged && !known.Merged {
			p.mergeCommits[known.Number], landed = state.Commit, append(landed, known)
		}
	}
	if len(landed) > 1 {
		order := p.Git(p.Desk, "rev-list", "--reverse", p.Tip(harden.Main))
		slices.SortFunc(landed, func(a, b *harden.Pull) int {
			return strings.Index(order, p.mergeCommits[a.Number]) - strings.Index(order, p.mergeCommits[b.Number])
		})
	}
	for _, known := range landed {
		p.note(p.model.Landed(known))
		p.observed = append(p.observed, fmt.Sprint(known.Number, " landed"))
		p.tallyLanding(known)
	}
	p.note(p.model.Queued(p.queued()))
}

func (p *play) tallyLanding(known *harden.Pull) {
	p.tally["merges by the gate or its queue"]++
	for obstacle := range p.pulls[known.Number].heldBy {
		p.tally["merged after "+obstacle]++
	}
	if known.Head().FailsIgnoredCheck() {
		p.tally["merged past an ignored check"]++
	}
}

// judge runs the gate on some pull requests. If nothing disturbs it, what alone held each of them is tallied once.
func (p *play) judge(pulls []*harden.Pull, args ...string) world.Outcome {
	undisturbed := len(p.armed) == 0
	o := p.gate(args...)
	for _, known := range pulls {
		heldBy := p.pulls[known.Number].heldBy
		if obstacle, held := p.model.HeldBy(known); held && undisturbed && !heldBy[obstacle] {
			heldBy[obstacle] = true
			p.tally["held by "+obstacle]++
		}
	}
	return o
}

// finish lets the time of any dead run and any retry's pause pass, and sweeps once.
func (p *play) finish() {
	p.armed = nil
	if p.model.Pick(harden.Op{}) != nil {
		p.wait(max(longerThanAnyRun, p.model.RetryPause()))
		if o := p.judge(p.model.Pulls, "sweep"); o.Exit != 0 {
			p.note(&harden.Mismatch{Promise: harden.NeverStuck, Detail: "the last sweep failed: " + o.String()})
		}
	}
	for _, known := range p.model.Pulls {
		pr := p.pulls[known.Number]
		if s := p.Status(pr.Head, known.Context()); !known.Merged {
			p.note(p.model.Settled(known, harden.Status{Context: s.Context, State: s.State, Description: s.Description}))
		}
		p.note(harden.Published(fmt.Sprint(pr.GateComments()), world.Spellings()))
	}
	ledger := p.LedgerText()
	p.note(harden.Published(ledger, world.Spellings()))
	for _, id := range p.reports {
		if !strings.Contains(ledger, `"eval_id":"`+id+`"`) {
			p.note(&harden.Mismatch{Promise: harden.FailClosed, Detail: "a status is green, and the ledger lacks its eval " + id})
		}
	}
}

// longerThanAnyRun is past the sum of the default time-outs, with coverage off and no [[checks]].
const longerThanAnyRun = 40 * time.Minute

// isGates tells the gate's requests from those of the test's people.
func isGates(r *http.Request) bool {
	_, password, _ := r.BasicAuth()
	return strings.Contains(r.Header.Get("Authorization")+password, "ghs_")
}
