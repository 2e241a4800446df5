package diff_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/theory/jsonpath"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
)

type bodyCase struct{ was, now, want string }

func testBodies(t *testing.T, media string, cases []bodyCase) {
	t.Helper()
	for _, c := range cases {
		var digest string
		for seed := range 2 {
			got := restarting.seeded(seed).compare(t, serving(media, c.was), serving(media, c.now))
			if !fits(got.String(), c.want) || strings.Count(got.String(), "; ") > strings.Count(c.want, "; ") {
				t.Errorf("from %s\nto   %s\ngot  %s\nwant %s", c.was, c.now, got, c.want)
				break
			}
			if len(got.changes) > 0 && seed > 0 && got.changes[0].Digest != digest {
				t.Errorf("from %s to %s: the digest varies by chance", c.was, c.now)
			} else if len(got.changes) > 0 {
				digest = got.changes[0].Digest
			}
			if !strings.Contains(c.want, "breaking") && !strings.ContainsAny(c.was, "‹") && got.starts > 1 {
				t.Errorf("from %s to %s: it took %d starts", c.was, c.now, got.starts)
			}
		}
	}
}

func TestWhatAChangeOfJSONIsCalled(t *testing.T) {
	testBodies(t, jsonType, []bodyCase{
		{`{"a":1}`, `{"a":2}`, "breaking: `a` was 1, is now 2"},
		{`{"a":1}`, `{"a":1,"b":{"c":2}}`, "additive: `b` is new"},
		{`{"a":1}`, `{"b":1}`, "breaking: `a` is gone; additive: `b` is new"},
		{`{"a":1}`, `{"a":"1"}`, "breaking: `a` was a number, is now a string"},
		{`{"a":true}`, `{"a":null}`, "breaking: `a` was a boolean, is now null"},
		{`{"a":{"b":{"c":1}}}`, `{}`, "breaking: `a` is gone"},
		{`{"a":[1]}`, `{"a":[]}`, "breaking: `a` had items, is now empty"},
		{`{"a":[1]}`, `{"a":[1,2]}`, "breaking: `a` had the length 1, has now 2"},
		{`[1,2]`, `[2,1]`, "breaking: `[*]` comes in another order"},
		{`{"a":[{"p":1},{"p":2}]}`, `{"a":[{"p":1},{"p":3}]}`, "breaking: `a[*].p` was 1, 2, is now 1, 3"},
		{`[{"p":1},{"p":2}]`, `[{"p":1,"q":1},{"p":2,"q":1}]`, "additive: `[*].q` is new"},
		{`[{"p":1,"q":1},{"p":2}]`, `[{"p":1},{"p":2,"q":1}]`, "breaking: `[*]` no longer has an item with p 1, q 1"},
		{`{"a b":1}`, `{"a b":2}`, "breaking: `[\"a b\"]` was 1, is now 2"},
		{`{}`, `{`, "breaking: the body was an object, is now not JSON"},
		{`9007199254740992`, `9007199254740993`, "breaking: the body was 9007199254740992, is now 9007199254740993"},
		{`{"a":1,"b":2}`, `{ "b":2, "a":1 }`, ""},
		{`[2,2]`, `[2.0,2e0]`, ""},
		// Of noise, the presence, the type and the steady words still count.
		{`{"a":«int»}`, `{"a":3}`, ""},
		{`{"a":«int»}`, `{}`, "breaking: `a` is gone"},
		{`{"a":«int»}`, `{"a":"«token»"}`, "breaking: `a` was a number, is now a string"},
		{`{"a":"order «int» is paid"}`, `{"a":"order «int» is due"}`, "breaking: `a` was \"order … is paid\", is now \"order … is due\""},
		{`{"a":[«int»,5]}`, `{"a":[«int»,6]}`, "breaking: `a[*]` was …, 5, is now …, 6"},
		{`{"id":"123e4567-e89b-12d3-a456-426614174000"}`, `{"id":"00000000-aaaa-4bbb-8ccc-ddddeeeeffff"}`, "breaking: `id` was …"},
	})
}

