package pages_test

import (
	"cmp"
	"flag"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/app/internal/pages"
	"github.com/sigil-ci/sigil-ci/app/internal/store"
	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/change"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/test/browser"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
	"github.com/sigil-ci/sigil-ci/ledger"
)

var screenshots = flag.String("screenshots", "", "a folder to save pictures of the pages in")

// gated is a private repository that has a config, and whose verdicts the test records.
type gated struct {
	*world.World
	f    *fixture
	id   int64
	book *ledger.Ledger
}

func (f *fixture) addGated(name string, tree world.Files) gated {
	const deploy = "[deploy]\nbackend = \"process\"\nprocess.command = \"./server\"\n"
	w := f.world.Sibling(name, tree.With(world.Files{world.ConfigPath: deploy + world.ShadowPolicy}))
	var repo struct{ ID int64 }
	w.API("maintainer", "GET", "~", "", &repo)
	key := world.Must(f.world.Identity.ForRepository(repo.ID)).SigningKey()
	check(f.t, f.site.Store.SaveService(f.t.Context(), store.Service{RepoID: repo.ID, Name: "api", Mode: "shadow", Trust: "NONE"}))
	options := ledger.Options{Dir: f.t.TempDir(), URL: w.PushURL(), Branch: world.LedgerBranch, Key: key, Now: w.Now}
	return gated{w, f, repo.ID, world.Must(ledger.Open(f.t.Context(), options))}
}

func (g gated) open(title string, change world.Files) *world.Pull {
	branch := fmt.Sprint("topic", g.Serial)
	p := g.OpenBranch(branch, g.Commit(branch, g.Tip("main"), change), "main", fmt.Sprintf(`, "title": %q`, title))
	check(g.f.t, g.f.site.Store.SaveTitle(g.T.Context(), g.id, p.Number, title))
	return p
}

// review records and posts a REVIEW of a pull request's head, and returns the path of its page.
func (g gated) review(p *world.Pull, r result.Result, codes ...decide.Code) string {
	ctx := g.T.Context()
	c := world.Must(change.Compare(ctx, world.Must(gitrepo.Open(ctx, g.Desk)), "main", g.Tip("main"), p.Head, false))
	head := cmp.Or(r.Provenance.Head, p.Head)
	r.ID, r.Service, r.Scenarios = "20260101-"+head[:12], "api", []result.Scenario{{ID: "r1", Outcome: decide.Passed}}
	r.Provenance = result.Provenance{
		Head: head, HeadTree: c.HeadTree, SubjectTree: c.SubjectTree, Baseline: c.Baseline, BaselineTree: c.BaselineTree,
	}
	d := &ledger.Decision{EvalID: r.ID, Head: p.Head, Base: "main", Verdict: ledger.Review, Description: "sigil: REVIEW — 1/1 passed"}
	for _, code := range codes {
		d.Reasons = append(d.Reasons, ledger.Reason{Code: string(code), Verdict: ledger.Review})
	}
	g.record(ledger.Batch{
		Entries: []ledger.Entry{
			{Kind: ledger.KindEvalComplete, Service: "api", PR: p.Number, Eval: &ledger.Eval{ID: r.ID}},
			{Kind: ledger.KindEvalDecision, Service: "api", PR: p.Number, Decision: d},
		},
		Reports: []ledger.Report{{Service: "api", EvalID: r.ID, Markdown: []byte("The stored report."), Result: world.Must(r.Marshal())}},
	})
	g.API("maintainer", "POST", "~/statuses/"+p.Head,
		fmt.Sprintf(`{"context": "sigil/api", "state": "failure", "description": %q}`, d.Description), nil)
	return pages.EvalPath(g.Repo, "api", r.ID)
}

func (g gated) record(batch ledger.Batch) {
	world.Must(g.book.Append(g.T.Context(), func(*ledger.View) (ledger.Batch, error) { return batch, nil }))
}

