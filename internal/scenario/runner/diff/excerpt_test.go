package diff_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/httpclient"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/mask"
)

func TestAChangeShowsBothRepliesWhereTheyDiffer(t *testing.T) {
	json := func(body string) service { return serving(jsonType, body) }
	text := func(body string) service { return serving(textType, body) }
	page := func(body string) service {
		return serving(htmlType, "<h1>Shop</h1><p>«token»</p><hr><hr>"+body+"<hr><hr><p>End</p>")
	}
	header := func(lines ...string) service { return serving(jsonType, "{}", lines...) }
	long := strings.Repeat("word ", 100)
	for name, c := range map[string]struct {
		was, now      service
		before, after string
	}{
		"a value":         {json(`{"id":«int»,"total":12}`), json(`{"id":«int»,"total":13}`), "total: 12", "total: 13"},
		"a type":          {json(`{"total":12}`), json(`{"total":"12"}`), "total: 12", `total: "12"`},
		"a lost object":   {json(`{"by":{"name":"Ann","tags":[1,null]}}`), json(`{}`), `by: {"name": "Ann", "tags": [1, null]}`, ""},
		"a new, empty":    {json(`{}`), json(`{"note":""}`), "", `note: ""`},
		"items' values":   {json(`[{"n":1},{"n":2}]`), json(`[{"n":1},{"n":3}]`), "[*].n: 1, 2", "[*].n: 1, 3"},
		"an emptied list": {json(`{"all":[1,2]}`), json(`{"all":[]}`), "all: [1, 2]", "all: []"},
		"a lost member":   {json(`[{"n":1},{"n":1}]`), json(`[{"n":1},{}]`), `[*]: {"n": 1}, {"n": 1}`, `[*]: {"n": 1}, {}`},
		"a long value":    {json(`{"a":"` + long + `old"}`), json(`{"a":"` + long + `new"}`), `a: … word old"`, `a: … word new"`},
		"a header":        {header("Vary: Cookie"), header("Vary: Accept"), "vary: Cookie", "vary: Accept"},
		"a cookie's flag": {header("Set-Cookie: a=1; Secure"), header("Set-Cookie: a=1"), "cookie a secure:", ""},
		"a line":          {text("«token»\nb\nc\nd\ne\n"), text("«token»\nb\nC\nd\ne\n"), "b\nc\nd", "b\nC\nd"},
		"a new line":      {text("a\nb\nc\n"), text("a\nb\nnew\nc\n"), "b\nc", "b\nnew\nc"},
		"a lost line":     {text("a\nb\nc\n"), text("a\nc\n"), "a\nb\nc", "a\nc"},
		"an emptied text": {text("a\n"), text(""), "a", ""},
		"a page's text":   {page("<p><b>12</b></p>"), page("<p><b>13</b></p>"), "<p><b>12</b></p>", "<p><b>13</b></p>"},
		"a script": {
			page("<b>a</b><i>b</i>"), page("<b>a</b><script>go()</script><i>b</i>"), "a</b><i>b", "a</b><script>go()</script><i>b",
		},
		"a status": {
			always(reply(403, jsonType, `{"error":"no"}`)), always(reply(200, jsonType, "{\n\"pin\": 7}")),
			"403\n" + `{"error": "no"}`, "200\n" + `{"pin": 7}`,
		},
		"a redirect":     {always(redirected(302, "/login")), text("hello"), "302 then 200\nlocation: /login", "200\nhello"},
		"a hang":         {text("ok"), always(unanswered(httpclient.TimedOut)), "200\nok", "no reply in time"},
		"a content type": {json("1"), serving(htmlType, "<p>1"), "content-type: application/json\n1", "content-type: text/html\n<p>1"},
		"binary data":    {serving("image/png", "\x00a"), serving("image/png", "\x00b"), "", ""},
	} {
		got := restarting.compare(t, c.was, c.now).changes
		if len(got) != 1 || !fits(got[0].Before, c.before) || !fits(got[0].After, c.after) {
			t.Errorf("%s: got %+q", name, got)
		}
	}
}

func TestAnExcerptHoldsNoPartOfASecret(t *testing.T) {
	const secret = "pässword<&>0123456789"
	hiding := eval{Comparer: diff.Comparer{Hide: mask.New([]string{secret}).Hide}}
	const inJSON, inHTML = `p\u00e4ssword<&>0123456789`, "p&auml;ssword&lt;&amp;&gt;0123456789"
	for padding := 150; padding < 210; padding += 7 {
		pad := strings.Repeat("-", padding)
		for _, c := range [][2]service{
			{serving(jsonType, "{}"), always(reply(500, jsonType, `{"a":"`+pad+inJSON+`"}`))},
			{serving(jsonType, "{}"), serving(jsonType, `{"a":{"`+pad+inJSON+`":["`+inJSON+`"]}}`)},
			{serving(jsonType, `{"a":"x"}`), serving(jsonType, `{"a":"`+pad+inJSON+`"}`)},
			{serving(htmlType, "<p>"), always(reply(500, htmlType, "<p>"+pad+inHTML))},
			{serving(htmlType, "<p>x"), serving(htmlType, "<p>"+pad+inHTML)},
			{serving(textType, pad+secret+"\na"), serving(textType, pad+secret+"\nb")},
		} {
			got := hiding.compare(t, c[0], c[1]).changes
			if len(got) != 1 || !strings.Contains(got[0].After, "---") || strings.Contains(got[0].Before+got[0].After, "ssw") {
				t.Fatalf("got %+q", got)
			}
		}
	}
}

func TestExcerptsOfAnyTextOrPageAreShortAndDiffer(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"<p>", "</p>", "<div>", "</div>", "<script>", "</script>", "a\n", "b\n", "é", strings.Repeat("é", 150) + "\n"}
	draw := func(most int) (text string) {
		for range random.IntN(most) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	shown := 0
	for i := range 400 {
		start, end, media := draw(8), draw(8), []string{textType, htmlType}[i%2]
		was, now := start+draw(4)+end, start+draw(12)+end
		for _, c := range external.compare(t, serving(media, was), serving(media, now)).changes {
			shown++
			if both := c.Before + c.After; max(len(c.Before), len(c.After)) > 610 || !utf8.ValidString(both) || c.Before == c.After {
				t.Errorf("from %q to %q: got %+q", was, now, c)
			}
		}
	}
	if shown < 300 {
		t.Errorf("only %d differed", shown)
	}
}
