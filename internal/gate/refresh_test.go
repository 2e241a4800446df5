package gate

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

const cappedStatus = "sigil: REVIEW — clean (1/1 passed); capped by shadow mode (ceiling: review)"

func TestARefreshMakesUpForARunThatDied(t *testing.T) {
	t.Parallel()
	p := shadowProject(t)
	pull := p.Open(p.Harmless())
	p.post(pull.Head, "sigil/api", "pending", report.StatusEvaluating)
	p.WantNoWrites(func() { p.refresh(pull, 0) })

	p.Pass(time.Hour)
	p.refresh(pull, 1)
	pull.WantStatus("failure", cappedStatus)

	// Here the run died between the status and the comment, and a stranger's copy must not pass for the gate's.
	own := pull.GateComments()[0]
	p.API("maintainer", "DELETE", "~/issues/comments/"+strconv.FormatInt(own.ID, 10), "", nil)
	pull.Say("author", own.Body)
	verdict := p.refresh(pull, 1).Verdicts[0]
	if comments := pull.GateComments(); len(comments) != 1 || !strings.Contains(comments[0].Body, verdict.Result.ID) {
		t.Errorf("want the gate's comment back, got %+v", comments)
	}
}

func TestPeopleMakeAStatusGreenAndAnUnreadableLedgerTakesThatBack(t *testing.T) {
	t.Parallel()
	p := shadowProject(t)
	pull := p.Open(p.Harmless())
	p.broken.Store(true)
	override := "/sigil override " + p.judge(pull, "BLOCK regression low_satisfaction").Result.ID + " allow it is meant"

	pull.Review("reviewer", "APPROVE")
	byAuthor := pull.Say("author", override)
	p.refresh(pull, 0)
	pull.WantStatus("failure", blockedStatus)

	byReviewer := pull.Say("reviewer", override)
	p.refresh(pull, 0)
	pull.WantStatus("success", "sigil: BLOCK — approved by @reviewer")
	var replies []report.Posted
	for _, c := range pull.GateComments()[1:] {
		replies = append(replies, report.ReadComment(c.Body))
	}
	want := []report.Posted{{Kind: report.RefusalComment, ReplyTo: byAuthor}, {Kind: report.ConfirmationComment, ReplyTo: byReviewer}}
	if !slices.Equal(replies, want) {
		t.Errorf("the replies are %+v, want %+v", replies, want)
	}
	p.WantNoWrites(func() { p.refresh(pull, 0) })

	p.Commit(world.LedgerBranch, p.Tip(world.LedgerBranch), world.Files{"forged": ""})
	if _, err := p.gate(Options{}).Refresh(t.Context(), pull.Number); err == nil {
		t.Error("a ledger with an unsigned commit was read")
	}
	pull.WantStatus("failure", report.StatusDecideFailed)
}
