package engine

import (
	"net/url"
	"strings"

	"github.com/theory/jsonpath"
	lua "github.com/yuin/gopher-lua"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/httpclient"
)

// note keeps an exchange with the side's own service, for the response diff.
func (r *run) note(state *lua.LState, req request, reply *httpclient.Reply, err error) {
	if !r.engine.job.Diff {
		return
	}
	if e, own := r.exchangeOf(state, req); own {
		r.exchanges = diff.Append(r.exchanges, e.Answered(reply, err))
	}
}

// exchangeOf describes a request, if it is for the side's own service.
func (r *run) exchangeOf(state *lua.LState, req request) (_ diff.Exchange, isOwn bool) {
	sent, sentErr := r.client.URL(req.Request)
	own, ownErr := url.Parse(r.client.Reach().Own)
	// A named service may be the baseline's origin, or the change's, for both sides.
	if sentErr != nil || ownErr != nil || req.Service != "" || !strings.EqualFold(sent.Host, own.Host) {
		return diff.Exchange{}, false
	}
	target := "/" + strings.TrimPrefix(strings.TrimPrefix(sent.RequestURI(), strings.TrimSuffix(own.EscapedPath(), "/")), "/")
	return diff.Exchange{
		Site: state.Where(1), Endpoint: diff.Endpoint(req.Method, r.engine.masker.Hide(req.Path), r.scenario.Meta.Endpoints),
		Host: own.Host, StubURLs: r.scenario.stubURLs(), Hide: r.engine.masker.Hide,
		Request: diff.Request{Method: req.Method, Target: target, Header: req.Header, Body: req.Body},
	}, true
}

// Comparer returns what compares the exchanges of the job's runs.
func (e *Engine) Comparer() (diff.Comparer, error) {
	c := diff.Comparer{Hide: e.masker.Hide}
	for _, text := range e.job.DiffIgnore {
		if !strings.HasPrefix(text, "$") {
			c.IgnoreFields = append(c.IgnoreFields, text)
			continue
		}
		path, err := jsonpath.Parse(text)
		if err != nil {
			return c, err
		}
		c.Ignore = append(c.Ignore, path)
	}
	return c, nil
}
