package diff

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/chance"
)

// compare returns the turn's differences that have not been dismissed.
func (s *scenario) compare(t turn) []candidate {
	usual := t.usual((*Exchange).Outcome)
	faulty := func(e *Exchange) bool { return e.Failed() && e.Outcome() != usual.Outcome() }
	found := []candidate{s.faults(t, usual, faulty)}

	// A service may fail at random on both sides, which must not make noise of all else. A call that no plan fitted may be why the
	// change fails, and is listed beside that.
	calls := s.outbound(t.where(func(p pair) bool { return !faulty(p.was) && (!faulty(p.now) || p.newlyUnplanned()) }).undisturbed())
	t = t.where(func(p pair) bool { return !faulty(p.was) && !faulty(p.now) }).undisturbed()
	status, t := s.whole(t, (*Exchange).Outcome, s.replyExcerpt)
	if !status.dismissed() {
		status.Kind = s.statusKind(usual, status.example)
		status.Message, status.standing = statusOpening+status.Message, status.worth(status.Kind)
		status.holds = status.holds && (s.runs > 1 || !usual.Failed())
	}
	media, t := s.whole(t, func(e *Exchange) string { return strconv.Quote(e.media()) }, s.mediaExcerpt)
	media.Message = "the content type " + media.Message
	found = append(found, status, media, s.slower(t))
	if slices.ContainsFunc(t, func(p pair) bool { return !p.was.sameReply(p.now) }) {
		found = append(found, s.content(t)...)
	}
	return slices.DeleteFunc(append(found, calls...), candidate.dismissed)
}

// undisturbed leaves out the pairs that follow a failure, unless those are many.
func (t turn) undisturbed() turn {
	if rest := t.where(func(p pair) bool { return !p.afterFailure }); 3*len(rest) >= 2*len(t) {
		return rest
	}
	return t
}

// newlyUnplanned reports whether the change alone made a call that no plan fitted.
func (p pair) newlyUnplanned() bool { return p.now.metUnplanned() && !p.was.metUnplanned() }

// faults looks for failures that the change has more often than the baseline.
func (s *scenario) faults(t turn, usual *Exchange, faulty func(*Exchange) bool) candidate {
	mine := func(i int) bool { return faulty(t[i].now) && !faulty(t[i].was) }
	n := count(t, mine)
	if n.departed == 0 {
		return candidate{}
	}
	var example *Exchange
	for i, p := range t {
		switch {
		case mine(i):
			example = p.now
		case faulty(p.was) && !faulty(p.now):
			n.against++
		case faulty(p.was) && p.number == 0:
			n.firstRuns-- // both failed, which says nothing either way
		}
	}
	change := Change{Kind: Crash, Message: statusOpening + "was " + usual.Outcome() + ", is now " + example.Outcome()}
	if (pair{was: usual, now: example}).newlyUnplanned() {
		change.Message += ", after a call for which the stub had no reply planned"
	}
	change.Before, change.After = s.replyExcerpt(usual), s.replyExcerpt(example)
	if usual.Failed() {
		change.Kind = Breaking
	}
	if slices.ContainsFunc(t, func(p pair) bool { return !faulty(p.now) }) {
		change.Message += howOften(n)
	} else {
		change.Digest = digest("in every run")
	}
	return candidate{change, s.weigh(n, ofStructure), example}
}

func howOften(n tally) string {
	switch n.departed {
	case n.pairs:
		return ""
	case n.firstDeparted:
		return ", in the first run after a start"
	}
	return fmt.Sprintf(", in %d of %d runs", n.departed, n.pairs)
}

// whole compares a reading that stands for all the rest of the reply. It also returns the pairs that have the usual one on both sides.
func (s *scenario) whole(t turn, read, excerpt func(*Exchange) string) (found candidate, agreeing turn) {
	if len(t) == 0 {
		return found, nil
	}
	usual := read(t.usual(read))
	agreeing = t.where(func(p pair) bool { return read(p.was) == usual && read(p.now) == usual })
	if len(agreeing) == len(t) {
		return found, agreeing
	}
	// A rare other reading on the baseline, such as a 429, must not hide that the change never has the usual one.
	if mostly := t.where(func(p pair) bool { return read(p.was) == usual }); 5*len(mostly) >= 4*len(t) &&
		!slices.ContainsFunc(t, func(p pair) bool { return read(p.now) == usual }) {
		t = mostly
	}
	readings, values := make([]reading, len(t)), map[string]bool{}
	for i, p := range t {
		was, now := read(p.was), read(p.now)
		if readings[i] = (reading{hash(was), hash(now), was != now}); was != now {
			values[was+" to "+now] = true
		}
	}
	n, index := count(t, func(i int) bool { return readings[i].departs }), slices.IndexFunc(readings, reading.isDeparture)
	if slices.ContainsFunc(t, func(p pair) bool { return read(p.was) != usual }) {
		found.standing, index = s.replayed(t, readings)
	} else {
		found.standing = s.weigh(n, ofStructure)
	}
	was, now := read(t[index].was), read(t[index].now)
	found.Change = Change{Kind: Breaking, Message: fmt.Sprintf("was %s, is now %s%s", s.show(was), s.show(now), howOften(n))}
	if found.holds {
		found.Before, found.After = excerpt(t[index].was), excerpt(t[index].now)
	}
	if found.example = t[index].now; len(values) == 1 {
		found.Digest = digest(was, now)
	}
	return found, agreeing
}

