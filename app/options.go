package app

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/sigil-ci/sigil-ci/app/internal/tenant"
	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
)

// Role is the part of the App that a process plays.
type Role string

// The roles. RoleWeb takes webhooks and shows pages; RoleWorker does jobs.
const (
	RoleAll    Role = "all"
	RoleWeb    Role = "web"
	RoleWorker Role = "worker"
)

// The values of the options that are left at zero.
const (
	DefaultSweepInterval = 10 * time.Minute
	DefaultDrain         = 30 * time.Second
	DefaultMaxDisk       = 20 << 30
)

// Credentials are the App's secrets.
type Credentials struct {
	AppID int64
	// PrivateKey is the text of the App's .pem file.
	PrivateKey    string
	WebhookSecret string
	// ClientID and ClientSecret let viewers sign in. Without them there are no pages.
	ClientID, ClientSecret string
	// MasterKey is the text of an age identity file. Every repository's keys are derived from it.
	MasterKey string
}

// Options configure one process.
type Options struct {
	Credentials
	// APIURL is GitHub's REST root. Empty means github.com.
	APIURL string
	// Owners lists the users and organisations that are served.
	Owners []string
	// Listener serves webhooks, pages and health. Metrics, if not nil, serves /metrics.
	Listener, Metrics net.Listener
	// PublicURL is where people and GitHub reach Listener. Without it, statuses link to the ledger.
	PublicURL string
	// DataDir holds clones, caches and the SQLite database. One process uses it at a time.
	DataDir string
	// DatabaseURL is PostgreSQL's address, or "" for SQLite.
	DatabaseURL string
	Role        Role
	// Workers is how many jobs run at once; by default, half the processors, and at least 2.
	Workers              int
	SweepInterval, Drain time.Duration
	// MaxDisk bounds the clones and caches, in bytes.
	MaxDisk int64
	// Allow lists which of [Allowances] repositories may use, and Env the variables that they may read.
	Allow []string
	Env   map[string]string
	// Hidden lists further paths that no pull request's code may see.
	Hidden []string
	// Version is recorded as the evaluator's.
	Version string
	Log     *slog.Logger
	// Now is the clock of decisions; by default, [time.Now].
	Now func() time.Time
}

// Allowances lists the settings that a repository can use only if the operator allows them.
func Allowances() []string { return slices.Clone(tenant.Allowances) }

// ParsePublicURL checks the App's outside address, and returns it without a final slash.
func ParsePublicURL(address string) (string, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Host == "" ||
		u.User != nil || strings.Trim(u.Path, "/") != "" || u.RawQuery != "" || u.Fragment != "" {
		return "", hint.With(errors.New("the public URL is not the root of an http or https site"), "write it as https://sigil.example.com")
	}
	return u.Scheme + "://" + u.Host, nil
}

// complete fills in the defaults, and refuses what cannot work.
func (o *Options) complete() (err error) {
	o.Role = cmp.Or(o.Role, RoleAll)
	o.Workers = cmp.Or(o.Workers, max(2, runtime.NumCPU()/2))
	o.SweepInterval = cmp.Or(o.SweepInterval, DefaultSweepInterval)
	o.Drain = cmp.Or(o.Drain, DefaultDrain)
	o.MaxDisk = cmp.Or(o.MaxDisk, DefaultMaxDisk)
	o.Log = cmp.Or(o.Log, slog.Default())
	if o.Now == nil {
		o.Now = time.Now
	}
	if o.PublicURL != "" {
		if o.PublicURL, err = ParsePublicURL(o.PublicURL); err != nil {
			return err
		}
	}
	for _, name := range o.Allow {
		if !slices.Contains(tenant.Allowances, name) {
			return fmt.Errorf("%q cannot be allowed (want one of %s)", name, strings.Join(tenant.Allowances, ", "))
		}
	}
	for _, owner := range o.Owners {
		if _, err := ghclient.ParseRepo(owner + "/x"); err != nil {
			return hint.With(fmt.Errorf("%q is not a user's or an organisation's login", owner), "give --owner a login alone, such as acme")
		}
	}
	switch {
	case o.Listener == nil || o.DataDir == "":
		return errors.New("the App needs a listener and a data folder")
	case len(o.Owners) == 0:
		return hint.With(errors.New("no owner is listed, so no repository would be served"), "name each user or organisation with --owner")
	case !slices.Contains([]Role{RoleAll, RoleWeb, RoleWorker}, o.Role):
		return fmt.Errorf("unknown role %q (want all, web or worker)", o.Role)
	case o.Role != RoleAll && o.DatabaseURL == "":
		return hint.With(fmt.Errorf("the role %s needs a database that other processes share", o.Role),
			"add --database-url postgres://…, or leave out --role")
	case o.Role != RoleWorker && o.WebhookSecret == "":
		return hint.With(errors.New("there is no webhook secret, so no delivery could be checked"),
			"set SIGIL_WEBHOOK_SECRET, or run sigil-ci app setup")
	case o.Workers < 1 || o.Workers > 1000 || o.SweepInterval < time.Second || o.Drain < 0 || o.MaxDisk < 0:
		return errors.New("workers must be from 1 to 1000, the sweep's interval at least 1s, " +
			"and the drain and the disk's limit not negative")
	}
	o.DataDir, err = filepath.Abs(o.DataDir)
	return err
}
