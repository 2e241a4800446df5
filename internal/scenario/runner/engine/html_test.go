package engine

import (
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

func TestSelect(t *testing.T) {
	b := newBench(t)
	b.helper("page", `return function(body, type)
		return sigil.post("/mirror", body, { headers = { ["Content-Type"] = type or "text/html" } })
	end`)
	const page = `local page = require("lib.page") `
	b.holds(t, page+`local e = page('<P CLASS=a hidden>\n Tom &amp;\n <b>Jerry</b> '):select("p.a")[1] \
	expect(e.tag == "p" and e.text == "Tom & Jerry" and e.attrs.class == "a" and e.attrs.hidden == "" and e.attrs.id == nil)
`+page+`local lists = page("<ul><li>1<li>2</ul><ul><li>3</ul>"):select("ul") \
	expect(#lists == 2 and #lists[1]:select("li") == 2 and lists[2]:select("li")[1].text == "3" and #lists[1]:select("ul") == 0)
`+page+`local a, b = page("<h2>1</h2><h1>2</h1>"), page("<h1>3</h1>") \
	expect(a:select("h1, h2")[1].text == "1" and b:select("h1")[1].text == "3" and a:select("h1")[1].text == "2")
`+page+`expect(page("<pre><b>a\n  b</b></pre>"):select("b")[1].text == "a\n  b" and #page(""):select("p") == 0)
`+page+`expect(page("<tr><td>1<td>2</tr>"):select("tr > td")[2].text == "2" and #page("<noscript><a></a></noscript>"):select("a") == 1)
`+page+`expect(page("<p>\233", "text/html; charset=iso-8859-1"):select("p")[1].text == "é" and page("<p>\233"):select("p")[1].text == "é")
`+page+`expect(page('<meta charset="shift_jis"><p>\147\250'):select("p")[1].text == "日")
`+page+`expect(page("\255\254<\0p\0>\0\233\0"):select("body")[1].text == "é" and page((" "):rep(2000) .. "<p>é"):select("p")[1].text == "é")
`+page+`local res = page("<p>a") for _, value in pairs(res) do expect(type(value) ~= "function") end \
	expect(sigil.json.decode(sigil.json.encode(res)).status == 200 and sigil.json.encode(res:select("p")):find('"text":"a"'))`)
	for call, want := range map[string]string{
		`page("<p>"):select("p[")`:                           `"p[" is no CSS selector`,
		`page("<p>"):select("")`:                             `"" is no CSS selector`,
		`page("<p>").select("p")`:                            "call it with a colon",
		`page("{}", "application/json"):select("p")`:         "this reply is application/json with the status 200",
		`page(("<div>"):rep(600)):select("p")`:               "select cannot read the page",
		`page(("a"):rep(4 * 2^20 + 1)):select("p")`:          "larger than the 4 MiB",
		`page(("<b>"):rep(40) .. ("a"):rep(2^20)):select"b"`: "narrow the selector",
	} {
		wantFailure(t, call, b.run(t, "", page+call).Failure, wire.Crash, want)
	}
}

func TestSelectEndsWithTheBudget(t *testing.T) {
	b := newBench(t)
	run := b.run(t, "budget = { max_seconds = 0.5 },",
		`sigil.post("/mirror", ("<div>"):rep(500), { headers = { ["Content-Type"] = "text/html" } }):select("main div div div div")`)
	wantFailure(t, "a deep page", run.Failure, wire.Timeout, "ran out in select")
}
