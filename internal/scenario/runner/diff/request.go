package diff

import (
	"bytes"
	"hash/maphash"
	"maps"
	"mime"
	"net/http"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"

	"github.com/sigil-ci/sigil-ci/internal/base/shell"
)

const (
	// maxRequestBody is the largest body that a command spells out.
	maxRequestBody = 800
	// maxPart is the same for one part of a multipart body that does not fit whole.
	maxPart = 200
	// maxCommand bounds a command, in bytes.
	maxCommand = 1200
)

// Request is what a scenario sent.
type Request struct {
	Method string
	// Target is the path and the query, escaped as they were sent.
	Target string
	Header http.Header
	Body   []byte

	// bodyHash stands for the body, even if that was too long to keep.
	bodyHash uint64
	longBody bool
	// emptiedParts is true if some parts of a multipart body have lost their content.
	emptiedParts bool
}

func (r Request) reduced() Request {
	r.bodyHash = maphash.Bytes(hashSeed, r.Body)
	if len(r.Body) > maxRequestBody || slices.Contains(r.Body, 0) {
		r = r.withoutLargeParts()
	}
	if len(r.Body) > maxRequestBody {
		r.Body, r.longBody = nil, true
	}
	return r
}

// withoutLargeParts empties the long and the binary parts of a multipart body, so that a command can still spell out the others.
func (r Request) withoutLargeParts() Request {
	_, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if parameters["boundary"] == "" {
		return r
	}
	delimiter, endOfHeader := []byte("\r\n--"+parameters["boundary"]), []byte("\r\n\r\n")
	parts := bytes.Split(r.Body, delimiter)
	for i, part := range parts {
		if _, content, _ := bytes.Cut(part, endOfHeader); len(content) > maxPart || slices.Contains(content, 0) {
			parts[i], r.emptiedParts = part[:len(part)-len(content)], true
		}
	}
	r.Body = bytes.Join(parts, delimiter)
	return r
}

func (r Request) path() string {
	path, _, _ := strings.Cut(r.Target, "?")
	return path
}

// asksTheSame leaves out the headers, which hold each side's own credentials.
func (r Request) asksTheSame(other Request) bool {
	return r.Target == other.Target && r.bodyHash == other.bodyHash
}

// Command returns one line of shell that sends the exchange's request to $SIGIL_ENV_URL. What does not fit is left out whole, as a
// cut could end inside a quotation, and a comment says so.
func (c Comparer) Command(e *Exchange) string {
	r := e.Request
	quote := func(text string) string { return shellQuote(e.withoutHost(c.Hide(text))) }
	line, whole := "curl -i", !r.emptiedParts
	add := func(text string) {
		if len(line)+len(text) > maxCommand {
			whole = false
		} else {
			line += text
		}
	}
	hasBody := r.longBody || len(r.Body) > 0
	switch {
	case r.Method == http.MethodHead:
		add(" --head")
	case r.Method == http.MethodPost && hasBody, r.Method == http.MethodGet && !hasBody: // -X would also hold after a redirect
	default:
		add(" -X " + r.Method)
	}
	if len(e.Reply.Redirects) > 0 {
		add(" -L -b ''")
	}
	if strings.ContainsAny(r.Target, "[]{}") {
		add(" --globoff")
	}
	if strings.Contains(r.path(), "/.") {
		add(" --path-as-is")
	}
	add(` "$SIGIL_ENV_URL"`)
	add(quote(r.Target))
	for _, name := range slices.Sorted(maps.Keys(r.Header)) {
		for _, value := range r.Header[name] {
			if value == "" {
				add(" -H " + quote(name+";")) // curl's spelling of an empty header
			} else {
				add(" -H " + quote(name+": "+value))
			}
		}
	}
	if hasBody && r.Header.Get("Content-Type") == "" {
		add(" -H 'Content-Type:'")
	}
	if r.longBody || slices.Contains(r.Body, 0) {
		whole = false
	} else if hasBody {
		add(" --data-raw " + quote(string(r.Body)))
	}
	if !whole {
		line += " # without the parts that are long or binary"
	}
	return line
}

// shellQuote spells out what cannot be printed, which takes Bash.
func shellQuote(text string) string {
	if !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		quoted, _ := syntax.Quote(strings.ReplaceAll(text, "\x00", ""), syntax.LangBash) // only NUL cannot be quoted
		return quoted
	}
	return shell.Quote(text)
}
