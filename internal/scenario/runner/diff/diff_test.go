package diff_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/theory/jsonpath"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
)

var plain = diff.Comparer{Show: func(text string) string { return text }}

func reply(body string) diff.Exchange {
	return diff.Exchange{Site: "a.lua:1:", Endpoint: "GET /", Status: 200, ContentType: "application/json", Body: []byte(body)}
}

// twoRuns takes the body of both runs, or "FIRST | SECOND".
func twoRuns(bodies string) [][]diff.Exchange {
	first, second, differ := strings.Cut(bodies, " | ")
	if !differ {
		second = first
	}
	return [][]diff.Exchange{{reply(first)}, {reply(second)}}
}

func messages(changes []diff.Change) string {
	var all []string
	for _, change := range changes {
		all = append(all, change.Message)
	}
	return strings.Join(all, "; ")
}

func TestWhatAChangeOfBodyIsCalled(t *testing.T) {
	for _, c := range []struct{ was, now, want string }{
		{`{"a":1}`, `{"a":2}`, "`a` was 1, is now 2"},
		{`{"a":1}`, `{"b":1}`, "`a` is gone; `b` is new"},
		{`{"a":1}`, `{"a":"1"}`, "`a` was a number, is now a string"},
		{`{"a":true}`, `{"a":null}`, "`a` was a boolean, is now null"},
		{`{"a":{"b":{"c":1}}}`, `{}`, "`a` is gone"},
		{`{"a":[1]}`, `{"a":[]}`, "`a` had items, is now empty"},
		{`{"a":[1]}`, `{"a":[1,2]}`, "`a` had the length 1, has now 2"},
		{`[1,2]`, `[2,1]`, "`[*]` comes in another order"},
		{`{"a":[{"p":1},{"p":2}]}`, `{"a":[{"p":1},{"p":3}]}`, "`a[*].p` was 1, 2, is now 1, 3"},
		{`{"a b":1}`, `{"a b":2}`, "`[\"a b\"]` was 1, is now 2"},
		{`{}`, `{`, "the body was an object, is now not JSON"},
		{`9007199254740992`, `9007199254740993`, "the body was 9007199254740992, is now 9007199254740993"},
		{`"2026-01-01T10:00:00Z"`, `"2026-01-01 10:00"`, `the body was "2026-01-01T10:00:00Z", is now "2026-01-01 10:00"`},
		// Of noise, the presence and the type still count.
		{`{"a":1} | {"a":2}`, `{}`, "`a` is gone"},
		{`{"a":1} | {"a":2}`, `{"a":"x"} | {"a":"y"}`, "`a` was a number, is now a string"},
		{`[1] | [1,2]`, `[]`, "the body had items, is now empty"},
	} {
		if got := messages(plain.Compare(twoRuns(c.was), twoRuns(c.now))); got != c.want {
			t.Errorf("from %s to %s: got %q, want %q", c.was, c.now, got, c.want)
		}
	}
}

