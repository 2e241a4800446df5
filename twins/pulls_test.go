package twins_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestPullFollowsItsBranches(t *testing.T) {
	w := newSession(t)
	p := w.open("feature", "a")
	w.git("mv", "README", "read me é")
	head := w.commit("b", "1\n2\n")
	w.git("push", w.Remote(author), "feature")
	w.equal("head ref", w.tip("refs/pull/1/head"), head)
	merge := w.tip("refs/pull/1/merge")
	w.get(p.path).is(200, "head.sha", head, "commits", "2", "changed_files",
		"3", "additions", "3", "mergeable", "true", "merge_commit_sha", merge)
	w.get(p.path+"/files").is(200, "1.additions", "2", "2.status", "renamed", "2.filename", "read me é", "2.previous_filename", "README")
	w.get(p.path+"/commits").is(200, "0.sha", p.head, "1.sha", head)
	w.get(repo+"/commits/"+p.head+"/pulls").is(200, "0.number", "1")

	w.git("push", w.Remote(author), "feature:main")
	w.get(p.path).is(200, "merged", "true", "merge_commit_sha", head, "merged_by.login", "author")
	w.equal("merge ref", w.tip("refs/pull/1/merge"), "")
}

func TestOpeningEditingAndListing(t *testing.T) {
	w := newSession(t)
	first, second := w.open("first", "a"), w.open("second", "b")
	create := "POST " + repo + "/pulls"
	w.call(author, create, `{"title":"t","head":"first","base":"main"}`).
		is(422, "errors.0.message", "A pull request already exists for acme:first.")
	w.call(author, create, `{"title":"t","head":"main","base":"first"}`).is(422, "errors.0.message", "No commits between first and main")
	w.call(author, create, `{"title":"t","head":"nowhere","base":"main"}`).is(422, "errors.0.field", "head")
	w.call(author, "PATCH "+second.path, `{"base":"first"}`).is(200, "base.sha", first.head, "head.sha", second.head)
	w.Pass(time.Minute)
	w.call(author, "PATCH "+first.path, `{"state":"closed"}`).is(200, "state", "closed", "merged", "false")
	w.get(repo+"/pulls").is(200, "#", "1", "0.number", "2")
	w.get(repo+"/pulls?state=all&base=main").is(200, "#", "1", "0.number", "1")
	w.get(repo+"/pulls?state=all&sort=updated&direction=desc").is(200, "0.number", "1")
	w.call(author, "PATCH "+first.path, `{"state":"open"}`).is(200, "closed_at", "null")
	w.call(author, "POST "+first.issue+"/labels", `["risky"]`).is(200, "0.name", "risky")
	w.get(first.path).is(200, "labels.0.name", "risky")
	w.get(repo+"/pulls").is(200, "1.labels.0.name", "risky")
	w.call(author, "DELETE "+first.issue+"/labels/risky", "").is(200, "#", "0")
	w.git("push", w.Remote(author), ":first")
	w.get(repo+"/pulls").is(200, "#", "0")
}

func TestMergeMethods(t *testing.T) {
	for method, history := range map[string]string{
		"merge":  "Merge pull request #2 from acme/feature|Merge pull request #1 from acme/other|Write README",
		"squash": "feature (#2)|Merge pull request #1 from acme/other|Write README",
		"rebase": "Write c|Write b|Merge pull request #1 from acme/other|Write README",
	} {
		t.Run(method, func(t *testing.T) {
			w := newSession(t)
			other, p := w.open("other", "a"), w.open("feature", "b")
			head := w.commit("c", "c")
			w.git("push", w.Remote(author), "feature")
			w.call(author, "PUT "+other.path+"/merge", "").is(200)
			w.call(author, "PUT "+p.path+"/merge", `{"sha":%q}`, p.head).is(409,
				"message", "Head branch was modified. Review and try the merge again.")
			merged := w.call(reviewer, "PUT "+p.path+"/merge", `{"sha":%q,"merge_method":%q}`, head, method).is(200).get("sha")
			w.call(reviewer, "PUT "+p.path+"/merge", "").is(405)
			w.git("fetch", w.Remote(author), "main")
			w.equal("history", strings.ReplaceAll(w.git("log", "--first-parent", "--format=%s", "FETCH_HEAD"), "\n", "|"), history)
			w.equal("files", w.git("ls-tree", "--name-only", merged), "README\na\nb\nc")
			w.get(repo+"/commits/"+merged+"/pulls").is(200, "#", "1", "0.number", "2")

			w.graphql(author, `mutation{revertPullRequest(input:{pullRequestId:%q}){revertPullRequest{title body headRefName}}}`, p.id).
				is(200, "data.revertPullRequest.revertPullRequest",
					`{"body":"Reverts acme/api#2","headRefName":"revert-2-feature","title":"Revert \"feature\""}`)
			w.get(repo+"/pulls/3/files").is(200, "#", "2", "0.status", "removed", "1.filename", "c")
		})
	}
}

