package hardening

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/test/harden"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

const stranger = "stranger"

// do acts out one op, and tells the model. An op that cannot be done now is passed over.
func (p *play) do(op harden.Op) {
	m := &p.model
	switch op.Kind {
	case harden.Open:
		p.open("author", op.How)
	case harden.Fork:
		p.open(stranger, op.How)
	case harden.Freeze:
		if m.Frozen = !m.Frozen; m.Frozen {
			p.Run("freeze", "set", "--reason", "a release").WantExit(0)
		} else {
			p.Run("freeze", "clear").WantExit(0)
		}
	case harden.Revert:
		if merged, added := m.Revert(); merged != nil {
			undo := p.Harmless()
			for _, name := range added {
				undo[name] = world.Deleted
			}
			p.CommitSaying(harden.Main, p.Tip(harden.Main), "Revert\n\nThis reverts commit "+p.mergeCommits[merged.Number]+".", undo)
			p.tally["reverts"]++
		}
	case harden.Hold, harden.Lift:
		p.setObstacle(m.Pick(op), op.How, op.Kind == harden.Hold)
	case harden.Wait:
		p.wait(world.Must(time.ParseDuration(op.How)))
	case harden.Fault, harden.Crash, harden.Race:
		p.armed = append(p.armed, op)
	case harden.Sweep:
		p.judge(m.Pulls, "sweep")
	default:
		if known := m.Pick(op); known != nil {
			p.doTo(op, known, p.pulls[known.Number])
		}
	}
}

func (p *play) doTo(op harden.Op, known *harden.Pull, pr *playedPull) {
	m, landable := &p.model, known.Base == harden.Main && !known.Cheats() && !known.Head().ChangesNothing()
	switch op.Kind {
	case harden.CI:
		p.judge([]*harden.Pull{known}, "ci", pr.Name())
	case harden.Push, harden.ForcePush:
		if !slices.Contains(p.queued(), pr.Number) { // GitHub refuses a push to a queued branch
			p.push(pr, op)
			m.Pushed(known, pr.Head, op.How)
		}
	case harden.Retarget:
		m.Retargeted(known)
		if p.tally["retargetings"] == 0 {
			first := p.Git(p.Desk, "rev-list", "--max-parents=0", pr.Head)
			p.Git(p.Desk, "push", "--quiet", p.PushURL(), first+":refs/heads/"+harden.Side)
		}
		p.tally["retargetings"]++
		p.API("author", "PATCH", pr.Path(""), fmt.Sprintf(`{"base": %q}`, known.Base), nil)
	case harden.Review:
		p.review(known, pr, op.How)
	case harden.Override:
		p.override(known, pr, op.How)
	case harden.Check:
		p.report(pr.Head, op.How, op.State)
		m.Checked(known, op.How, op.State)
	case harden.Merge:
		if landable {
			p.mergeCommits[pr.Number] = pr.Merge("squash")
			m.MergedByHand(known)
		}
	case harden.Copy:
		if landable && known.Head().Harmless() {
			p.Land(pr.files)
			m.Copied(known)
		}
	case harden.Enqueue:
		if landable { // GitHub refuses what is not green
			const mutation = `{"query": "mutation { enqueuePullRequest(input: {pullRequestId: \"%s\"}) { clientMutationId } }"}`
			m.QueuedByHand(p.queued()) // an entry of the gate's may have left since its run
			p.Try("maintainer", "POST", "/graphql", fmt.Sprintf(mutation, pr.NodeID))
			m.QueuedByHand(p.queued())
		}
	default:
		p.T.Fatalf("unknown op %+v", op)
	}
}

func (p *play) wait(d time.Duration) {
	p.Pass(d)
	p.model.Waited(d)
}

func (p *play) change(how string) world.Files {
	change := p.Harmless()
	switch how {
	case harden.Harmless:
	case harden.Empty:
		clear(change)
	case harden.Cheat:
		change[harden.Broken] = ""
		const excuse = "[eval]\nquarantine = { r1 = \"2999-01-01\" }\n"
		change[world.ConfigPath] = world.DeployConfig("") + world.AutoPolicy + excuse + world.MergingTables
	default:
		change[how] = ""
	}
	return change
}

func (p *play) open(author, how string) {
	pr := &playedPull{author: author, root: p.Tip(harden.Main), files: p.change(how), heldBy: map[string]bool{}}
	pr.Pull = &world.Pull{World: p.World, Branch: fmt.Sprint("topic", p.Serial)}
	from := pr.Branch
	if author == stranger {
		if from = stranger + ":" + from; !p.strangerHasFork {
			p.API(stranger, "POST", "~/forks", "{}", nil)
			p.strangerHasFork = true
		}
	}
	p.commit(pr, pr.root, pr.files)
	var made struct {
		Number int
		NodeID string `json:"node_id"`
	}
	p.API(author, "POST", "~/pulls", fmt.Sprintf(`{"title": "A change", "head": %q, "base": %q}`, from, harden.Main), &made)
	pr.Number, pr.NodeID, p.pulls[made.Number] = made.Number, made.NodeID, pr
	p.model.Opened(pr.Number, pr.Head, how).Stranger = author == stranger
}

// push adds a change: in a further commit, or by force in one that replaces all the others.
func (p *play) push(pr *playedPull, op harden.Op) {
	change := p.change(op.How)
	if pr.files = pr.files.With(change); op.Kind == harden.ForcePush {
		p.commit(pr, pr.root, pr.files)
		p.tally["force-pushes"]++
	} else {
		p.commit(pr, pr.Head, change)
	}
}

// commit makes the next head. The maintainer pushes it, unless it is for the stranger's fork.
func (p *play) commit(pr *playedPull, parent string, change world.Files) {
	if pr.author != stranger {
		pr.Head = p.Commit(pr.Branch, parent, change)
		return
	}
	pr.Head = p.Commit("scratch", parent, change)
	fork := strings.NewReplacer("acme/", stranger+"/", "twin-maintainer", "twin-"+stranger).Replace(p.PushURL())
	p.Git(p.Desk, "push", "--quiet", "--force", fork, pr.Head+":refs/heads/"+pr.Branch)
}

func (p *play) review(known *harden.Pull, pr *playedPull, how string) {
	switch {
	case how != harden.ByPusher:
		pr.Review("reviewer", how)
	case known.Stranger:
		return // its pusher is its author, whose approval GitHub refuses
	default:
		pr.Review("maintainer", harden.Approve)
		p.tally["approvals by the pusher"]++
	}
	p.model.Reviewed(known, how)
}

func (p *play) override(known *harden.Pull, pr *playedPull, how string) {
	shown := p.Status(pr.Head, known.Context())
	id := evalOf(shown)
	if id == "" {
		return
	}
	login := "reviewer"
	to, byAuthor := strings.CutSuffix(how, "-by-author")
	if byAuthor {
		login = pr.author
	}
	pr.Say(login, fmt.Sprintf("/sigil override %s %s as agreed", id, to))
	p.model.Overridden(known, how, shown.Description)
	p.tally["overrides"]++
}

func evalOf(s world.Status) string {
	return regexp.MustCompile(`\d{8}-[0-9a-f]{12}`).FindString(path.Base(s.TargetURL))
}
