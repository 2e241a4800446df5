package inbox

import (
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/gate/status"
	"github.com/sigil-ci/sigil-ci/ledger"
)

// fact sets one thing about a pull request whose head is "head".
type fact func(*facts)

func hour(n int) time.Time { return time.Date(2026, 1, 5, n, 0, 0, 0, time.UTC) }

func factsOf(all []fact) facts {
	f := facts{pull: ghclient.Standing{HeadSHA: "head", BaseBranch: "main", ReadyAt: hour(1), UpdatedAt: hour(23)}}
	for _, set := range all {
		set(&f)
	}
	return f
}

func posted(state ghclient.StatusState, description string) fact {
	return func(f *facts) {
		f.posted = ghclient.Status{Context: "sigil/api", State: state, Description: description, CreatedAt: hour(20)}
	}
}

func decided(at int, head string, verdict ledger.Verdict, codes ...decide.Code) fact {
	d := &ledger.Decision{Head: head, Base: "main", Verdict: verdict, Description: status.Incomplete.Description}
	for _, code := range codes {
		d.Reasons = append(d.Reasons, ledger.Reason{Code: string(code)})
	}
	return recorded(ledger.Entry{Time: hour(at), Decision: d})
}

func recorded(e ledger.Entry) fact { return func(f *facts) { f.entries = append(f.entries, e) } }

func reviewed(at int, head string, state ghclient.ReviewState) fact {
	return func(f *facts) {
		f.pull.Reviews = append(f.pull.Reviews, ghclient.Review{State: state, CommitSHA: head, SubmittedAt: hour(at)})
	}
}

var (
	red     = posted(ghclient.StatusFailure, "sigil: REVIEW — change not run")
	green   = posted(ghclient.StatusSuccess, "sigil: REVIEW — approved by @reviewer")
	blocked = posted(ghclient.StatusFailure, "sigil: BLOCK — test failed")
	unrun   = decided(5, "head", ledger.Review, decide.ChangeNotRun)
)

