package history

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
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

// maxRanges bounds the git commands that one message can cause.
const maxRanges = 20

// claimed returns the landings that a commit message, or a pull request's branch or body, says that it reverts.
func claimed(ctx context.Context, repo *gitrepo.Repo, text, repository string, landings []Landing) ([]Landing, error) {
	c := parseClaim(text, repository)
	for _, r := range c.ranges[:min(len(c.ranges), maxRanges)] {
		inside, err := r.commits(ctx, repo)
		if err != nil {
			return nil, err
		}
		c.commits = append(c.commits, inside...)
	}
	return slices.DeleteFunc(slices.Clone(landings), func(l Landing) bool {
		return (l.PR == 0 || !slices.Contains(c.pulls, l.PR)) && !slices.ContainsFunc(c.commits, l.includes)
	}), nil
}

// commits lists the range, or nothing if the clone lacks one of its ends. It may be written backwards.
func (r commitRange) commits(ctx context.Context, repo *gitrepo.Repo) ([]string, error) {
	from, fromErr := repo.Resolve(ctx, r.from)
	to, toErr := repo.Resolve(ctx, r.to)
	if err := cmp.Or(fromErr, toErr); errors.Is(err, gitrepo.ErrUnknownRevision) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	inside, err := repo.Log(ctx, []string{to, "^" + from})
	if err == nil && len(inside) == 0 {
		inside, err = repo.Log(ctx, []string{from, "^" + to})
	}
	return idsOf(inside), err
}

func idsOf(commits []gitrepo.LogEntry) (ids []string) {
	for _, c := range commits {
		ids = append(ids, c.ID)
	}
	return ids
}

// FindReverts searches the commits in since..tip for reverts of the landings, which
// are newest first, and returns them by the landing's commit. A revert either says
// what it reverts or makes exactly the opposite change, of one landing or of several.
func FindReverts(ctx context.Context, repo *gitrepo.Repo, repository string, landings []Landing,
	since, tip string) (map[string]Revert, error) {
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
		named, err := claimed(ctx, repo, c.Message, repository, landings)
		if err != nil {
			return nil, err
		}
		for _, l := range append(named, opposites[c.ID]...) {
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
	if len(landings) < 2 {
		return opposites, nil
	}
	deltas, err := repo.Deltas(ctx, slices.Concat(spans, steps))
	if err != nil {
		return nil, err
	}
	for _, step := range steps {
		// Both are newest first, so this leaves the landings that came before the step.
		spans = slices.DeleteFunc(spans, func(s gitrepo.Span) bool { return s.To == step.To })
		for _, span := range undoneTogether(step, spans, deltas) {
			i := slices.IndexFunc(landings, func(l Landing) bool { return l.Commit == span.To })
			opposites[step.To] = append(opposites[step.To], landings[i])
		}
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
