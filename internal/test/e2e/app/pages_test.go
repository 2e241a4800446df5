package app

import (
	"flag"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/test/browser"
	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/postgres"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

var screenshots = flag.String("screenshots", "", "a folder to save pictures of the pages in")

// signIn returns a client that has signed in to the App at front.
func signIn(t *testing.T, front, login string) *http.Client {
	t.Helper()
	client := &http.Client{Jar: world.Must(cookiejar.New(nil))}
	asked, err := client.Get(front)
	if err != nil {
		t.Fatal(err)
	}
	defer asked.Body.Close()
	back, err := client.PostForm(asked.Request.URL.String(), url.Values{"login": {login}})
	if err != nil || back.StatusCode != http.StatusOK {
		t.Fatalf("signing in: %v, %v", back, err)
	}
	defer back.Body.Close()
	return client
}

const hostileTitle = `<img src=x onerror="document.title='run'"><script>document.title='run'</script> & [a](javascript:x)`

// showcase serves a repository with a holdout's failure and a hostile title, and returns that eval's page.
func showcase(t *testing.T, database string) (in *installation, repo *world.World, report string) {
	in = newInstallation(t)
	repo = in.Sibling("acme/shop", world.Project(2, world.ShadowPolicy))
	recipient := in.identityOf(repo).Recipient()
	holdout := string(world.Must(keys.Seal([]byte(world.Checks("secret?"+world.Marker, "P1")), []string{recipient})))
	repo.Land(world.Files{
		world.ConfigPath:     world.DeployConfig("") + world.ShadowPolicy + fmt.Sprintf("[keys]\napp = %q", recipient),
		"routes/secret.json": "{}", "scenarios/api/" + world.Marker + ".lua.age": holdout,
	})
	repo.SeedTrust(in.identityOf(repo))
	in.serve(database)
	branch, change := "hostile", world.Breaking("secret").With(world.Files{"scenarios/api/" + world.Marker + "2.lua.age": holdout})
	p := repo.OpenBranch(branch, repo.Commit(branch, repo.Tip("main"), change), "main", fmt.Sprintf(`, "title": %q`, hostileTitle))
	p.AwaitStatus("sigil: BLOCK — 2/3 passed, 1 failed, 1 regression; holdout failed, governance files changed")
	report = p.Status(p.Head, "sigil/api").TargetURL
	admin := signIn(t, in.front, "maintainer")
	world.Eventually(t, time.Minute, "true", func() string {
		_, page := get(admin, report)
		return fmt.Sprint(strings.Contains(page, "onerror"))
	})
	return in, repo, report
}

func TestViewersSeeOnlyWhatTheyCanRead(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	postgres.OnBoth(t, func(t *testing.T, database string) {
		in, repo, report := showcase(t, database)
		in.Sibling("stranger/shop", world.Project(1, world.ShadowPolicy))
		repo.SetRole("reader", "pull")
		repo.API("maintainer", "DELETE", "~/collaborators/outsider", "", nil)
		repo.Open(repo.Harmless()).AwaitStatus("sigil: REVIEW — clean (3/3 passed); capped by shadow mode (ceiling: review)")
		repo.Open(world.Files{"routes/r1.json": `{"hang": true}`}).AwaitStatus("sigil: evaluating")
		admin, reader, outsider := signIn(t, in.front, "maintainer"), signIn(t, in.front, "reader"), signIn(t, in.front, "outsider")
		want := func(client *http.Client, address string, status int, has, lacks string) {
			t.Helper()
			if got, page := get(client, address); got != status || !strings.Contains(page, has) ||
				strings.Contains(page, lacks) || strings.Contains(page, world.Marker) {
				t.Errorf("%s: want %d with %q and without %q; got %d\n%s", address, status, has, lacks, got, page)
			}
		}
		home, recipient := in.front+"/repos/acme/shop", in.identityOf(repo).Recipient()
		want(admin, in.front, 200, `badge MEDIUM`, "stranger")
		want(reader, in.front, 200, "acme/shop#2", "acme/shop#1")
		want(reader, report, 200, `<td class="text">{&#34;then&#34;: 500}`, "no diff to show")
		want(admin, home, 200, recipient, "No job is waiting or running")
		want(reader, home, 200, "holdout failed", recipient)
		want(reader, home+"/services/api", 200, "<svg", recipient)
		want(reader, report, 200, "1 of 1 failed", "<img")
		want(reader, home+"/services/api/evals/20260101-000000000000", 404, "no such page", "holdout")
		want(reader, in.front+"/repos/acme/api", 200, "has no .sigil/sigil.toml", "Services")
		want(admin, in.front+"/repos/stranger/shop", 404, "no such page", "decisions")
		want(outsider, in.front, 200, "acme/api", "acme/shop")
		for _, address := range []string{home, home + "/services/api", report, in.front + "/repos/acme/absent"} {
			want(outsider, address, 404, "no such page", "holdout")
			want(http.DefaultClient, address, 200, "This is a fake GitHub", "holdout")
		}
		want(outsider, in.front+"/auth/callback?code=x&state=", 400, "did not start in this browser", "acme")
		repo.API("maintainer", "DELETE", "~/collaborators/reader", "", nil)
		want(reader, report, 404, "no such page", "holdout")
	})
}

func TestThePagesInChromium(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	tab := browser.Open(t)
	in, repo, report := showcase(t, "")
	hostile := repo.Open(world.Files{"routes/r1.json": fmt.Sprintf(`{"then": 500, "body": %q}`, hostileTitle)})
	hostile.AwaitStatus("sigil: BLOCK — 1/2 passed, 1 failed, 1 regression")
	tab.Visit(report)
	tab.Submit("button")
	if at := tab.Eval("location.href"); at != report {
		t.Fatalf("signing in ended at %s", at)
	}
	for _, address := range []string{
		report, in.front + "/repos/acme/shop", in.front, in.front + "/repos/acme/shop/services/api",
		hostile.Status(hostile.Head, "sigil/api").TargetURL,
	} {
		tab.Visit(address)
		if shown := strings.Contains(tab.Eval("document.body.innerText"), hostileTitle); shown != (address == report ||
			strings.HasSuffix(address, "/shop")) {
			t.Errorf("%s shows the title as it was typed: %v", address, shown)
		}
		for _, width := range []int{1100, 375} {
			tab.Resize(width)
			if flaws := tab.Flaws(); flaws != "" {
				t.Errorf("%s at %d: %s", address, width, flaws)
			}
		}
	}
	tab.Submit("header button")
	tab.Visit(report)
	if !strings.Contains(tab.Eval("document.body.innerText"), "fake GitHub") {
		t.Error("it is still signed in")
	}
}

func TestTheDemoServesItsPages(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Files{"README.md": ""})
	e2e.UseGoSettings(w, "GOCACHE", "GOFLAGS", "CGO_ENABLED")
	demo := e2e.Start(w, "demo", "--serve")
	// The tour is a dozen evals, on cores that the other suites keep busy.
	front := demo.AwaitWithin(40*time.Minute, `has landed on main(?s:.*)Open (\S+) and sign in`)
	if _, page := get(signIn(t, front, "maintainer"), front+"/repos/acme/shop"); !strings.Contains(page, "Simplify the refund check") ||
		!strings.Contains(page, "Merge group #9") {
		t.Error(page)
	}
	report := demo.Await(`(?s)What is left for a person.*\n\s+(http\S+/evals/\S+)`)
	for address, texts := range map[string][]string{
		front:  {"Explain a missing order", "never ran: orders/orders.go", "changed reply: GET"},
		report: {`class="added unrun"`, `class="added run"`, "<pre>404 page not found", "<pre>there is no such order"},
	} {
		_, page := get(signIn(t, front, "maintainer"), address)
		for _, text := range texts {
			if !strings.Contains(page, text) {
				t.Errorf("%s lacks %s:\n%s", address, text, page)
			}
		}
	}
	if *screenshots != "" {
		tab := browser.Open(t)
		tab.Visit(front)
		tab.Submit("button")
		for name, address := range map[string]string{
			"inbox":      front,
			"repository": front + "/repos/acme/shop",
			"service":    front + "/repos/acme/shop/services/shop",
			"report":     report,
			"blocked":    demo.Await(`#2 .*\n\s+(\S+)`),
		} {
			tab.Visit(address)
			for _, width := range []int{1280, 390} {
				tab.Resize(width)
				world.WriteFiles(t, *screenshots, world.Files{fmt.Sprintf("%s-%d.png", name, width): string(tab.Screenshot())})
			}
		}
	}
	if err := demo.Process.Signal(syscall.SIGINT); err != nil {
		t.Fatal(err)
	}
	t.Log(demo.Finish().WantExit(0).Stdout)
	w.WantNothingLeft()
}
