// Command app counts visits to pages, and keeps the counts in the store.
package main

import (
	"io"
	"log"
	"net/http"
	"net/url"
	"os"
)

func main() {
	http.HandleFunc("GET /health", func(w http.ResponseWriter, _ *http.Request) { add(w, "health") })
	http.HandleFunc("POST /visits/{page}", func(w http.ResponseWriter, r *http.Request) { add(w, "page:"+r.PathValue("page")) })
	log.Fatal(http.ListenAndServe(":"+os.Getenv("PORT"), nil))
}

func add(w http.ResponseWriter, key string) {
	reply, err := http.PostForm(os.Getenv("STORE_URL"), url.Values{"key": {key}})
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer reply.Body.Close()
	_, _ = io.Copy(w, reply.Body)
}
