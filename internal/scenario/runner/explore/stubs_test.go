package explore

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/base/stub"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/vary"
)

// withStub gives each side the stub pay.
func (s *shops) withStub(t *testing.T) *shops {
	for side := range s.stubs {
		folder, err := os.MkdirTemp("", "stubs") // the test's own has too long a name for a socket
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = os.RemoveAll(folder) })
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		at := &stub.Address{Socket: filepath.Join(folder, "calls"), URLs: map[string]string{"pay": "http://" + listener.Addr().String()}}
		go stub.NewGateway(at.Socket, 1).Serve(t.Context(), "pay", listener)
		s.stubs[side] = at
	}
	return s
}

func TestWhatAFeatureThatAddsACallLeavesToReport(t *testing.T) {
	const (
		login    = `local user = { headers = { Authorization = "Bearer " .. sigil.post("/login").json.token } } `
		auditing = `local pay = sigil.stub("pay") pay:on("POST", "/audit", {}) ` + login +
			`sigil.post("/orders", { count = 38 }, user) expect(#pay:calls() == 1)`
		paying = login + `sigil.post("/orders/" .. sigil.post("/orders", { count = 2 }, user).json.id .. "/pay", nil, user)`
		access = "access POST /orders/{id}/pay call pay POST /charges"
	)
	for change, want := range map[string]string{
		"audit":                    "", // a variation of the ordinary scenario reaches the call, which only the feature plans
		"audit,crash":              "crash POST /orders",
		"audit,charges first":      access,
		"audit,charges for anyone": access, // the baseline says 404 to another user
	} {
		t.Run(change, func(t *testing.T) {
			t.Parallel()
			job := jobOf(vary.Dictionary{Numbers: []float64{38}}, auditing, paying)
			job.Stubs, job.Explore.Fulfilled, job.Explore.Expected = []string{"pay"}, map[string]bool{"0": true}, diff.Expected{}
			for _, endpoint := range []string{"POST /login", "POST /orders", "POST /orders/{id}/pay"} {
				job.Explore.Expected.Add(endpoint, "audit")
			}
			explored := run(t, job, newShops(t, nil, strings.Split(change, ",")).withStub(t))
			if got := listed(explored); got != want || explored.Scenarios != len(job.Scenarios) {
				t.Errorf("got %q from %+v", got, explored)
			}
		})
	}
}
