package twins

import (
	"net/http"
	"sync"

	"github.com/sigil-ci/sigil-ci/twins/internal/faults"
	"github.com/sigil-ci/sigil-ci/twins/internal/hub"
	"github.com/sigil-ci/sigil-ci/twins/internal/rest"
	"github.com/sigil-ci/sigil-ci/twins/internal/wire"
)

// control serves /__twin/, which is neither traced nor struck by faults.
func (s *Server) control(w http.ResponseWriter, r *http.Request) {
	switch r.Method + " " + r.URL.Path {
	case "GET /__twin/trace":
		wire.WriteJSON(w, http.StatusOK, s.trace.list())
	case "DELETE /__twin/trace":
		s.trace.clear()
		w.WriteHeader(http.StatusNoContent)
	case "GET /__twin/deliveries":
		wire.WriteJSON(w, http.StatusOK, s.webhooks.Log())
	case "GET /__twin/faults":
		wire.WriteJSON(w, http.StatusOK, s.faults.List())
	case "DELETE /__twin/faults":
		s.faults.Clear()
		w.WriteHeader(http.StatusNoContent)
	case "POST /__twin/faults":
		if fault, err := s.faults.Add(r.Body); err != nil {
			wire.WriteError(w, hub.Unprocessable("%v", err))
		} else {
			wire.WriteJSON(w, http.StatusCreated, fault)
		}
	default:
		rest.Handler{Hub: s.hub}.ServeHTTP(w, r)
	}
}

// traced is one request of the trace.
type traced struct {
	faults.Request
	Query     string      `json:"query,omitempty"`
	Operation string      `json:"operation,omitempty"`
	Fault     faults.Kind `json:"fault,omitempty"`
	// Cost is what GitHub takes from the quota of the request's API.
	Cost int `json:"cost,omitempty"`
	// Status is 0 until there is a reply.
	Status int `json:"status"`
}

// trace lists requests in the order of their arrival.
type trace struct {
	mu      sync.Mutex
	entries []*traced
}

func (t *trace) begin(entry traced) (finish func(status int)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.entries = append(t.entries, &entry)
	return func(status int) {
		t.mu.Lock()
		defer t.mu.Unlock()
		entry.Status = status
	}
}

func (t *trace) list() []traced {
	t.mu.Lock()
	defer t.mu.Unlock()
	return wire.Each(t.entries, func(entry *traced) traced { return *entry })
}

func (t *trace) clear() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.entries = nil
}
