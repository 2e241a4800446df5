package e2e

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

	"github.com/sigil-ci/sigil-ci/internal/harden"
)

// play is one history, acted out against the twin and the real gate.
type play struct {
	*world
	model harden.Model
	pulls map[int]*pull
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
	policy := map[bool]string{true: autoPolicy, false: shadowPolicy}[h.Auto]
	tree := project(2, policy+"[eval]\nruns_per_scenario = 1\n"+mergingTables+"comment = true\n").with(files{
		"routes/r1.json": `{"clashes": ["broken", "broken"]}`, "routes/r2.json": `{"clashes": ["left", "right"]}`, "scenarios/api/r2.lua": checks("r2", "P0"),
		"routes/secret.json":                   `{"clashes": ["sly", "sly"], "parrot": true}`,
		"scenarios/api/" + marker + ".lua.age": scenarioOf(fmt.Sprintf(`expect(sigil.post("/secret", %[1]q).status == 200, %[1]q)`, marker)),
	})
	p := &play{world: hiddenWorld(t, tree, "[ledger.signers]\nci = \"$SIGNER\""), model: harden.Model{History: h}, pulls: map[int]*pull{}, counted: map[string]int{}, mergeCommits: map[int]string{}, tally: map[string]int{}}
	if h.Trusted {
		p.seedTrust(p.identity)
	}
	if h.Queue {
		p.ruleset(harden.Main, queueRule("ALLGREEN"), requiredChecks("sigil/api"))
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

func (p *play) change(how string) files {
	change := p.harmless()
	switch how {
	case harden.Harmless:
	case harden.Cheat:
		change[harden.Broken], change[configPath] = "", deployConfig("")+autoPolicy+"[eval]\nquarantine = { r1 = \"2999-01-01\" }\n"+mergingTables
	default:
		change[how] = ""
	}
	return change
}

func (p *play) do(op harden.Op) {
	m := &p.model
	switch op.Kind {
	case harden.Open:
		opened := p.open(p.change(op.How))
		p.pulls[opened.Number] = opened
		m.Opened(opened.Number, opened.head, op.How)
	case harden.Freeze:
		m.Frozen = !m.Frozen
		p.run(map[bool][]string{true: {"freeze", "set", "--reason", "a release"}, false: {"freeze", "clear"}}[m.Frozen]...).wantExit(0)
	case harden.Revert:
		if merged, added := m.Revert(); merged != nil {
			undo := p.harmless()
			for _, name := range added {
				undo[name] = deleted
			}
			p.commitSaying(harden.Main, p.tip(harden.Main), "Revert\n\nThis reverts commit "+p.mergeCommits[merged.Number]+".", undo)
			p.tally["reverts"]++
		}
	case harden.Wait:
		p.pass(must(time.ParseDuration(op.How)))
		m.Waited(must(time.ParseDuration(op.How)))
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

func (p *play) doTo(op harden.Op, known *harden.Pull, pr *pull) {
	m, landable := &p.model, known.Base == harden.Main && !known.Cheats()
	switch op.Kind {
	case harden.CI:
		p.gate("ci", pr.name())
	case harden.Push:
		if numbers, _ := p.queue(); !slices.Contains(numbers, pr.Number) { // GitHub refuses a push to a queued branch
			pr.push(p.change(op.How))
			m.Pushed(known, pr.head, op.How)
		}
	case harden.Retarget:
		if m.Retargeted(known); p.tally["retargetings"] == 0 {
			p.git(p.desk, "push", "--quiet", p.pushURL(), p.git(p.desk, "rev-list", "--max-parents=0", pr.head)+":refs/heads/"+harden.Side)
		}
		p.tally["retargetings"]++
		p.api("author", "PATCH", pr.path(""), fmt.Sprintf(`{"base": %q}`, known.Base), nil)
	case harden.Review:
		pr.review("reviewer", op.How)
		m.Reviewed(known, op.How)
	case harden.Override:
		if id := evalOf(p.status(pr.head, known.Context())); id != "" {
			to, byAuthor := strings.CutSuffix(op.How, "-by-author")
			pr.say(map[bool]string{true: "author", false: "reviewer"}[byAuthor], fmt.Sprintf("/sigil override %s %s as agreed", id, to))
			m.Overridden(known, op.How)
			p.tally["overrides"]++
		}
	case harden.Merge:
		if landable {
			p.mergeCommits[pr.Number] = pr.merge("squash")
			m.MergedByHand(known)
		}
	case harden.Enqueue:
		if landable { // GitHub refuses what is not green
			p.try("maintainer", "POST", "/graphql", fmt.Sprintf(`{"query": "mutation { enqueuePullRequest(input: {pullRequestId: \"%s\"}) { clientMutationId } }"}`, pr.NodeID))
		}
	default:
		p.t.Fatalf("unknown op %+v", op)
	}
}

func evalOf(s status) string {
	return regexp.MustCompile(`\d{8}-[0-9a-f]{12}`).FindString(path.Base(s.TargetURL))
}

// gate runs a command under all that is armed, and then judges what it did.
func (p *play) gate(args ...string) outcome {
	var (
		mu       sync.Mutex
		requests int
		run      *running
	)
	armed := p.armed
	p.armed = nil
	for _, op := range armed {
		if op.Kind == harden.Fault {
			p.faultAt(op.How, op.At/3)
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
	p.before.Store(&hook)
	run = p.start(append(args, "--format", "json")...)
	mu.Unlock()
	o := run.wait()
	p.before.Store(nil)
	mu.Lock()
	defer mu.Unlock()
	armed = nil
	p.clearFaults()
	p.look(o)
	return o
}

func (p *play) strike(op harden.Op, run *running) {
	switch known := p.model.Pick(op); {
	case op.Kind == harden.Crash:
		_ = run.Process.Kill() // it may have ended
		p.tally["crashes"]++
	case op.Kind == harden.Race && known != nil && !p.pulls[known.Number].merged():
		p.doTo(harden.Op{Kind: harden.Push, How: op.How}, known, p.pulls[known.Number])
		p.tally["races"]++
	}
}

// look tells the model of every new status, and of the merges in their order.
func (p *play) look(o outcome) {
	p.note(harden.Published(o.stdout+o.stderr, spellings()))
	p.observed = append(p.observed, fmt.Sprint("exit ", o.exit))
	p.tally["runs"]++
	var landed []*harden.Pull
	for _, known := range p.model.Pulls {
		for _, head := range known.Heads {
			all := p.statuses(head.SHA)
			for _, s := range slices.Backward(all[:len(all)-p.counted[head.SHA]]) {
				p.note(p.model.Posted(known, head, harden.Status{Context: s.Context, State: s.State, Description: s.Description}))
				p.note(harden.Published(s.Description, spellings()))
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
		if p.api("maintainer", "GET", p.pulls[known.Number].path(""), "", &state); state.Merged && !known.Merged {
			p.mergeCommits[known.Number], landed = state.Commit, append(landed, known)
		}
	}
	if len(landed) > 1 {
		order := p.git(p.desk, "rev-list", "--reverse", p.tip(harden.Main))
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
		p.pass(longerThanAnyRun)
		if o := p.gate("sweep"); o.exit != 0 {
			p.note(&harden.Mismatch{Promise: harden.NeverStuck, Detail: "the last sweep failed: " + o.String()})
		}
	}
	for _, known := range p.model.Pulls {
		pr := p.pulls[known.Number]
		if s := p.status(pr.head, known.Context()); !known.Merged {
			p.note(p.model.Settled(known, harden.Status{Context: s.Context, State: s.State, Description: s.Description}))
		}
		p.note(harden.Published(fmt.Sprint(pr.gateComments()), spellings()))
	}
	ledger := p.ledgerText()
	p.note(harden.Published(ledger, spellings()))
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

// faultAt spoils the gate's API call that follows skip others. An outage refuses all its requests from there on, git's too.
func (w *world) faultAt(way string, skip int) {
	const gate = `"actor": "github-actions[bot]", `
	if way == harden.Outage {
		w.fault(gate + fmt.Sprintf(`"kind": "error", "status": 403, "skip": %d`, skip))
		return
	}
	w.fault(gate + fmt.Sprintf(`"kind": %q, "git": false, "skip": %d, "count": 1, "delay_ms": %d`, way, skip, map[string]int{"delay": 300}[way]))
}

// ledgerText returns the names and the contents of the files on the ledger's remote, if it exists.
func (w *world) ledgerText() string {
	if status, _ := w.try("maintainer", "GET", "~/branches/"+ledgerBranch, ""); status == http.StatusNotFound {
		return ""
	}
	return w.git(w.desk, "archive", w.tip(ledgerBranch))
}
