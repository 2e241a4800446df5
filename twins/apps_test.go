package twins_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v4"

	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func (w session) appJWT(id, pem string, life time.Duration) string {
	w.T.Helper()
	key, err := jwt.ParseRSAPrivateKeyFromPEM([]byte(pem))
	if err != nil {
		w.T.Fatal(err)
	}
	claims := jwt.MapClaims{"iss": id, "iat": w.Now().Add(-time.Minute).Unix(), "exp": w.Now().Add(life).Unix()}
	token, err := jwt.NewWithClaims(jwt.SigningMethodRS256, claims).SignedString(key)
	if err != nil {
		w.T.Fatal(err)
	}
	return token
}

func TestAppTokens(t *testing.T) {
	w := newSession(t)
	w.call(owner, "POST /orgs/acme/repos", `{"name":"web","private":true}`).is(201)
	app := w.call("", "POST /__twin/apps", `{"name":"Gate","owners":["acme"],"permissions":{"contents":"read","statuses":"write"}}`).is(201)
	id, pem := app.get("id"), app.get("pem")
	signed := w.appJWT(id, pem, 9*time.Minute)
	stranger := w.call("", "POST /__twin/apps", `{}`).is(201).get("pem")
	for _, bad := range []string{
		author, w.appJWT(id, stranger, time.Minute), w.appJWT(id, pem, -time.Second), w.appJWT(id, pem, time.Hour),
	} {
		w.call(bad, "GET /app", "").is(401)
	}
	w.call(signed, "GET /app", "").is(200, "slug", "gate")
	w.call(signed, "GET "+repo, "").is(401)
	installation := w.call(signed, "GET /app/installations", "").is(200, "0.account.login", "acme").get("0.id")
	w.call(signed, "GET "+repo+"/installation", "").is(200, "id", installation)

	mint := "POST /app/installations/" + installation + "/access_tokens"
	w.call(signed, mint, `{"permissions":{"contents":"write"}}`).is(422)
	w.call(signed, mint, `{"repositories":["nowhere"]}`).is(422)
	wide := w.call(signed, mint, "").is(201).get("token")
	narrow := w.call(signed, mint, `{"repositories":["api"],"permissions":{"contents":"read"}}`).is(201).get("token")
	w.call(wide, "GET /installation/repositories", "").is(200, "total_count", "2")
	w.call(narrow, "GET /installation/repositories", "").is(200, "total_count", "1")
	w.call(narrow, "GET /repos/acme/web", "").is(404)
	post := "POST " + repo + "/statuses/" + w.tip("main")
	w.call(narrow, post, `{"state":"success"}`).is(403)
	w.call(wide, post, `{"state":"success"}`).is(201, "creator.login", "gate[bot]")
	w.call(narrow, "DELETE /installation/token", "").is(204)
	w.call(narrow, "GET "+repo, "").is(401)
	w.Pass(time.Hour)
	w.call(wide, "GET "+repo, "").is(401)
}

// listen installs an App, and returns a function that checks its next delivery.
func (w session) listen(events string) func(event string, pairs ...string) reply {
	deliveries := make(chan reply, 100)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mac := hmac.New(sha256.New, []byte("secret"))
		mac.Write(body)
		w.equal("signature", r.Header.Get("X-Hub-Signature-256"), "sha256="+hex.EncodeToString(mac.Sum(nil)))
		deliveries <- reply{world.Reply{Header: r.Header, Body: body}, w.T}
	}))
	w.T.Cleanup(receiver.Close)
	installation := w.call("", "POST /__twin/apps",
		`{"owners":["acme"],"webhook_url":%q,"webhook_secret":"secret","events":[%s],"permissions":
		{"contents":"read","pull_requests":"read","issues":"read","statuses":"read","checks":"read","merge_queues":"read"}}`,
		receiver.URL, events).is(201).get("installations.0.id")
	return func(event string, pairs ...string) reply {
		w.T.Helper()
		select {
		case r := <-deliveries:
			w.equal("event", r.Header.Get("X-GitHub-Event"), event)
			return r.is(0, append(pairs, "installation.id", installation, "repository.full_name", "acme/api")...)
		case <-time.After(time.Minute):
			w.T.Fatalf("no %s was delivered", event)
			return reply{}
		}
	}
}

