// Command shop is the demo's service: orders, and refunds on them.
package main

import (
	"encoding/json"
	"log"
	"net/http"
	"os"
	"strconv"
	"sync"

	"github.com/sigil-ci/sigil-ci/internal/cli/demo/shop/orders"
)

type shop struct {
	mu     sync.Mutex
	orders []*orders.Order
}

func main() {
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), new(shop).routes()))
}

func (s *shop) routes() *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /health", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("POST /orders", s.handle(s.create))
	mux.HandleFunc("GET /orders/{id}", s.handle(show))
	mux.HandleFunc("POST /orders/{id}/refunds", s.handle((*orders.Order).Refund))
	return mux
}

// handle gives an action the order in the path, or else a new one, and the amount in the body. The action may refuse.
func (s *shop) handle(action func(o *orders.Order, cents int) bool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		var amount struct{ Cents int }
		if r.Method == http.MethodPost && (json.NewDecoder(r.Body).Decode(&amount) != nil || amount.Cents <= 0) {
			http.Error(w, "cents must be a positive number", http.StatusUnprocessableEntity)
			return
		}
		order := new(orders.Order)
		if text := r.PathValue("id"); text != "" {
			id, _ := strconv.Atoi(text)
			if id < 1 || id > len(s.orders) {
				http.NotFound(w, r)
				return
			}
			order = s.orders[id-1]
		}
		w.Header().Set("Content-Type", "application/json")
		if !action(order, amount.Cents) {
			w.WriteHeader(http.StatusUnprocessableEntity)
		} else if r.Method == http.MethodPost {
			w.WriteHeader(http.StatusCreated)
		}
		_ = json.NewEncoder(w).Encode(order)
	}
}

func (s *shop) create(o *orders.Order, cents int) bool {
	o.ID, o.Cents = len(s.orders)+1, cents
	s.orders = append(s.orders, o)
	return true
}

func show(*orders.Order, int) bool { return true }
