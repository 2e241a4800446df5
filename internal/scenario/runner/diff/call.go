package diff

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/url"
	"slices"

	"github.com/sigil-ci/sigil-ci/internal/base/stub"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/httpclient"
)

// The fields that stand for a call's own parts: its path, and the openings of a parameter's name and a form field's.
const (
	pathField      = "URL path"
	parameterField = "parameter "
	formField      = "field "
)

const (
	// A URL-encoded form of more than maxForm bytes is compared as a whole, and a part of a multipart one is shortened.
	maxForm = 64 << 10
	// A multipart form with more parts is compared as a whole.
	maxParts = 200
)

// sentCall is what a call to a stub has besides its headers and its body. Those are the Reply of the exchange that stands for the
// call, so that they are compared as a reply's are.
type sentCall struct {
	stub, method string
	// path includes the query, if that was not split into parameters.
	path string
	// form takes the place of the body, if that was split.
	parameters, form url.Values
	unplanned        bool
}

func (c *sentCall) equal(other *sentCall) bool {
	if c == nil || other == nil {
		return c == other
	}
	return c.path == other.path && sameValues(c.parameters, other.parameters) && sameValues(c.form, other.form)
}

func (c *sentCall) size() int {
	if c == nil {
		return 0
	}
	return len(c.path) + httpclient.SizeOf(c.parameters) + httpclient.SizeOf(c.form)
}

// split gives add each part of the call, under the name of its field.
func (c *sentCall) split(add func(name, value string)) {
	add(pathField, c.path)
	for opening, named := range map[string]url.Values{parameterField: c.parameters, formField: c.form} {
		for name, values := range named {
			for _, value := range values {
				add(opening+name, value)
			}
		}
	}
}

// AddCalls lays calls to stubs on the last exchange of a run, if it has one.
func AddCalls(run []Exchange, calls []stub.Call) {
	if len(run) == 0 {
		return
	}
	last := &run[len(run)-1]
	for _, call := range calls {
		e := last.exchangeFor(call)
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

// exchangeFor takes apart a call that was made during the exchange. The fields of a form take much more room than its text, so they
// are split only if there is room.
func (e *Exchange) exchangeFor(call stub.Call) Exchange {
	sent := &sentCall{stub: call.Stub, method: call.Method, path: call.Target, unplanned: call.Unplanned}
	made := Exchange{
		Host: e.Host, StubURLs: e.StubURLs, Hide: e.Hide, At: call.At, Reply: httpclient.Reply{Header: call.Header, Body: call.Body},
		call: sent, bodiesBefore: e.bodiesBefore + e.callBytes,
	}
	if made.bodiesBefore > maxBodies {
		return made.reduced()
	}
	if parameters, err := url.ParseQuery(call.Query()); err == nil {
		sent.path, sent.parameters = call.Path(), parameters
	}
	if form, isForm := formOf(call); isForm {
		for _, values := range form {
			for i, value := range values {
				values[i] = e.shortened(value, maxForm)
			}
		}
		sent.form, made.Reply.Body = form, nil
	}
	return made.reduced()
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

// metUnplanned reports whether a stub answered one of the exchange's calls with 501, for want of a plan.
func (e *Exchange) metUnplanned() bool {
	return slices.ContainsFunc(e.calls, func(made Exchange) bool { return made.call.unplanned })
}