func TestTheInboxSpansWhatTheViewerCanRead(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	shop, bank := f.addGated("acme/shop", world.Files{}), f.addGated("acme/bank", world.Files{})
	bank.API("maintainer", "DELETE", "~/collaborators/reader", "", nil)
	shop.SetRole("reader", "pull")
	newest, oldest := shop.open("The newest", shop.Harmless()), shop.open("The oldest", world.Files{"a.py": "a\nb\n"})
	unrun := &result.Coverage{ChangedLines: 2, RunLines: 1, Unrun: []result.Lines{{File: "a.py", Line: 2, EndLine: 2, Side: result.OnPR}}}
	first := shop.review(oldest, result.Result{Coverage: unrun}, decide.ChangeNotRun)
	shop.Pass(time.Hour)
	gap := bank.review(bank.open("The middle", bank.Harmless()), result.Result{}, decide.EvalIncomplete)
	shop.Pass(time.Hour)
	shop.review(newest, result.Result{}, decide.ShadowModeCap)
	admin, reader := f.signIn("maintainer", "/"), f.signIn("reader", "/")

	f.want(admin, "/", 200, "3 of 3 open pull requests", "2 hours", "for an approval", first, "The oldest", "1 of 2 changed lines",
		"never ran: a.py:2", "for an override", "The middle", "The newest", "Repositories", "acme/bank", "badge NONE", "!problem")
	f.want(reader, "/", 200, "2 of 2 open pull requests", "The oldest", "The newest", "!acme/bank", "!The middle")

	t.Log("a result that does not say which lines ran marks none as run")
	f.want(reader, first, 200, "To read: 1 of 2 changed lines", `href="#f1R2"`, "may or may not have run", `id="f1R1" class="added "`,
		`id="f1R2" class="added unrun"`, "The full report", "!a later report")

	t.Log("replies that changed in the same way are shown once, and those of a fulfilled feature are left to the report")
	replies := result.ResponseDiff{Total: 5, Expected: 1, List: []result.Change{
		{Endpoint: "GET /a", Before: "was", After: "is"}, {Endpoint: "GET /b", Message: "it hangs"},
		{Endpoint: "GET /c", Before: "was", After: "is"}, {Endpoint: "GET /expected", ExpectedFor: "refunds"},
	}}
	f.want(reader, shop.review(shop.open("Replies", shop.Harmless()), result.Result{Diff: replies}, decide.BehaviourChanged), 200,
		"GET /a", "GET /c", "<pre>was", "<pre>is", "GET /b", "it hangs", "And 1 more", "The change", "The stored report", "!/expected")
	f.want(reader, "/", 200, "changed reply: GET /c", "and 1 more", "!/expected")
	f.want(admin, gap, 200, "The stored report", "The change", "!To read")

	t.Log("a report outlives its head, and says that there is a later one")
	oldest.Push(shop.Harmless())
	f.want(reader, first, 200, `id="f1R2"`, "!a later report")
	f.want(reader, shop.review(oldest, result.Result{}, decide.ShadowModeCap), 200, "Coverage was not measured", "The stored report")
	f.want(reader, first, 200, "a later report")
	lost := result.Result{Provenance: result.Provenance{Head: strings.Repeat("a", 40)}, Coverage: unrun}
	f.want(reader, shop.review(newest, lost, decide.ShadowModeCap), 200,
		"<code>a.py:2", "commits could not be fetched", "The stored report")

	merged := &ledger.Outcome{Event: ledger.Merged, Head: newest.Head, Base: "main", At: shop.Now()}
	shop.record(ledger.Batch{Entries: []ledger.Entry{{Kind: ledger.KindPROutcome, Service: "api", PR: newest.Number, Outcome: merged}}})
	f.want(reader, "/repos/acme/shop", 200, "Merged unread", "0%", "Would have", "100%", "shadow_mode_cap")

	t.Log("a repository that cannot be read is named, and keeps no other from the list")
	f.world.Fault(`"kind": "error", "status": 422, "path": "/acme/bank.git/*"`)
	f.want(admin, "/", 200, "acme/bank</a> could not be read", "The oldest", "!The middle", "!422")
}

const hostile = `<img src=x onerror="document.title='run'"></td></pre><script>document.title='run'</script>&lt;`

