package cli

import (
	"context"
	"log/slog"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/sigil-ci/sigil-ci/app"
	"github.com/sigil-ci/sigil-ci/internal/cli/setup"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

func serveCommand(env environment, out *console) *cobra.Command {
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
	o := app.Options{Version: version(), Now: env.now, Env: map[string]string{}}
	flags := cmd.Flags()
	folders, apiURL := appFolderFlags(cmd), apiURLFlag(cmd)
	address := flags.String("listen", "127.0.0.1:8080", "the address for webhooks, pages and health")
	metrics := flags.String("metrics-listen", "", "a separate address for /metrics (default: none)")
	flags.StringSliceVar(&o.Owners, "owner", nil, "a user or organisation to serve (default: $"+setup.Owners+")")
	flags.StringVar(&o.PublicURL, "public-url", "", "where people reach the pages (default: $"+setup.PublicURL+")")
	flags.StringVar(&o.DatabaseURL, "database-url", "",
		"PostgreSQL's address (default: $"+setup.DatabaseURL+", else SQLite in the data folder)")
	choiceVar(cmd, (*string)(&o.Role), "role", "the part that this process plays", "all", "web", "worker")
	flags.IntVar(&o.Workers, "workers", 0, "how many jobs run at once (default: half the processors, at least 2)")
	flags.DurationVar(&o.SweepInterval, "sweep-interval", app.DefaultSweepInterval, "how often every repository is swept")
	flags.DurationVar(&o.Drain, "drain", app.DefaultDrain, "how long running jobs get after SIGTERM")
	maxDisk := flags.String("max-disk", humanize.IBytes(app.DefaultMaxDisk), "the limit on clones and build caches")
	flags.StringSliceVar(&o.Allow, "allow", nil, "let repositories use: "+strings.Join(app.Allowances(), ", "))
	variables := flags.StringSlice("allow-env", nil, "a variable that every repository's config may read")
	var logLevel string
	choiceVar(cmd, &logLevel, "log-level", "the least that is logged", "info", "debug", "warn", "error")
	return withRun(cmd, func(ctx context.Context, _ []string) error {
		settings, err := folders.settings(cmd, env)
		if err != nil {
			return err
		}
		o.DataDir, o.APIURL = env.path(folders.data), *apiURL
		if err := settings.Complete(&o); err != nil {
			return err
		}
		limit, err := humanize.ParseBytes(*maxDisk)
		if o.MaxDisk = int64(limit); err != nil || o.MaxDisk <= 0 {
			return usagef(cmd, "--max-disk %q is not a size, such as 50GB", *maxDisk)
		}
		for _, name := range *variables {
			value, set := env.lookup(name)
			if !set || config.IsGateSecret(name) {
				return usagef(cmd, "--allow-env %s names a variable that is not set, or is the App's own secret", name)
			}
			o.Env[name] = value
		}
		var level slog.Level
		if err := level.UnmarshalText([]byte(logLevel)); err != nil {
			return err
		}
		o.Log = slog.New(slog.NewJSONHandler(out.stderr, &slog.HandlerOptions{Level: level}))
		if o.Listener, err = listen("--listen", *address); err != nil {
			return err
		}
		defer o.Listener.Close()
		if *metrics != "" {
			if o.Metrics, err = listen("--metrics-listen", *metrics); err != nil {
				return err
			}
			defer o.Metrics.Close()
		}
		return app.Serve(ctx, o)
	})
}
