// Package mask hides secret values in text, both as they are and in the
// encodings that an HTTP exchange commonly gives them.
package mask

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"html"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/httpclient"
)

const (
	replacement = "***"
	// minFragment keeps a short piece of a secret from masking unrelated text.
	minFragment = 4
	// minPath keeps a secret URL with a common path, such as /api/v1, from masking that path in every request.
	minPath = 12
	// minKey keeps a short word that happens to decode from masking the bytes that it decodes to.
	minKey = 8
)

// Masker hides a fixed set of secrets. The zero value hides nothing.
type Masker struct{ forms []string }

// New returns a Masker for the secrets.
func New(secrets []string) Masker {
	var forms []string
	for _, secret := range secrets {
		forms = append(forms, encodings(secret)...)
		forms = append(forms, encodings(strings.TrimSpace(secret))...)
		for _, remnant := range remnants(strings.TrimSpace(secret)) {
			if len(remnant) >= minFragment {
				forms = append(forms, encodings(remnant)...)
			}
		}
		for _, key := range decodings(strings.TrimSpace(secret)) {
			forms = append(forms, encodings(key)...)
		}
		for line := range strings.Lines(secret) {
			if line = strings.TrimSpace(line); len(line) >= minFragment {
				forms = append(forms, line)
			}
		}
	}
	slices.Sort(forms)
	return Masker{slices.DeleteFunc(slices.Compact(forms), func(f string) bool { return f == "" })}
}

// remnants returns what is left of a secret that is put unescaped into a URL, a header or a page, once it has been sent or parsed.
func remnants(secret string) []string {
	sent, _, _ := strings.Cut(secret, "#")
	all := []string{sent, http.CanonicalHeaderKey(secret), strings.Join(strings.Fields(secret), " ")}
	if path, query, found := strings.Cut(sent, "?"); found {
		all = append(all, httpclient.EscapePath(path)+"?"+httpclient.EscapeQuery(query))
	}
	if u, err := url.Parse(sent); err == nil && strings.HasPrefix(u.Scheme, "http") && len(u.EscapedPath()) >= minPath {
		all = append(all, u.EscapedPath())
	}
	for piece := range strings.FieldsFuncSeq(secret, func(r rune) bool { return strings.ContainsRune("#?&;", r) }) {
		piece = strings.TrimSpace(piece)
		inPath, _ := url.PathUnescape(piece) // one that cannot be decoded gives ""
		inQuery, _ := url.QueryUnescape(piece)
		all = append(all, piece, inPath, inQuery)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// decodings returns the keys that a secret stands for if it is in hex or Base64, as a scenario may decode it to sign with it.
func decodings(secret string) (keys []string) {
	unpadded := strings.TrimRight(secret, "=")
	for _, decode := range []func(string) ([]byte, error){
		hex.DecodeString, base64.RawStdEncoding.DecodeString, base64.RawURLEncoding.DecodeString,
	} {
		if key, err := decode(unpadded); err == nil && len(key) >= minKey {
			keys = append(keys, string(key))
		}
	}
	return keys
}

func encodings(secret string) []string {
	inner := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	asJSON, _ := json.Marshal(secret) // a string always encodes
	asHex := hex.EncodeToString([]byte(secret))
	forms := []string{
		secret, strings.ToLower(secret), strings.ToUpper(secret), asHex, strings.ToUpper(asHex),
		url.QueryEscape(secret), url.PathEscape(secret), (&url.URL{Path: secret}).EscapedPath(),
		strings.ReplaceAll(url.QueryEscape(secret), "+", "%20"), strings.ReplaceAll(secret, " ", "%20"),
		httpclient.EscapePath(secret), httpclient.EscapeQuery(secret),
		html.EscapeString(secret), inner(strconv.Quote(secret)),
		inner(string(asJSON)), strings.ReplaceAll(inner(string(asJSON)), "/", `\/`),
	}
	for _, encoded := range inBase64(secret) {
		for _, escape := range base64Escapes {
			forms = append(forms, strings.ReplaceAll(strings.ReplaceAll(encoded, "/", escape.slash), "+", escape.plus))
		}
	}
	return forms
}

// base64Escapes are what becomes of Base64's two signs as it is, in a URL or a form, in JSON and in HTML.
var base64Escapes = []struct{ plus, slash string }{
	{"+", "/"}, {"-", "_"},
	{"%2B", "%2F"}, {"%2b", "%2f"}, {"%2B", "/"}, {"+", "%2F"}, {"%252B", "%252F"}, {" ", "/"},
	{"+", `\/`}, {`\u002B`, "/"}, {`\u002b`, "/"},
	{"&#43;", "/"}, {"&#x2B;", "/"}, {"+", "&#x2F;"},
}

func inBase64(secret string) []string {
	forms := []string{base64.RawStdEncoding.EncodeToString([]byte(secret))}
	// Inside longer text, such as Basic credentials, the secret starts at any of
	// three offsets, and the characters at its ends depend on its neighbours.
	for offset := range 3 {
		encoded := base64.RawStdEncoding.EncodeToString(append(make([]byte, offset), secret...))
		if from, to := (offset*8+5)/6, (offset+len(secret))*8/6; to-from >= minFragment {
			forms = append(forms, encoded[from:to])
		}
	}
	return forms
}

// Hide replaces each stretch of text that secrets cover, overlapping ones
// included. Call it before cutting text short: half a secret is not recognised.
func (m Masker) Hide(text string) string {
	var covered []bool
	for _, form := range m.forms {
		for from := 0; ; from += len(form) {
			at := strings.Index(text[from:], form)
			if at < 0 {
				break
			}
			if covered == nil {
				covered = make([]bool, len(text))
			}
			from += at
			for i := range len(form) {
				covered[from+i] = true
			}
		}
	}
	if covered == nil {
		return text
	}
	var out strings.Builder
	for i, hidden := range covered {
		if !hidden {
			out.WriteByte(text[i])
		} else if i == 0 || !covered[i-1] {
			out.WriteString(replacement)
		}
	}
	return out.String()
}
