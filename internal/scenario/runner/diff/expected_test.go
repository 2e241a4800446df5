package diff

import (
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/httpclient"
)

func TestOnlySomeKindsAreExpectedAndOnlyAtTheEndpoint(t *testing.T) {
	expected := Expected{}
	expected.Add("GET /orders/:order", "refunds")
	for c, want := range map[Change]string{
		{Endpoint: "GET /orders/{id}", Kind: Breaking}:                                   "refunds",
		{Endpoint: "GET /orders/{number}", Kind: Additive}:                               "refunds",
		{Endpoint: "GET /orders/{id}", Kind: Access}:                                     "",
		{Endpoint: "GET /orders/{id}", Kind: Crash}:                                      "",
		{Endpoint: "GET /orders/{id}", Kind: Slower}:                                     "",
		{Endpoint: "PUT /orders/{id}", Kind: Breaking}:                                   "",
		{Endpoint: "GET /orders/export", Kind: Breaking}:                                 "",
		{Endpoint: "GET /orders/{id}", Kind: Breaking, Message: "x; and 7" + moreEnding}: "",
	} {
		if got := expected.Feature(c); got != want {
			t.Errorf("%+v is expected for %q", c, got)
		}
	}
}

func TestAFailedBaselineIsComparedUntilTheSidesPart(t *testing.T) {
	run := func(statuses ...int) (exchanges []Exchange) {
		for _, status := range statuses {
			exchanges = append(exchanges, Exchange{Reply: httpclient.Reply{Status: status}})
		}
		return exchanges
	}
	for name, c := range map[string]struct {
		baseline, change []Exchange
		kept             int
	}{
		"they never part":                     {run(200, 200), run(200, 200, 200), 2},
		"a login works on the change alone":   {run(200, 404, 401), run(200, 200, 200), 2},
		"the scenario wants a 502":            {run(200, 404), run(200, 502), 1},
		"the scenario does not look at a 500": {run(200, 404), run(500, 200), 1},
	} {
		if got := len(UntilParting(c.baseline, c.change)); got != c.kept {
			t.Errorf("%s: %d are kept", name, got)
		}
	}
}
