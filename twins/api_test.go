package twins_test

import (
	"encoding/pem"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/ghspec"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestRepositoriesAndPeople(t *testing.T) {
	w := newSession(t)
	w.call(owner, "POST /orgs/acme/repos", `{"name":"API"}`).is(422, "errors.0.message", "name already exists on this account")
	w.call(owner, "POST /orgs/acme/repos", `{"name":"web","default_branch":"trunk"}`).is(201, "default_branch", "trunk")
	w.call("", "POST /orgs/acme/repos", `{"name":"x"}`).is(401)
	w.call("wrong", "GET "+repo, "").is(401, "message", "Bad credentials")
	w.call(owner, "POST /orgs/acme/repos", `{`).is(400)
	w.get(repo + "/releases").is(501)
	w.get("/api/v3"+repo).is(200, "url", w.URL+"/api/v3"+repo)
	w.get("/user").is(200, "login", "author")
	w.get("/users/acme").is(200, "type", "Organization")
	w.get("/rate_limit").is(200, "resources.core.limit", "5000")
	w.get(repo+"/collaborators/reviewer/permission").is(200, "permission", "write")
	w.call(owner, "PUT "+repo+"/collaborators/reviewer", `{"permission":"triage"}`).is(204)
	w.get(repo+"/collaborators/reviewer/permission").is(200, "permission", "read", "role_name", "triage")
	w.call(reviewer, "PUT "+repo+"/collaborators/reviewer", `{"permission":"admin"}`).is(403)

	bot := w.Token("")
	w.call(bot, "GET /user", "").is(403)
	w.graphql(bot, "{viewer{login}}").is(200, "data.viewer.login", "github-actions[bot]")

	moved := "/repositories/" + w.call(owner, "PATCH "+repo, `{"name":"service"}`).is(200).get("id")
	w.equal("Location", w.get(repo+"/pulls?state=all").is(301).Header.Get("Location"), w.URL+moved+"/pulls?state=all")
	w.call(owner, "PATCH "+repo, "{}").is(307)
	w.get(moved).is(200, "full_name", "acme/service")
	w.graphql(bot, `{repository(owner:"acme",name:"api"){nameWithOwner}}`).is(200, "data.repository.nameWithOwner", "acme/service")
	w.equal("main under the old name", w.tip("main"), w.git("rev-parse", "main"))
}

func TestStatuses(t *testing.T) {
	w := newSession(t)
	sha := w.tip("main")
	post, combined := "POST "+repo+"/statuses/"+sha, repo+"/commits/main/status"
	w.get(combined).is(200, "state", "pending", "total_count", "0")
	w.status(author, sha, "ci", "failure")
	w.get(combined).is(200, "state", "failure")
	w.call(author, post, `{"state":"success","context":"CI","description":%q}`, strings.Repeat("é", 140)).is(201)
	w.get(combined).is(200, "state", "success", "total_count", "1", "statuses.0.creator", "absent")
	w.get(repo+"/commits/"+sha+"/statuses").is(200, "#", "2", "0.state", "success", "0.creator.login", "author")
	for body, message := range map[string]string{
		`{"state":"green"}`:                                                  "state is not included in the list",
		`{"state":"error","description":"🙂"}`:                                "description doesn't accept 4-byte Unicode",
		`{"state":"error","target_url":"x.txt"}`:                             "target_url must use http(s) scheme",
		`{"state":"error","description":"` + strings.Repeat("x", 141) + `"}`: "description is too long (maximum is 140 characters)",
	} {
		w.unchecked().call(author, post, "%s", body).is(422, "errors.0.message", message)
	}
	w.call(author, "POST "+repo+"/statuses/"+strings.Repeat("1", 40), `{"state":"error"}`).is(422)
	w.call(w.Token(`"statuses":"read"`), post, `{"state":"error"}`).is(403)
	for range 998 {
		w.status(author, sha, "ci", "success")
	}
	w.call(author, post, `{"state":"error","context":"ci"}`).is(422, "errors.0.message",
		"This SHA and context has reached the maximum number of statuses.")
	w.status(author, sha, "other", "success")
}

func TestCheckRuns(t *testing.T) {
	w := newSession(t)
	p := w.open("feature", "a")
	w.ruleset("~DEFAULT_BRANCH", requireCI, "")
	create, bot := "POST "+repo+"/check-runs", w.Token(`"checks":"write"`)
	const output = `{"title":"t","summary":"s",
		"annotations":[{"path":"a","start_line":1,"end_line":1,"annotation_level":"failure","message":"m"}]}`
	w.call(author, create, `{"name":"ci","head_sha":%q}`, p.head).is(403, "message", "You must authenticate via a GitHub App.")
	run := repo + "/check-runs/" + w.call(bot, create, `{"name":"ci","head_sha":%q,"status":"in_progress","output":%s}`,
		p.head, output).is(201, "pull_requests.0.number", "1").get("id")
	w.status(author, p.head, "ci", "success")
	w.get(p.path).is(200, "mergeable_state", "blocked")
	w.unchecked().call(bot, "PATCH "+run, `{"output":{"title":"t","summary":%q}}`, strings.Repeat("é", 32768)).
		is(422, "errors.0.message", "summary exceeds a maximum bytesize of 65535")
	w.unchecked().call(bot, "PATCH "+run, `{"status":"completed"}`).is(422)
	w.call(bot, "PATCH "+run, `{"conclusion":"neutral","output":%s}`, output).
		is(200, "status", "completed", "output.annotations_count", "2")
	w.get(run).is(200, "conclusion", "neutral")
	w.get(p.path).is(200, "mergeable_state", "clean")
	w.call(bot, create, `{"name":"ci","head_sha":%q,"conclusion":"action_required"}`, p.head).is(201)
	w.get(repo+"/commits/feature/check-runs").is(200, "total_count", "1", "check_runs.0.conclusion", "action_required")
	w.get(p.path).is(200, "mergeable_state", "blocked")
}