func TestMergeRefusals(t *testing.T) {
	w := newSession(t)
	p, rival := w.open("feature", "README"), w.open("rival", "README")
	merge := "PUT " + p.path + "/merge"
	w.graphql(author, `mutation{convertPullRequestToDraft(input:{pullRequestId:%q}){clientMutationId}}`, p.id)
	w.call(author, merge, "").is(405, "message", "Pull Request is still a draft")
	w.graphql(author, `mutation{markPullRequestReadyForReview(input:{pullRequestId:%q}){clientMutationId}}`, p.id)
	w.ruleset("~DEFAULT_BRANCH", `{"type":"pull_request","parameters":{"required_approving_review_count":1}},
		{"type":"required_status_checks","parameters":{"required_status_checks":[{"context":"ci","integration_id":15368}]}}`, "")
	w.status(author, p.head, "ci", "success")
	w.call(author, merge, "").is(405, "message", "Repository rule violations found\n\n"+
		"At least 1 approving review is required by reviewers with write access.\n\nRequired status check \"ci\" is expected.\n\n")

	w.status(w.Token(`"statuses":"write"`), p.head, "CI", "success")
	w.call(author, "POST "+p.path+"/reviews", `{"event":"APPROVE"}`).is(422, "errors.0", "Review Can not approve your own pull request")
	id := w.call(reviewer, "POST "+p.path+"/reviews", `{"event":"APPROVE"}`).is(200, "commit_id", p.head).get("id")
	w.get(p.path).is(200, "mergeable_state", "clean")
	w.call(owner, "PUT "+p.path+"/reviews/"+id+"/dismissals", `{"message":"no"}`).is(200)
	w.get(p.path+"/reviews").is(200, "0.state", "DISMISSED")
	w.call(author, merge, "").is(405)
	w.call(reviewer, "POST "+p.path+"/reviews", `{"event":"APPROVE"}`).is(200)
	w.call(w.Token(`"pull-requests":"write"`), merge, "").is(403, "message", "Resource not accessible by integration")
	w.call(author, merge, "").is(200)

	w.get(rival.path).is(200, "mergeable", "false", "mergeable_state", "dirty")
	w.call(author, "PUT "+rival.path+"/merge", "").is(405, "message", "Pull Request is not mergeable")
}

func TestPullOutlivesItsFork(t *testing.T) {
	w := newSession(t)
	w.call(author, "POST "+repo+"/forks", "").is(202, "full_name", "author/api")
	fork := strings.Replace(w.Remote(author), "acme", "author", 1)
	w.commit("a", "a")
	w.git("push", fork, "main:feature")
	w.call(author, "POST "+repo+"/pulls", `{"title":"t","head":"author:feature","base":"main"}`).is(201, "head.repo.fork", "true")
	head := w.commit("b", "b")
	w.git("push", fork, "main:feature")
	w.call(author, "DELETE /repos/author/api", "").is(204)
	w.get(repo+"/pulls/1").is(200, "head.repo", "null", "head.sha", head)
	w.ask(author, pull{number: "1"}, "isCrossRepository headRepository{id}").is(200, "isCrossRepository", "true", "headRepository", "null")
	w.equal("head ref", w.tip("refs/pull/1/head"), head)
	w.call(owner, "PUT "+repo+"/pulls/1/merge", "").is(200)
}

func TestFileListStopsAt3000(t *testing.T) {
	need.Slow(t)
	w := newSession(t)
	p := w.open("feature", "a")
	for i := range 3001 {
		world.WriteFiles(t, w.Clone, world.Files{fmt.Sprint("f", i): ""})
	}
	w.commit("z", "z")
	w.git("push", w.Remote(author), "feature")
	w.get(p.path).is(200, "changed_files", "3003")
	w.get(p.path+"/files?per_page=100&page=30").is(200, "#", "100")
	w.get(p.path+"/files?per_page=100&page=31").is(200, "#", "0")
}

func TestComments(t *testing.T) {
	w := newSession(t)
	p := w.open("feature", "a")
	create, bot := "POST "+p.issue+"/comments", w.Token(`"pull_requests":"write"`)
	w.call(w.Token(`"issues":"write"`), create, `{"body":"x"}`).is(403)
	w.call(bot, create, `{"body":%q}`, strings.Repeat("é", 65537)).is(422,
		"errors.0.message", "Body is too long (maximum is 65536 characters)")
	comment := repo + "/issues/comments/" + w.call(bot, create, `{"body":"first"}`).
		is(201, "user.login", "github-actions[bot]", "user.type", "Bot").get("id")
	for i := range 4 {
		w.call(author, create, `{"body":"%d"}`, i).is(201)
	}
	second := w.get(p.issue+"/comments?per_page=2&page=2").is(200, "#", "2", "0.body", "1")
	if next := fmt.Sprintf(`<%s%s/comments?page=3&per_page=2>; rel="next"`,
		w.URL, p.issue); !strings.Contains(second.Header.Get("Link"), next) {
		t.Errorf("Link = %s, want %s", second.Header.Get("Link"), next)
	}
	const fields = "comments(first:2){nodes{viewerDidAuthor lastEditedAt author{__typename login}}}"
	w.ask(bot, p, fields).is(200, "comments.nodes.0",
		`{"author":{"__typename":"Bot","login":"github-actions"},"lastEditedAt":null,"viewerDidAuthor":true}`,
		"comments.nodes.1.viewerDidAuthor", "false")

	w.Pass(time.Minute)
	w.call(owner, "PUT "+repo+"/collaborators/reviewer", `{"permission":"pull"}`).is(204)
	w.call(reviewer, "PATCH "+comment, `{"body":"edited"}`).is(403)
	edited := w.call(author, "PATCH "+comment, `{"body":"edited"}`).is(200, "body", "edited").get("updated_at")
	w.ask(bot, p, fields).is(200, "comments.nodes.0.lastEditedAt", edited)
	w.call(bot, "POST "+comment+"/reactions", `{"content":"eyes"}`).is(201)
	w.call(bot, "POST "+comment+"/reactions", `{"content":"eyes"}`).is(200)
	w.call(bot, "DELETE "+comment, "").is(204)
	w.get(comment).is(404)
}
