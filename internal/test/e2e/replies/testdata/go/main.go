// Command go is a service whose replies are full of noise. The file "changes" names the ways in which a pull request alters it.
package main

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log"
	"maps"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

var (
	boot, started = rand.Text(), time.Now()
	served        atomic.Int64
	warm          atomic.Bool
	changes, _    = os.ReadFile("changes")
)

func pick[T any](change string, changed, usual T) T {
	if slices.Contains(strings.Fields(string(changes)), change) {
		return changed
	}
	return usual
}

func anyOrder(items ...string) []string {
	set := map[string]bool{}
	for _, item := range items {
		set[item] = true
	}
	return slices.Collect(maps.Keys(set))
}

func writeJSON(w http.ResponseWriter, status int, value map[string]any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value)
}

func serve(w http.ResponseWriter, r *http.Request) {
	now := time.Now()
	_, clientPort, _ := net.SplitHostPort(r.RemoteAddr)
	w.Header().Set("X-Request-Id", rand.Text())
	w.Header().Set("X-Served-By", boot)
	prices := pick("swap", map[string]int{"pen": 1000, "ink": 250, "pad": 90}, map[string]int{"pen": 250, "ink": 1000, "pad": 90})
	switch r.URL.Path {
	case "/status":
		status := map[string]any{
			"pid": os.Getpid(), "boot": boot, "started": started.Format(time.RFC3339), "now": now.Unix(), "served": served.Add(1),
			"client_port": clientPort, "port": os.Getenv("PORT"), "self": "http://" + r.Host + "/status",
			"roles": anyOrder("admin", "editor"), "state": "up",
		}
		maps.Copy(status, pick("field", map[string]any{"region": "eu"}, nil))
		writeJSON(w, http.StatusOK, status)
	case "/products":
		var products []map[string]any
		for name, price := range prices {
			products = append(products, map[string]any{"name": name, "price": price, "offer": rand.Text()})
		}
		writeJSON(w, http.StatusOK, map[string]any{"products": products})
	case "/orders":
		id := rand.Text()
		w.Header().Set("Location", "http://"+r.Host+"/orders/"+id)
		writeJSON(w, http.StatusCreated, map[string]any{"id": id, "created": now, "expires": now.AddDate(0, 0, 30).Unix()})
	case "/login":
		http.SetCookie(w, &http.Cookie{Name: "sid", Value: rand.Text(), Expires: now.Add(time.Hour), HttpOnly: pick("cookie", false, true)})
		http.Redirect(w, r, "/page?state="+rand.Text(), http.StatusSeeOther)
	case "/page":
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		fmt.Fprintf(w, `<h1>Basket</h1>%s<p>Made at %s for port %s</p><ul><li>%s</li></ul>
			<form method="post"><input type="hidden" name="csrf" value="%s"></form><script nonce="%s">start()</script>`,
			pick("banner", "<p>Free delivery</p>", ""), now.Format(time.TimeOnly), clientPort,
			strings.Join(anyOrder("pen", "ink", "pad"), "</li><li>"), rand.Text(), rand.Text())
	case "/report":
		fmt.Fprintf(w, "worker %s at %s: %d EUR\ntags: %s\n", boot, now, pick("text", 13, 12), strings.Join(anyOrder("new", "sale"), ", "))
	case "/admin":
		w.WriteHeader(pick("access", http.StatusOK, http.StatusUnauthorized))
	case "/search":
		time.Sleep(pick("slow", 150*time.Millisecond, 0))
	case "/cache":
		if !warm.Swap(true) {
			w.WriteHeader(pick("cold", http.StatusInternalServerError, http.StatusOK))
		}
	}
}

func main() { log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), http.HandlerFunc(serve))) }