func TestGraphQLExecution(t *testing.T) {
	w := newSession(t)
	w.open("one", "a")
	w.open("two", "b")
	w.open("three", "c")
	const query = `query($after:String,$size:Int=2,$titles:Boolean!){r:repository(owner:"acme",name:"api"){
		pullRequests(first:$size,after:$after,states:OPEN,orderBy:{field:CREATED_AT,direction:DESC}){
		nodes{...numbered title @include(if:$titles)} pageInfo{hasNextPage} pageInfo{endCursor}}}}
		fragment numbered on PullRequest{n:number}`
	page := w.call(author, "POST /api/graphql", `{"query":%q,"variables":{"titles":false}}`, query).
		is(200, "data.r.pullRequests.nodes", `[{"n":3},{"n":2}]`, "data.r.pullRequests.pageInfo.hasNextPage", "true")
	w.call(author, "POST /graphql", `{"query":%q,"variables":{"titles":true,"size":5,"after":%q}}`,
		query, page.get("data.r.pullRequests.pageInfo.endCursor")).
		is(200, "data.r.pullRequests.nodes", `[{"n":1,"title":"one"}]`, "data.r.pullRequests.pageInfo.hasNextPage", "false")

	inRepo := func(fields string) reply {
		return w.graphql(author, `{repository(owner:"acme",name:"api"){%s}}`, fields)
	}
	last := inRepo("pullRequests(last:1){nodes{number} pageInfo{startCursor}}").is(200, "data.repository.pullRequests.nodes.0.number", "3")
	inRepo(`pullRequests(last:1,before:"`+last.get("data.repository.pullRequests.pageInfo.startCursor")+`"){nodes{number}}`).
		is(200, "data.repository.pullRequests.nodes.0.number", "2")
	inRepo("pullRequest(number:9){id}").is(200, "data.repository.pullRequest", "null",
		"errors.0.type", "NOT_FOUND", "errors.0.path", `["repository","pullRequest"]`)
	inRepo("pullRequests(first:101){totalCount}").is(200, "data.repository", "null", "errors.0.type", "EXCESSIVE_PAGINATION")
	inRepo("pullRequests{nodes{id}}").is(200, "errors.0.type", "MISSING_PAGINATION_BOUNDARIES")
	inRepo("stargazerCount").is(200, "data", "absent", "errors.#", "1")
	w.call("", "POST /graphql", `{"query":"{viewer{login}}"}`).is(401)
}

func TestStockGHReadsStatusesAndComments(t *testing.T) {
	need.Slow(t)
	gh := need.Program(t, "gh")
	w := newSession(t)
	p := w.open("feature", "a")
	w.status(author, p.head, "sigil/api", "success")
	w.call(author, "POST "+p.issue+"/comments", `{"body":"the verdict"}`).is(201)
	server := httptest.NewTLSServer(ghspec.Check(t, w.Twin))
	defer server.Close()
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	world.WriteFiles(t, w.Clone, world.Files{"ca.pem": string(certificate)})
	host := server.Listener.Addr().String()
	for command, want := range map[string]string{
		"api repos/acme/api/commits/feature/status":                   "sigil/api",
		"api --paginate repos/acme/api/issues/1/comments":             "the verdict",
		"pr view 1 --json comments -R " + host + "/acme/api":          "the verdict",
		"pr view 1 --json statusCheckRollup -R " + host + "/acme/api": "sigil/api",
		"pr checks 1 -R " + host + "/acme/api":                        "sigil/api\tpass",
	} {
		cmd := exec.Command(gh, strings.Fields(command)...)
		cmd.Dir = t.TempDir()
		cmd.Env = []string{
			"PATH=" + os.Getenv("PATH"), "HOME=" + cmd.Dir, "GH_NO_UPDATE_NOTIFIER=1", "GH_TELEMETRY=false",
			"GH_HOST=" + host, "GH_ENTERPRISE_TOKEN=" + author, "SSL_CERT_FILE=" + filepath.Join(w.Clone, "ca.pem"),
		}
		if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), want) {
			t.Errorf("gh %s: %v, want %q in:\n%s", command, err, want, out)
		}
	}
}
