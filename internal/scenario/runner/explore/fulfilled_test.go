package explore

import (
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/vary"
)

const refunding = `local user = { headers = { Authorization = "Bearer " .. sigil.post("/login").json.token } }
	local order = sigil.post("/orders", { count = 2 }, user)
	expect(sigil.post("/orders/" .. order.json.id .. "/refund", nil, user).status == 200)
	expect(sigil.get("/orders/" .. order.json.id, user).status == 200)`

func TestWhatAFulfilledFeatureLeavesToReport(t *testing.T) {
	for _, c := range []struct {
		change string
		others []string
		want   string
	}{
		{"routes", nil, ""},
		{"routes,bound", []string{ordering}, ""},
		// Only the feature's scenario reads an order, after the sides have parted.
		{"routes,no owner", nil, "access GET /orders/{id}"},
		{"routes,pays twice", []string{ordering}, "breaking POST /orders/{id}/pay"},
	} {
		t.Run(c.change, func(t *testing.T) {
			t.Parallel()
			job := jobOf(vary.Dictionary{Numbers: []float64{38}}, append([]string{refunding}, c.others...)...)
			job.Explore.Fulfilled, job.Explore.Expected = map[string]bool{"0": true}, diff.Expected{}
			for _, endpoint := range []string{"POST /login", "POST /orders", "POST /orders/{id}/refund", "GET /orders/{id}"} {
				job.Explore.Expected.Add(endpoint, "refunds")
			}
			explored := run(t, job, newShops(t, nil, strings.Split(c.change, ",")))
			if got := listed(explored); got != c.want || explored.Scenarios != len(job.Scenarios) {
				t.Errorf("got %q from %+v", got, explored)
			}
		})
	}
}