func TestWhoIsNeeded(t *testing.T) {
	running, failed := posted(ghclient.StatusPending, "sigil: evaluating"), decided(5, "head", ledger.Block, decide.TestFailed)
	checksDue := posted(ghclient.StatusFailure, "sigil: BLOCK — overridden by @a; the skipped checks must run first")
	incomplete := posted(ghclient.StatusFailure, status.Incomplete.Description)
	approved, objected := reviewed(6, "head", ghclient.ReviewApproved), reviewed(6, "head", ghclient.ReviewChangesRequested)
	overridden := recorded(ledger.Entry{Override: &ledger.Override{Head: "head", To: ledger.RuleAllow}})
	unread, stalled := func(f *facts) { f.unread = true }, func(f *facts) { f.stalled = true }
	allowed, merging := decided(5, "head", ledger.Allow), func(f *facts) { f.gateMerges = true }
	notAffected := posted(ghclient.StatusSuccess, status.NotAffected.Description)
	for want, cases := range map[Need]map[string][]fact{
		Approval: {
			"a REVIEW":                         {red, unrun},
			"a clean change in shadow mode":    {red, decided(5, "head", ledger.Review, decide.ShadowModeCap)},
			"an ALLOW that was withdrawn":      {red, decided(5, "head", ledger.Allow)},
			"an approval that did not count":   {red, unrun, approved},
			"a dismissal that is not yet seen": {green, unrun, reviewed(6, "head", ghclient.ReviewDismissed)},
			"changes asked of an earlier head": {red, unrun, reviewed(2, "earlier", ghclient.ReviewChangesRequested)},
			"a review that is asked for again": {red, unrun, objected, func(f *facts) { f.pull.ReviewRequests = 1 }},
			"another tool's red status":        {posted(ghclient.StatusError, "BLOCK"), unrun},
		},
		Override: {
			"a gap":                      {incomplete, decided(5, "head", ledger.Review, decide.EvalIncomplete)},
			"a code of a later version":  {red, decided(5, "head", ledger.Review, "newer")},
			"a freeze":                   {red, unrun, func(f *facts) { f.onlyOverrides = true }},
			"a faked green on a BLOCK":   {green, failed},
			"the same, with an approval": {green, failed, approved},
			"the same, as not affected":  {notAffected, failed},
			"more than was overridden":   {posted(ghclient.StatusFailure, "sigil: BLOCK — test failed; new since the override"), failed},
		},
		Verdict: {
			"no status":                       {},
			"a verdict that was not recorded": {red, decided(5, "earlier", ledger.Review)},
			"an eval that never ended":        {running, stalled},
			"skipped checks that never ran":   {checksDue, failed, stalled},
			"a gate that gave up":             {posted(ghclient.StatusFailure, status.GivenUp("it crashed").Description), unrun},
			"a green with no verdict":         {green},
			"an approved eval that expired":   {posted(ghclient.StatusFailure, "sigil: REVIEW — eval expired"), unrun, approved},
			"a twin that was not judged":      {posted(ghclient.StatusFailure, status.Of(status.Facts{Number: 9}).Description), unrun},
		},
		Merge: {
			"an ALLOW that waits for a reviewer": {green, allowed, merging, func(f *facts) { f.pull.ReviewRequests = 1 }},
			"an ALLOW that is still open":        {green, allowed, merging, stalled},
		},
		Unknown: {"a REVIEW, with no ledger": {red, unread}},
		author: {
			"a BLOCK":                 {blocked, failed},
			"a BLOCK, with no ledger": {blocked, unread},
			"a conflict":              {red, decided(5, "head", ledger.Review, decide.MergeConflict)},
			"a request for changes":   {red, unrun, objected},
		},
		nobody: {
			"a draft":                   {red, unrun, func(f *facts) { f.pull.Draft = true }},
			"a running eval":            {running, unrun},
			"skipped checks":            {checksDue, failed},
			"a new ALLOW":               {green, allowed, merging},
			"an ALLOW, with no merging": {green, allowed, stalled},
			"an approval":               {green, unrun, approved},
			"an override":               {green, failed, overridden},
			"another service's paths":   {notAffected},
			"a green, with no ledger":   {green, unread},
		},
	} {
		for name, given := range cases {
			if got, why := factsOf(given).need(); got != want || (why == "") != (want == nobody || want == author) {
				t.Errorf("%s needs %q (%s), want %q", name, got, why, want)
			}
		}
	}
}

func TestSinceWhenItHasWaited(t *testing.T) {
	earlier := decided(2, "earlier", ledger.Review, decide.ChangeNotRun)
	closed := recorded(ledger.Entry{Outcome: &ledger.Outcome{Event: ledger.Closed}})
	for name, c := range map[string]struct {
		given []fact
		want  int
	}{
		"its verdict":                    {[]fact{red, unrun}, 5},
		"through a push and a new eval":  {[]fact{red, earlier, unrun, decided(9, "head", ledger.Review)}, 2},
		"an approval that did not count": {[]fact{red, earlier, unrun, reviewed(6, "head", ghclient.ReviewApproved)}, 2},
		"after a review":                 {[]fact{red, earlier, reviewed(3, "earlier", ghclient.ReviewChangesRequested), unrun}, 5},
		"after a BLOCK":                  {[]fact{red, earlier, decided(3, "broken", ledger.Block), unrun}, 5},
		"after a conflict":               {[]fact{red, decided(2, "earlier", ledger.Review, decide.MergeConflict), unrun}, 5},
		"after it was closed":            {[]fact{red, earlier, closed, unrun}, 5},
		"after it was a draft":           {[]fact{red, unrun, func(f *facts) { f.pull.ReadyAt = hour(8) }}, 8},
		"an ALLOW that was withdrawn":    {[]fact{red, earlier, decided(5, "head", ledger.Allow)}, 20},
		"never judged":                   {nil, 1},
		"not judged since a BLOCK":       {[]fact{decided(3, "broken", ledger.Block)}, 23},
	} {
		if got := factsOf(c.given).since(); !got.Equal(hour(c.want)) {
			t.Errorf("%s: got %s, want hour %d", name, got, c.want)
		}
	}
}
