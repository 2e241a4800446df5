package app_test

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/app"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func listen(t *testing.T) net.Listener {
	listener := world.Must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	return listener
}

// install creates an App on a twin, which sends its webhooks to the options' listener.
func install(t *testing.T) (*world.World, app.Options) {
	w, listener := world.NewWorld(t, world.Files{"README.md": ""}), listen(t)
	var made struct {
		ID     int64
		PEM    string
		Secret string `json:"webhook_secret"`
	}
	w.API("maintainer", "POST", "/__twin/apps", fmt.Sprintf(`{"name": "gate", "owners": ["acme"], "webhook_url": "http://%s%s",
		"permissions": {"contents": "write", "statuses": "write", "pull_requests": "write", "checks": "write", "issues": "read"}}`,
		listener.Addr(), app.WebhookPath), &made)
	return w, app.Options{
		Credentials: app.Credentials{AppID: made.ID, PrivateKey: made.PEM, WebhookSecret: made.Secret, MasterKey: w.Identity.FileText()},
		APIURL:      w.URL, Owners: []string{"acme"}, Listener: listener, DataDir: t.TempDir(), Log: slog.New(slog.DiscardHandler),
	}
}

func TestAWebhookEndsInAStatus(t *testing.T) {
	t.Parallel()
	w, options := install(t)
	options.Metrics = listen(t)
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() { ended <- app.Serve(ctx, options) }()
	defer func() {
		stop()
		if err := <-ended; err != nil {
			t.Errorf("it ended with %v", err)
		}
	}()

	// A sweep passes a repository without a config by, so only the webhook can bring this status.
	p := w.Open(w.Harmless())
	world.Eventually(t, time.Minute, "sigil: REVIEW — not configured", func() string { return p.Status(p.Head, "sigil").Description })

	for _, c := range []struct {
		listener     net.Listener
		method, path string
		status       int
		text         string
	}{
		{options.Listener, "GET", "/healthz", 200, "ok"},
		{options.Listener, "GET", "/readyz", 200, "ok"},
		{options.Listener, "GET", "/", 503, "signing in is not set up"},
		{options.Listener, "GET", "/metrics", 404, ""},
		{options.Listener, "POST", app.WebhookPath, 401, "X-Hub-Signature-256"},
		{options.Metrics, "GET", "/metrics", 200, `sigil_deliveries_total{result="bad_signature"} 1`},
		{options.Metrics, "GET", "/healthz", 404, ""},
	} {
		got, err := world.Send(http.DefaultClient, "", c.method, "http://"+c.listener.Addr().String()+c.path, "")
		if err != nil || got.Status != c.status || !strings.Contains(string(got.Body), c.text) {
			t.Errorf("%s %s gave %d %s, %v", c.method, c.path, got.Status, got.Body, err)
		}
	}

	second := options
	second.Listener, second.Metrics = listen(t), nil
	if err := refusal(t, second); !strings.Contains(err, "another process is using") {
		t.Errorf("a second process in the folder gave %s", err)
	}
}

// refusal returns the error and the hint of options that must not be served. If they are, it stops them in the end.
func refusal(t *testing.T, options app.Options) string {
	ctx, stop := context.WithTimeout(t.Context(), 20*time.Second)
	defer stop()
	err := app.Serve(ctx, options)
	return fmt.Sprint(err, "; ", hint.Of(err))
}

func TestOptionsThatCannotWorkAreRefused(t *testing.T) {
	t.Parallel()
	_, good := install(t)
	world.WriteFiles(t, good.DataDir, world.Files{"file": ""})
	for want, change := range map[string]func(*app.Options){
		"needs a listener":                  func(o *app.Options) { o.Listener = nil },
		"and a data folder":                 func(o *app.Options) { o.DataDir = "" },
		"a folder that this user can write": func(o *app.Options) { o.DataDir = filepath.Join(o.DataDir, "file") },
		"no owner is listed":                func(o *app.Options) { o.Owners = nil },
		"give --owner a login alone":        func(o *app.Options) { o.Owners = []string{"acme/api"} },
		`"all" cannot be allowed`:           func(o *app.Options) { o.Allow = append(app.Allowances(), "all") },
		`unknown role "both"`:               func(o *app.Options) { o.Role = "both" },
		"the role web needs a database":     func(o *app.Options) { o.Role = app.RoleWeb },
		"there is no webhook secret":        func(o *app.Options) { o.WebhookSecret = "" },
		"workers must be from 1 to 1000":    func(o *app.Options) { o.Workers = 1001 },
		"the sweep's interval at least 1s":  func(o *app.Options) { o.SweepInterval = time.Millisecond },
		"the disk's limit not negative":     func(o *app.Options) { o.MaxDisk = -1 },
		"the public URL is not the root":    func(o *app.Options) { o.PublicURL = "sigil.example" },
		"the master key (AGE_KEY)":          func(o *app.Options) { o.MasterKey = "dummy" },
	} {
		options := good
		change(&options)
		if got := refusal(t, options); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestThePublicURLIsTheRootOfASite(t *testing.T) {
	for address, want := range map[string]string{
		" https://sigil.example/ ":   "https://sigil.example",
		"http://sigil.example:8080":  "http://sigil.example:8080",
		"ftp://sigil.example":        "",
		"https://":                   "",
		"https://user@sigil.example": "",
		"https://sigil.example/app":  "",
		"https://sigil.example?a":    "",
		"https://sigil.example#a":    "",
		"https://sigil example":      "",
	} {
		if got, err := app.ParsePublicURL(address); got != want || (err == nil) != (want != "") {
			t.Errorf("%q gave %q, %v", address, got, err)
		}
	}
}