var signInPage = lazyregexp.New(`(?i)log[-_]?[io]n|sign[-_]?in|auth(?:oriz|entic|\b)|\bsso\b|sessions?/new`)

// sentToSignIn reports whether the exchange met a redirect to what looks like a page for signing in.
func sentToSignIn(e *Exchange) bool {
	locations := []string{e.Reply.Header.Get("Location")}
	for _, hop := range e.Reply.Redirects {
		locations = append(locations, hop.Header.Get("Location"))
	}
	return slices.ContainsFunc(locations, signInPage.MatchString)
}

func (s *scenario) statusKind(was, now *Exchange) Kind {
	status := was.Reply.Status
	switch {
	case !now.Succeeded():
		return Breaking
	case was.refused():
		return Access
	case status == http.StatusMethodNotAllowed || status == http.StatusNotImplemented,
		status == http.StatusNotFound && s.lacksRoute(was):
		return Additive
	}
	return Breaking
}

// lacksRoute tells the 404 of an unknown route from that of a thing which is missing, deleted or someone else's.
func (s *scenario) lacksRoute(e *Exchange) bool {
	if strings.ContainsAny(e.Endpoint, "{:") || strings.Contains(e.Request.Target, "?") {
		return false
	}
	asked := e.Request.path()
	return !slices.ContainsFunc(s.baseline, func(run Run) bool {
		return slices.ContainsFunc(run.Exchanges, func(other Exchange) bool {
			known := other.Request.path()
			return !other.Failed() && other.Reply.Status < http.StatusBadRequest &&
				(known == asked || known != "/" && path.Clean(known) == path.Dir(asked))
		})
	})
}

const (
	leastSlowdown = 100 * time.Millisecond
	// The first runs, up to ten, are on both sides at once. A slowdown must hold in the rerunsToTime after them too, which take turns.
	runsToTime, rerunsToTime = 15, 5
)

// slower compares the sides' median times.
func (s *scenario) slower(t turn) candidate {
	slow := func(was, now time.Duration) bool { return now >= 2*was && now >= was+leastSlowdown }
	if !slices.ContainsFunc(t, func(p pair) bool { return slow(p.was.Reply.Elapsed, p.now.Reply.Elapsed) }) {
		return candidate{}
	}
	was, now := t.medians()
	if !slow(was, now) {
		return candidate{}
	}
	n := count(t, func(i int) bool { return t[i].now.Reply.Elapsed > t[i].was.Reply.Elapsed })
	luck, lately := chance.OfExcess(n.departed, n.pairs-n.departed), slow(t[max(len(t)-rerunsToTime, 0):].medians())
	found := standing{holds: lately && (luck < likely || n.departed == n.pairs && n.pairs > 2 && 2*n.pairs >= s.runs)}
	if settled := lately && n.pairs >= runsToTime && luck < certain/10; !settled && s.more() == MoreRuns {
		found.needs = MoreRuns
	}
	change := Change{Kind: Slower, Before: fmt.Sprint(was.Milliseconds(), " ms"), After: fmt.Sprint(now.Milliseconds(), " ms")}
	change.Message = "it took " + change.Before + ", and now takes " + change.After
	return candidate{change, found, t[0].now}
}

// medians takes the lower of two middle values.
func (t turn) medians() (was, now time.Duration) {
	var before, after []time.Duration
	for _, p := range t {
		before, after = append(before, p.was.Reply.Elapsed), append(after, p.now.Reply.Elapsed)
	}
	slices.Sort(before)
	slices.Sort(after)
	return before[(len(t)-1)/2], after[(len(t)-1)/2]
}
