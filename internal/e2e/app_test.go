package e2e

import (
	"fmt"
	"html"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/keys"
	"github.com/sigil-ci/sigil-ci/internal/testkit/postgres"
)

func TestAppSetupAndThenServe(t *testing.T) {
	t.Parallel()
	in := newInstallation(t)
	in.settings, in.env = nil, files(in.env).with(files{"AGE_KEY": ""})
	data, args := filepath.Join(in.dir, "0"), []string{"app", "setup", "--owner", "acme", "--public-url", in.front + "/", "--data-dir", filepath.Join(in.dir, "0")}
	in.run("serve", "--data-dir", data).wantExit(3, "SIGIL_APP_ID", "app setup")
	setup := in.start(args...)
	page := setup.await(`(http://\S+)\n`)
	if status, _ := get(http.DefaultClient, strings.Split(page, "/start/")[0]+"/created?code=x&state=y"); status != http.StatusBadRequest {
		t.Errorf("an answer with another state got %d", status)
	}
	_, form := get(http.DefaultClient, page)
	fields := regexp.MustCompile(`action="(.*?)"(?s:.*)value="(.*?)"`).FindStringSubmatch(form)
	must(http.PostForm(html.UnescapeString(fields[1]), url.Values{"manifest": {html.UnescapeString(fields[2])}})).Body.Close() //nolint:bodyclose // it is closed
	setup.wait().wantExit(0, "/apps/sigil-ci-acme/installations/new")
	for _, path := range append(globIn(data, "credentials/*"), data+"/credentials") {
		if mode := must(os.Stat(path)).Mode(); mode.Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %s", path, mode)
		}
	}
	in.run(args...).wantExit(3, "already holds")

	in.serve("")
	repo := in.sibling("acme/shop", project(2, shadowPolicy))
	repo.open(repo.harmless()).awaitStatus(cappedStatus)
	in.identity = must(keys.Parse(readFile(data, "credentials/AGE_KEY")))
	in.run("app", "keys", "acme/shop", "--data-dir", data).wantExit(0, in.identityOf(repo).Recipient())
	in.run("serve", "--data-dir", data, "--listen", "127.0.0.1:0").wantExit(3, "another process is using")
	in.run("serve", "--data-dir", data, "--listen", "127.0.0.1:0", "--role", "web").wantExit(3, "--database-url")
	in.run("serve", "--data-dir", data, "--allow-env", "AGE_KEY").wantExit(3, "own secret")
}

func TestTheAppsLoop(t *testing.T) {
	t.Parallel()
	postgres.OnBoth(t, func(t *testing.T, database string) {
		in := newInstallation(t)
		repo, outside := in.sibling("acme/shop", project(2, shadowPolicy)), in.sibling("stranger/shop", project(1, shadowPolicy))
		in.serve(database, "--log-level", "debug", "--drain", "1s")
		unserved, unused := outside.open(outside.harmless()), in.open(in.harmless())

		// The first head would hang for its scenario's 30 seconds.
		p := repo.open(files{"routes/r1.json": `{"hang": true}`})
		p.awaitStatus("sigil: evaluating")
		first := p.head
		p.push(breaking("r1"))
		p.awaitStatus("sigil: BLOCK — 1/2 passed, 1 failed, 1 regression")
		if old := repo.status(first, "sigil/api"); old.Description != "sigil: REVIEW — eval incomplete" {
			t.Errorf("the older head's eval was not cancelled: %+v", old)
		}
		eventually(t, time.Minute, "failure", func() string { return p.checkRun().Conclusion })
		run, page := p.checkRun(), p.status(p.head, "sigil/api").TargetURL
		if run.Name != "Report for sigil/api" || run.Output.Annotations != 1 || !strings.Contains(run.Output.Summary, "status == 200") || run.DetailsURL != page || !strings.HasPrefix(page, in.front+"/repos/acme/shop/") {
			t.Errorf("the check run is %+v, and the status links to %s", run, page)
		}
		repo.api("maintainer", "POST", fmt.Sprintf("~/check-runs/%d/rerequest", run.ID), "", nil)
		eventually(t, time.Minute, "true", func() string {
			again := p.checkRun()
			return fmt.Sprint(again.ID > run.ID && again.Conclusion == "failure")
		})
		p.say("reviewer", "/sigil override "+filepath.Base(page)+" intended retired")
		p.awaitStatus("sigil: BLOCK — approved by @reviewer")
		eventually(t, time.Minute, "success", func() string { return p.checkRun().Conclusion })

		// A drain that runs out leaves nothing pending, and the next process takes the job up.
		slow := repo.open(files{"routes/r1.json": `{"hang": true}`})
		slow.awaitStatus("sigil: evaluating")
		logs := in.stop()
		slow.wantStatus("failure", "sigil: REVIEW — eval incomplete")
		in.wantNothingLeft()
		in.fault(`"kind": "error", "status": 403, "method": "GET", "path": "/app/installations"`)
		in.serve(database, "--drain", "1ms")
		slow.awaitStatus("sigil: evaluating")
		logs += in.stop()

		if len(outside.statuses(unserved.head)) > 0 || in.status(unused.head, "sigil").Description != "sigil: REVIEW — not configured" {
			t.Errorf("an unlisted owner got %v, and a repository with no config %v", outside.statuses(unserved.head), in.statuses(unused.head))
		}
		for line := range strings.Lines(logs) {
			if !strings.HasPrefix(line, `{"time":`) || regexp.MustCompile(`ghs_|AGE-SECRET|PRIVATE KEY|`+in.settings["SIGIL_WEBHOOK_SECRET"]).MatchString(line) {
				t.Errorf("the log has %s", line)
			}
		}
	})
}

