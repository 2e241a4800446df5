package pages_test

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/app/internal/pages"
	"github.com/sigil-ci/sigil-ci/app/internal/store"
	"github.com/sigil-ci/sigil-ci/app/internal/tenant"
	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/gate/reconcile"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
	"github.com/sigil-ci/sigil-ci/ledger"
)

// signInPage is on the page that the twin shows to a viewer who was sent to sign in.
const signInPage = "This is a fake GitHub"

// fixture is the pages of an App on a twin, where acme/api is public and has no config.
type fixture struct {
	t     *testing.T
	world *world.World
	site  *pages.Site
	url   string
}

func newFixture(t *testing.T) *fixture {
	w, mux := world.NewWorld(t, world.Files{"README.md": ""}), http.NewServeMux()
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	var app struct {
		ID           int64
		PEM          string
		ClientID     string `json:"client_id"`
		ClientSecret string `json:"client_secret"`
	}
	w.API("maintainer", "POST", "/__twin/apps", fmt.Sprintf(`{"name": "gate", "owners": ["acme", "stranger"], "callback_urls": [%q],
		"permissions": {"contents": "write", "statuses": "write", "pull_requests": "write"}}`, server.URL+pages.CallbackPath), &app)
	github := world.Must(ghclient.New(ghclient.Options{APIURL: w.URL, AppID: app.ID, PrivateKey: []byte(app.PEM), Attempts: 1}))
	quiet := slog.New(slog.DiscardHandler)
	site := &pages.Site{
		Store:   world.Must(store.Open(t.Context(), "", t.TempDir(), quiet)),
		Tenants: &tenant.Host{Dir: t.TempDir(), GitHub: github, Master: w.Identity, Owners: []string{"acme"}, Now: w.Now},
		Log:     quiet, PublicURL: server.URL, ClientID: app.ClientID, ClientSecret: app.ClientSecret,
	}
	t.Cleanup(site.Store.Close)
	check(t, site.Mount(mux))
	return &fixture{t: t, world: w, site: site, url: server.URL}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// reply is where a request ended, after any redirects.
type reply struct {
	status int
	url    *url.URL
	header http.Header
	body   string
}

// read takes what a client's call returns.
func read(response *http.Response, err error) reply {
	defer world.Must(response, err).Body.Close()
	body := string(world.Must(io.ReadAll(response.Body)))
	return reply{status: response.StatusCode, url: response.Request.URL, header: response.Header, body: body}
}

func get(client *http.Client, address string) reply {
	return read(client.Get(address))
}

func post(client *http.Client, address string, form url.Values) reply {
	return read(client.PostForm(address, form))
}

func newBrowser() *http.Client { return &http.Client{Jar: world.Must(cookiejar.New(nil))} }

// signIn returns a browser that has asked for path, and been brought back to it.
func (f *fixture) signIn(login, path string) *http.Client {
	f.t.Helper()
	browser := newBrowser()
	form := get(browser, f.url+path)
	if back := post(browser, form.url.String(), url.Values{"login": {login}}); back.url.String() != f.url+path {
		f.t.Fatalf("signing in ended at %s with %s", back.url, back.body)
	}
	return browser
}

// want checks a page's status, and that it has the texts in this order. A text that starts with "!" must be nowhere.
func (f *fixture) want(browser *http.Client, path string, status int, texts ...string) {
	f.t.Helper()
	got := get(browser, f.url+path)
	rest, ok := got.body, got.status == status
	for _, text := range texts {
		if unwanted, negated := strings.CutPrefix(text, "!"); negated {
			ok = ok && !strings.Contains(got.body, unwanted)
			continue
		}
		var found bool
		_, rest, found = strings.Cut(rest, text)
		ok = ok && found
	}
	if !ok {
		f.t.Errorf("%s: want %d with %q, got %d:\n%s", path, status, texts, got.status, got.body)
	}
}

const evalID = "20260101-0123456789ab"

// addShop makes the private repository acme/shop, with decisions in its ledger and work in the queue.
func (f *fixture) addShop() (shop *world.World, identity *keys.Identity) {
	const deploy = "[deploy]\nbackend = \"process\"\nprocess.command = \"./server\"\n"
	shop = f.world.Sibling("acme/shop", world.Files{world.ConfigPath: deploy + world.AutoPolicy})
	var repo struct{ ID int64 }
	shop.API("maintainer", "GET", "~", "", &repo)
	identity = world.Must(f.world.Identity.ForRepository(repo.ID))

	decided := func(pull int, d ledger.Decision) ledger.Entry {
		d.EvalID, d.Head, d.Base = evalID, strings.Repeat("a", 40), "main"
		return ledger.Entry{Kind: ledger.KindEvalDecision, Service: "api", PR: pull, Decision: &d}
	}
	const markdown = "| Scenario |\n|-|\n| checkout |\n\n<script>run()</script>\n\n[link](javascript:run())\n"
	batch := ledger.Batch{
		Entries: []ledger.Entry{
			{Kind: ledger.KindEvalComplete, Service: "api", PR: 7, Eval: &ledger.Eval{ID: evalID}},
			decided(7, ledger.Decision{Verdict: ledger.Block, Description: "sigil: BLOCK — 1 regression"}),
			decided(0, ledger.Decision{Verdict: ledger.Allow, Members: []int{8, 9}}),
			decided(0, ledger.Decision{Verdict: ledger.Review, Members: []int{6}, Landed: true}),
		},
		Reports: []ledger.Report{{Service: "api", EvalID: evalID, Markdown: []byte(markdown), Result: []byte("{}")}},
	}
	ctx, db := f.t.Context(), f.site.Store
	options := ledger.Options{
		Dir: f.t.TempDir(), URL: shop.PushURL(), Branch: world.LedgerBranch, Key: identity.SigningKey(), Now: shop.Now,
	}
	world.Must(world.Must(ledger.Open(ctx, options)).Append(ctx, func(*ledger.View) (ledger.Batch, error) { return batch, nil }))

	check(f.t, db.SaveTitle(ctx, repo.ID, 7, "<img src=x> & co"))
	check(f.t, db.SaveService(ctx, store.Service{RepoID: repo.ID, Name: "api", Mode: "auto", Trust: "MEDIUM"}))
	for _, work := range []reconcile.Work{
		{Kind: reconcile.SweepAll}, {Kind: reconcile.JudgePull, Pull: 11},
		{Kind: reconcile.RefreshCommit, Commit: strings.Repeat("c", 40)}, {Kind: reconcile.JudgeGroup, Commit: strings.Repeat("b", 40)},
	} {
		check(f.t, db.Add(ctx, store.NewJob(repo.ID, shop.Repo, work)))
	}
	return shop, identity
}

func TestWhatEachViewerSees(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	shop, identity := f.addShop()
	f.world.API("maintainer", "POST", "/orgs/stranger/repos", `{"name": "shop"}`, nil)
	shop.SetRole("reader", "pull")
	shop.API("maintainer", "DELETE", "~/collaborators/outsider", "", nil)
	admin, reader, outsider := f.signIn("maintainer", "/"), f.signIn("reader", "/"), f.signIn("outsider", "/")

	const home, title = "/repos/acme/shop", "#7 &lt;img src=x&gt; &amp; co"
	report := pages.EvalPath("acme/shop", "api", evalID)
	f.want(admin, "/", 200, "maintainer", "acme/shop", "badge MEDIUM", "acme/api", "not set up", "!stranger")
	f.want(outsider, "/", 200, "acme/api", "!acme/shop")
	f.want(admin, home, 200, home+"/services/api", "Mode: auto", identity.Recipient(),
		"!No job is waiting or running", "!There has been none")
	f.want(reader, home, 200, "In progress", "waiting", "Merge group bbbbbbb", "Sweep", "/acme/shop/pull/11", "Commit ccccccc",
		"Recent decisions", "badge BLOCK", title, "api: 1 regression", report, shop.Now().UTC().Format("2006-"), " · report",
		"Merge group #8 #9", "Merge of #6", "!"+identity.Recipient())
	f.want(reader, home+"/services/api", 200, "Calibration", "!problem")
	f.want(reader, report, 200, title, "<td>checkout</td>", "!<script", "!javascript:", "!<img")
	for _, path := range []string{"", "/services/api", "/services/api/evals/" + evalID} {
		f.want(outsider, "/repos/acme/api"+path, 200, "has no .sigil/sigil.toml", "!Services")
		f.want(outsider, home+path, 404, "no such page", "!checkout")
		f.want(newBrowser(), home+path, 200, signInPage)
	}
	for _, path := range []string{
		"/repos/acme/absent", "/repos/stranger/shop", home + "/services/web",
		pages.EvalPath("acme/shop", "web", evalID), pages.EvalPath("acme/shop", "api", "20260101-000000000000"),
	} {
		f.want(admin, path, 404, "no such page")
	}

	shop.API("maintainer", "DELETE", "~/collaborators/reader", "", nil)
	f.want(reader, report, 404, "no such page")
	f.world.Fault(`"kind": "error", "status": 422, "path": "/graphql"`)
	f.world.Fault(`"kind": "error", "status": 422, "path": "/repos/acme/shop"`)
	f.want(admin, home, 502, "could not be read", "!422")
}

func TestSigningInAndOut(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	browser := f.signIn("reader", "/repos/acme/api")
	for name, want := range map[string]string{"Cache-Control": "no-store", "Content-Security-Policy": "default-src 'none'"} {
		if got := get(browser, f.url).header.Get(name); !strings.HasPrefix(got, want) {
			t.Errorf("%s is %q", name, got)
		}
	}

	t.Log("a callback counts only in the browser that started it, and with a code that GitHub knows")
	f.want(newBrowser(), pages.CallbackPath+"?code=x&state=", 400, "did not start in this browser")
	started := newBrowser()
	get(started, f.url)
	f.want(started, pages.CallbackPath+"?code=x&state=another", 400, "did not start in this browser")
	state := get(started, f.url).url.Query().Get("state")
	f.want(started, pages.CallbackPath+"?code=x&state="+state, 403, "did not confirm the sign-in")

	t.Log("a cookie that was changed is no session")
	site := world.Must(url.Parse(f.url))
	changed, cookies := newBrowser(), browser.Jar.Cookies(site)
	if len(cookies) != 1 {
		t.Fatalf("the browser has %v", cookies)
	}
	changed.Jar.SetCookies(site, []*http.Cookie{{Name: cookies[0].Name, Value: "AAAA" + cookies[0].Value[4:]}})
	f.want(changed, "/", 200, signInPage)

	t.Log("another site cannot sign the viewer out, and the viewer can")
	request := world.Must(http.NewRequest(http.MethodPost, f.url+"/sign-out", nil))
	request.Header.Set("Sec-Fetch-Site", "cross-site")
	read(browser.Do(request))
	f.want(browser, "/", 200, "Repositories")
	post(browser, f.url+"/sign-out", nil)
	f.want(browser, "/", 200, signInPage)

	t.Log("a token that GitHub no longer takes means signing in again")
	browser = f.signIn("reader", "/")
	f.world.Pass(9 * time.Hour)
	f.want(browser, "/", 200, signInPage)
}

func TestNoPageIsShownUntilSigningInIsSetUp(t *testing.T) {
	mux := http.NewServeMux()
	site := &pages.Site{Tenants: &tenant.Host{Master: world.Must(keys.Generate())}, PublicURL: "https://sigil.example", ClientID: "id"}
	check(t, site.Mount(mux))
	for path, want := range map[string]int{"/": 503, "/repos/acme/api": 503, "/style.css": 200, "/other": 404} {
		got := httptest.NewRecorder()
		mux.ServeHTTP(got, httptest.NewRequest(http.MethodGet, path, nil))
		if got.Code != want {
			t.Errorf("%s gave %d, want %d", path, got.Code, want)
		}
	}
}