func TestOnlyATimeNearTheEvalsOwnIsTakenForOne(t *testing.T) {
	cases := []bodyCase{
		{`1750000000`, `1925000000`, "breaking: the body was 1750000000, is now 1925000000"},
		{`1750000000`, `1750000001`, "breaking: …"},
		{`1797000000`, `1797000001`, "breaking: …"},
		{`"2021-03-04T10:00:00Z"`, `"2021-04-03T10:00:00Z"`, `breaking: the body was "2021-03-04T10:00:00Z", is now "2021-04-03…"`},
		{`«unix»`, `«unix»000`, "breaking: the body was {now, as Unix seconds}, is now {now, as Unix milliseconds}"},
		{`«unix+1h»`, `«unix+30d»`, "breaking: the body was {now + 60 minutes, as Unix seconds}, is now {now + 30 days, …}"},
		{`"«now»"`, `"2021-03-04T10:00:00Z"`, "breaking: …"},
	}
	const times = `["«now»", "«started»", «unix», «unix».25, «unix+1h», «unix+30d», "until «http+1h»."]`
	testBodies(t, jsonType, append(cases, bodyCase{times, times, ""}))
	for _, c := range append(cases, bodyCase{times, times, ""}) {
		if got := external.compare(t, serving(jsonType, c.was), serving(jsonType, c.now)); !fits(got.String(), c.want) {
			t.Errorf("with no restarts, from %s to %s: got %q", c.was, c.now, got)
		}
	}
}

func TestItemsOfAShuffledListAreComparedWhole(t *testing.T) {
	list := func(open, shut, pen, ink, more string) string {
		const item = `{"name":%q,"price":%s,"id":"«token»"%s}`
		return "[" + open + ",|" + fmt.Sprintf(item, "pen", pen, more) + "|" + fmt.Sprintf(item, "ink", ink, more) + shut + "]"
	}
	for _, shuffle := range [][2]string{{"«[", "]»"}, {"‹[", "]›"}} {
		was := list(shuffle[0], shuffle[1], "250", "1000", "")
		testBodies(t, jsonType, []bodyCase{
			{was, was, ""},
			{was, list(shuffle[0], shuffle[1], "1000", "250", ""), "breaking: `[*]…"},
			{was, list(shuffle[0], shuffle[1], "251", "1000", ""), "breaking: `[*].price` was …"},
			{was, list(shuffle[0], shuffle[1], "250", "1000", `,"new":1`), "additive: `[*].new` is new"},
			{was, list(shuffle[0], shuffle[1], "1000", "250", `,"new":1`), "breaking: `[*]…; additive: `[*].new` is new"},
		})
	}
	const rows = "<h1>Stock</h1><table>«[|<tr><td>pen<td>250|<tr><td>ink<td>1000|<tr><td>pad<td>90]»</table>"
	swapped := strings.NewReplacer("250", "1000", "1000", "250")
	testBodies(t, htmlType, []bodyCase{
		{rows, rows, ""},
		{rows, swapped.Replace(rows), "breaking: the body …"},
		{rows, rows + "<p>Prices of pen and ink</p>", "additive: the body gains …"},
	})
	const lines = "«[|pen 250 «int»\n|ink 1000 «int»\n|pad 90 «int»\n]»"
	testBodies(t, textType, []bodyCase{{lines, lines, ""}, {lines, swapped.Replace(lines), "breaking: the body …"}})
}

func TestNoiseInTextMasksOnlyItself(t *testing.T) {
	const was = "request «token» from port «int» at «now»: 12 EUR paid\n" +
		"roles: «[, |admin|editor|viewer]»\nsee http://«host»/a, port «port»\n"
	edit := func(from, to, want string) bodyCase { return bodyCase{was, strings.Replace(was, from, to, 1), want} }
	testBodies(t, textType, []bodyCase{
		{was, was, ""},
		edit("12 EUR", "13 EUR", "breaking: the body had `…12 EUR paid`, has now `…13 EUR paid`"),
		edit("paid", "not paid", "breaking: the body had …"),
		edit("«int»", "«int» (proxied)", "breaking: the body had …"),
		edit("editor", "author", "breaking: the body …editor…"),
		edit("|viewer", "", "breaking: the body …"),
		edit("|viewer", "|viewer|guest", "breaking: the body …"),
		edit("/a,", "/b,", "breaking: the body had `see http://service/a, port {port}`, has now `see http://service/b, port {port}`"),
		{was, was + "bye\n", "breaking: the body gains `bye`"},
		{"a\nb\n", "b\na\n", "breaking: the body comes in another order"},
		{"", "a", "breaking: the body gains `a`"},
		{`{"a":1}`, `{"a":1,"b":2}`, "additive: `b` is new"},
	})
}