func TestTenantsAreKeptApart(t *testing.T) {
	t.Parallel()
	in := newInstallation(t)
	owner, thief := in.sibling("acme/owner", project(1, shadowPolicy)), in.sibling("acme/thief", project(1, shadowPolicy))
	recipient := in.identityOf(owner).Recipient()
	sealed := files{
		configPath: deployConfig("") + shadowPolicy + fmt.Sprintf("[keys]\napp = %q", recipient), "routes/secret.json": "{}",
		"scenarios/api/hidden.lua.age": string(must(keys.Seal([]byte(checks("secret", "P1")), []string{recipient}))),
	}
	owner.land(sealed)
	thief.land(sealed)
	in.settings = in.settings.with(files{"DUMMY_SECRET": "dummy-value", "SHARED": "for everyone"})
	in.serve("", "--allow-env", "SHARED")
	owner.open(breaking("secret")).awaitStatus("sigil: BLOCK — 1/2 passed, 1 failed, 1 regression; holdout failed")
	copied := thief.open(breaking("secret"))
	copied.awaitStatus("sigil: REVIEW — 1/1 passed; holdouts unavailable")
	thief.api("author", "PATCH", copied.path(""), `{"state": "closed"}`, nil)

	asks := func(change files, status, says string) {
		t.Helper()
		thief.land(files{"scenarios/api/hidden.lua.age": deleted}.with(change))
		p := thief.open(thief.harmless())
		p.awaitStatus(status)
		eventually(t, time.Minute, "completed", func() string { return p.checkRun().Status })
		if summary := p.checkRun().Output.Summary; !strings.Contains(summary, says) {
			t.Errorf("want %q in %s", says, summary)
		}
		thief.api("author", "PATCH", p.path(""), `{"state": "closed"}`, nil)
	}
	refused := map[string]string{
		deployConfig("") + shadowPolicy + "[scenario.env]\nX = { from = \"DUMMY_SECRET\" }":     "--allow-env DUMMY",
		deployConfig(`build_env = { X = { from = "HOME" } }`) + shadowPolicy:                    "--allow-env HOME",
		deployConfig(`network = "host"`) + shadowPolicy:                                         "--allow host-network",
		deployConfig("") + shadowPolicy + fmt.Sprintf("[eval]\nallowed_origins = [%q]", in.url): "--allow origins",
		deployConfig("") + shadowPolicy + fmt.Sprintf("[ledger]\nremote = %q", in.dir):          "only in its own repository",
		"[deploy]\nbackend = \"external\"\n" + shadowPolicy:                                     "--allow external",
	}
	if noSandbox == nil {
		refused[deployConfig(`isolation = "none"`)+shadowPolicy] = "--allow no-isolation"
	}
	for config, says := range refused {
		asks(files{configPath: config}, "sigil: REVIEW — not configured", says)
	}
	asks(files{
		configPath:             deployConfig("") + shadowPolicy + "[scenario.env]\nX = { from = \"SHARED\" }",
		"scenarios/api/r1.lua": `return { priority = "P0", run = function() expect(sigil.env("X") == "for everyone" and not sigil.env("DUMMY_SECRET")) end }`,
	}, "sigil: REVIEW — clean (1/1 passed); capped by shadow mode (ceiling: review)", "clean")
	asks(files{"scenarios/api/r1.lua": `return { priority = "P0", policy = { capabilities = { "exec" } }, run = function() sigil.exec("true") end }`}, "sigil: REVIEW — eval incomplete", "denied")
}

