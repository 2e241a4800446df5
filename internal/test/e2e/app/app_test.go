package app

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

	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/postgres"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestAppSetupAndThenServe(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	in := newInstallation(t)
	in.settings, in.Env = nil, world.Files(in.Env).With(world.Files{"AGE_KEY": ""})
	data, args := filepath.Join(in.dir, "0"), []string{
		"app", "setup", "--owner", "acme", "--public-url", in.front + "/", "--data-dir", filepath.Join(in.dir, "0"),
	}
	in.Run("serve", "--data-dir", data).WantExit(3, "SIGIL_APP_ID", "app setup")
	setup := e2e.Start(in.World, args...)
	page := setup.Await(`(http://\S+)\n`)
	if status, _ := get(http.DefaultClient, strings.Split(page, "/start/")[0]+"/created?code=x&state=y"); status != http.StatusBadRequest {
		t.Errorf("an answer with another state got %d", status)
	}
	_, form := get(http.DefaultClient, page)
	fields := regexp.MustCompile(`action="(.*?)"(?s:.*)value="(.*?)"`).FindStringSubmatch(form)
	posted := url.Values{
		"manifest": {html.UnescapeString(fields[2])},
	}
	world.Must(http.PostForm(html.UnescapeString(fields[1]), posted)).Body.Close() //nolint:bodyclose // it is closed
	setup.Finish().WantExit(0, "/apps/sigil-ci-acme/installations/new")
	for _, path := range append(world.GlobIn(data, "credentials/*"), data+"/credentials") {
		if mode := world.Must(os.Stat(path)).Mode(); mode.Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %s", path, mode)
		}
	}
	in.Run(args...).WantExit(3, "already holds")

	in.serve("")
	repo := in.Sibling("acme/shop", world.Project(2, world.ShadowPolicy))
	repo.Open(repo.Harmless()).AwaitStatus(world.CappedStatus)
	in.Identity = world.Must(keys.Parse(world.ReadFile(data, "credentials/AGE_KEY")))
	in.Run("app", "keys", "acme/shop", "--data-dir", data).WantExit(0, in.identityOf(repo).Recipient())
	in.Run("serve", "--data-dir", data, "--listen", "127.0.0.1:0").WantExit(3, "another process is using")
	in.Run("serve", "--data-dir", data, "--listen", "127.0.0.1:0", "--role", "web").WantExit(3, "--database-url")
	in.Run("serve", "--data-dir", data, "--allow-env", "AGE_KEY").WantExit(3, "own secret")
}

