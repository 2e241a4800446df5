package hardening

import (
	"cmp"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/e2e"
	"github.com/sigil-ci/sigil-ci/internal/harden"
)

// play is one history, acted out against the twin and the real gate.
type play struct {
	*e2e.World
	model harden.Model
	pulls map[int]*e2e.Pull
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

func playHistory(t testing.TB, h harden.History) *play {
	policy := map[bool]string{true: e2e.AutoPolicy, false: e2e.ShadowPolicy}[h.Auto]
	tree := e2e.Project(2, policy+"[eval]\nruns_per_scenario = 1\n"+e2e.MergingTables+"comment = true\n").With(e2e.Files{
		"routes/r1.json": `{"clashes": ["broken", "broken"]}`, "routes/r2.json": `{"clashes": ["left", "right"]}`, "scenarios/api/r2.lua": e2e.Checks("r2", "P0"),
		"routes/secret.json":                       `{"clashes": ["sly", "sly"], "parrot": true}`,
		"scenarios/api/" + e2e.Marker + ".lua.age": e2e.ScenarioOf(fmt.Sprintf(`expect(sigil.post("/secret", %[1]q).status == 200, %[1]q)`, e2e.Marker)),
	})
	p := &play{World: e2e.HiddenWorld(t, tree, "[ledger.signers]\nci = \"$SIGNER\""), model: harden.Model{History: h}, pulls: map[int]*e2e.Pull{}, counted: map[string]int{}, mergeCommits: map[int]string{}, tally: map[string]int{}}
	if h.Trusted {
		p.SeedTrust(p.Identity)
	}
	if h.Queue {
		p.Ruleset(harden.Main, e2e.QueueRule("ALLGREEN"), e2e.RequiredChecks("sigil/api"))
	}
	for _, op := range h.Ops {
		if p.do(op); p.mismatch != nil {
			return p
		}
	}
	p.finish()
	return p
}

func (p *play) note(m *harden.Mismatch) { p.mismatch = cmp.Or(p.mismatch, m) }

func (p *play) change(how string) e2e.Files {
	change := p.Harmless()
	switch how {
	case harden.Harmless:
	case harden.Cheat:
		change[harden.Broken], change[e2e.ConfigPath] = "", e2e.DeployConfig("")+e2e.AutoPolicy+"[eval]\nquarantine = { r1 = \"2999-01-01\" }\n"+e2e.MergingTables
	default:
		change[how] = ""
	}
	return change
}

func (p *play) do(op harden.Op) {
	m := &p.model
	switch op.Kind {
	case harden.Open:
		opened := p.Open(p.change(op.How))
		p.pulls[opened.Number] = opened
		m.Opened(opened.Number, opened.Head, op.How)
	case harden.Freeze:
		m.Frozen = !m.Frozen
		p.Run(map[bool][]string{true: {"freeze", "set", "--reason", "a release"}, false: {"freeze", "clear"}}[m.Frozen]...).WantExit(0)
	case harden.Revert:
		if merged, added := m.Revert(); merged != nil {
			undo := p.Harmless()
			for _, name := range added {
				undo[name] = e2e.Deleted
			}
			p.CommitSaying(harden.Main, p.Tip(harden.Main), "Revert\n\nThis reverts commit "+p.mergeCommits[merged.Number]+".", undo)
			p.tally["reverts"]++
		}
	case harden.Wait:
		p.Pass(e2e.Must(time.ParseDuration(op.How)))
		m.Waited(e2e.Must(time.ParseDuration(op.How)))
	case harden.Fault, harden.Crash, harden.Race:
		p.armed = append(p.armed, op)
	case harden.Sweep:
		p.gate("sweep")
	default:
		if known := m.Pick(op); known != nil {
			p.doTo(op, known, p.pulls[known.Number])
		}
	}
}

func (p *play) doTo(op harden.Op, known *harden.Pull, pr *e2e.Pull) {
	m, landable := &p.model, known.Base == harden.Main && !known.Cheats()
	switch op.Kind {
	case harden.CI:
		p.gate("ci", pr.Name())
	case harden.Push:
		if numbers, _ := p.Queue(); !slices.Contains(numbers, pr.Number) { // GitHub refuses a push to a queued branch
			pr.Push(p.change(op.How))
			m.Pushed(known, pr.Head, op.How)
		}
	case harden.Retarget:
		if m.Retargeted(known); p.tally["retargetings"] == 0 {
			p.Git(p.Desk, "push", "--quiet", p.PushURL(), p.Git(p.Desk, "rev-list", "--max-parents=0", pr.Head)+":refs/heads/"+harden.Side)
		}
		p.tally["retargetings"]++
		p.API("author", "PATCH", pr.Path(""), fmt.Sprintf(`{"base": %q}`, known.Base), nil)
	case harden.Review:
		pr.Review("reviewer", op.How)
		m.Reviewed(known, op.How)
	case harden.Override:
		if id := evalOf(p.Status(pr.Head, known.Context())); id != "" {
			to, byAuthor := strings.CutSuffix(op.How, "-by-author")
			pr.Say(map[bool]string{true: "author", false: "reviewer"}[byAuthor], fmt.Sprintf("/sigil override %s %s as agreed", id, to))
			m.Overridden(known, op.How)
			p.tally["overrides"]++
		}
	case harden.Merge:
		if landable {
			p.mergeCommits[pr.Number] = pr.Merge("squash")
			m.MergedByHand(known)
		}
	case harden.Enqueue:
		if landable { // GitHub refuses what is not green
			p.Try("maintainer", "POST", "/graphql", fmt.Sprintf(`{"query": "mutation { enqueuePullRequest(input: {pullRequestId: \"%s\"}) { clientMutationId } }"}`, pr.NodeID))
		}
	default:
		p.T.Fatalf("unknown op %+v", op)
	}
}

func evalOf(s e2e.Status) string {
	return regexp.MustCompile(`\d{8}-[0-9a-f]{12}`).FindString(path.Base(s.TargetURL))
}

// gate runs a command under all that is armed, and then judges what it did.
func (p *play) gate(args ...string) e2e.Outcome {
	var (
		mu       sync.Mutex
		requests int
		run      *e2e.Running
	)
	armed := p.armed
	p.armed = nil
	for _, op := range armed {
		if op.Kind == harden.Fault {
			p.FaultAt(op.How, op.At/3)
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
	run = p.Start(append(args, "--format", "json")...)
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

// look tells the model of every new status, and of the merges in their order.
func (p *play) look(o e2e.Outcome) {
	p.note(harden.Published(o.Stdout+o.Stderr, e2e.Spellings()))
	p.observed = append(p.observed, fmt.Sprint("exit ", o.Exit))
	p.tally["runs"]++
	var landed []*harden.Pull
	for _, known := range p.model.Pulls {
		for _, head := range known.Heads {
			all := p.Statuses(head.SHA)
			for _, s := range slices.Backward(all[:len(all)-p.counted[head.SHA]]) {
				p.note(p.model.Posted(known, head, harden.Status{Context: s.Context, State: s.State, Description: s.Description}))
				p.note(harden.Published(s.Description, e2e.Spellings()))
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
		if p.API("maintainer", "GET", p.pulls[known.Number].Path(""), "", &state); state.Merged && !known.Merged {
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
		p.tally["merges by the gate or its queue"]++
	}
}

// finish lets any dead run's time pass, and sweeps once.
func (p *play) finish() {
	p.armed = nil
	if p.model.Pick(harden.Op{}) != nil {
		p.Pass(longerThanAnyRun)
		if o := p.gate("sweep"); o.Exit != 0 {
			p.note(&harden.Mismatch{Promise: harden.NeverStuck, Detail: "the last sweep failed: " + o.String()})
		}
	}
	for _, known := range p.model.Pulls {
		pr := p.pulls[known.Number]
		if s := p.Status(pr.Head, known.Context()); !known.Merged {
			p.note(p.model.Settled(known, harden.Status{Context: s.Context, State: s.State, Description: s.Description}))
		}
		p.note(harden.Published(fmt.Sprint(pr.GateComments()), e2e.Spellings()))
	}
	ledger := p.LedgerText()
	p.note(harden.Published(ledger, e2e.Spellings()))
	for _, id := range p.reports {
		if !strings.Contains(ledger, `"eval_id":"`+id+`"`) {
			p.note(&harden.Mismatch{Promise: harden.FailClosed, Detail: "a status is green, and the ledger lacks its eval " + id})
		}
	}
}

// longerThanAnyRun is past the sum of the default time-outs.
const longerThanAnyRun = 40 * time.Minute

// isGates tells the gate's requests from those of the test's people.
func isGates(r *http.Request) bool {
	_, password, _ := r.BasicAuth()
	return strings.Contains(r.Header.Get("Authorization")+password, "ghs_")
}
