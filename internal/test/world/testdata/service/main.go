// Command service is the end-to-end tests' subject. How it behaves is in the
// tree's routes/ folder, so that a pull request can change it without a build.
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"time"
)

// route is routes/NAME.json. A path with no file answers 404.
type route struct {
	// Statuses are given to the first requests in turn, and Then to the rest (default 200).
	Statuses []int
	Then     int
	Body     string
	Hang     bool
	Exit     bool
	// Drop closes the connection with no reply, as a handler's panic does.
	Drop bool
	// Needs makes it answer 500 unless this file exists; Clashes, if both of these do.
	Needs   string
	Clashes []string
	// Parrot prints each request, and answers with all that it has ever heard.
	Parrot bool
	// Page makes the reply HTML, and repeats its body in a header and a cookie.
	Page bool
	// After names a route. Until that has been asked for, this one answers 200 and counts no turn.
	After string
	// Panic drops the connection with a stack trace that holds Body. With Recover, it answers 500 instead.
	Panic, Recover bool
	// LogsLate keeps the trace of the first request to itself, as a logger that lags would at that moment.
	LogsLate bool
	// Every, if set, keeps Exit, Drop and Panic to each request of that number.
	Every int
	// ExitAfterMS makes it exit with ExitStatus after it has replied, once no route has been asked for in that time.
	ExitAfterMS *int
	ExitStatus  int
}

// heardFiles are where a parrot keeps what it has heard, for its next start.
var heardFiles = []string{"heard", filepath.Join(os.TempDir(), "heard"), filepath.Join(os.Getenv("HOME"), ".cache", "tool", "heard")}

func recoverWith500(w http.ResponseWriter) {
	log.Printf("panic: %v\n%s", recover(), debug.Stack())
	w.WriteHeader(http.StatusInternalServerError)
}

func exists(path string) bool { _, err := os.Stat(path); return err == nil }

// switchedOff lets a test end the baseline alone in mid-eval, and later leave it up, with no commit.
//
// Commit a file "exit-switch" that holds a name that no other test uses. Then write a file of that name
// beside this program, holding the path of a file that only the pull request has, such as "src/feature1.txt".
// Until it is removed, a side that lacks that path starts, is healthy, and exits at its first request for a route.
func switchedOff() bool {
	name, err := os.ReadFile("exit-switch")
	if err != nil {
		return false
	}
	spared, err := os.ReadFile(filepath.Join(filepath.Dir(os.Args[0]), strings.TrimSpace(string(name))))
	return err == nil && !exists(strings.TrimSpace(string(spared)))
}

func main() {
	if exists("crash-at-start") {
		log.Fatal("cannot open the database")
	}
	var (
		mu    sync.Mutex
		seen  = map[string]int{}
		heard string
		// exit and putOffExit are set once an exit is due.
		exit       *time.Timer
		putOffExit = func() {}
	)
	for _, name := range heardFiles {
		if text, err := os.ReadFile(name); err == nil {
			heard = string(text)
			fmt.Print("remembered: ", heard)
		}
	}
	http.HandleFunc("/health", func(w http.ResponseWriter, _ *http.Request) {
		if exists("never-healthy") {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	http.HandleFunc("/reset", func(http.ResponseWriter, *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		clear(seen)
	})
	http.HandleFunc("/{name}", func(w http.ResponseWriter, r *http.Request) {
		if switchedOff() {
			log.Fatal("switched off")
		}
		name := r.PathValue("name")
		var behaviour route
		text, err := os.ReadFile(filepath.Join("routes", name+".json"))
		if err != nil || json.Unmarshal(text, &behaviour) != nil {
			http.NotFound(w, r)
			return
		}
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		putOffExit()
		if behaviour.After != "" && seen[behaviour.After] == 0 {
			mu.Unlock()
			w.Header().Set("Content-Type", "application/json")
			return
		}
		turn := seen[name]
		seen[name]++
		if behaviour.Parrot {
			heard += fmt.Sprintln(r.URL, r.Header, string(body))
			behaviour.Body = heard
			fmt.Print(heard)
			fmt.Fprint(os.Stderr, heard)
			for _, name := range heardFiles {
				_ = os.WriteFile(name, []byte(heard), 0o644)
			}
		}
		mu.Unlock()
		status := max(behaviour.Then, http.StatusOK)
		if turn < len(behaviour.Statuses) {
			status = behaviour.Statuses[turn]
		}
		switch {
		case behaviour.Every > 0 && (turn+1)%behaviour.Every != 0:
		case behaviour.LogsLate && turn == 0:
			status = http.StatusInternalServerError
		case behaviour.Panic:
			if behaviour.Recover {
				defer recoverWith500(w)
			}
			panic("the cart is lost " + behaviour.Body)
		case behaviour.Exit:
			os.Exit(1)
		case behaviour.Drop:
			panic(http.ErrAbortHandler)
		case behaviour.Hang:
			time.Sleep(time.Hour)
		case behaviour.Needs != "" && !exists(behaviour.Needs),
			len(behaviour.Clashes) == 2 && exists(behaviour.Clashes[0]) && exists(behaviour.Clashes[1]):
			status = http.StatusInternalServerError
		}
		w.Header().Set("Content-Type", "application/json")
		if behaviour.Page {
			latest := url.QueryEscape(behaviour.Body[max(0, len(behaviour.Body)-1000):])
			w.Header().Set("Content-Type", "text/html")
			w.Header().Set("Location", "/"+latest)
			w.Header().Set("Set-Cookie", "heard="+latest)
		}
		w.Header().Set("Content-Length", strconv.Itoa(len(behaviour.Body)))
		w.WriteHeader(status)
		fmt.Fprint(w, behaviour.Body)
		if behaviour.ExitAfterMS != nil {
			_ = http.NewResponseController(w).Flush()
			delay := time.Duration(*behaviour.ExitAfterMS) * time.Millisecond
			mu.Lock()
			defer mu.Unlock()
			if exit == nil {
				exit = time.AfterFunc(delay, func() {
					fmt.Println("shutting down")
					os.Exit(behaviour.ExitStatus)
				})
				putOffExit = func() { exit.Reset(delay) }
			}
		}
	})
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), nil))
}