func TestWhatIsNoChange(t *testing.T) {
	for name, c := range map[string]struct{ was, now string }{
		"the order of members":              {`{"a":1,"b":2}`, `{ "b":2, "a":1 }`},
		"a number's spelling":               {`[2,2]`, `[2.0,2e0]`},
		"a value that the baseline varies":  {`{"a":1} | {"a":2}`, `{"a":3}`},
		"a type that the baseline varies":   {`{"a":1} | {"a":null}`, `{"a":null}`},
		"a member that comes and goes":      {`{"a":1} | {}`, `{}`},
		"a difference in one run of two":    {`{"a":1}`, `{"a":2} | {"a":1}`},
		"a UUID made at the start":          {`"123e4567-e89b-12d3-a456-426614174000"`, `"00000000-aaaa-4bbb-8ccc-ddddeeeeffff"`},
		"a time stamp made at the start":    {`"2026-01-01T10:00:00.123Z"`, `"2026-01-02T11:00:01Z"`},
		"a Unix time made at the start":     {`1790000000`, `1790000007.5`},
		"the items of a list that may lack": {`[] | [{"a":1}]`, `[{"b":1}]`},
	} {
		if got := messages(plain.Compare(twoRuns(c.was), twoRuns(c.now))); got != "" {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestAStatusOrTypeThatChangesStandsForTheBody(t *testing.T) {
	for want, change := range map[string]func(*diff.Exchange){
		"the status was 200, is now 201":                              func(e *diff.Exchange) { e.Status = 201 },
		`the content type was "application/json", is now "text/html"`: func(e *diff.Exchange) { e.ContentType = "text/html" },
		"the body was 1, is now 2":                                    func(e *diff.Exchange) { e.ContentType = "Application/JSON; v=2" },
		"":                                                            func(e *diff.Exchange) { e.Body = nil },
	} {
		now := reply("2")
		change(&now)
		if got := messages(plain.Compare(twoRuns("1"), [][]diff.Exchange{{now}, {now}})); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestRequestsArePairedByLineAndTurn(t *testing.T) {
	from := func(site, body string) diff.Exchange {
		e := reply(body)
		e.Site, e.Endpoint = site, "GET /"+site
		return e
	}
	was := []diff.Exchange{from("skipped", "0"), from("loop", "1"), from("loop", "2"), from("loop", "2")}
	now := []diff.Exchange{from("loop", "1"), from("added", "0"), from("loop", "3"), from("loop", "3")}
	want := []diff.Change{{Endpoint: "GET /loop", Message: "the body was 2, is now 3"}}
	if got := plain.Compare([][]diff.Exchange{was}, [][]diff.Exchange{now}); !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestIgnoredPathsAreLeftOut(t *testing.T) {
	c := plain
	c.Ignore = []*jsonpath.Path{jsonpath.MustParse("$.meta"), jsonpath.MustParse("$..etag")}
	was, now := `{"meta":{"took":1},"items":[{"etag":1,"p":1}]}`, `{"items":[{"etag":2,"p":2}]}`
	if got := messages(c.Compare(twoRuns(was), twoRuns(now))); got != "`items[*].p` was 1, is now 2" {
		t.Errorf("got %q", got)
	}
}

func TestAllOfTheServicesTextGoesThroughShow(t *testing.T) {
	hiding := diff.Comparer{Show: func(text string) string { return strings.ReplaceAll(text, "dummy", "***") }}
	was, now, retyped := reply(`{"dummy":"dummy 1"}`), reply(`{"dummy":"dummy 2"}`), reply("")
	was.Endpoint, was.ContentType, now.ContentType, retyped.ContentType = "GET /dummy", "dummy/json", "dummy/json", "text/dummy"
	for _, after := range []diff.Exchange{now, retyped} {
		got := hiding.Compare([][]diff.Exchange{{was}}, [][]diff.Exchange{{after}})
		if len(got) != 1 || strings.Contains(fmt.Sprint(got), "dummy") {
			t.Errorf("got %+v", got)
		}
	}
}

func TestHowAnEndpointIsNamed(t *testing.T) {
	declared := []string{"POST /users/{name}", "GET /users/:login", "GET /users/{other}"}
	for path, want := range map[string]string{
		"/users/ann?tab=1":        "GET /users/:login",
		"/users/ann/keys":         "GET /users/ann/keys",
		"orders/42/items":         "GET /orders/{id}/items",
		"/v2/orders/ord_9f3k2m1x": "GET /v2/orders/{id}",
		"/mail/ann%40example.com": "GET /mail/{id}",
		"http://shop.invalid/a/7": "GET /a/{id}",
		"":                        "GET /",
	} {
		if got := diff.Endpoint("GET", path, declared); got != want {
			t.Errorf("%q: got %q, want %q", path, got, want)
		}
	}
}

func TestWhichContentTypesAreJSON(t *testing.T) {
	for contentType, want := range map[string]bool{
		"application/json": true, "Text/JSON ; charset=utf-8": true, "application/problem+json": true,
		"": false, "application/jsonl": false, "text/plain; x=a/json": false,
	} {
		if diff.IsJSON(contentType) != want {
			t.Errorf("%q: want %v", contentType, want)
		}
	}
}

func TestDecodeTakesExactlyOneValue(t *testing.T) {
	if got, err := diff.Decode([]byte("\ufeff 9007199254740993\n")); err != nil || got != json.Number("9007199254740993") {
		t.Errorf("got %v, %v", got, err)
	}
	for _, body := range []string{"", " ", "{", "1 2", "{}]", "{},", `1 "`, "nul"} {
		if got, err := diff.Decode([]byte(body)); err == nil {
			t.Errorf("%q gave %v", body, got)
		}
	}
}
