package e2e

import (
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
)

// trap is a server that a scenario calls, so that a test can act in the middle of an eval.
type trap struct {
	url     string
	actions sync.Map
}

func newTrap(t *testing.T) *trap {
	tr := &trap{}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if action, set := tr.actions.LoadAndDelete(r.URL.Path); set {
			action.(func())()
		}
	}))
	t.Cleanup(server.Close)
	tr.url = server.URL
	return tr
}

// on runs action once, before the next request for path is answered.
func (tr *trap) on(path string, action func()) { tr.actions.Store(path, action) }
