package vary

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/mask"
)

func spelled(r diff.Request) string { return fmt.Sprint(r.Target, " ", r.Header, " ", string(r.Body)) }

func TestAnEditChangesOnePlace(t *testing.T) {
	r := diff.Request{
		Target: "/orders/17?a=%2f&b=2", Header: http.Header{"Cookie": {"sid=abcdefgh; x=1"}},
		Body: []byte(`{"n":1.0,"items":[{"q":1},{"q":2}],"s":"\u00e9"}`),
	}
	before := spelled(r)
	for edit, want := range map[Edit][2]string{
		{Place{Segment, "2"}, Value{kind: previous}}:           {"/17", "/16"},
		{Place{Parameter, "b"}, Text("a b")}:                   {"b=2", "b=a+b"},
		{Place{Parameter, "b"}, Value{}}:                       {"&b=2", ""},
		{Place{Parameter, "c"}, Literal("true")}:               {"b=2", "b=2&c=true"},
		{Place{Cookie, "sid"}, Value{kind: altered}}:           {"abcdefgh", "abc0efgh"},
		{Place{Header, "Cookie"}, Value{}}:                     {"Cookie:[sid=abcdefgh; x=1]", ""},
		{Place{Field, "/items/0/q"}, Text(`"`)}:                {`{"q":1}`, `{"q":"\""}`},
		{Place{Field, "/items"}, Value{kind: items, count: 3}}: {`{"q":2}`, `{"q":1},{"q":1}`},
		{Place{Field, "/n"}, Value{}}:                          {`"n":1.0,`, ""},
		{Named(Field, "a/b"), Value{kind: letters, count: 2}}:  {`e9"`, `e9","a/b":"aa"`},
		{Place{Field, "/missing/q"}, Literal("1")}:             {"", ""},
		{Place{Part: Body}, Literal("{")}:                      {string(r.Body), "{"},
	} {
		if got := spelled(edit.Apply(r)); got != strings.Replace(before, want[0], want[1], 1) || spelled(r) != before {
			t.Errorf("%s: got %s", edit, got)
		}
	}
	form := diff.Request{Header: http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}, Body: []byte("a=1&b=2&a=3")}
	if got := (Edit{Named(Field, "a"), Text("é")}).Apply(form); string(got.Body) != "a=%C3%A9&b=2" {
		t.Errorf("got %s", got.Body)
	}
}

func TestNoVariationShowsAPartOfASecret(t *testing.T) {
	const token, body, path = "dummy-Zebra-token", `{"user":"Zebra-name","password":"Zebra-word"}`, "Zebra-one/Zebra-two"
	hide := mask.New([]string{token, body, path, "73519482645317"}).Hide
	d, tried := Dictionary{Numbers: []float64{3}, Lengths: []float64{3}, Words: []string{"x"}}, 0
	for _, r := range []diff.Request{
		{Target: "/hooks/" + path + "?key=" + token, Header: http.Header{"Authorization": {"Bearer " + token}}, Body: []byte(body)},
		{Target: "/", Header: http.Header{"Cookie": {"a=1; sid=" + token}}, Body: []byte(`{"n":1,"key":"` + token + `"}`)},
		{Target: "/accounts/73519482645317"},
		{Target: "/", Body: []byte(`{"login":` + body + `}`)},
	} {
		for _, slot := range Slots(r, hide) {
			for _, value := range slices.Concat(slot.Odd(hide), slot.Forged(hide), d.For(slot)) {
				edit := Edit{slot.Place, value}
				if tried++; regexp.MustCompile("Zebra|735194").MatchString(hide(spelled(edit.Apply(r)) + edit.String())) {
					t.Errorf("%s gives %s", edit, hide(spelled(edit.Apply(r))))
				}
			}
		}
	}
	if tried < 100 {
		t.Errorf("only %d variations were tried", tried)
	}
}

func TestHeadersThatSayWhereARequestGoesAreLeftAlone(t *testing.T) {
	r := diff.Request{Target: "/", Header: http.Header{"Host": {"shop"}, "Accept": {"*/*"}}}
	slots := Slots(r, strings.Clone)
	added := Dictionary{Headers: []string{"host", "content-length", "accept", "x-debug"}}.Additions(diff.Request{Header: r.Header})
	if slices.ContainsFunc(slots, func(s Slot) bool { return s.Name == "Host" }) || !slices.Equal(added, []Place{{Header, "X-Debug"}}) {
		t.Errorf("got %v and %v", slots, added)
	}
}

func TestAnEditOfAMultipartFormLeavesItsOtherParts(t *testing.T) {
	part := func(disposition, content string) string {
		return "--b\r\nContent-Disposition: form-data; " + disposition + "\r\n\r\n" + content + "\r\n"
	}
	title, file := part(`name="title"`, "May"), part(`name="list"; filename="a.bin"`, "\x00\xff\r\n--")
	r := diff.Request{Header: http.Header{"Content-Type": {"multipart/form-data; boundary=b"}}, Body: []byte(title + file + "--b--\r\n")}
	for edit, want := range map[Edit]string{
		{Named(Field, "title"), Text("a&b")}:    part(`name="title"`, "a&b") + file,
		{Named(Field, "title"), Value{}}:        file,
		{Named(Field, "list"), Text("")}:        title + part(`name="list"; filename="a.bin"`, ""),
		{Named(Field, "draft"), Literal("1")}:   part(`name="draft"`, "1") + title + file,
		{Named(Parameter, "page"), Text("two")}: title + file,
	} {
		if got := string(edit.Apply(r).Body); got != want+"--b--\r\n" {
			t.Errorf("%s: got %q", edit, got)
		}
	}
	if r.Body = []byte(title + file); TakesFields(r) {
		t.Error("a form that is cut short was taken for a whole one")
	}
}