func TestWebhooksHealthAndMetrics(t *testing.T) {
	t.Parallel()
	in := newInstallation(t)
	repo := in.sibling("acme/shop", project(2, shadowPolicy))
	in.fault(`"kind": "webhook_lost"`)
	in.fault(`"kind": "error", "status": 403, "method": "GET", "path": "/app/installations"`)
	reserved := must(net.Listen("tcp", "127.0.0.1:0"))
	reserved.Close()
	in.serve("", "--metrics-listen", reserved.Addr().String())
	p := repo.open(repo.harmless())
	_, described := repo.try("maintainer", "GET", "~", "")
	event := fmt.Sprintf(`{"action": "opened", "pull_request": {"number": 1}, "repository": %s}`, described)
	const json, form = "application/json", "application/x-www-form-urlencoded"
	want := func(what string, got, want int) {
		t.Helper()
		if got != want {
			t.Errorf("%s: got %d, want %d", what, got, want)
		}
	}
	want("a ping", in.deliver("ping", json, `{"zen": "x"}`), 200)
	want("no JSON", in.deliver("pull_request", json, "{"), 400)
	want("a form with no payload", in.deliver("pull_request", form, "a=b"), 400)
	secret := in.settings["SIGIL_WEBHOOK_SECRET"]
	in.settings["SIGIL_WEBHOOK_SECRET"] = "another"
	want("a wrong signature", in.deliver("pull_request", json, event), 401)
	want("a wrong signature on no JSON", in.deliver("pull_request", json, "{"), 401)
	in.settings["SIGIL_WEBHOOK_SECRET"] = secret
	want("a form", in.deliver("pull_request", form, url.Values{"payload": {event}}.Encode()), 202)
	p.awaitStatus(cappedStatus)

	// An installation's event has its repositories swept.
	missed := repo.open(repo.harmless())
	in.clearFaults()
	want("an installation", in.deliver("installation", json, `{"action": "created", "installation": {"account": {"login": "Acme"}}}`), 202)
	missed.awaitStatus(cappedStatus)

	for path, status := range map[string]int{"/healthz": 200, "/readyz": 200, "/metrics": 404} {
		got, _ := get(http.DefaultClient, in.front+path)
		want(path, got, status)
	}
	_, metrics := get(http.DefaultClient, "http://"+reserved.Addr().String()+"/metrics")
	for _, line := range []string{`sigil_deliveries_total{result="bad_signature"} 2`, `sigil_decisions_total{decision="REVIEW"}`, "sigil_jobs_waiting", "sigil_job_seconds_bucket"} {
		if !strings.Contains(metrics, line) {
			t.Errorf("want %s in\n%s", line, metrics)
		}
	}

	// SIGTERM lets a running eval finish.
	repo.land(files{configPath: deployConfig(`build = "sleep 2"`) + shadowPolicy})
	last := repo.open(repo.harmless())
	last.awaitStatus("sigil: evaluating")
	if err := in.processes[0].Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	eventually(t, time.Minute, "draining\n", func() string { _, text := get(http.DefaultClient, in.front+"/readyz"); return text })
	in.processes[0].wait().wantExit(0)
	last.wantStatus("failure", cappedStatus)

	in.fault(`"kind": "error", "status": 403, "path": "/graphql"`)
	in.serve("", "--max-disk", "1KB", "--sweep-interval", "1s")
	eventually(t, time.Minute, "[]", func() string { return fmt.Sprint(globIn(in.dir, "0/repos/*")) })
}
