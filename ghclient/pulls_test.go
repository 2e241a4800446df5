package ghclient_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestPullReadsEverythingInOneCall(t *testing.T) {
	w := newSession(t)
	firstHead := w.Commit("topic/a", w.Tip("main"), world.Files{"a": "1"})
	pull := w.OpenBranchAs("agent[bot]", "topic/a", firstHead, "main", `, "title": "Add café", "body": "Why", "draft": true`)
	pull.Label("payment")
	pull.Review("reviewer", "REQUEST_CHANGES")
	theirs := pull.Say("reviewer", "<!-- marker -->")
	later := w.pass(time.Minute)
	pull.Push(nil)
	pull.Dismiss(pull.Review("linter[bot]", "APPROVE"))
	w.API("reviewer", "PATCH", fmt.Sprint("~/issues/comments/", theirs), `{"body": "<!-- marker --> edited"}`, nil)
	mine, err := w.client.CreateComment(t.Context(), acmeAPI, pull.Number, "verdict")
	succeed(t, err)

	var got ghclient.Pull
	calls, _ := w.cost(func() { got = w.read(pull) })
	same(t, "calls", calls, 1)
	page, reviewer := w.URL+"/acme/api/pull/1", ghclient.Actor{Login: "reviewer"}
	same(t, "pull request", got, ghclient.Pull{
		PullSummary: ghclient.PullSummary{
			NodeID: pull.NodeID, Number: 1, Title: "Add café", Body: "Why", URL: page, State: ghclient.PullOpen, Draft: true,
			Author:  ghclient.Actor{Login: "agent[bot]", IsBot: true},
			HeadSHA: pull.Head, HeadBranch: "topic/a", BaseBranch: "main", Labels: []string{"payment"}, CreatedAt: opening,
			Reviews: []ghclient.Review{
				{Author: reviewer, State: ghclient.ReviewChangesRequested, CommitSHA: firstHead, SubmittedAt: opening, ByWriter: true},
				{
					Author: ghclient.Actor{Login: "linter[bot]", IsBot: true},
					State:  ghclient.ReviewDismissed, CommitSHA: pull.Head, SubmittedAt: later,
				},
			},
		},
		Comments: []ghclient.Comment{
			{ID: theirs, Author: reviewer, Body: "<!-- marker --> edited", CreatedAt: opening, Edited: true},
			{ID: mine.ID, Author: actionsBot, Mine: true, Body: "verdict", CreatedAt: later},
		},
		Repository: ghclient.Repository{Repo: acmeAPI, ID: w.repositoryID(), DefaultBranch: "main"},
		Viewer:     world.ActionsBot,
		HeadRepo:   acmeAPI,
		OpenHeads:  ghclient.Heads{pull.Head: {{Number: 1, BaseBranch: "main"}}},
	})
	same(t, "the comment as created", mine, got.Comments[1])
}

func TestLongListsAreReadToTheEnd(t *testing.T) {
	w := newSession(t)
	pull := w.open("a")
	pull.Label("once")
	for i := range 305 {
		pull.Say("reviewer", fmt.Sprint(i))
	}
	for range 100 {
		pull.Review("reviewer", "APPROVE")
	}
	pull.Review("reviewer", "REQUEST_CHANGES")

	var got ghclient.Pull
	calls, _ := w.cost(func() { got = w.read(pull) })
	same(t, "calls, labels, reviews and comments", []int{
		calls, len(got.Labels), len(got.Reviews), len(got.Comments),
	}, []int{4, 1, 101, 305})
	for i, comment := range got.Comments {
		same(t, "comment", comment.Body, fmt.Sprint(i))
	}
	survey, err := w.client.Survey(t.Context(), acmeAPI, ghclient.WithoutStatuses)
	succeed(t, err)
	same(t, "the list's entry", survey.Open, []ghclient.Pull{got})

	w.Fault(`"kind": "error", "skip": 1`)
	survey, err = w.client.Survey(t.Context(), acmeAPI, ghclient.WithoutStatuses)
	if err != nil || len(survey.Open) != 1 || !survey.Open[0].Partial {
		t.Errorf("with an entry that cannot be read whole, got %d entries and the error %v", len(survey.Open), err)
	}
	w.ClearFaults()

	w.Fault(`"kind": "error", "skip": 2`)
	partial, err := w.client.Pull(t.Context(), acmeAPI, pull.Number, ghclient.WithoutStatuses)
	wantKind(t, err, ghclient.ErrUnavailable)
	same(t, "what is returned when page three fails", partial, ghclient.Pull{})
}

func TestStatusesComeWithAPullRequestOnlyIfAskedFor(t *testing.T) {
	w, ctx := newSession(t), t.Context()
	first, second := w.open("a"), w.open("b")
	w.Check(second.Head, "build", "pending")
	w.Check(second.Head, "build", "failure")
	want := ghclient.Statuses{
		{Context: "build", State: ghclient.StatusFailure, Creator: ghclient.Actor{Login: "builder"}, CreatedAt: opening},
	}

	var one ghclient.Pull
	var survey ghclient.Survey
	var again []ghclient.Pull
	calls, _ := w.cost(func() {
		one = world.Must(w.client.Pull(ctx, acmeAPI, second.Number, ghclient.WithStatuses))
		survey = world.Must(w.client.Survey(ctx, acmeAPI, ghclient.WithStatuses))
		both := []ghclient.PullSummary{{NodeID: first.NodeID}, one.PullSummary}
		again = world.Must(w.client.Pulls(ctx, acmeAPI, both, ghclient.WithStatuses))
	})
	same(t, "calls", calls, 3)
	same(t, "statuses", one.Statuses, want)
	one.OpenHeads = nil
	same(t, "the survey's entry", survey.Open[1], one)
	same(t, "both, read again", again, survey.Open)

	reader := w.connect(ghclient.Options{Token: w.Token(readPermissions)})
	succeed(t, errOf(reader.Pull(ctx, acmeAPI, second.Number, ghclient.WithoutStatuses)))
	err := errOf(reader.Pull(ctx, acmeAPI, second.Number, ghclient.WithStatuses))
	wantKind(t, err, ghclient.ErrForbidden)
	if !strings.Contains(hint.Of(err), "statuses: read") {
		t.Errorf("the hint is %q", hint.Of(err))
	}
	unknown := []ghclient.PullSummary{{NodeID: "PR_0_0"}}
	wantKind(t, errOf(w.client.Pulls(ctx, acmeAPI, unknown, ghclient.WithStatuses)), ghclient.ErrNotFound)
}

