// Command store adds one to a key's count, and answers with the sum.
package main

import (
	"fmt"
	"log"
	"net/http"
	"sync"
)

func main() {
	var mu sync.Mutex
	counts := map[string]int{}
	http.HandleFunc("POST /", func(w http.ResponseWriter, r *http.Request) {
		key := r.FormValue("key")
		mu.Lock()
		defer mu.Unlock()
		counts[key]++
		fmt.Fprint(w, counts[key])
	})
	log.Fatal(http.ListenAndServe(":7000", nil))
}