func TestWebhooks(t *testing.T) {
	w := newSession(t)
	next := w.listen("")
	p := w.open("feature", "a")
	next("push", "ref", "refs/heads/feature", "created", "true", "after", p.head)
	next("pull_request", "action", "opened", "pull_request.head.sha", p.head, "sender.login", "author")
	head := w.commit("b", "b")
	w.git("push", w.Remote(author), "feature")
	next("push", "commits.0.id", head)
	next("pull_request", "action", "synchronize", "before", p.head, "after", head)
	w.call(reviewer, "POST "+p.path+"/reviews", `{"event":"APPROVE"}`).is(200)
	next("pull_request_review", "review.state", "approved", "review.body", "null")
	w.call(reviewer, "POST "+p.issue+"/comments", `{"body":"hello"}`).is(201)
	next("issue_comment", "comment.body", "hello", "issue.pull_request.url", w.URL+p.path)
	w.status(author, head, "ci", "success")
	next("status", "sha", head, "state", "success")
	w.call(w.Token(`"checks":"write"`), "POST "+repo+"/check-runs", `{"name":"n","head_sha":%q,"conclusion":"success"}`, head).is(201)
	next("check_run", "action", "created")
	next("check_run", "action", "completed")
	w.git("push", w.Remote(author), "main:side")
	next("push")
	w.call(author, "PATCH "+p.path, `{"base":"side"}`).is(200)
	next("pull_request", "action", "edited", "changes.base.ref.from", "main")
}

func TestWorkflowTokenStartsNoMergeGroup(t *testing.T) {
	w := newSession(t)
	next := w.listen(`"merge_group"`)
	silent := w.open("silent", "a")
	w.queued("ALLGREEN")
	w.status(author, silent.head, "ci", "success")
	w.enqueue(w.Token(`"contents":"write","pull_requests":"write"`), silent).is(200, "errors", "absent")
	heard := w.open("heard", "b")
	w.status(author, heard.head, "ci", "success")
	w.enqueue(author, heard)
	next("merge_group", "action", "checks_requested", "merge_group.head_sha", w.group(heard),
		"merge_group.base_sha", w.group(silent), "merge_group.base_ref", "refs/heads/main")
	w.status(author, w.group(silent), "ci", "failure")
	next("merge_group", "action", "destroyed", "reason", "invalidated")
	next("merge_group", "action", "checks_requested", "merge_group.base_sha", w.tip("main"))
}

func TestWebhookFaults(t *testing.T) {
	w := newSession(t)
	next, sha := w.listen(`"status"`), w.tip("main")
	w.Fault(`"kind":"webhook_lost","event":"status","count":1`)
	w.Fault(`"kind":"webhook_doubled","count":1`)
	w.Fault(`"kind":"webhook_reordered","count":1,"delay_ms":3600000`)
	for _, context := range []string{"lost", "doubled", "overtaken", "prompt"} {
		w.status(author, sha, context, "success")
	}
	guid := next("status", "context", "doubled").Header.Get("X-GitHub-Delivery")
	w.equal("GUID of the double", next("status", "context", "doubled").Header.Get("X-GitHub-Delivery"), guid)
	next("status", "context", "prompt")
	w.Fault(`"kind":"webhook_reordered"`)
	w.status(author, sha, "late", "success")
	next("status", "context", "late")
	w.get("/__twin/deliveries").is(200, "#", "6", "0.fault", "webhook_lost", "0.status", "0", "1.status", "200", "3.done", "false")
}