func TestHostileTextStaysTextInChromium(t *testing.T) {
	tab, f := browser.Open(t), newFixture(t)
	var (
		path, oldPath = "src/" + hostile + ".py", "was/" + hostile + strings.Repeat("-long", 30) + ".py"
		shared        = "def total(order):\n\tcents = 0\n\tfor item in order:\n\t\tcents += item.cents\n"
		tail          = strings.Repeat("\tcents = round(cents * rate)\n", 40)
	)
	shop := f.addGated("acme/shop", world.Files{oldPath: shared + tail + "\tguard(" + hostile + ")\n"})
	pull := shop.open(hostile, world.Files{
		path:    shared + "\tran()\n\tunchecked(" + hostile + ")\n\t" + strings.Repeat("unrun", 90) + "\u202e\n" + tail,
		oldPath: world.Deleted, "logo.png": "\x00", "schema.sql": hostile, "scenarios/api/" + world.Marker + ".lua.age": world.Marker,
	})
	unchecked := decide.Finding{Key: decide.Key{Code: decide.ChangeNotChecked}, Message: hostile, Diff: "- " + hostile, File: path, Line: 6}
	report := shop.review(pull, result.Result{
		Checks: []decide.Check{decide.Finished(result.MutationCheck, []decide.Finding{unchecked})},
		Coverage: &result.Coverage{ChangedLines: 4, RunLines: 2, Unmeasured: []string{"schema.sql"}, Unrun: []result.Lines{
			{File: path, Line: 7, EndLine: 7, Side: result.OnPR}, {File: oldPath, Line: 45, EndLine: 45, Side: result.OnBaseline},
		}},
		Measured: []result.MeasuredFile{
			{File: path, Side: result.OnPR, Run: result.Ranges{{5, 6}}, Unrun: result.Ranges{{7, 7}}},
			{File: oldPath, Side: result.OnBaseline, Unrun: result.Ranges{{45, 45}}},
		},
		Diff: result.ResponseDiff{Total: 1, List: []result.Change{
			{
				Endpoint: "GET /" + hostile, Kind: "breaking", Message: hostile, Request: hostile,
				Before: "1\n" + hostile, After: "2" + hostile,
			},
		}},
	}, decide.ChangeNotRun, decide.ChangeNotChecked, decide.BehaviourChanged)
	shop.open(strings.Repeat("W", 250), shop.Harmless())

	tab.Visit(f.url)
	tab.Submit("button")
	for name, page := range map[string]struct {
		path string
		// texts maps a selector to the texts of all that it matches, each after a bar.
		texts map[string]string
	}{
		"inbox": {"/", map[string]string{
			".inbox li:first-child .subject": "|" + hostile, ".pointers li:first-child": "|ran, but unchecked: " + path + ":6",
		}},
		"repository": {"/repos/acme/shop", map[string]string{".subject[href*=pull]": "|#1 " + hostile}},
		"report": {report, map[string]string{
			"h1": "|#1 " + hostile, ".file h3 code": "|" + path + "|schema.sql|logo.png", ".sides pre": "|1\n" + hostile + "|2" + hostile,
			".mark:not(:empty)": "|run|unchecked|unrun|unrun", "tr.unchecked .text": "|\tunchecked(" + hostile + ")",
			"tr.unrun .text": "|\t" + strings.Repeat("unrun", 90) + `\u202e` + "|\tguard(" + hostile + ")", ".finding pre": "|- " + hostile,
		}},
	} {
		tab.Visit(f.url + page.path)
		for selector, want := range page.texts {
			texts := "[...document.querySelectorAll(" + strconv.Quote(selector) + ")].map(e => '|' + e.textContent).join('')"
			if got := tab.Eval(texts); got != want {
				t.Errorf("%s: %s has %q, want %q", name, selector, got, want)
			}
		}
		if strings.Contains(tab.Eval("document.documentElement.outerHTML"), world.Marker) {
			t.Errorf("%s shows a holdout", name)
		}
		for _, width := range []int{1280, 390} {
			if tab.Resize(width); tab.Flaws() != "" {
				t.Errorf("%s at %d: %s", name, width, tab.Flaws())
			}
			if *screenshots != "" {
				world.WriteFiles(t, *screenshots, world.Files{fmt.Sprintf("hostile-%s-%d.png", name, width): string(tab.Screenshot())})
			}
		}
	}

	t.Log("each link of what to read leads to its line or its file")
	tab.Visit(f.url + report)
	const targets = `[...document.querySelectorAll(".passages a")]
		.map(a => (a.click(), document.querySelector(":target").className)).join()`
	if got := tab.Eval(targets); got != "added unchecked,added unrun,deleted unrun,file" {
		t.Errorf("the links lead to %s", got)
	}
}
