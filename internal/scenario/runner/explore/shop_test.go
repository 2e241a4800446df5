package explore

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/stub"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/httpclient"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// shop is one start of a service with logins, state and noise. Words in changes alter it.
type shop struct {
	changes   []string
	startedAs string
	admin     string
	sessions  map[string]bool
	orders    []map[string]any
	products  []string
	requests  int
	ended     bool
	// pay is the URL of its stub, if it has one.
	pay string
}

func (s *shop) has(change string) bool { return slices.Contains(s.changes, change) }

// call reports whether the stub took a call.
func (s *shop) call(path string) bool {
	reply, err := http.Post(s.pay+path, "text/plain", nil)
	return err == nil && reply.Body.Close() == nil && reply.StatusCode < http.StatusBadRequest
}

func (s *shop) answer(r *http.Request) (status int, reply any) {
	user, query := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), r.URL.Query()
	path := strings.Split(r.URL.Path+"//", "/")
	if r.Method == http.MethodPost && path[3] == "pay" && s.has("charges first") {
		s.call("/charges")
	}
	switch s.requests++; {
	case s.has("limited") && s.requests > 150:
		return http.StatusTooManyRequests, nil
	case s.has("flaky") && rand.Text()[0] == 'A':
		return http.StatusServiceUnavailable, nil
	case r.Method+r.URL.Path == "POST/login":
		token := rand.Text()
		if s.sessions[token] = true; s.has("role") && query.Get("role") == "admin" {
			s.admin = token
		}
		return http.StatusOK, map[string]any{"token": token}
	case r.Method+r.URL.Path == "GET/products":
		return s.list(query.Get("limit"), query.Get("sort"))
	case r.Method+r.URL.Path == "DELETE/products" && s.has("routes"):
		s.products = s.products[:1]
		return http.StatusOK, nil
	case r.URL.Path == "/products" && s.has("routes"):
		return http.StatusMethodNotAllowed, nil
	case path[1] != "orders" && path[1] != "logout" && path[1] != "stock":
		return http.StatusNotFound, nil
	case !s.sessions[user] && (!s.has("backdoor") || query.Get("debug") != "true") && (!s.has("open stock") || path[1] != "stock"):
		return http.StatusUnauthorized, nil
	case r.Method+r.URL.Path == "GET/stock":
		return http.StatusOK, 5
	case r.Method+r.URL.Path == "POST/logout":
		s.sessions[user] = s.has("no logout")
		return http.StatusOK, nil
	case r.Method+r.URL.Path == "GET/orders":
		codes := []string{}
		for _, order := range s.orders[:min(len(s.orders), 20)] {
			codes = append(codes, fmt.Sprint("order ", order["code"]))
		}
		return http.StatusOK, map[string]any{"codes": codes}
	case r.Method+r.URL.Path == "POST/orders":
		return s.create(r, user)
	}
	id, err := strconv.Atoi(path[2])
	if err != nil || id < 1 || id > len(s.orders) {
		return http.StatusNotFound, nil
	}
	return s.use(s.orders[id-1], r.Method+path[3], user)
}

func (s *shop) list(limit, order string) (int, any) {
	count, err := strconv.Atoi(cmp.Or(limit, "9"))
	products := slices.Clone(s.products)
	switch {
	case count < 0 && s.has("exit"):
		s.ended = true
	case count == 1 && s.has("late exit"):
		defer func() { s.ended = true }()
	case count == 0 && err == nil && s.has("sleep"):
		time.Sleep(110 * time.Millisecond)
	case err != nil && s.has("500"), order == "0" && s.has("bad sort"):
		return http.StatusInternalServerError, rand.Text()[:3] + fmt.Sprint(s.changes)
	case err != nil, count < 0, count > 50 && s.has("cap"), order != "" && order != "name" && s.has("sort"):
		return http.StatusBadRequest, nil
	case order != "" && (s.has("sort") || s.has("any sort")):
		slices.Sort(products)
	}
	return http.StatusOK, map[string]any{"products": products[:max(min(count, len(products)), 0)], "start": s.startedAs, "seen": s.requests}
}