func TestHTMLThatIsOnlyInsertedIsAdditive(t *testing.T) {
	const page = `<!doctype html><h1 class=a id=b>Basket</h1><p>Shown to «token» at «now»</p><p>Total: 12</p>
		<form action="/pay"><input name=csrf value="«token»"><button>Pay</button></form><script nonce="«token»">start()</script>`
	edit := func(from, to, want string) bodyCase { return bodyCase{page, strings.Replace(page, from, to, 1), want} }
	insert := func(html, want string) bodyCase { return edit("</h1>", "</h1>"+html, want) }
	testBodies(t, htmlType, []bodyCase{
		{page, page, ""},
		edit("<h1 class=a id=b>", "<H1 id='b' class=\"a\">\n  ", ""),
		insert("<p>Free delivery</p>", "additive: the body gains `…Free delivery…`"),
		insert(`<a href="http://«host»/help">Help</a><img src="/a.png">`, "additive: the body gains …"),
		edit("<button>", "<p>Thanks, «token»</p><button>", "additive: the body gains …"),
		insert("<script>go()</script>", "breaking: the body gains a <script> element: `<script>go()</script>`"),
		insert("<form></form>", "breaking: the body gains a <form> element: …"),
		insert("<b onClick=go()>x</b>", "breaking: the body gains a handler: …"),
		insert("<a href=' java&#9;script:go()'>x</a>", "breaking: the body gains a script: …"),
		insert("<img src=//other.invalid/a.png>", "breaking: the body gains a foreign URL: …"),
		insert(`<a href="/\other.invalid">x</a>`, "breaking: the body gains a foreign URL: …"),
		insert(`<p style="background:url(https://other.invalid/a)">x</p>`, "breaking: the body gains a foreign URL: …"),
		edit("Total: 12", "Total: 13", "breaking: the body had `Total: 12`, has now `Total: 13`"),
		edit("Total: 12", "Total: -12", "breaking: …"),
		edit("Total: 12</p>", "Total: 13</p><p>New</p>", "breaking: the body had `Total: 12`…"),
		edit("<button>", "<button disabled>", "breaking: …"),
		edit("name=csrf", "name=xsrf", "breaking: …"),
		edit(`<input name=csrf value="«token»">`, "", "breaking: the body no longer has `<input name=\"csrf\"…"),
		edit("start()", "start(), spy()", "breaking: …"),
	})
}

func TestHTMLThatChangesWhatWasThereIsNotAdditive(t *testing.T) {
	const page = `<head><style></style></head><body id="«token»"><div><h1>Pay</h1><p>Now</p></div><b>«int»</b>
		<select></select><textarea></textarea><script></script></body>`
	edit := func(from, to, want string) bodyCase { return bodyCase{page, strings.Replace(page, from, to, 1), want} }
	const moved = "breaking: the body has `…` inside another element"
	testBodies(t, htmlType, []bodyCase{
		{page, page, ""},
		edit("<head>", `<head><link rel="stylesheet" href="/x.css">`, "breaking: the body gains a <link> element: …"),
		edit("<head>", `<head><link rel="Alternate StyleSheet" href="/x.css">`, "breaking: the body gains a <link> element: …"),
		edit("<head>", `<head><link rel="modulepreload" href="/x.js">`, "breaking: the body gains a <link> element: …"),
		edit("<head>", `<head><link rel="shortcut icon" href="/x.png">`, "additive: …"),
		edit("<script>", "<script>go()", "breaking: the body gains text in a <script> element: `go()`"),
		edit("<style>", "<style>p{display:none}", "breaking: the body gains text in a <style> element: …"),
		edit("<textarea>", "<textarea>yes", "breaking: the body gains text in a <textarea> element: …"),
		edit("<select>", "<select><option>all</option>", "breaking: the body gains a <option> element: …"),
		edit("<div><h1>Pay</h1><p>Now</p></div>", "<div hidden><div><h1>Pay</h1><p>Now</p></div></div>", moved),
		edit("<p>Now</p>", "<s><p>Now</p></s><p>Later</p>", moved),
		edit("«int»", "<s>«int»</s>", moved),
		edit("</h1>", "</h1></div><div hidden>", moved),
		edit("</h1>", "</h1><span hidden>", moved),
		edit("</h1>", "</h1><span hidden/>", moved),
		edit("</h1>", "</h1></div>", moved),
		edit("</h1>", `</h1><p>Soon</p><br/><svg><path d="M0"/></svg>`, "additive: …"),
		edit("<div>", "<div><h1>News</h1></div><div>", "additive: …"),
	})
}

