package twins_test

import (
	"fmt"
	"testing"
	"time"
)

const requireCI = `{"type":"required_status_checks","parameters":{"required_status_checks":[{"context":"ci"}]}}`

func (w session) enqueue(token string, p pull) reply {
	w.T.Helper()
	return w.graphql(token, `mutation{enqueuePullRequest(input:{pullRequestId:%q,expectedHeadOid:%q}){mergeQueueEntry{position}}}`,
		p.id, p.head)
}

// queued turns the queue on, with the check "ci" required, and adds a pull request for each file.
func (w session) queued(grouping string, files ...string) (pulls []pull) {
	w.T.Helper()
	w.ruleset("~DEFAULT_BRANCH", fmt.Sprintf(`{"type":"merge_queue","parameters":{"grouping_strategy":%q}},%s`, grouping, requireCI), "")
	for i, file := range files {
		p := w.open(fmt.Sprint("branch", i), file)
		w.status(author, p.head, "ci", "success")
		w.enqueue(author, p).is(200, "errors", "absent")
		pulls = append(pulls, p)
	}
	return pulls
}

func (w session) group(p pull) string {
	w.T.Helper()
	return w.ask(author, p, "mergeQueueEntry{headCommit{oid}}").get("mergeQueueEntry.headCommit.oid")
}

func (w session) leftQueue(p pull, state, reason, actor string) {
	w.T.Helper()
	w.ask(author, p, `state isInMergeQueue timelineItems(last:1,itemTypes:[REMOVED_FROM_MERGE_QUEUE_EVENT]){
		nodes{...on RemovedFromMergeQueueEvent{reason actor{login}}}}`).
		is(200, "state", state, "isInMergeQueue", "false", "timelineItems.nodes.0.reason",
			reason, "timelineItems.nodes.0.actor.login", actor)
}

func TestEnqueueRefusesRatherThanWaits(t *testing.T) {
	w := newSession(t)
	p := w.open("feature", "a")
	refused := func(p pull, message string) {
		t.Helper()
		w.enqueue(author, p).is(200, "data.enqueuePullRequest", "null", "errors.0.type", "UNPROCESSABLE", "errors.0.message", message)
	}
	refused(p, "No merge queue found for branch 'main'")
	w.queued("ALLGREEN")
	refused(p, `Pull request Required status check "ci" is expected.`)
	w.status(author, p.head, "ci", "pending")
	refused(p, `Pull request Required status check "ci" is in progress.`)
	w.status(author, p.head, "ci", "success")
	refused(pull{id: p.id, head: w.tip("main")}, "Failed to add PR #1: expected head oid does not match the current head oid")
	w.enqueue(w.Token(`"pull_requests":"write"`), p).is(200, "errors.0.type", "FORBIDDEN")
	w.call(author, "PUT "+p.path+"/merge", "").is(405, "message",
		"Repository rule violations found\n\nChanges must be made through the merge queue\n\n")
	w.enqueue(author, p).is(200, "data.enqueuePullRequest.mergeQueueEntry.position", "1")
	refused(p, "Pull request is already in the queue")

	w.commit("b", "b")
	w.gitRefused("GH006", "push", w.Remote(author), "feature")
	w.graphql(reviewer, `mutation{dequeuePullRequest(input:{id:%q}){clientMutationId}}`, p.id).is(200, "errors", "absent")
	w.leftQueue(p, "OPEN", "manual", "reviewer")
	w.git("push", w.Remote(author), "feature")
}

func TestQueueLandsAtOnceWithNoRequiredChecks(t *testing.T) {
	w := newSession(t)
	w.ruleset("refs/heads/main", `{"type":"merge_queue"}`, "")
	p := w.open("feature", "a")
	w.enqueue(reviewer, p)
	w.get(p.path).is(200, "merged", "true", "merged_by.login", "reviewer", "merge_commit_sha", w.tip("main"))
}

func TestFailureEjectsAndRebuildsThoseBehind(t *testing.T) {
	w := newSession(t)
	pulls := w.queued("ALLGREEN", "a", "b", "c", "a")
	w.leftQueue(pulls[3], "OPEN", "merge_conflict", "github-merge-queue")
	first, second, third := w.group(pulls[0]), w.group(pulls[1]), w.group(pulls[2])
	w.equal("second group's ref", w.tip("refs/heads/gh-readonly-queue/main/pr-2-"+first), second)
	w.status(author, third, "ci", "success")
	w.get(pulls[2].path).is(200, "merged", "false")

	w.status(author, second, "ci", "failure")
	w.leftQueue(pulls[1], "OPEN", "failed_checks", "github-merge-queue")
	w.status(author, first, "ci", "success")
	w.equal("main", w.tip("main"), first)
	w.status(author, w.group(pulls[2]), "ci", "success")
	w.leftQueue(pulls[2], "MERGED", "merged", "github-merge-queue")
	w.git("fetch", w.Remote(author), "main")
	w.equal("files", w.git("ls-tree", "--name-only", "FETCH_HEAD"), "README\na\nc")
	w.equal("queue refs", w.tip("refs/heads/gh-readonly-queue/*"), "")
}

func TestHeadGreenCarriesThoseAhead(t *testing.T) {
	w := newSession(t)
	pulls := w.queued("HEADGREEN", "a", "b")
	last := w.group(pulls[1])
	w.status(author, w.group(pulls[0]), "ci", "failure")
	w.status(author, last, "ci", "success")
	w.equal("main", w.tip("main"), last)
	w.leftQueue(pulls[0], "MERGED", "merged", "github-merge-queue")
}

func TestSecondGroupStartsAfreshAndTimesOut(t *testing.T) {
	w := newSession(t)
	p := w.queued("ALLGREEN", "a")[0]
	w.status(author, w.group(p), "ci", "failure")
	w.enqueue(author, p)
	w.Pass(59 * time.Minute)
	w.ask(author, p, "mergeQueueEntry{state}").is(200, "mergeQueueEntry.state", "AWAITING_CHECKS")
	w.Pass(time.Minute)
	w.leftQueue(p, "OPEN", "checks_timed_out", "github-merge-queue")
}
