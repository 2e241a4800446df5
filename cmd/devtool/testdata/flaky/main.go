// Command flaky is the service that "devtool flakes" gates. It reads settings.json once, and then fails by chance.
package main

import (
	"encoding/json"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"os"
	"sync"
	"time"
)

// dropShare is the part of the chance failures that close the connection, where the rest answer 500.
const dropShare = 0.2

type settings struct {
	Seed uint64
	// Noise is the share of all requests that fail.
	Noise float64
	// Requests for FaultyPath also fail with the chance FaultRate, and the first one always if FaultAtStart.
	FaultyPath   string
	FaultRate    float64
	FaultAtStart bool
}

func main() {
	var s settings
	text, err := os.ReadFile("settings.json")
	if err == nil {
		err = json.Unmarshal(text, &s)
	}
	if err != nil {
		log.Fatal(err)
	}
	// Only the clock tells one fresh start from another, and their failures must be independent.
	dice := rand.New(rand.NewPCG(s.Seed, uint64(time.Now().UnixNano())))
	var mu sync.Mutex
	http.HandleFunc("/health", func(http.ResponseWriter, *http.Request) {})
	http.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		roll, fault := dice.Float64(), false
		if r.URL.Path == s.FaultyPath {
			fault = s.FaultAtStart || dice.Float64() < s.FaultRate
			s.FaultAtStart = false
		}
		mu.Unlock()
		switch {
		case roll < s.Noise*dropShare:
			panic(http.ErrAbortHandler)
		case roll < s.Noise || fault:
			http.Error(w, "try again", http.StatusInternalServerError)
		default:
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, `{"ok": true}`)
		}
	})
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), nil))
}
