package explore

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/engine"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/vary"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

const (
	ordering = `local user = { headers = { Authorization = "Bearer " .. sigil.post("/login").json.token } }
		local order = sigil.post("/orders", { count = 2, note = "soon" }, user)
		expect(order.status == 201)
		expect(sigil.post("/orders/" .. order.json.id .. "/pay", nil, user).status == 200)
		expect(sigil.get("/orders/" .. order.json.id, user).status == 200)
		sigil.post("/logout", nil, user)`
	prying = `local function login() return { headers = { Authorization = "Bearer " .. sigil.post("/login").json.token } } end
		local stranger, order = login(), sigil.post("/orders", { count = 2 }, login())
		expect(sigil.get("/orders/" .. order.json.id, stranger).status == 404)`
	browsing = `expect(sigil.get("/products?limit=2").status == 200)`
	listing  = `expect(sigil.get("/products").status == 200)`
)

func jobOf(d vary.Dictionary, bodies ...string) *wire.Job {
	job := &wire.Job{Seed: "seed", Explore: &wire.Exploration{Search: time.Minute, Confirm: time.Minute, Dictionary: d}}
	for i, body := range bodies {
		source := fmt.Appendf(nil, `return { priority = "P1", run = function() %s end }`, body)
		job.Scenarios = append(job.Scenarios, scenario.NewFile(fmt.Sprint(i), fmt.Sprint(i, ".lua"), source))
	}
	return job
}

func run(t *testing.T, job *wire.Job, sides Sides) wire.Explored {
	t.Helper()
	explored, err := Run(t.Context(), job, engine.New(job, func(float64) {}), sides)
	if err != nil {
		t.Fatal(err)
	}
	return explored
}

func listed(explored wire.Explored) string {
	var all []string
	for _, c := range explored.Changes {
		all = append(all, strings.TrimSpace(fmt.Sprint(c.Kind, " ", c.Endpoint, " ", c.Field)))
	}
	return strings.Join(slices.Sorted(slices.Values(all)), "; ")
}

func TestWhatEachChangeGives(t *testing.T) {
	sorting := vary.Dictionary{Names: []string{"sort", "limit"}, Words: []string{"name"}}
	for _, c := range []struct {
		// The change's words are added to the baseline's, or are none if they are a minus.
		baseline, change string
		dictionary       vary.Dictionary
		scenarios        []string
		want             string
	}{
		{"", "", vary.Dictionary{Numbers: []float64{37}, Names: []string{"sort"}}, []string{ordering, browsing}, ""},
		{"limited", "", vary.Dictionary{}, []string{ordering, browsing}, ""},
		{"flaky", "", vary.Dictionary{}, []string{ordering, browsing}, ""},
		{"500,exit", "", vary.Dictionary{}, []string{browsing}, ""},
		{"500", "other", vary.Dictionary{}, []string{browsing}, ""},
		{"", "bound", vary.Dictionary{Numbers: []float64{38}}, []string{ordering}, "breaking POST /orders bulk"},
		{"", "no owner", vary.Dictionary{}, []string{ordering}, "access GET /orders/{id}"},
		{"", "pays twice", vary.Dictionary{}, []string{ordering}, "breaking POST /orders/{id}/pay"},
		{"", "pays anyway", vary.Dictionary{}, []string{ordering}, "breaking POST /orders/{id}/pay"},
		{
			"", "no logout", vary.Dictionary{}, []string{ordering},
			"access GET /orders/{id}; access POST /logout; access POST /orders; breaking POST /orders/{id}/pay",
		},
		{
			"", "backdoor", vary.Dictionary{Names: []string{"debug"}}, []string{ordering},
			"access GET /orders; access POST /logout; access POST /orders",
		},
		{
			"", "role", vary.Dictionary{Names: []string{"role"}, Words: []string{"admin"}}, []string{prying},
			"access POST /login request parameter role",
		},
		{"", "open stock", vary.Dictionary{Routes: []vary.Route{{Method: "GET", Path: "/stock"}}}, []string{ordering}, "access GET /stock"},
		{"", "500", vary.Dictionary{}, []string{browsing}, "crash GET /products"},
		{"500", "-", vary.Dictionary{}, []string{browsing}, "breaking GET /products"},
		{"", "exit", vary.Dictionary{}, []string{browsing}, "crash GET /products"},
		{"", "late exit", vary.Dictionary{}, []string{browsing}, "crash GET /products"},
		{"", "sleep,500", vary.Dictionary{Numbers: []float64{1}}, []string{browsing}, "crash GET /products; slower GET /products"},
		{"", "sort", sorting, []string{listing}, "additive GET /products request parameter sort"},
		{"", "sort,bad sort", sorting, []string{listing}, "additive GET /products request parameter sort; crash GET /products"},
		{"any sort", "sort", sorting, []string{listing}, "breaking GET /products"},
		{"", "cap", sorting, []string{listing}, "breaking GET /products"},
		{"", "gift", vary.Dictionary{Names: []string{"gift", "other"}}, []string{ordering}, "additive POST /orders request field gift"},
		{
			// The new method removes a product on the change alone, and so makes the list differ until the next start.
			"", "routes", vary.Dictionary{Routes: []vary.Route{
				{Method: "DELETE", Path: "/products", New: true}, {Path: "/orders/{id}/refund", New: true},
			}},
			[]string{ordering, browsing}, "additive DELETE /products; additive POST /orders/{id}/refund",
		},
	} {
		t.Run(c.baseline+" to "+c.change, func(t *testing.T) {
			t.Parallel()
			change := strings.Split(c.baseline+","+c.change, ",")
			if c.change == "-" {
				change = nil
			}
			explored := run(t, jobOf(c.dictionary, c.scenarios...), newShops(t, strings.Split(c.baseline, ","), change))
			if got := listed(explored); got != c.want || explored.OutOfTime || explored.Variations == 0 && c.baseline != "flaky" {
				t.Errorf("got %q from %+v", got, explored)
			}
		})
	}
}

