package mask

import (
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"strings"
	"testing"
)

func TestHide(t *testing.T) {
	const secret = `p@ss "word"/+é?>>`
	m := New([]string{secret + "\n", "", "abcdef", "defghi"})
	for text, want := range map[string]string{
		"nothing here":                       "nothing here",
		"a " + secret + " b " + secret:       "a *** b ***",
		"q=" + url.QueryEscape(secret):       "q=***",
		"/" + url.PathEscape(secret):         "/***",
		hex.EncodeToString([]byte(secret)):   "***",
		`"p@ss \"word\"/+é?\u003e\u003e"`:    `"***"`,
		"?p@ss%20%22word%22/+%C3%A9?%3E%3E&": "?***&",
		"<abcdefghi>":                        "<***>",
	} {
		if got := m.Hide(text); got != want {
			t.Errorf("Hide(%q) = %q, want %q", text, got, want)
		}
	}
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		for _, user := range []string{"u:", "us:", "usr:"} {
			got := m.Hide(encoding.EncodeToString([]byte(user + secret + "!")))
			if !strings.Contains(got, replacement) || len(got) > 15 {
				t.Errorf("credentials for %q gave %q", user, got)
			}
		}
	}
}

func TestWhatIsLeftOfASecretThatARequestTakesApartIsHidden(t *testing.T) {
	for _, c := range []struct{ secret, text, want string }{
		{"dummyLongPassword#1", "/me?key=dummyLongPassword", "/me?key=***"},
		{"dummy pässword#1", "/me/dummy%20p%C3%A4ssword", "/me/***"},
		{"du&mm&y#1", "/me?key=du&mm&y", "/me?key=***"},
		{"d{m'?m{y'", "/me/d%7Bm'?m{y%27", "/me/***"},
		{"dummyOne&dummyTwo", `{"key":"dummyOne","dummyTwo":""}`, `{"key":"***","***":""}`},
		{"dummyOne; dummyTwo", "cookie sid dummytwo", "cookie sid ***"},
		{"dummy+pass%21", "dummy pass! or dummy+pass!", "*** or ***"},
		{"dummy-passWord", "Dummy-Password: 1", "***: 1"},
		{"https://service.invalid/hooks/dummyToken", "GET /hooks/dummyToken", "GET ***"},
		{"https://service.invalid/api", "GET /api", "GET /api"},
		{"dummy  pass\tword", "<p>dummy pass word</p>", "<p>***</p>"},
		{"ZHVtbXkta2V5IQ==", "signed with dummy-key!", "signed with ***"},
		{"64756d6d792d6b6579", "signed with dummy-key", "signed with ***"},
		{"6162", "about", "about"},
		{"a#dummyPassword", "a cat", "a cat"},
	} {
		if got := New([]string{c.secret}).Hide(c.text); got != c.want {
			t.Errorf("with the secret %q: got %q, want %q", c.secret, got, c.want)
		}
	}
}

func TestBase64ThatIsEscapedAgainIsHidden(t *testing.T) {
	const secret, inHex = "dummy?secret~val>>>???", "64756d6d79fbeffeaaffffff"
	key, _ := hex.DecodeString(inHex)
	m := New([]string{secret, inHex})
	for _, plain := range []string{secret, "u:" + secret, string(key)} {
		encoded := base64.StdEncoding.EncodeToString([]byte(plain))
		if !strings.Contains(encoded, "/") {
			t.Fatalf("%s has nothing to escape", encoded)
		}
		for _, text := range []string{
			url.QueryEscape(encoded), url.PathEscape(encoded), url.QueryEscape(url.QueryEscape(encoded)),
			strings.ReplaceAll(encoded, "+", " "), strings.ReplaceAll(encoded, "/", `\/`),
		} {
			if got, _, _ := strings.Cut(m.Hide(text), "%"); !strings.Contains(got, replacement) || len(got) > 10 {
				t.Errorf("Hide(%q) = %q", text, m.Hide(text))
			}
		}
	}
}
