package twins_test

import (
	"net/http"
	"strconv"
	"testing"
	"time"
)

func TestRequestsThreadsAndTitlesSendWebhooks(t *testing.T) {
	w := newSession(t)
	p := w.open("topic", "a")
	next := w.listen(`"pull_request","pull_request_review_thread"`)

	w.call(author, "PATCH "+p.path, `{"title":"WIP"}`).is(200)
	next("pull_request", "action", "edited", "changes.title.from", "topic", "pull_request.title", "WIP")

	requests := p.path + "/requested_reviewers"
	w.call(author, "POST "+requests, `{"reviewers":["author"]}`).is(422)
	w.call(author, "POST "+requests, `{"reviewers":["reviewer"],"team_reviewers":["core"]}`).is(201, "requested_teams.0.slug", "core")
	next("pull_request", "action", "review_requested", "requested_reviewer.login", "reviewer")
	next("pull_request", "action", "review_requested", "requested_team.slug", "core")
	const teams = `{node(id:%q){... on PullRequest{reviewRequests(first:9){nodes{requestedReviewer{... on Team{slug}}}}}}}`
	w.graphql(w.Token(`"pull_requests":"read"`), teams, p.id).is(200, "errors.0.type", "FORBIDDEN")
	w.call(author, "DELETE "+requests, `{"reviewers":[],"team_reviewers":["core"]}`).is(200, "requested_teams.#", "0")
	next("pull_request", "action", "review_request_removed", "requested_team.slug", "core")

	const comment = `{"body":"Why?","commit_id":%q,"path":%q,"line":1}`
	w.call(reviewer, "POST "+p.path+"/comments", comment, p.head, "README").is(422)
	first := w.call(reviewer, "POST "+p.path+"/comments", comment, p.head, "a").is(201).get("id")
	w.call(author, "POST "+p.path+"/comments", `{"body":"Because.","in_reply_to":%s}`, first).is(201, "in_reply_to_id", first)
	w.get(requests).is(200, "users.#", "0")
	w.get(p.path+"/comments").is(200, "#", "2")
	id := w.ask(author, p, `reviewThreads(first:9){nodes{id}}`).is(200, "reviewThreads.nodes.#", "1").get("reviewThreads.nodes.0.id")

	const change = `mutation{%sReviewThread(input:{threadId:%q}){thread{isResolved}}}`
	w.call(owner, "PUT "+repo+"/collaborators/reader", `{"permission":"pull"}`).is(204)
	w.graphql("twin-reader", change, "resolve", id).is(200, "errors.0.type", "FORBIDDEN")
	w.graphql(author, change, "resolve", id).is(200, "data.resolveReviewThread.thread.isResolved", "true")
	next("pull_request_review_thread", "action", "resolved", "thread.node_id", id, "pull_request.number", p.number)
	w.graphql(reviewer, change, "unresolve", id).is(200, "data.unresolveReviewThread.thread.isResolved", "false")
	next("pull_request_review_thread", "action", "unresolved")
}

func TestTimesFollowTheTwinsClock(t *testing.T) {
	w := newSession(t)
	app := w.call("", "POST /__twin/apps", `{}`).is(201)
	w.Pass(24 * time.Hour)
	w.call(w.appJWT(app.get("id"), app.get("pem"), time.Minute), "GET /app", "").is(200)
	w.equal("Date of a refusal", w.call("wrong", "GET "+repo, "").is(401).Header.Get("Date"), w.Now().UTC().Format(http.TimeFormat))

	w.call("", "POST /__twin/faults", `{"kind":"rate_limit","retry_after":30,"count":1}`).is(201)
	w.equal("reset", w.get(repo).is(403).Header.Get("X-RateLimit-Reset"), strconv.FormatInt(w.Now().Unix()+30, 10))

	w.call("", "POST /__twin/faults", `{"kind":"error","status":401,"token_age_ms":3000}`).is(201)
	token := w.Token(`"contents":"read"`)
	w.call(token, "GET "+repo, "").is(401)
	w.gitRefused("Authentication failed", "push", w.Remote(token), "main")
	w.get(repo).is(200)
	w.Pass(3 * time.Second)
	w.call(token, "GET "+repo, "").is(200)
}
