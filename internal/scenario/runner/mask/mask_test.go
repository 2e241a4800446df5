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
