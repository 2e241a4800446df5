// Package app is the GitHub App: webhooks, jobs and pages around the same loop as
// the command line. Start at [Serve]. A delivery is only a hint, and the database
// only a queue: the truth is GitHub and each repository's ledger.
package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"github.com/sigil-ci/sigil-ci/app/internal/intake"
	"github.com/sigil-ci/sigil-ci/app/internal/metrics"
	"github.com/sigil-ci/sigil-ci/app/internal/pages"
	"github.com/sigil-ci/sigil-ci/app/internal/store"
	"github.com/sigil-ci/sigil-ci/app/internal/tenant"
	"github.com/sigil-ci/sigil-ci/app/internal/worker"
	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/base/keys"
)

// The paths that GitHub must be told of, below the public URL.
const (
	WebhookPath  = "/webhook"
	CallbackPath = pages.CallbackPath
)

// server is one process of the App.
type server struct {
	opts    Options
	store   *store.Store
	tenants *tenant.Host
	metrics *metrics.Metrics
}

// Serve runs until ctx ends. It then takes no more work, and gives running jobs
// the drain's time to finish; those that do not are left for the next process.
func Serve(ctx context.Context, options Options) (err error) {
	if err := options.complete(); err != nil {
		return err
	}
	s := &server{opts: options}
	if s.tenants, err = newTenants(options); err != nil {
		return err
	}
	lock, err := lockFolder(options.DataDir)
	if err != nil {
		return err
	}
	defer lock.Close()
	if s.store, err = store.Open(ctx, options.DatabaseURL, options.DataDir, warningsOnly(options.Log)); err != nil {
		return err
	}
	defer s.store.Close()
	s.metrics = metrics.New(s.store.Backlog)
	return s.run(ctx)
}

func newTenants(o Options) (*tenant.Host, error) {
	master, err := keys.Parse(o.MasterKey)
	if err != nil {
		return nil, fmt.Errorf("the master key (AGE_KEY): %w", err)
	}
	// A worker must not sit out one owner's rate limit while others wait; its job is tried again.
	github, err := ghclient.New(ghclient.Options{
		APIURL: o.APIURL, AppID: o.AppID, PrivateKey: []byte(o.PrivateKey), MaxRateLimitWait: 10 * time.Second, Now: o.Now,
	})
	return &tenant.Host{
		Dir: filepath.Join(o.DataDir, "repos"), GitHub: github, Master: master, Owners: o.Owners, Version: o.Version, Now: o.Now,
		Limits: tenant.Limits{Allowed: o.Allow, Env: o.Env}, Hidden: append([]string{o.DataDir}, o.Hidden...),
	}, err
}

func lockFolder(dir string) (*flock.Flock, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, hint.With(err, "give --data-dir a folder that this user can write")
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		err = hint.With(fmt.Errorf("another process is using %s", dir), "give each process a --data-dir of its own")
	}
	return lock, err
}

func (s *server) run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	routes, err := s.routes(ctx)
	if err != nil {
		return err
	}
	// The listeners stay up through the drain, so that deliveries are still stored.
	drained, endDrain := context.WithCancel(context.WithoutCancel(ctx))
	group.Go(func() error {
		defer endDrain()
		if s.opts.Role == RoleWeb {
			<-ctx.Done()
		} else if err := s.pool().Run(ctx); !errors.Is(err, context.Canceled) {
			return err
		}
		return nil
	})
	group.Go(func() error { return serveUntil(drained, s.opts.Listener, routes) })
	if s.opts.Metrics != nil {
		mux := http.NewServeMux()
		mux.Handle("GET /metrics", s.metrics.Handler)
		group.Go(func() error { return serveUntil(drained, s.opts.Metrics, mux) })
	}
	group.Go(func() error { return s.keepTidy(ctx) })
	s.opts.Log.Info("serving", "listen", s.opts.Listener.Addr().String(),
		"role", s.opts.Role, "owners", s.opts.Owners, "version", s.opts.Version)
	defer context.AfterFunc(ctx, func() { s.opts.Log.Info("draining") })()
	return group.Wait()
}

func (s *server) pool() *worker.Pool {
	o := s.opts
	return &worker.Pool{
		Store: s.store, Tenants: s.tenants, Metrics: s.metrics, Log: o.Log, RiverLog: warningsOnly(o.Log),
		AppID: o.AppID, DataDir: o.DataDir, PublicURL: o.PublicURL, Size: o.Workers, SweepInterval: o.SweepInterval, Drain: o.Drain,
	}
}

func (s *server) routes(running context.Context) (http.Handler, error) {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), 3*time.Second)
		defer cancel()
		switch {
		case running.Err() != nil:
			http.Error(w, "draining", http.StatusServiceUnavailable)
		case s.store.DB.PingContext(ctx) != nil:
			http.Error(w, "the database cannot be reached", http.StatusServiceUnavailable)
		default:
			fmt.Fprintln(w, "ok")
		}
	})
	if s.opts.Role == RoleWorker {
		return mux, nil
	}
	mux.Handle("POST "+WebhookPath, intake.Handler{
		Secret: []byte(s.opts.WebhookSecret), AppID: s.opts.AppID, Serves: s.tenants.Serves,
		Add: s.store.Add, Log: s.opts.Log, Count: s.metrics.Delivery,
	})
	site := &pages.Site{
		Store: s.store, Tenants: s.tenants, Log: s.opts.Log,
		PublicURL: s.opts.PublicURL, ClientID: s.opts.ClientID, ClientSecret: s.opts.ClientSecret,
	}
	return mux, site.Mount(mux)
}

func serveUntil(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	if server.Shutdown(last) != nil {
		return server.Close()
	}
	return nil
}

func (s *server) keepTidy(ctx context.Context) error {
	for {
		used, err := s.tenants.Tidy(ctx, s.opts.MaxDisk)
		s.metrics.Disk(used)
		if err != nil && ctx.Err() == nil {
			s.opts.Log.Error("the data folder was not tidied", "error", err.Error())
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(s.opts.SweepInterval):
		}
	}
}

// warningsOnly is for River, which tells of every step at the level Info.
func warningsOnly(log *slog.Logger) *slog.Logger {
	return slog.New(quietHandler{log.Handler()}).With("from", "river")
}

type quietHandler struct{ slog.Handler }

func (q quietHandler) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && q.Handler.Enabled(ctx, level)
}

func (q quietHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return quietHandler{q.Handler.WithAttrs(attrs)}
}