func (s *shop) create(r *http.Request, user string) (int, any) {
	var body struct {
		Count int
		Gift  any
	}
	if json.NewDecoder(r.Body).Decode(&body) != nil || body.Count < 1 {
		return http.StatusBadRequest, nil
	}
	if body.Count == 38 && s.has("audit") && !s.call("/audit") {
		return http.StatusBadGateway, nil
	}
	if body.Count == 39 && s.has("crash") {
		s.call("/metrics")
		return http.StatusInternalServerError, nil
	}
	bulk := body.Count > 37 || body.Count == 37 && !s.has("bound")
	order := map[string]any{"id": len(s.orders) + 1, "user": user, "bulk": bulk, "paid": false, "code": rand.Text()[:5], "at": time.Now()}
	if _, isBool := body.Gift.(bool); s.has("gift") && isBool {
		order["gift"] = body.Gift
	} else if s.has("gift") && body.Gift != nil {
		return http.StatusUnprocessableEntity, nil
	}
	s.orders = append(s.orders, order)
	return http.StatusCreated, order
}

func (s *shop) use(order map[string]any, action, user string) (int, any) {
	if action == "POSTpay" && s.has("charges for anyone") {
		s.call("/charges")
	}
	switch {
	case order["user"] != user && action == "POSTpay" && s.has("pays anyway"):
		order["paid"] = true
		return http.StatusNotFound, nil
	case order["user"] != user && (s.admin == "" || s.admin != user) && (action != "GET" || !s.has("no owner")):
		return http.StatusNotFound, nil
	case action == "GET":
		return http.StatusOK, order
	case action == "POSTpay" && order["paid"] == true && !s.has("pays twice"):
		return http.StatusConflict, nil
	case action == "POSTpay", action == "POSTrefund" && s.has("routes"):
		order["paid"] = action == "POSTpay"
		return http.StatusOK, nil
	}
	return http.StatusNotFound, nil
}

// shops implements [Sides].
type shops struct {
	mu       [2]sync.Mutex
	running  [2]*shop
	changes  [2][]string
	clients  [2]*httpclient.Client
	stubs    [2]*stub.Address
	restarts int
}

func newShops(t *testing.T, baseline, change []string) *shops {
	s := &shops{changes: [2][]string{wire.PR: change, wire.Baseline: baseline}}
	for side := range s.clients {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			s.mu[side].Lock()
			defer s.mu[side].Unlock()
			running := s.running[side]
			wasDown := running.ended
			status, reply := running.answer(r)
			if wasDown || running.ended && !running.has("late exit") {
				panic(http.ErrAbortHandler)
			}
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			_ = json.NewEncoder(w).Encode(reply)
		}))
		t.Cleanup(server.Close)
		client, err := httpclient.NewClient(httpclient.Reach{Own: server.URL})
		if err != nil {
			t.Fatal(err)
		}
		s.clients[side] = client
	}
	return s
}

func (s *shops) Client(side int) *httpclient.Client { return s.clients[side] }

func (s *shops) Stubs(side int) *stub.Address { return s.stubs[side] }

func (s *shops) Reset(context.Context, int) bool { return true }

func (s *shops) Restart() {
	s.restarts++
	for side, changes := range s.changes {
		s.mu[side].Lock()
		s.running[side] = &shop{changes: changes, startedAs: rand.Text()[:6], sessions: map[string]bool{}, products: []string{"pen", "ink"}}
		if at := s.stubs[side]; at != nil {
			s.running[side].pay = at.URLs["pay"]
		}
		s.mu[side].Unlock()
	}
}

func (s *shops) Ended(side int, _ time.Duration) bool {
	s.mu[side].Lock()
	defer s.mu[side].Unlock()
	return s.running[side].ended
}