func TestPullFromADeletedFork(t *testing.T) {
	w := newSession(t)
	pull := w.OpenFromForkAs("outsider", world.Files{"a": "1"})
	w.API("outsider", "DELETE", "/repos/outsider/api", "", nil)
	if got := w.read(pull); !got.FromFork || got.HeadSHA != pull.Head {
		t.Errorf("got %+v", got)
	}
}

func TestListsOfPullRequests(t *testing.T) {
	need.Slow(t)
	w, ctx := newSession(t), t.Context()
	// Pull requests between different pairs of branches can share one commit, which is quicker than a commit each.
	base := w.Tip("main")
	head := w.Commit("topic", base, world.Files{"a": "1"})
	push := []string{"push", w.PushURL()}
	for i := 1; i <= 105; i++ {
		push = append(push, fmt.Sprintf("%s:refs/heads/base-%d", base, i))
	}
	w.Git(w.Desk, push...)
	var pulls []*world.Pull
	for i := 1; i <= 105; i++ {
		w.pass(time.Minute)
		pulls = append(pulls, w.OpenBranch("topic", head, fmt.Sprint("base-", i), ""))
	}
	other := w.open("b")

	var survey ghclient.Survey
	calls, _ := w.cost(func() { survey = world.Must(w.client.Survey(ctx, acmeAPI, ghclient.WithStatuses)) })
	if open := survey.Open; calls != 3 || len(open) != 106 || open[105].Number != other.Number {
		t.Fatalf("%d calls listed %d pull requests", calls, len(open))
	}
	same(t, "the heads that come with one of over 100", w.read(other).OpenHeads, nil)
	sharing, err := w.client.PullsWithHead(ctx, acmeAPI, head)
	if err != nil || len(sharing) != 105 || sharing[104] != (ghclient.PullBase{Number: 105, BaseBranch: "base-105"}) {
		t.Fatalf("PullsWithHead = %v, %v", sharing, err)
	}

	for _, pull := range pulls[:60] {
		w.pass(time.Minute)
		pull.Close()
	}
	mergedAt := w.pass(time.Minute)
	commit := other.Merge("squash")
	sharing, err = w.client.PullsWithHead(ctx, acmeAPI, head)
	if err != nil || len(sharing) != 45 {
		t.Errorf("after closing 60, PullsWithHead = %v, %v", sharing, err)
	}

	recent, reached, err := w.client.ClosedPulls(ctx, acmeAPI, mergedAt.Add(-2*time.Minute+time.Millisecond), 1)
	if err != nil || !reached {
		t.Fatalf("ClosedPulls: reached %v, %v", reached, err)
	}
	same(t, "recently closed", numbers(recent), []int{other.Number, 60, 59})
	if got := recent[0]; got.State != ghclient.PullMerged || got.MergeCommit != commit ||
		got.MergedBy.Login != "maintainer" || !got.MergedAt.Equal(mergedAt) {
		t.Errorf("the merged one reads %+v", got)
	}
	if got := recent[1]; got.State != ghclient.PullClosed || got.MergeCommit != "" || !got.MergedAt.IsZero() || got.ClosedAt.IsZero() {
		t.Errorf("the closed one reads %+v", got)
	}
	survey = world.Must(w.client.Survey(ctx, acmeAPI, ghclient.WithStatuses))
	surveyed, reached := survey.ClosedSince(mergedAt.Add(-2*time.Minute + time.Millisecond))
	same(t, "recently closed, by the survey", surveyed, recent)
	_, reachedAll := survey.ClosedSince(time.Time{})
	same(t, "whether the survey reaches those, and all", []bool{reached, reachedAll}, []bool{true, false})
	for maxPages, want := range map[int]int{1: 50, 2: 61} {
		all, reached, err := w.client.ClosedPulls(ctx, acmeAPI, time.Time{}, maxPages)
		if err != nil || len(all) != want || reached != (want == 61) {
			t.Errorf("%d pages gave %d pull requests, reached %v, %v", maxPages, len(all), reached, err)
		}
	}
}

func TestComments(t *testing.T) {
	w, ctx := newSession(t), t.Context()
	pull := w.open("a")
	comment, err := w.client.CreateComment(ctx, acmeAPI, pull.Number, "first")
	succeed(t, err)
	longest := fmt.Sprintf("é%*s", ghclient.MaxCommentLength-1, "é")
	succeed(t, w.client.EditComment(ctx, acmeAPI, comment.ID, longest))
	if comments := pull.Comments(); len(comments) != 1 || comments[0].Body != longest {
		t.Errorf("got %d comments, want the one with its new text", len(comments))
	}
	w.API(admin, "DELETE", fmt.Sprint("~/issues/comments/", comment.ID), "", nil)
	wantKind(t, w.client.EditComment(ctx, acmeAPI, comment.ID, "again"), ghclient.ErrNotFound)
}