func TestTheAppsLoop(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	postgres.OnBoth(t, func(t *testing.T, database string) {
		in := newInstallation(t)
		repo, outside := in.Sibling("acme/shop", world.Project(2, world.ShadowPolicy)), in.Sibling("stranger/shop",
			world.Project(1, world.ShadowPolicy))
		in.serve(database, "--log-level", "debug", "--drain", "1s")
		unserved, unused := outside.Open(outside.Harmless()), in.Open(in.Harmless())

		// The first head would hang for its scenario's 30 seconds.
		p := repo.Open(world.Files{"routes/r1.json": `{"hang": true}`})
		p.AwaitStatus("sigil: evaluating")
		first := p.Head
		p.Push(world.Breaking("r1"))
		p.AwaitStatus("sigil: BLOCK — 1/2 passed, 1 failed, 1 regression")
		if old := repo.Status(first, "sigil/api"); old.Description != "sigil: REVIEW — eval incomplete" {
			t.Errorf("the older head's eval was not cancelled: %+v", old)
		}
		world.Eventually(t, time.Minute, "failure", func() string { return p.CheckRun().Conclusion })
		run, page := p.CheckRun(), p.Status(p.Head, "sigil/api").TargetURL
		if run.Name != "Report for sigil/api" || run.Output.Annotations != 1 || !strings.Contains(run.Output.Summary, "status == 200") ||
			run.DetailsURL != page || !strings.HasPrefix(page, in.front+"/repos/acme/shop/") {
			t.Errorf("the check run is %+v, and the status links to %s", run, page)
		}
		repo.API("maintainer", "POST", fmt.Sprintf("~/check-runs/%d/rerequest", run.ID), "", nil)
		world.Eventually(t, time.Minute, "true", func() string {
			again := p.CheckRun()
			return fmt.Sprint(again.ID > run.ID && again.Conclusion == "failure")
		})
		p.Say("reviewer", "/sigil override "+filepath.Base(page)+" intended retired")
		p.AwaitStatus("sigil: BLOCK — approved by @reviewer")
		world.Eventually(t, time.Minute, "success", func() string { return p.CheckRun().Conclusion })

		// A drain that runs out leaves nothing pending, and the next process takes the job up.
		slow := repo.Open(world.Files{"routes/r1.json": `{"hang": true}`})
		slow.AwaitStatus("sigil: evaluating")
		logs := in.stop()
		slow.WantStatus("failure", "sigil: REVIEW — eval incomplete")
		in.WantNothingLeft()
		in.Fault(`"kind": "error", "status": 403, "method": "GET", "path": "/app/installations"`)
		in.serve(database, "--drain", "1ms")
		slow.AwaitStatus("sigil: evaluating")
		logs += in.stop()

		if len(outside.Statuses(unserved.Head)) > 0 || in.Status(unused.Head, "sigil").Description != "sigil: REVIEW — not configured" {
			t.Errorf("an unlisted owner got %v, and a repository with no config %v",
				outside.Statuses(unserved.Head), in.Statuses(unused.Head))
		}
		for line := range strings.Lines(logs) {
			if !strings.HasPrefix(line, `{"time":`) ||
				regexp.MustCompile(`ghs_|AGE-SECRET|PRIVATE KEY|`+in.settings["SIGIL_WEBHOOK_SECRET"]).MatchString(line) {
				t.Errorf("the log has %s", line)
			}
		}
	})
}

func TestTenantsAreKeptApart(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	in := newInstallation(t)
	owner, thief := in.Sibling("acme/owner", world.Project(1, world.ShadowPolicy)), in.Sibling("acme/thief",
		world.Project(1, world.ShadowPolicy))
	recipient := in.identityOf(owner).Recipient()
	sealed := world.Files{
		world.ConfigPath:               world.DeployConfig("") + world.ShadowPolicy + fmt.Sprintf("[keys]\napp = %q", recipient),
		"routes/secret.json":           "{}",
		"scenarios/api/hidden.lua.age": string(world.Must(keys.Seal([]byte(world.Checks("secret", "P1")), []string{recipient}))),
	}
	owner.Land(sealed)
	thief.Land(sealed)
	in.settings = in.settings.With(world.Files{"DUMMY_SECRET": "dummy-value", "SHARED": "for everyone"})
	in.serve("", "--allow-env", "SHARED")
	owner.Open(world.Breaking("secret")).AwaitStatus("sigil: BLOCK — 1/2 passed, 1 failed, 1 regression; holdout failed")
	copied := thief.Open(world.Breaking("secret"))
	copied.AwaitStatus("sigil: REVIEW — 1/1 passed; holdouts unavailable")
	copied.Close()

	asks := func(change world.Files, status, says string) {
		t.Helper()
		thief.Land(world.Files{"scenarios/api/hidden.lua.age": world.Deleted}.With(change))
		p := thief.Open(thief.Harmless())
		p.AwaitStatus(status)
		world.Eventually(t, time.Minute, "completed", func() string { return p.CheckRun().Status })
		if summary := p.CheckRun().Output.Summary; !strings.Contains(summary, says) {
			t.Errorf("want %q in %s", says, summary)
		}
		p.Close()
	}
	refused := map[string]string{
		world.DeployConfig("") + world.ShadowPolicy + "[scenario.env]\nX = { from = \"DUMMY_SECRET\" }":     "--allow-env DUMMY",
		world.DeployConfig(`build_env = { X = { from = "HOME" } }`) + world.ShadowPolicy:                    "--allow-env HOME",
		world.DeployConfig(`network = "host"`) + world.ShadowPolicy:                                         "--allow host-network",
		world.DeployConfig("") + world.ShadowPolicy + fmt.Sprintf("[eval]\nallowed_origins = [%q]", in.URL): "--allow origins",
		world.DeployConfig("") + world.ShadowPolicy + fmt.Sprintf("[ledger]\nremote = %q", in.dir):          "only in its own repository",
		"[deploy]\nbackend = \"external\"\n" + world.ShadowPolicy:                                           "--allow external",
	}
	if world.NoSandbox() == nil {
		refused[world.DeployConfig(`isolation = "none"`)+world.ShadowPolicy] = "--allow no-isolation"
	}
	for config, says := range refused {
		asks(world.Files{world.ConfigPath: config}, "sigil: REVIEW — not configured", says)
	}
	asks(world.Files{
		world.ConfigPath: world.DeployConfig("") + world.ShadowPolicy + "[scenario.env]\nX = { from = \"SHARED\" }",
		"scenarios/api/r1.lua": `return { priority = "P0", run = function() ` +
			`expect(sigil.env("X") == "for everyone" and not sigil.env("DUMMY_SECRET")) end }`,
	}, "sigil: REVIEW — clean (1/1 passed); capped by shadow mode (ceiling: review)", "clean")
	asks(world.Files{
		"scenarios/api/r1.lua": `return { priority = "P0", policy = { capabilities = { "exec" } }, ` +
			`run = function() sigil.exec("true") end }`,
	}, "sigil: REVIEW — eval incomplete", "denied")
}

