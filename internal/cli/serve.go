package cli

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/sigil-ci/sigil-ci/app"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/cli/setup"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

// appFolders are the flags that say where the App's files are.
type appFolders struct{ data, credentials string }

func (f *appFolders) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.data, "data-dir", "", "the App's own folder (required)")
	cmd.Flags().StringVar(&f.credentials, "credentials", "", "the folder of the App's credentials (default: credentials in the data folder)")
}

func (in *invocation) appSettings(cmd *cobra.Command, f appFolders) (*setup.Settings, error) {
	if f.data == "" {
		return nil, usageError(cmd, errors.New("--data-dir is needed"))
	}
	dir, err := filepath.Abs(in.path(cmp.Or(f.credentials, filepath.Join(f.data, "credentials"))))
	return &setup.Settings{Getenv: in.getenv, Dir: dir}, err
}

func listen(flag, address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	return listener, hint.With(err, "give "+flag+" a free address, such as 127.0.0.1:8080")
}

// serveFlags are the options that need work before the App can take them.
type serveFlags struct {
	appFolders
	listen, metrics, maxDisk string
	variables                []string
	role, level              *choice
}

func (in *invocation) serveCommand() *cobra.Command {
	f, o := serveFlags{role: newChoice("all", "web", "worker"), level: newChoice("info", "debug", "warn", "error")}, app.Options{Version: version(), Now: in.Now}
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the gate as a GitHub App",
		Long: `Take GitHub's webhooks at /webhook, judge pull requests, and show the pages. It reads what
app setup saved, or SIGIL_APP_ID, SIGIL_APP_PRIVATE_KEY, SIGIL_WEBHOOK_SECRET and AGE_KEY.
It logs JSON lines to standard error, and drains on SIGTERM.`,
		Example: `  sigil-ci serve --data-dir /var/lib/sigil --listen :8080 --owner acme
  sigil-ci serve --data-dir /var/lib/sigil --role worker --database-url postgres://sigil@db/sigil`,
		Args: takes(),
	}
	f.register(cmd)
	flags, apiURL := cmd.Flags(), apiURLFlag(cmd)
	flags.StringVar(&f.listen, "listen", "127.0.0.1:8080", "the address for webhooks, pages and health")
	flags.StringVar(&f.metrics, "metrics-listen", "", "a separate address for /metrics (default: none)")
	flags.StringSliceVar(&o.Owners, "owner", nil, "a user or organisation to serve (default: $"+setup.Owners+")")
	flags.StringVar(&o.PublicURL, "public-url", "", "where people reach the pages (default: $"+setup.PublicURL+")")
	flags.StringVar(&o.DatabaseURL, "database-url", "", "PostgreSQL's address (default: $"+setup.DatabaseURL+", else SQLite in the data folder)")
	flags.Var(f.role, "role", "the part that this process plays")
	flags.IntVar(&o.Workers, "workers", 0, "how many jobs run at once (default: half the processors, at least 2)")
	flags.DurationVar(&o.SweepInterval, "sweep-interval", app.DefaultSweepInterval, "how often every repository is swept")
	flags.DurationVar(&o.Drain, "drain", app.DefaultDrain, "how long running jobs get after SIGTERM")
	flags.StringVar(&f.maxDisk, "max-disk", humanize.IBytes(app.DefaultMaxDisk), "the limit on clones and build caches")
	flags.StringSliceVar(&o.Allow, "allow", nil, "let repositories use: "+strings.Join(app.Allowances(), ", "))
	flags.StringSliceVar(&f.variables, "allow-env", nil, "a variable that every repository's config may read")
	flags.Var(f.level, "log-level", "the least that is logged")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		o.APIURL = *apiURL
		if err := in.completeServe(cmd, f, &o); err != nil {
			return err
		}
		var err error
		if o.Listener, err = listen("--listen", f.listen); err != nil {
			return err
		}
		defer o.Listener.Close()
		if f.metrics != "" {
			if o.Metrics, err = listen("--metrics-listen", f.metrics); err != nil {
				return err
			}
			defer o.Metrics.Close()
		}
		return app.Serve(cmd.Context(), o)
	}
	return cmd
}

func (in *invocation) completeServe(cmd *cobra.Command, f serveFlags, o *app.Options) error {
	settings, err := in.appSettings(cmd, f.appFolders)
	if err != nil {
		return err
	}
	o.DataDir, o.Hidden, o.Role = in.path(f.data), []string{settings.Dir}, app.Role(f.role.value)
	o.APIURL, o.PublicURL = cmp.Or(o.APIURL, settings.Get(setup.APIURL)), cmp.Or(o.PublicURL, settings.Get(setup.PublicURL))
	if o.DatabaseURL = cmp.Or(o.DatabaseURL, settings.Get(setup.DatabaseURL)); len(o.Owners) == 0 {
		o.Owners = strings.Fields(strings.ReplaceAll(settings.Get(setup.Owners), ",", " "))
	}
	if o.Credentials, err = settings.Credentials(); err != nil {
		return err
	}
	limit, err := humanize.ParseBytes(f.maxDisk)
	if o.MaxDisk = int64(limit); err != nil || o.MaxDisk <= 0 {
		return usageError(cmd, fmt.Errorf("--max-disk %q is not a size, such as 50GB", f.maxDisk))
	}
	o.Env = map[string]string{}
	for _, name := range f.variables {
		var set bool
		if o.Env[name], set = in.LookupEnv(name); !set || config.IsGateSecret(name) {
			return usageError(cmd, fmt.Errorf("--allow-env %s names a variable that is not set, or is the App's own secret", name))
		}
	}
	var level slog.Level
	err = level.UnmarshalText([]byte(f.level.value))
	o.Log = slog.New(slog.NewJSONHandler(in.Stderr, &slog.HandlerOptions{Level: level}))
	return err
}
