package world

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	mathrand "math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Object is a JSON object of any shape.
type Object = map[string]any

// Alteration is one change to how the shop answers at an endpoint.
type Alteration struct{ Endpoint, Field, Kind string }

// shop is a service whose replies are full of noise: random ids, times, a counter, a coin toss and a list in no order.
type shop struct {
	mu      sync.Mutex
	orders  map[string]string
	started string
	served  int
	altered Alteration
}

// StartShop serves a shop until the test ends, and returns its address. The zero Alteration leaves it as it is.
func StartShop(t testing.TB, a Alteration) string {
	server := httptest.NewServer(&shop{orders: map[string]string{}, started: time.Now().Format(time.RFC3339Nano), altered: a})
	t.Cleanup(server.Close)
	return server.URL
}

func (s *shop) reply(r *http.Request) (endpoint string, status int, body string) {
	s.served++
	meta := fmt.Sprintf(`"request": %q, "took_ms": %v, "cached": %v`, rand.Text(), mathrand.Float64(), mathrand.IntN(2) == 0)
	switch id, one := strings.CutPrefix(r.URL.Path, "/orders/"); {
	case r.Method == http.MethodPost:
		id = strings.ToLower(rand.Text()) + "1"
		s.orders[id] = fmt.Sprintf(`{"id": %q, "number": %d, "created": %q, "total": 1250, "currency": "EUR", "paid": false,
			"items": [{"sku": "pen", "price": 250}, {"sku": "ink", "price": 1000}]}`, id, s.served, time.Now().Format(time.RFC3339Nano))
		return "POST /orders", http.StatusCreated, s.orders[id]
	case one:
		return "GET /orders/{id}", http.StatusOK, s.orders[id]
	case r.URL.Path == "/products":
		products := []string{`{"name": "pen", "stock": 4}`, `{"name": "ink", "stock": 9}`, `{"name": "pad", "stock": 0}`}
		mathrand.Shuffle(len(products), func(a, b int) { products[a], products[b] = products[b], products[a] })
		return "GET /products", http.StatusOK, fmt.Sprintf(`{"products": [%s], %s}`, strings.Join(products, ","), meta)
	}
	const state = `{"state": "up", "since": %q, "self": "http://%s/status", "limits": {"per_minute": 60}, %s}`
	return "GET /status", http.StatusOK, fmt.Sprintf(state, s.started, r.Host, meta)
}

func (s *shop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	endpoint, status, text := s.reply(r)
	var body Object
	_ = json.Unmarshal([]byte(text), &body) // an unknown order is null
	w.Header().Set("Content-Type", "application/json")
	switch a := s.altered; {
	case a.Endpoint != endpoint:
	case a.Kind == "other_success":
		status = http.StatusAccepted
	case a.Kind == "wrong_status":
		status = http.StatusInternalServerError
	case a.Kind == "content_type":
		w.Header().Set("Content-Type", "application/vnd.shop+json")
	default:
		eachField(body, "", func(holder Object, key, path string) {
			if path == a.Field {
				alter(holder, key, a.Kind)
			}
		})
	}
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func eachField(holder Object, prefix string, visit func(holder Object, key, path string)) {
	for _, key := range slices.Sorted(maps.Keys(holder)) {
		visit(holder, key, prefix+key)
		switch inner := holder[key].(type) {
		case Object:
			eachField(inner, prefix+key+".", visit)
		case []any:
			for _, item := range inner {
				eachField(item.(Object), prefix+key+"[*].", visit)
			}
		}
	}
}

func alter(holder Object, key, kind string) {
	switch value := holder[key]; kind {
	case "renamed_field":
		holder[key+"2"] = value
		fallthrough
	case "dropped_field":
		delete(holder, key)
	case "nulled":
		holder[key] = nil
	case "retyped":
		if _, text := value.(string); text {
			holder[key] = 7
		} else {
			holder[key] = fmt.Sprint(value)
		}
	case "emptied_list":
		holder[key] = []any{}
	case "changed_value":
		switch v := value.(type) {
		case string:
			holder[key] = v + "x"
		case float64:
			holder[key] = v + 1
		case bool:
			holder[key] = !v
		}
	}
}

// ShopAlterations lists every change of behaviour that the shop can be given and that CoarseSuite lets pass.
func ShopAlterations() (all []Alteration) {
	s := &shop{orders: map[string]string{}}
	for _, route := range []string{"POST /orders", "GET /orders/", "GET /products", "GET /status"} {
		method, path, _ := strings.Cut(route, " ")
		if path == "/orders/" {
			path += slices.Collect(maps.Keys(s.orders))[0]
		}
		endpoint, _, text := s.reply(httptest.NewRequest(method, path, nil))
		var body Object
		_ = json.Unmarshal([]byte(text), &body) // the shop wrote it
		all = append(all, Alteration{endpoint, "", "other_success"}, Alteration{endpoint, "", "content_type"})
		eachField(body, "", func(holder Object, key, path string) {
			kinds := []string{"dropped_field", "renamed_field", "nulled", "retyped"}
			switch holder[key].(type) {
			case []any:
				kinds = append(kinds, "emptied_list")
			case string, float64, bool:
				// Another random value is the same behaviour.
				if !slices.Contains([]string{"request", "cached"}, key) {
					kinds = append(kinds, "changed_value")
				}
			}
			for _, kind := range kinds {
				if a := (Alteration{endpoint, path, kind}); !slices.Contains(all, a) && endpoint+" "+path != "POST /orders id" {
					all = append(all, a)
				}
			}
		})
	}
	return all
}

// ExternalConfig is for a service that the test runs itself.
const ExternalConfig = NoCoverage + "[deploy]\nbackend = \"external\"\n" + ShadowPolicy

// CoarseSuite looks only at statuses.
var CoarseSuite = Files{
	ConfigPath: ExternalConfig,
	"scenarios/api/order.lua": ScenarioOf(`local made = sigil.post("/orders", {}) expect(made.status < 300)
		expect(sigil.get("/orders/" .. made.json.id).status < 300)`),
	"scenarios/api/browse.lua": ScenarioOf(`expect(sigil.get("/products").status < 300)
		expect(sigil.get("/status").status < 300)`),
}

// ThoroughSuite looks at the fields too.
var ThoroughSuite = CoarseSuite.With(Files{
	"scenarios/api/order.lua": ScenarioOf(`local made = sigil.post("/orders", {}) expect(made.status == 201)
		local read = sigil.get("/orders/" .. made.json.id) expect(read.status == 200)
		for _, o in ipairs({ made.json, read.json }) do
			expect(o.id == made.json.id and o.number == read.json.number and o.created == made.json.created
				and o.total == 1250 and o.currency == "EUR" and o.paid == false)
			expect(o.items[1].sku == "pen" and o.items[2].price == 1000)
		end`),
	"scenarios/api/browse.lua": ScenarioOf(`local res, stock = sigil.get("/products"), {} expect(res.status == 200)
		for _, p in ipairs(res.json.products) do stock[p.name] = p.stock end
		expect(stock.pen == 4 and stock.pad == 0)
		res = sigil.get("/status") expect(res.status == 200 and res.json.state == "up" and res.json.limits.per_minute == 60)`),
})
