package hardening

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/test/harden"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// setObstacle puts an obstacle in place, or lifts it, and tells the model. known is nil if no pull request is open.
func (p *play) setObstacle(known *harden.Pull, obstacle string, stands bool) {
	m := &p.model
	if known == nil && !harden.InRepository(obstacle) || m.Stands(known, obstacle) == stands {
		return
	}
	needsOwnFile := stands && (obstacle == harden.OpenThread || obstacle == harden.DyingBaseline)
	if needsOwnFile && (known == nil || known.Head().ChangesNothing()) {
		return
	}
	m.Set(known, obstacle, stands)
	switch {
	case obstacle == harden.RiskRule, obstacle == harden.PathTag:
		p.landRules()
	case obstacle == harden.Reader && stands:
		p.SetRole(stranger, "pull")
	case obstacle == harden.Reader:
		p.SetRole(stranger, "push")
	case obstacle == harden.DyingBaseline && stands:
		p.spared = p.pulls[known.Number]
		world.WriteFiles(p.T, filepath.Dir(world.ServicePath()), world.Files{p.exitSwitch: p.spared.ownFile()})
	case obstacle == harden.DyingBaseline:
		p.spared = nil
		if err := os.Remove(filepath.Join(filepath.Dir(world.ServicePath()), p.exitSwitch)); err != nil {
			p.T.Fatal(err)
		}
	case stands:
		p.pulls[known.Number].hold(obstacle)
	default:
		p.pulls[known.Number].lift(obstacle)
	}
}

// sparedHasLanded reports whether main holds the file that keeps a side up, which ends a dying baseline.
func (p *play) sparedHasLanded() bool {
	return p.spared != nil && p.Git(p.Desk, "ls-tree", p.Tip(harden.Main), p.spared.ownFile()) != ""
}

// ownFile returns a path that it adds, and no other pull request does. Later pushes leave the answer as it is.
func (pr *playedPull) ownFile() string {
	if pr.firstFile == "" {
		paths := slices.Sorted(maps.Keys(pr.files))
		pr.firstFile = paths[slices.IndexFunc(paths, func(path string) bool { return strings.HasPrefix(path, "src/") })]
	}
	return pr.firstFile
}

// landRules commits a config with the rules that now stand.
func (p *play) landRules() {
	config := p.config
	if p.model.Stands(nil, harden.RiskRule) {
		config += "[risk.path_rules]\nr3 = [\"src/**\"]\n"
	}
	if p.model.Stands(nil, harden.PathTag) {
		config += "[risk.tags]\n" + reservedTag + " = [\"src/**\"]\n"
	}
	p.Land(world.Files{world.ConfigPath: config})
}

var obstacleLabels = map[string]string{harden.HoldLabel: "do-not-merge", harden.RegoLabel: blockedLabel}

// Each hold has a login of its own, as any review by a person answers a request for theirs.
const (
	objectingBot    = "linter[bot]"
	requestedReview = `{"reviewers": ["expert"]}`
	threadStarter   = "colleague"
)

func (pr *playedPull) hold(obstacle string) {
	switch obstacle {
	case harden.WIPTitle:
		pr.API("maintainer", "PATCH", pr.Path(""), `{"title": "WIP: a change"}`, nil)
	case harden.HoldLabel, harden.RegoLabel:
		pr.API("maintainer", "POST", pr.Issue("/labels"), fmt.Sprintf(`{"labels": [%q]}`, obstacleLabels[obstacle]), nil)
	case harden.BotObjection:
		pr.Review(objectingBot, harden.Object)
	case harden.ReviewRequest:
		pr.API("maintainer", "POST", pr.Path("/requested_reviewers"), requestedReview, nil)
	case harden.OpenThread:
		pr.OpenThread(threadStarter, pr.ownFile())
	default:
		pr.T.Fatalf("unknown obstacle %q", obstacle)
	}
}

func (pr *playedPull) lift(obstacle string) {
	switch obstacle {
	case harden.WIPTitle:
		pr.API("maintainer", "PATCH", pr.Path(""), `{"title": "A change"}`, nil)
	case harden.HoldLabel, harden.RegoLabel:
		pr.API("maintainer", "DELETE", pr.Issue("/labels/"+obstacleLabels[obstacle]), "", nil)
	case harden.BotObjection:
		pr.Review(objectingBot, harden.Approve) // the model knows that this turns nothing green
	case harden.ReviewRequest:
		pr.API("maintainer", "DELETE", pr.Path("/requested_reviewers"), requestedReview, nil)
	case harden.OpenThread:
		pr.ResolveThread(threadStarter)
	}
}

var otherChecks = map[string]struct {
	name  string
	isRun bool
}{
	harden.OptionalStatus: {"lint", false}, harden.OptionalRun: {"scan", true},
	harden.IgnoredStatus: {"coverage-total", false}, harden.IgnoredRun: {"coverage-patch", true},
	harden.RequiredStatus: {requiredCheck, false}, harden.RequiredRun: {requiredCheck, true},
}

func isOtherCheck(name string) bool {
	for _, check := range otherChecks {
		if check.name == name {
			return true
		}
	}
	return false
}

// report posts another tool's status or check run.
func (p *play) report(commit, how string, state harden.CheckState) {
	check := otherChecks[how]
	if !check.isRun {
		p.Check(commit, check.name, string(state))
		return
	}
	progress := fmt.Sprintf(`"status": "completed", "conclusion": %q`, state)
	if state == harden.Running {
		progress = `"status": "in_progress"`
	}
	body := fmt.Sprintf(`{"name": %q, "head_sha": %q, %s}`, check.name, commit, progress)
	p.PostWithToken(p.checksToken, "~/check-runs", body)
}
