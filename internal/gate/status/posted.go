package status

import (
	"strings"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/ghclient"
)

// Kind is what must be told apart among the statuses on GitHub, beyond their state.
type Kind int

// The kinds of status. KindOwn is any other that reads as the gate's.
const (
	KindForeign Kind = iota
	KindOwn
	KindNotAffected
	KindUsedUp
	// KindChecksDue follows an override that was recorded by something that runs no eval.
	KindChecksDue
)

const (
	checksDueWords     = "; the skipped checks must run first"
	sinceOverrideWords = "; new since the override"
	unjudgedWords      = " has this head too, and has not been judged"
)

// Said is what a posted status's description says. Nothing outside this file reads one.
type Said struct {
	Kind Kind
	// Words are what follows the verdict, or all of it if there is none.
	Words  string
	Blocks bool
	// SinceOverride is true if there are findings that the override in force does not cover.
	SinceOverride bool
	// Failed is true for the words that the gate posts when it could not decide, or can post no more.
	Failed bool
	// RunDue is true if only an eval stands in the way: one that has expired, or that of another pull request with the same head.
	RunDue bool
}

// Read takes a description apart.
func Read(description string) Said {
	said := Said{
		Kind: KindOf(description), Words: strings.TrimPrefix(description, "sigil: "),
		Blocks:        strings.HasPrefix(description, describe(decide.Block, "")),
		SinceOverride: strings.HasSuffix(description, sinceOverrideWords),
		Failed: description == DecideFailed.Description || description == UsedUp.Description ||
			strings.HasPrefix(description, Incomplete.Description),
		RunDue: description == describe(decide.Review, decide.EvalExpired.Words()) || strings.HasSuffix(description, unjudgedWords),
	}
	if _, words, found := strings.Cut(description, " — "); found && said.Kind != KindForeign {
		said.Words = words
	}
	return said
}

// KindOf returns the kind of a posted status, by its description.
func KindOf(description string) Kind {
	switch {
	case description == NotAffected.Description:
		return KindNotAffected
	case description == UsedUp.Description:
		return KindUsedUp
	case strings.HasPrefix(description, "sigil: ") && strings.HasSuffix(description, checksDueWords):
		return KindChecksDue
	case strings.HasPrefix(description, "sigil: "):
		return KindOwn
	}
	return KindForeign
}

// Progress says what a pending status on top of a context means.
type Progress int

// A run is Stalled once it has had more time than it could use, and StalledTwice if so has the run that was to replace it.
const (
	NotPending Progress = iota
	InProgress
	Stalled
	StalledTwice
)

// ProgressOf looks at a context, and returns since when it has been pending. longest is the most
// that a run can take. sole says that no other run can be at work, so that a pending status is a dead run's.
func ProgressOf(posted ghclient.Statuses, context string, now time.Time, longest time.Duration, sole bool) (Progress, time.Time) {
	var starts []time.Time
	for _, status := range posted {
		if strings.EqualFold(status.Context, context) {
			if status.State != ghclient.StatusPending {
				break
			}
			starts = append(starts, status.CreatedAt)
		}
	}
	if len(starts) == 0 {
		return NotPending, time.Time{}
	}
	last, first := starts[0], starts[len(starts)-1]
	recent := now.Sub(last) <= longest
	switch {
	case recent && !sole:
		return InProgress, last
	case recent || last.Sub(first) < longest-time.Second:
		return Stalled, last
	}
	return StalledTwice, last
}
