package world

import (
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
)

// Trap is a server that a scenario calls, so that a test can act in the middle of an eval.
type Trap struct {
	URL     string
	actions sync.Map
}

// NewTrap serves one until the test ends.
func NewTrap(t *testing.T) *Trap {
	tr := &Trap{}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if action, set := tr.actions.LoadAndDelete(r.URL.Path); set {
			action.(func())()
		}
	}))
	t.Cleanup(server.Close)
	tr.URL = server.URL
	return tr
}

// On runs action once, before the next request for path is answered.
func (tr *Trap) On(path string, action func()) { tr.actions.Store(path, action) }
