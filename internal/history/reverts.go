package history

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/gitrepo"
)

// Landing is one change as it arrived on a branch.
type Landing struct {
	// PR is its pull request, or 0 if that is not known.
	PR     int
	Commit string
	// Others are the further commits that arrived with it, newest first.
	Others []string
}

func (l Landing) includes(prefix string) bool {
	has := func(commit string) bool { return strings.HasPrefix(commit, prefix) }
	return has(l.Commit) || slices.ContainsFunc(l.Others, has)
}

// Revert is the commit that undid a landing.
type Revert struct {
	Commit string
	At     time.Time
}

var (
	revertsCommit = regexp.MustCompile(`(?i)\bThis reverts commit ([0-9a-f]{7,64})\b`)
	revertsPull   = regexp.MustCompile(`(?im)^\W*Reverts ([\w.-]+/[\w.-]+)?#(\d+)\b`)
	// A revert of a squashed change quotes its subject, which ends in its number.
	revertSubject = regexp.MustCompile(`^Revert ".*\(#(\d+)\)"`)
	revertBranch  = regexp.MustCompile(`^(?:Merge pull request #\d+ from [\w.-]+/)?revert-(\d+)-`)
)

// claims reports whether a commit message, or a pull request's branch or body,
// says that it reverts the landing.
func claims(text, repository string, l Landing) bool {
	for _, m := range revertsCommit.FindAllStringSubmatch(text, -1) {
		if l.includes(strings.ToLower(m[1])) {
			return true
		}
	}
	number := strconv.Itoa(l.PR)
	for _, m := range revertsPull.FindAllStringSubmatch(text, -1) {
		if m[2] == number && (m[1] == "" || repository == "" || strings.EqualFold(m[1], repository)) {
			return true
		}
	}
	return slices.ContainsFunc([]*regexp.Regexp{revertSubject, revertBranch}, func(pattern *regexp.Regexp) bool {
		m := pattern.FindStringSubmatch(text)
		return m != nil && m[1] == number
	})
}

func mentionsRevert(text string) bool { return strings.Contains(strings.ToLower(text), "revert") }

// FindReverts searches the commits in since..tip for reverts of the landings, and
// returns them by the landing's commit. A revert either says what it reverts or,
// when a squash has lost that, makes exactly the opposite change.
func FindReverts(ctx context.Context, repo *gitrepo.Repo, repository string, landings []Landing, since, tip string) (map[string]Revert, error) {
	found := map[string]Revert{}
	if len(landings) == 0 || since == tip {
		return found, nil
	}
	commits, err := repo.Log(ctx, []string{tip, "^" + since})
	if err != nil {
		return nil, err
	}
	opposites, err := oppositeChanges(ctx, repo, landings, firstParents(commits, tip))
	if err != nil {
		return nil, err
	}
	for _, c := range slices.Backward(commits) {
		suspects := opposites[c.ID]
		if mentionsRevert(c.Message) {
			suspects = append(suspects, slices.DeleteFunc(slices.Clone(landings), func(l Landing) bool { return !claims(c.Message, repository, l) })...)
		}
		for _, l := range suspects {
			if _, known := found[l.Commit]; known {
				continue
			}
			// A commit that came with the landing, or before it, cannot have undone it.
			earlier, err := repo.IsAncestor(ctx, c.ID, l.Commit)
			if err != nil {
				return nil, err
			}
			if !earlier {
				found[l.Commit] = Revert{c.ID, c.Committed}
			}
		}
	}
	return found, nil
}

// firstParents returns the change that each step of the branch itself made.
func firstParents(commits []gitrepo.LogEntry, tip string) []gitrepo.Span {
	parents := parentsOf(commits)
	var spans []gitrepo.Span
	for at := tip; len(parents[at]) > 0; at = parents[at][0] {
		spans = append(spans, gitrepo.Span{From: parents[at][0], To: at})
	}
	return spans
}

func parentsOf(commits []gitrepo.LogEntry) map[string][]string {
	parents := map[string][]string{}
	for _, c := range commits {
		parents[c.ID] = c.Parents
	}
	return parents
}

// oppositeChanges maps each step to the landings whose change it exactly undoes.
func oppositeChanges(ctx context.Context, repo *gitrepo.Repo, landings []Landing, steps []gitrepo.Span) (map[string][]Landing, error) {
	spans, err := spansOf(ctx, repo, landings)
	if err != nil {
		return nil, err
	}
	landed, err := repo.PatchIDs(ctx, spans, false)
	if err != nil {
		return nil, err
	}
	undone, err := repo.PatchIDs(ctx, steps, true)
	if err != nil {
		return nil, err
	}
	byPatch := map[string][]Landing{}
	for _, l := range landings {
		byPatch[landed[l.Commit]] = append(byPatch[landed[l.Commit]], l)
	}
	opposites := map[string][]Landing{}
	for step, patch := range undone {
		opposites[step] = slices.Clone(byPatch[patch])
	}
	return opposites, nil
}

// spansOf returns each landing's whole change to its branch, where its commits still exist.
func spansOf(ctx context.Context, repo *gitrepo.Repo, landings []Landing) ([]gitrepo.Span, error) {
	var ids []string
	for _, l := range landings {
		ids = append(append(ids, l.Commit), l.Others...)
	}
	commits, err := repo.Log(ctx, ids, "--no-walk")
	if err != nil {
		return nil, err
	}
	parents := parentsOf(commits)
	var spans []gitrepo.Span
	for _, l := range landings {
		oldest := l.Commit
		if len(parents[l.Commit]) == 1 && len(l.Others) > 0 {
			oldest = l.Others[len(l.Others)-1] // rebased
		}
		if len(parents[l.Commit]) > 0 && len(parents[oldest]) > 0 {
			spans = append(spans, gitrepo.Span{From: parents[oldest][0], To: l.Commit})
		}
	}
	return spans, nil
}
