package app

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// installation is an App on the world's twin, served by real processes: one on
// SQLite, or one web process and two workers on PostgreSQL.
type installation struct {
	*world.World
	// front is the public address. It outlives the processes behind it.
	front     string
	web       atomic.Pointer[url.URL]
	processes []*process
	// insistent makes the front repeat each delivery until it is acknowledged.
	insistent atomic.Bool
	dir       string
	settings  world.Files
}

type process struct {
	*e2e.Running
	args    []string
	address string
}

// newInstallation creates the App but starts no process.
func newInstallation(t testing.TB) *installation {
	in := &installation{World: world.NewWorld(t, world.Files{"README.md": "This repository does not use the gate."}), dir: t.TempDir()}
	in.web.Store(&url.URL{})
	proxy := &httputil.ReverseProxy{
		Rewrite:      func(r *httputil.ProxyRequest) { r.SetURL(in.web.Load()); r.Out.Host = r.In.Host },
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !in.insistent.Load() {
			proxy.ServeHTTP(w, r)
			return
		}
		body, _ := io.ReadAll(r.Body)
		for reply := httptest.NewRecorder(); t.Context().Err() == nil; reply = httptest.NewRecorder() {
			again := r.Clone(t.Context())
			again.Body = io.NopCloser(bytes.NewReader(body))
			proxy.ServeHTTP(reply, again)
			if reply.Code < http.StatusMultipleChoices {
				return
			}
			time.Sleep(20 * time.Millisecond)
		}
	}))
	t.Cleanup(front.Close)
	in.front = front.URL
	var app struct {
		ID            int64
		PEM           string
		WebhookSecret string `json:"webhook_secret"`
		ClientID      string `json:"client_id"`
		ClientSecret  string `json:"client_secret"`
	}
	in.API("maintainer", "POST", "/__twin/apps",
		fmt.Sprintf(`{"name": "gate", "owners": ["acme", "stranger"], "webhook_url": "%[1]s/webhook",
		"callback_urls": ["%[1]s/auth/callback"],
		"permissions": {"contents": "write", "statuses": "write", "pull_requests": "write", "checks": "write",
		"merge_queues": "read", "issues": "read"}}`, in.front), &app)
	in.settings = world.Files{
		"SIGIL_APP_ID": fmt.Sprint(app.ID), "SIGIL_APP_PRIVATE_KEY": app.PEM, "SIGIL_WEBHOOK_SECRET": app.WebhookSecret,
		"SIGIL_APP_CLIENT_ID": app.ClientID, "SIGIL_APP_CLIENT_SECRET": app.ClientSecret,
	}
	return in
}

// serve starts the processes. database is "" for SQLite.
func (in *installation) serve(database string, flags ...string) {
	in.T.Helper()
	roles := [][]string{{"--workers", "2"}}
	if database != "" {
		shared := func(role string) []string {
			return []string{"--role", role, "--workers", "1", "--database-url", database}
		}
		roles = [][]string{shared("web"), shared("worker"), shared("worker")}
	}
	allow := "toolchains"
	if world.NoSandbox() != nil {
		allow += ",no-isolation"
	}
	in.processes = nil
	for i, role := range roles {
		common := []string{
			"serve", "--listen", "127.0.0.1:0", "--owner", "acme", "--public-url", in.front,
			"--allow", allow, "--data-dir", filepath.Join(in.dir, fmt.Sprint(i)),
		}
		in.processes = append(in.processes, &process{args: slices.Concat(common, role, flags)})
		in.launch(i)
	}
	for i := range roles {
		in.awaitUp(i)
	}
}

func (in *installation) launch(i int) {
	plain, p := in.Env, in.processes[i]
	in.Env = world.Files(plain).With(in.settings)
	defer func() { in.Env = plain }()
	run := e2e.Start(in.World, p.args...)
	p.Running = run
	in.T.Cleanup(func() {
		// If it were just killed, its git commands would go on writing into the folder that is removed next.
		_ = run.Process.Signal(syscall.SIGTERM)
		defer time.AfterFunc(20*time.Second, func() { _ = run.Process.Kill() }).Stop()
		if _ = run.Wait(); in.T.Failed() && p.Running == run {
			log := run.Logged.String()
			in.T.Logf("process %d ends with:\n%s", i, log[max(0, len(log)-3000):])
		}
	})
}

func (in *installation) awaitUp(i int) {
	in.T.Helper()
	p := in.processes[i]
	if p.address = "http://" + p.Await(`"msg":"serving","listen":"(.*?)"`); i == 0 {
		in.web.Store(world.Must(url.Parse(p.address)))
	}
}

// stop ends every process with SIGTERM, and returns their logs.
func (in *installation) stop() (logs string) {
	in.T.Helper()
	for _, p := range in.processes {
		if err := p.Process.Signal(syscall.SIGTERM); err != nil {
			in.T.Fatal(err)
		}
	}
	for _, p := range in.processes {
		logs += p.Finish().WantExit(0).Stderr
	}
	in.web.Store(&url.URL{}) // its port may go to somebody else
	return logs
}

// identityOf returns the App's identity for a repository.
func (in *installation) identityOf(repo *world.World) *keys.Identity {
	var described struct{ ID int64 }
	repo.API("maintainer", "GET", "~", "", &described)
	return world.Must(in.Identity.ForRepository(described.ID))
}

// deliver posts a body with the right signature, and returns the status.
func (in *installation) deliver(event, contentType, body string) int {
	mac := hmac.New(sha256.New, []byte(in.settings["SIGIL_WEBHOOK_SECRET"]))
	mac.Write([]byte(body))
	request := world.Must(http.NewRequest(http.MethodPost, in.front+"/webhook", strings.NewReader(body)))
	request.Header = http.Header{
		"Content-Type": {contentType}, "X-Github-Event": {event}, "X-Hub-Signature-256": {fmt.Sprintf("sha256=%x", mac.Sum(nil))},
	}
	status, _ := fetch(http.DefaultClient, request)
	return status
}

func fetch(client *http.Client, request *http.Request) (status int, body string) {
	response, err := client.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body) // what is cut short fails the test's own check
	return response.StatusCode, string(text)
}

func get(client *http.Client, address string) (status int, body string) {
	return fetch(client, world.Must(http.NewRequest(http.MethodGet, address, nil)))
}
