package engine

import (
	"bytes"
	"strings"

	"github.com/theory/jsonpath"
	lua "github.com/yuin/gopher-lua"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/httpclient"
)

// note keeps an exchange with the side's own service, for the response diff.
func (r *run) note(state *lua.LState, req request, reply *httpclient.Reply, err error) {
	if err != nil || !r.engine.job.Diff || req.Service != "" || req.BaseURL != "" || len(r.exchanges) >= diff.MaxExchanges {
		return
	}
	endpoint := diff.Endpoint(req.Method, r.engine.masker.Hide(req.Path), r.scenario.Meta.Endpoints)
	e := diff.Exchange{Site: state.Where(1), Endpoint: endpoint, Status: reply.Status, ContentType: reply.Header.Get("Content-Type")}
	if diff.IsJSON(e.ContentType) && len(reply.Body) <= diff.MaxBody && r.noted < maxNoted {
		// The sides can have different addresses, and put them in links.
		_, host, _ := strings.Cut(r.client.Reach().Own, "://")
		e.Body = bytes.ReplaceAll(reply.Body, []byte(host), []byte("service"))
		r.noted += len(e.Body)
	}
	r.exchanges = append(r.exchanges, e)
}

// maxNoted bounds the bodies that one run keeps, in bytes.
const maxNoted = 4 << 20

// Comparer returns what compares the exchanges of the job's runs.
func (e *Engine) Comparer() (diff.Comparer, error) {
	c := diff.Comparer{Show: func(text string) string { return e.clean(text, 80) }}
	for _, text := range e.job.DiffIgnore {
		path, err := jsonpath.Parse(text)
		if err != nil {
			return c, err
		}
		c.Ignore = append(c.Ignore, path)
	}
	return c, nil
}