func TestHTMLInsertedBesideAListOfVaryingLengthIsAdditive(t *testing.T) {
	for name, length := range map[string]func(moment) int{
		"growing": func(m moment) int { return m.number + 1 },
		"random":  func(m moment) int { return m.random.IntN(4) },
	} {
		page := func(above string) service {
			return func(m moment) []diff.Exchange {
				var items strings.Builder
				for i := range length(m) {
					fmt.Fprintf(&items, "<li>order %d</li>", i)
				}
				return serving(htmlType, "<html><body>"+above+"<ul>"+items.String()+"</ul></body></html>")(m)
			}
		}
		for _, start := range []string{"", `<input value="«token»">`} {
			for _, inserted := range []string{"<h1>Orders</h1>", "<nav><ul><li>Home</li></ul></nav>"} {
				if sum := try(t, restarting, 5, page(start), page(start+inserted), "additive: …"); sum.fitting < sum.evals {
					t.Errorf("%s, with %s: %+v", name, start+inserted, sum)
				}
			}
		}
		if got := restarting.compare(t, page("<li>Home</li>"), page("<li>Away</li>")).String(); !fits(got, "breaking: …") {
			t.Errorf("%s, with an edit: got %q", name, got)
		}
	}
}

func TestBinaryBodiesAreCompared(t *testing.T) {
	image := "\x89PNG\x00«token»" + strings.Repeat("\x00\xff", 100)
	testBodies(t, "image/png", []bodyCase{
		{image, image, ""},
		{image, image + "\x00", "breaking: the body has other content"},
		{image + "a", image + "b", "breaking: the body has other content"},
	})
}

func TestBodiesThatAreNotKeptAreStillCompared(t *testing.T) {
	quick := external
	quick.firstRuns, quick.Ignore = 11, []*jsonpath.Path{jsonpath.MustParse("$.items[*].rank")}
	// The first replies fill the run's room for bodies, so that a short one is summarised as a long one would be.
	filler := reply(200, textType, strings.Repeat("x", diff.MaxBody))
	after := func(s service) service {
		return func(m moment) []diff.Exchange {
			last := s(m)[0]
			last.Site = "a.lua:2:"
			return []diff.Exchange{filler, filler, filler, filler, filler, last}
		}
	}
	items := `{"at":"«token»","items":[` + strings.Repeat(`{"n":"a","p":1,"rank":1},`, 300) + `«[,|{"n":"b","p":2}|{"n":"c","p":3}]»]}`
	unranked := strings.ReplaceAll(items, `,"rank":1`, "")
	lines := "made for «token»\n" + strings.Repeat("a line of text\n", 400) + "total 12\n"
	for _, c := range []struct{ media, was, from, to, want string }{
		{jsonType, items, "", "", ""},
		{jsonType, items, `"rank":1`, `"rank":2`, ""},
		{jsonType, items, `"p":3`, `"p":4`, "breaking: `items[*].p` has other content"},
		{jsonType, items, `"p":3`, `"p":"3"`, "breaking: `items[*].p` was a number, is now a number or a string"},
		{jsonType, items, `"p":3`, `"p":3,"q":1`, "additive: `items[*].q` is new"},
		{jsonType, items, `"at":"«token»",`, "", "breaking: `at` is gone"},
		{jsonType, unranked, `2}|{"n":"c","p":3`, `3}|{"n":"c","p":2`, "breaking: `items[*]` has other content"},
		{textType, lines, "", "", ""},
		{textType, lines, "12", "13", "breaking: the body has other content"},
	} {
		got := quick.compare(t, after(serving(c.media, c.was)), after(serving(c.media, strings.Replace(c.was, c.from, c.to, 1))))
		if got.String() != c.want {
			t.Errorf("from %s to %s: got %q, want %q", c.from, c.to, got, c.want)
		}
	}
}

