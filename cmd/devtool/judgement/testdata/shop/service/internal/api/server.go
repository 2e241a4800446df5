// Package api is the shop's HTTP interface.
package api

import (
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"example.com/shop/internal/auth"
	"example.com/shop/internal/catalog"
	"example.com/shop/internal/orders"
)

var (
	errBadRequest = errors.New("bad request")
	errForbidden  = errors.New("for admins only")
)

type server struct {
	users    *auth.Users
	products *catalog.Catalog
	orders   *orders.Book
}

type call struct {
	w    http.ResponseWriter
	r    *http.Request
	user auth.User
}

type handler func(call) error

func New(users *auth.Users, products *catalog.Catalog) http.Handler {
	s := &server{users, products, orders.New(products)}
	mux := http.NewServeMux()
	mux.Handle("GET /health", handler(func(c call) error { return c.reply(200, "ok") }))
	mux.Handle("POST /users", handler(s.register))
	mux.Handle("POST /login", handler(s.login))
	mux.Handle("POST /logout", s.customer(s.logout))
	mux.Handle("GET /products", handler(s.listProducts))
	mux.Handle("GET /products/{id}", handler(s.getProduct))
	mux.Handle("POST /products", s.admin(s.addProduct))
	mux.Handle("POST /products/{id}/restock", s.admin(s.restock))
	mux.Handle("POST /orders", s.customer(s.placeOrder))
	mux.Handle("GET /orders", s.customer(s.listOrders))
	mux.Handle("GET /orders/{id}", s.customer(onOrder(s.orders.Get)))
	mux.Handle("POST /orders/{id}/cancel", s.customer(onOrder(s.orders.Cancel)))
	mux.Handle("POST /orders/{id}/ship", s.admin(onOrder(s.orders.Ship)))
	return mux
}

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	c := call{w: w, r: r}
	if err := h(c); err != nil {
		c.reply(statusOf(err), map[string]string{"error": err.Error()})
	}
}

func statusOf(err error) int {
	switch {
	case errors.Is(err, errBadRequest):
		return 400
	case errors.Is(err, auth.ErrDenied):
		return 401
	case errors.Is(err, errForbidden):
		return 403
	case errors.Is(err, catalog.ErrNotFound), errors.Is(err, orders.ErrNotFound):
		return 404
	case errors.Is(err, auth.ErrTaken), errors.Is(err, catalog.ErrNoStock), errors.Is(err, orders.ErrClosed):
		return 409
	case errors.Is(err, auth.ErrInvalid), errors.Is(err, catalog.ErrInvalid), errors.Is(err, orders.ErrQuantity), errors.Is(err, orders.ErrCoupon):
		return 422
	}
	return 500
}

func (s *server) customer(next handler) handler {
	return func(c call) error {
		user, err := s.users.Lookup(c.token())
		if err != nil {
			c.w.Header().Set("WWW-Authenticate", "Bearer")
			return err
		}
		c.w.Header().Set("Cache-Control", "no-store")
		c.user = user
		return next(c)
	}
}

func (s *server) admin(next handler) handler {
	return s.customer(func(c call) error {
		if c.user.Role != auth.Admin {
			return errForbidden
		}
		return next(c)
	})
}

func (c call) token() string {
	return strings.TrimPrefix(c.r.Header.Get("Authorization"), "Bearer ")
}

func (c call) id() int {
	id, _ := strconv.Atoi(c.r.PathValue("id")) // nothing has the id 0
	return id
}

func (c call) number(name string, fallback, least, most int) (int, error) {
	text := c.r.URL.Query().Get(name)
	if text == "" {
		return fallback, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < least || n > most {
		return 0, errBadRequest
	}
	return n, nil
}

func (c call) read(body any) error {
	if err := json.NewDecoder(http.MaxBytesReader(c.w, c.r.Body, 1<<16)).Decode(body); err != nil {
		return errBadRequest
	}
	return nil
}

func (c call) reply(status int, body any) error {
	c.w.Header().Set("Content-Type", "application/json")
	c.w.WriteHeader(status)
	return json.NewEncoder(c.w).Encode(body)
}
