package diff

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"

	"github.com/sigil-ci/sigil-ci/internal/base/stub"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/httpclient"
)

// A call to a stub is kept as an exchange whose Reply is what the service sent, so that it is compared as a reply is. Its path,
// parameters and form fields are among the headers, under the names of their fields. Those have a space, which no header's has.
const (
	pathField      = "URL path"
	parameterField = "parameter "
	formField      = "field "
)

// A form that is larger, or has more parts, is compared as a whole.
const (
	maxForm  = 64 << 10
	maxParts = 200
)

// callee is what an exchange that stands for a call was sent to.
type callee struct {
	stub, method string
	unplanned    bool
}

// AddCalls lays calls to stubs on the last exchange of a run, if it has one.
func AddCalls(run []Exchange, calls []stub.Call) {
	if len(run) == 0 {
		return
	}
	last := &run[len(run)-1]
	for _, call := range calls {
		e := Exchange{Host: last.Host, StubURLs: last.StubURLs, At: call.At, callee: &callee{call.Stub, call.Method, call.Unplanned}}
		e.bodiesBefore = last.bodiesBefore + last.callBytes
		e.Reply = asReply(call, e.bodiesBefore <= maxBodies)
		e = e.reduced()
		last.calls, last.callBytes = append(last.calls, e), last.callBytes+e.size()
	}
}

// Truncate drops a run's exchanges from some index on. Their calls go to the one before, whose work in the background they may be.
func Truncate(run []Exchange, from int) []Exchange {
	if from > 0 {
		kept := &run[from-1]
		for _, dropped := range run[from:] {
			kept.calls, kept.callBytes = append(kept.calls, dropped.calls...), kept.callBytes+dropped.callBytes
		}
	}
	return run[:from]
}

// asReply takes a call apart. The fields of a form take much more room than its text, so they are split only if there is room.
func asReply(call stub.Call, hasRoom bool) httpclient.Reply {
	reply := httpclient.Reply{Header: http.Header{pathField: {call.Path()}}, Body: call.Body}
	for name, values := range call.Header {
		reply.Header[name] = values
	}
	if media := mediaType(call.Header.Get("Content-Type")); media != "" {
		reply.Header["header content-type"] = []string{media}
	}
	parameters, err := url.ParseQuery(call.Query())
	if err != nil || !hasRoom {
		parameters, reply.Header[pathField] = nil, []string{call.Target}
	}
	for name, values := range parameters {
		reply.Header[parameterField+name] = values
	}
	if !hasRoom {
		return reply
	}
	if fields, isForm := formOf(call); isForm {
		for name, values := range fields {
			reply.Header[formField+name] = values
		}
		reply.Body = nil
	}
	return reply
}

func formOf(call stub.Call) (_ url.Values, isForm bool) {
	if media, parameters, _ := mime.ParseMediaType(call.Header.Get("Content-Type")); media == "multipart/form-data" {
		return partsOf(multipart.NewReader(bytes.NewReader(call.Body), parameters["boundary"]))
	}
	if len(call.Body) > maxForm {
		return nil, false
	}
	return call.Form()
}

// partsOf gives a file its name and type as further fields, and a digest for content that is not text.
func partsOf(parts *multipart.Reader) (_ url.Values, wellFormed bool) {
	fields := url.Values{}
	for range maxParts + 1 {
		part, err := parts.NextPart()
		if err != nil {
			return fields, errors.Is(err, io.EOF)
		}
		content, err := io.ReadAll(part)
		if err != nil {
			return nil, false
		}
		name, value := part.FormName(), string(content)
		if bodyKind("", content) == binaryData {
			value = fmt.Sprintf("%d bytes with the digest %s", len(content), digest(value))
		}
		fields.Add(name, value)
		if part.FileName() != "" {
			fields.Add(name+" filename", part.FileName())
		}
		if media := part.Header.Get("Content-Type"); media != "" {
			fields.Add(name+" content-type", media)
		}
	}
	return nil, false
}

func (e *Exchange) metUnplanned() bool {
	return slices.ContainsFunc(e.calls, func(call Exchange) bool { return call.callee.unplanned })
}

// FailedForStub reports whether the reply is a 5xx after a stub's 501, where the other exchange met none. The
// change is then the new call, and no crash: nothing had been planned for it.
func (e *Exchange) FailedForStub(other *Exchange) bool {
	return e.NoReply == httpclient.Replied && e.Reply.Status >= http.StatusInternalServerError && e.metUnplanned() && !other.metUnplanned()
}
