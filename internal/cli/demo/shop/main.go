// Command shop is the demo's service: orders, and refunds on them.
package main

import (
	"encoding/json"
	"log"
	"net/http"
	"os"
	"strconv"
	"sync"
)

type order struct {
	ID       int `json:"id"`
	Cents    int `json:"cents"`
	Refunded int `json:"refunded"`
}

type shop struct {
	mu     sync.Mutex
	orders []*order
}

func main() {
	var s shop
	http.HandleFunc("GET /health", func(http.ResponseWriter, *http.Request) {})
	http.HandleFunc("POST /orders", s.handle(s.create))
	http.HandleFunc("GET /orders/{id}", s.handle(show))
	http.HandleFunc("POST /orders/{id}/refunds", s.handle(refund))
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), nil))
}

// handle gives an action the order in the path and the amount in the body.
func (s *shop) handle(action func(o *order, cents int) (int, *order)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		var amount struct{ Cents int }
		if r.Method == http.MethodPost && (json.NewDecoder(r.Body).Decode(&amount) != nil || amount.Cents <= 0) {
			http.Error(w, "cents must be a positive number", http.StatusUnprocessableEntity)
			return
		}
		var found *order
		if text := r.PathValue("id"); text != "" {
			id, _ := strconv.Atoi(text)
			if id < 1 || id > len(s.orders) {
				http.NotFound(w, r)
				return
			}
			found = s.orders[id-1]
		}
		status, reply := action(found, amount.Cents)
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(reply)
	}
}

func (s *shop) create(_ *order, cents int) (int, *order) {
	created := &order{ID: len(s.orders) + 1, Cents: cents}
	s.orders = append(s.orders, created)
	return http.StatusCreated, created
}

func show(o *order, _ int) (int, *order) { return http.StatusOK, o }

func refund(o *order, cents int) (int, *order) {
	if o.Refunded+cents > o.Cents {
		return http.StatusUnprocessableEntity, o
	}
	o.Refunded += cents
	return http.StatusCreated, o
}
