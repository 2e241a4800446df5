package api

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"example.com/shop/internal/auth"
	"example.com/shop/internal/catalog"
)

type fixture struct {
	http.Handler
	customer, admin string
}

func setUp() fixture {
	users := auth.New(time.Now)
	users.Register("ann@example.com", "long enough", auth.Customer)
	users.Register("boss@example.com", "long enough", auth.Admin)
	f := fixture{Handler: New(users, catalog.New([]catalog.Product{{ID: 1, Name: "Tea", Price: 400, Stock: 15, Category: "drinks"}}))}
	f.customer, _ = users.Login("ann@example.com", "long enough")
	f.admin, _ = users.Login("boss@example.com", "long enough")
	return f
}

func (f fixture) send(method, path, token, body string) *httptest.ResponseRecorder {
	r, w := httptest.NewRequest(method, path, strings.NewReader(body)), httptest.NewRecorder()
	r.Header.Set("Authorization", "Bearer "+token)
	f.ServeHTTP(w, r)
	return w
}

func want(t *testing.T, w *httptest.ResponseRecorder, status int, text string) {
	t.Helper()
	if w.Code != status || !strings.Contains(w.Body.String(), text) {
		t.Errorf("got %d %s, want %d with %s", w.Code, w.Body, status, text)
	}
}

func TestProducts(t *testing.T) {
	f := setUp()
	want(t, f.send("GET", "/products", "", ""), 200, `"Tea"`)
	want(t, f.send("GET", "/products/9", "", ""), 404, "no such product")
	want(t, f.send("GET", "/products?limit=500", "", ""), 400, "")
}

func TestOnlyAdminsAddProducts(t *testing.T) {
	f := setUp()
	want(t, f.send("POST", "/products", f.customer, `{"name": "Mug", "price": 900}`), 403, "")
	want(t, f.send("POST", "/products", f.admin, `{"name": "Mug", "price": 900}`), 201, `"id":2`)
}

func TestRestock(t *testing.T) {
	f := setUp()
	want(t, f.send("POST", "/products/1/restock", f.admin, `{"count": 5}`), 200, "")
	want(t, f.send("GET", "/products/1", "", ""), 200, `"stock":20`)
}

func TestOrdering(t *testing.T) {
	f := setUp()
	want(t, f.send("POST", "/orders", "", `{"product": 1, "quantity": 2}`), 401, "")
	want(t, f.send("POST", "/orders", f.customer, `{"product": 1, "quantity": 2}`), 201, `"total":1299`)
	want(t, f.send("POST", "/orders/1/ship", f.admin, ""), 200, "shipped")
}
