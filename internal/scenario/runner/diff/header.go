package diff

import (
	"fmt"
	"mime"
	"net/http"
	"slices"
	"strings"
)

var (
	// transferHeaders describe how a reply travelled, and not what it says.
	transferHeaders = []string{
		"Age", "Connection", "Content-Encoding", "Content-Length", "Date", "Keep-Alive", "Te", "Trailer", "Transfer-Encoding", "Via",
	}
	// derivedHeaders have values that follow from the body, from a file's date or from the time taken. Only their presence counts.
	derivedHeaders = []string{
		"Content-Digest", "Content-Md5", "Digest", "Etag", "Last-Modified", "Repr-Digest", "Server-Timing", "X-Response-Time", "X-Runtime",
	}
	// activeFields start the names of the fields that make a client do or allow something, so that adding one is not harmless.
	activeFields = []string{"cookie ", "header access-control-", "header clear-site-data", "header location", "header refresh"}
)

// maxHeaderValue is the longest value of a header that is kept whole.
const maxHeaderValue = 8 << 10

func (e *Exchange) reducedHeader(header http.Header) http.Header {
	reduced := header.Clone()
	for name, values := range reduced {
		if slices.Contains(transferHeaders, name) {
			delete(reduced, name)
		}
		for i, value := range values {
			if slices.Contains(derivedHeaders, name) {
				values[i] = ""
			} else {
				values[i] = e.shortened(value, maxHeaderValue)
			}
		}
	}
	return reduced
}

// addHead gives the fields "header NAME", "cookie NAME" and "cookie NAME ATTRIBUTE", and those of a call's own parts. Those of a
// redirect end in "of redirect N".
func (d *document) addHead(e *Exchange, ignore []string, scrub func(string) string) {
	add := func(name, parent, suffix, value string) {
		if slices.ContainsFunc(ignore, func(ignored string) bool { return strings.EqualFold(ignored, name) || ignored == parent }) {
			return
		}
		if parent != noParent {
			parent += suffix
		}
		d.field(name+suffix, parent, headerForm).add(plainText, node{text: scrub(value)})
	}
	addAll := func(header http.Header, suffix string) {
		for name, values := range header {
			for _, value := range values {
				splitHeader(name, value, func(name, parent, value string) { add(name, parent, suffix, value) })
			}
		}
	}
	addAll(e.Reply.Header, "")
	for i, hop := range e.Reply.Redirects {
		addAll(hop.Header, fmt.Sprint(" of redirect ", i+1))
	}
	if e.call != nil {
		e.call.split(func(name, value string) { add(name, noParent, "", value) })
		if media := e.media(); media != "" { // a reply's is compared before its fields are
			add("header content-type", noParent, "", media)
		}
	}
}

func splitHeader(name, value string, add func(name, parent, value string)) {
	switch name {
	case "Content-Type": // the media type is compared before the rest, and JSON has no charset
		if _, parameters, _ := mime.ParseMediaType(value); parameters["charset"] != "" && !IsJSON(value) {
			add("header content-type charset", noParent, strings.ToLower(parameters["charset"]))
		}
	case "Set-Cookie":
		parts := strings.Split(value, ";")
		cookie, content, _ := strings.Cut(parts[0], "=")
		cookie = "cookie " + strings.TrimSpace(cookie)
		add(cookie, noParent, strings.TrimSpace(content))
		for _, part := range parts[1:] {
			attribute, setting, _ := strings.Cut(part, "=")
			if attribute = strings.ToLower(strings.TrimSpace(attribute)); attribute == "samesite" || attribute == "domain" {
				setting = strings.ToLower(setting)
			}
			if attribute != "" {
				add(cookie+" "+attribute, cookie, strings.TrimSpace(setting))
			}
		}
	default:
		add("header "+strings.ToLower(name), noParent, value)
	}
}

func isActiveField(name string) bool {
	return slices.ContainsFunc(activeFields, func(start string) bool { return strings.HasPrefix(name, start) })
}
