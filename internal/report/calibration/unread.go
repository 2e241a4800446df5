package calibration

import (
	"cmp"
	"context"
	"fmt"
	"html/template"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/ledger"
)

// latestMerges is how many pull requests the shares are over, so that they follow a change of mode or of habits.
const latestMerges = 100

// What can hold a pull request back besides the reasons of its decision.
const (
	notJudged      decide.Code = "not_judged"
	personObjected decide.Code = "person_objected"
)

// liftedByAuthority are the reasons that auto mode with full trust does not give.
var liftedByAuthority = []decide.Code{decide.ShadowModeCap, decide.AdvisoryModeCap, decide.PolicyModeUnsetCap, decide.TrustInsufficient}

// Unread says how many of the latest merged pull requests nobody had to read.
type Unread struct {
	Merged report.Share `json:"merged_unread"`
	// WouldHave also counts those that only the mode or the level of trust held back, as a backtest does.
	WouldHave report.Share `json:"would_merge_unread"`
	// Reasons are those of all that did not merge unread.
	Reasons report.ReasonCounts `json:"reason_counts"`
}

// ReadUnread is [UnreadOf] a service's entries, and reads no more of a long ledger than it needs.
func ReadUnread(ctx context.Context, view *ledger.View, service string) (Unread, error) {
	var numbers []int
	// Endings come by their latest entry, so an old merge that was just reverted does not end the search.
	inOrder := 0
	for ending, err := range view.Finished(ctx, service) {
		if err != nil {
			return Unread{}, err
		}
		if !mergedAChange(ending) {
			continue
		}
		if numbers = append(numbers, ending.PR); ending.Seq == ending.EndSeq {
			inOrder++
		}
		if inOrder == latestMerges {
			break
		}
	}
	pulls, err := view.Pulls(ctx, service, numbers)
	return unreadAmong(pulls), err
}

// UnreadOf takes one service's entries, in order.
func UnreadOf(entries []ledger.Entry) Unread { return unreadAmong(byPull(entries)) }

func byPull(entries []ledger.Entry) map[int][]ledger.Entry {
	pulls := map[int][]ledger.Entry{}
	for _, e := range entries {
		if e.PR != 0 {
			pulls[e.PR] = append(pulls[e.PR], e)
		}
	}
	return pulls
}

func mergedAChange(e ledger.Ending) bool { return e.Event == ledger.Merged && !e.Empty }

func unreadAmong(pulls map[int][]ledger.Entry) Unread {
	var merges []ledger.Ending
	for _, entries := range pulls {
		if ending, ended := ledger.EndingOf(entries); ended && mergedAChange(ending) {
			merges = append(merges, ending)
		}
	}
	slices.SortFunc(merges, func(a, b ledger.Ending) int { return cmp.Compare(b.EndSeq, a.EndSeq) })
	u := Unread{Reasons: report.ReasonCounts{}}
	for _, merge := range merges[:min(len(merges), latestMerges)] {
		codes, allowed := heldBack(merge, pulls[merge.PR])
		onlyAuthority := len(codes) > 0 &&
			!slices.ContainsFunc(codes, func(c decide.Code) bool { return !slices.Contains(liftedByAuthority, c) })
		u.Merged.Add(allowed)
		u.WouldHave.Add(allowed || onlyAuthority)
		u.Reasons.Add(codes)
	}
	return u
}

// heldBack returns why a pull request needed a person. A verdict that came after the merge let nothing through.
func heldBack(merge ledger.Ending, entries []ledger.Entry) (codes []decide.Code, allowed bool) {
	for _, e := range slices.Backward(entries) {
		d := e.Decision
		if d == nil || e.Seq > merge.EndSeq || d.Head != merge.Head || d.Base != merge.Base {
			continue
		}
		if codes = d.Codes(); merge.Objected {
			codes = append(codes, personObjected)
		}
		return codes, d.Verdict == ledger.Allow && !merge.Objected
	}
	return []decide.Code{notJudged}, false
}

// Headline gives the shares in a sentence or two.
func (u Unread) Headline() string {
	if u.Merged.Of == 0 {
		return "No merged pull request is in the ledger yet, so the share that merges unread is not known."
	}
	text := fmt.Sprintf("Of the latest %s, %d (%s) merged unread.",
		decide.Count(u.Merged.Of, "merged pull request"), u.Merged.Changes, u.Merged.Percent())
	if u.WouldHave.Changes > u.Merged.Changes {
		text += fmt.Sprintf(" In auto mode with full trust, %d (%s) would have.", u.WouldHave.Changes, u.WouldHave.Percent())
	}
	return text
}

// Section returns the shares and the reasons, for a page that has the [Stylesheet].
func (u Unread) Section() (template.HTML, error) {
	var b strings.Builder
	err := templates().ExecuteTemplate(&b, "unread", u)
	return template.HTML(b.String()), err
}