func TestADifferenceIsShrunkAndItsKeyIsFixed(t *testing.T) {
	t.Parallel()
	accepting := strings.Replace(ordering, "{ Authorization", `{ Accept = "*/*", Authorization`, 1)
	job := jobOf(vary.Dictionary{Numbers: []float64{37}}, accepting)
	sides := newShops(t, nil, []string{"bound"})
	c := run(t, job, sides).Changes[0]
	if c.Message != "with the field `count` = 37, `bulk` was true, is now false" || c.Digest != digest ||
		sides.restarts < diff.MaxStarts {
		t.Errorf("got %+v after %d starts", c, sides.restarts)
	}
	if !strings.HasSuffix(c.Request, `--data-raw '{"count":37}'`) || strings.Contains(c.Request, "Accept") ||
		!strings.Contains(c.Request, "Authorization") {
		t.Errorf("got %s", c.Request)
	}
}

func TestScenariosThatAskTheSameAddNoVariationsAndNoiseTakesFewStarts(t *testing.T) {
	t.Parallel()
	one := run(t, jobOf(vary.Dictionary{}, ordering), newShops(t, nil, nil))
	sides := newShops(t, nil, nil)
	three := run(t, jobOf(vary.Dictionary{}, ordering, ordering, ordering), sides)
	// Another method finds the list of orders, whose random codes stay as they are within a start.
	if three.Scenarios != 3 || three.Variations != one.Variations || len(three.Changes) > 0 || sides.restarts > 4 {
		t.Errorf("one gave %+v, and three %+v with %d starts", one, three, sides.restarts)
	}
}

func TestWhatThereIsNoTimeToConfirmIsReported(t *testing.T) {
	t.Parallel()
	job := jobOf(vary.Dictionary{}, browsing)
	job.Explore.Confirm = time.Nanosecond
	explored := run(t, job, newShops(t, nil, []string{"sleep"}))
	if listed(explored) != "slower GET /products" || !explored.OutOfTime || !strings.Contains(explored.Changes[0].Message, "no time") {
		t.Errorf("got %+v", explored)
	}
}

func TestNothingGoesToAnotherOrigin(t *testing.T) {
	t.Parallel()
	other := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("it got %s", r.URL) }))
	defer other.Close()
	job := jobOf(vary.Dictionary{}, browsing, fmt.Sprintf(`%s pcall(sigil.get, %q)`, listing, other.URL), `sigil.service("other")`)
	if explored := run(t, job, newShops(t, nil, nil)); explored.Scenarios != 1 {
		t.Errorf("got %+v", explored)
	}
}