func TestABodyThatIsNearlyAllNoiseIsComparedByItsSummary(t *testing.T) {
	need.Slow(t)
	random := rand.New(rand.NewPCG(1, 1))
	runs := func(price int) (all []diff.Run) {
		for number := range 3 {
			items := make([]string, 10_000)
			for i := range items {
				items[i] = fmt.Sprintf(`{"id":%q,"price":%d}`, token(random, 20), price)
			}
			all = append(all, diff.Run{Number: number, Exchanges: diff.Append(nil, reply(200, jsonType, "["+strings.Join(items, ",")+"]"))})
		}
		return all
	}
	if changes, _ := restarting.Weigh(runs(1), runs(2)); len(changes) != 1 || changes[0].Message != "`[*].price` has other content" {
		t.Errorf("got %+v", changes)
	}
}

func TestALargeBodyIsKeptSmall(t *testing.T) {
	members := func(last int) string {
		var text strings.Builder
		for i := range 80_000 {
			fmt.Fprintf(&text, `"key%d":[%d],`, i, i)
		}
		return fmt.Sprintf(`{%s"last":%d}`, &text, last)
	}
	deep := func(last int) string {
		return strings.Repeat("[", 5000) + fmt.Sprint(last) + strings.Repeat(" ", diff.MaxBody) + strings.Repeat("]", 5000)
	}
	lines := func(last int) string { return strings.Repeat("\n", 2*diff.MaxBody) + fmt.Sprint(last) }
	for name, body := range map[string]func(int) string{"members": members, "deep": deep, "lines": lines} {
		runs := func(last int) []diff.Run {
			kept := diff.Append(nil, reply(200, jsonType, body(last)))
			return []diff.Run{{Exchanges: kept}, {Number: 1, Exchanges: kept}}
		}
		was, now := runs(1), runs(2)
		if size := was[0].Size(); size > diff.MaxBody*3/4 {
			t.Errorf("%s: it keeps %d bytes", name, size)
		}
		if changes, _ := restarting.Weigh(was, now); len(changes) != 1 || changes[0].Kind != diff.Breaking {
			t.Errorf("%s: got %+v", name, changes)
		}
	}
}

func TestIgnoredPartsAreLeftOut(t *testing.T) {
	e := restarting
	e.Ignore = []*jsonpath.Path{jsonpath.MustParse("$.meta"), jsonpath.MustParse("$..etag")}
	e.IgnoreFields = []string{"header X-Build", "cookie sid"}
	was := serving(jsonType, `{"meta":{"took":1},"items":[{"etag":1,"p":1}]}`, "X-Build: 1", "Set-Cookie: sid=1; Secure")
	now := serving(jsonType, `{"items":[{"etag":2,"p":2}]}`, "X-Build: 2", "Set-Cookie: sid=2")
	if got := e.compare(t, was, now).String(); got != "breaking: `items[*].p` was 1, is now 2" {
		t.Errorf("got %q", got)
	}
}

func TestAnyTwoSteadyBodiesThatDifferGiveAChange(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"<p>", "</p>", "<li>", "a", "b", " ", "\n", "{", "}", "[", "]", `"a":`, "1", ",", "\xff", "é", "<!--", "1798557737"}
	draw := func() (text string) {
		for range random.IntN(12) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	for i := range 3000 {
		media, was, now := []string{jsonType, htmlType, textType, "image/png"}[i%4], draw(), draw()+"z"
		runs := func(body string) []diff.Run {
			kept := diff.Append(nil, reply(200, media, body))
			return []diff.Run{{Exchanges: kept}, {Number: 1, Exchanges: kept}}
		}
		if changes, _ := restarting.Weigh(runs(was), runs(now)); len(changes) == 0 {
			t.Errorf("%s from %q to %q: no change", media, was, now)
		}
	}
}
