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

// maxHeaderValue is how much of a header's value is kept. A digest stands for the rest.
const maxHeaderValue = 8 << 10

func reducedHeader(header http.Header) http.Header {
	reduced := header.Clone()
	for name, values := range reduced {
		if slices.Contains(transferHeaders, name) {
			delete(reduced, name)
		}
		for i, value := range values {
			if slices.Contains(derivedHeaders, name) {
				values[i] = ""
			} else if len(value) > maxHeaderValue {
				values[i] = value[:maxHeaderValue] + " " + digest(value[maxHeaderValue:])
			}
		}
	}
	return reduced
}

// addHeaders gives the fields "header NAME", "cookie NAME" and "cookie NAME ATTRIBUTE". Those of a redirect end in "of redirect N".
func (d *document) addHeaders(e *Exchange, ignore []string, scrub func(string) string) {
	addAll := func(header http.Header, suffix string) {
		add := func(name, parent, value string) {
			if slices.ContainsFunc(ignore, func(ignored string) bool { return strings.EqualFold(ignored, name) || ignored == parent }) {
				return
			}
			if parent != noParent {
				parent += suffix
			}
			d.field(name+suffix, parent, headerForm).add(plainText, node{text: scrub(value)})
		}
		for name, values := range header {
			for _, value := range values {
				splitHeader(name, value, add)
			}
		}
	}
	addAll(e.Reply.Header, "")
	for i, hop := range e.Reply.Redirects {
		addAll(hop.Header, fmt.Sprint(" of redirect ", i+1))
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
		if !strings.Contains(name, " ") { // one with a space is a part of a call, and already has its field's name
			name = "header " + strings.ToLower(name)
		}
		add(name, noParent, value)
	}
}

func isActiveField(name string) bool {
	return slices.ContainsFunc(activeFields, func(start string) bool { return strings.HasPrefix(name, start) })
}
