package ghclient_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestStandingsTakeOneCallWithATokenThatOnlyReads(t *testing.T) {
	w := newSession(t)
	w.SetRole("stranger", "pull")
	pull := w.OpenBranch("topic", w.Commit("topic", w.Tip("main"), world.Files{"a": "1"}), "main", `, "draft": true`)
	pull.Review("reviewer", "APPROVE")
	later := w.pass(time.Hour)
	push(pull, "author", w.Tip("main"), world.Files{"a": "2"})
	w.GraphQL("author", fmt.Sprintf(`mutation { markPullRequestReadyForReview(input: {pullRequestId: %q}) { clientMutationId } }`,
		pull.NodeID), nil)
	last := w.pass(time.Hour)
	for _, login := range []string{"stranger", "linter[bot]", "maintainer"} {
		pull.Review(login, "REQUEST_CHANGES")
	}
	pull.Review("reviewer", "COMMENT")
	w.Check(pull.Head, "build", "pending")
	w.Check(pull.Head, "build", "failure")
	w.open("b")
	w.open("c").Close()

	client := w.connect(ghclient.Options{Token: w.Token(`"contents": "read", "statuses": "read", "pull_requests": "read"`)})
	var repository ghclient.Repository
	var got []ghclient.Standing
	calls, _ := w.cost(func() {
		var err error
		repository, got, err = client.Standings(t.Context(), acmeAPI)
		succeed(t, err)
	})
	same(t, "calls", calls, 1)
	same(t, "repository", repository, ghclient.Repository{Repo: acmeAPI, ID: w.repositoryID(), DefaultBranch: "main"})
	same(t, "pull requests", len(got), 2)
	same(t, "the first", got[0], ghclient.Standing{
		Number: 1, Title: "A change", URL: w.URL + "/acme/api/pull/1", Author: ghclient.Actor{Login: "author"},
		HeadSHA: pull.Head, BaseBranch: "main", ReadyAt: later, UpdatedAt: last,
		Statuses: ghclient.Statuses{
			{Context: "build", State: ghclient.StatusFailure, Creator: ghclient.Actor{Login: "builder"}, CreatedAt: last},
		},
		Reviews: []ghclient.Review{
			{Author: ghclient.Actor{Login: "reviewer"}, State: ghclient.ReviewApproved, SubmittedAt: opening, ByWriter: true},
			{
				Author: ghclient.Actor{Login: "maintainer"}, State: ghclient.ReviewChangesRequested, CommitSHA: pull.Head,
				SubmittedAt: last, ByWriter: true,
			},
		},
	})
	same(t, "the second's statuses", got[1].Statuses, nil)

	_, _, err := w.connect(ghclient.Options{Token: w.Token(`"contents": "read", "pull_requests": "read"`)}).Standings(t.Context(), acmeAPI)
	if err == nil {
		t.Error("statuses that cannot be read were taken for none")
	}
}