func TestWebhooksHealthAndMetrics(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	in := newInstallation(t)
	repo := in.Sibling("acme/shop", world.Project(2, world.ShadowPolicy))
	in.Fault(`"kind": "webhook_lost"`)
	in.Fault(`"kind": "error", "status": 403, "method": "GET", "path": "/app/installations"`)
	reserved := world.Must(net.Listen("tcp", "127.0.0.1:0"))
	reserved.Close()
	in.serve("", "--metrics-listen", reserved.Addr().String())
	p := repo.Open(repo.Harmless())
	_, described := repo.Try("maintainer", "GET", "~", "")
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
	p.AwaitStatus(world.CappedStatus)

	// An installation's event has its repositories swept.
	missed := repo.Open(repo.Harmless())
	in.ClearFaults()
	want("an installation", in.deliver("installation", json, `{"action": "created", "installation": {"account": {"login": "Acme"}}}`), 202)
	missed.AwaitStatus(world.CappedStatus)

	for path, status := range map[string]int{"/healthz": 200, "/readyz": 200, "/metrics": 404} {
		got, _ := get(http.DefaultClient, in.front+path)
		want(path, got, status)
	}
	_, metrics := get(http.DefaultClient, "http://"+reserved.Addr().String()+"/metrics")
	for _, line := range []string{
		`sigil_deliveries_total{result="bad_signature"} 2`, `sigil_decisions_total{decision="REVIEW"}`,
		"sigil_jobs_waiting", "sigil_job_seconds_bucket",
	} {
		if !strings.Contains(metrics, line) {
			t.Errorf("want %s in\n%s", line, metrics)
		}
	}

	// SIGTERM lets a running eval finish.
	repo.Land(world.Files{world.ConfigPath: world.DeployConfig(`build = "sleep 2"`) + world.ShadowPolicy})
	last := repo.Open(repo.Harmless())
	last.AwaitStatus("sigil: evaluating")
	if err := in.processes[0].Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	world.Eventually(t, time.Minute, "draining\n", func() string { _, text := get(http.DefaultClient, in.front+"/readyz"); return text })
	in.processes[0].Finish().WantExit(0)
	last.WantStatus("failure", world.CappedStatus)

	in.Fault(`"kind": "error", "status": 403, "path": "/graphql"`)
	in.serve("", "--max-disk", "1KB", "--sweep-interval", "1s")
	world.Eventually(t, time.Minute, "[]", func() string { return fmt.Sprint(world.GlobIn(in.dir, "0/repos/*")) })
}
