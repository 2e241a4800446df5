// Package store is the App's database, on SQLite or PostgreSQL: River's jobs, who
// is at work on what, and a little that saves asking GitHub. Nothing that a
// decision depends on is here, so losing it loses only time.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"path/filepath"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"
	"github.com/riverqueue/river/rivertype"
	_ "modernc.org/sqlite" // the driver

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
)

// Store is an open database with the latest schema.
type Store struct {
	// DB takes statements that mean the same in both dialects.
	DB *sql.DB
	// NewClient returns a River client on the database.
	NewClient func(*river.Config) (Client, error)

	inserter    Client
	riverSchema interface {
		Migrate(context.Context, rivermigrate.Direction, *rivermigrate.MigrateOpts) (*rivermigrate.MigrateResult, error)
	}
	// pool is nil on SQLite.
	pool *pgxpool.Pool
	sql  dialect
}

// dialect holds the pieces of SQL that differ between the databases.
type dialect struct {
	// now is the database's clock, as River stores times, and seconds the same in Unix time.
	now, seconds string
	// lastWorker and argsText read a job's row.
	lastWorker, argsText string
	// skipLocked keeps two workers' updates of many rows from deadlocking.
	skipLocked string
}

// Client is the part of a River client that is the same for every driver.
type Client interface {
	InsertMany(context.Context, []river.InsertManyParams) ([]*rivertype.JobInsertResult, error)
	InsertManyFast(context.Context, []river.InsertManyParams) (int, error)
	Start(context.Context) error
	Stopped() <-chan struct{}
}

// Open connects to PostgreSQL or, with no address, opens a SQLite file in dataDir, and migrates it.
func Open(ctx context.Context, address, dataDir string, log *slog.Logger) (s *Store, err error) {
	if address == "" {
		s, err = openSQLite(filepath.Join(dataDir, "sigil.db"), log)
	} else {
		s, err = openPostgres(ctx, address, log)
	}
	if err != nil {
		return nil, err
	}
	if err = s.migrate(ctx); err == nil {
		s.inserter, err = s.NewClient(&river.Config{Logger: log})
	}
	if err != nil {
		s.Close()
		if hint.Of(err) == "" {
			err = hint.With(err, "check the database's address and that it is up; a damaged sigil.db can be deleted, which loses no trust")
		}
		return nil, fmt.Errorf("open the database: %w", err)
	}
	return s, nil
}

func openSQLite(path string, log *slog.Logger) (*Store, error) {
	// A commit survives the process. If the machine loses power, the sweep makes up for the last few.
	const pragmas = "_pragma=journal_mode(WAL)&_pragma=synchronous(NORMAL)&_pragma=busy_timeout(10000)"
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: pragmas}).String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	return withDriver(riversqlite.New(db), log, &Store{DB: db, sql: dialect{
		now: "datetime('now', 'subsec')", seconds: "unixepoch()", lastWorker: "attempted_by->>'$[#-1]'", argsText: "json(args)",
	}})
}

func openPostgres(ctx context.Context, address string, log *slog.Logger) (*Store, error) {
	config, err := pgxpool.ParseConfig(address)
	if err != nil {
		// The library's message could repeat a password.
		return nil, hint.With(errors.New("the database's address cannot be read"),
			"write it as postgres://USER:PASSWORD@HOST/NAME, with special characters percent-encoded")
	}
	config.MaxConns = max(config.MaxConns, 8)
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	return withDriver(riverpgxv5.New(pool), log, &Store{DB: stdlib.OpenDBFromPool(pool), pool: pool, sql: dialect{
		now: "now()", seconds: "extract(epoch from now())::bigint",
		lastWorker: "attempted_by[cardinality(attempted_by)]", argsText: "args::text", skipLocked: " FOR UPDATE SKIP LOCKED",
	}})
}

func withDriver[Tx any](driver riverdriver.Driver[Tx], log *slog.Logger, s *Store) (_ *Store, err error) {
	s.NewClient = func(config *river.Config) (Client, error) { return river.NewClient(driver, config) }
	s.riverSchema, err = rivermigrate.New(driver, &rivermigrate.Config{Logger: log})
	return s, err
}

// Close closes the connections.
func (s *Store) Close() {
	_ = s.DB.Close() // all that was written is committed
	if s.pool != nil {
		s.pool.Close()
	}
}

func (s *Store) exec(ctx context.Context, statement string, args ...any) error {
	_, err := s.DB.ExecContext(ctx, statement, args...)
	return err
}

func (s *Store) execCount(ctx context.Context, statement string, args ...any) (changed int64, _ error) {
	result, err := s.DB.ExecContext(ctx, statement, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// forEach runs a query. It scans each row into the variables that columns point to, and then calls visit.
func (s *Store) forEach(ctx context.Context, columns []any, visit func(), query string, args ...any) error {
	rows, err := s.DB.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(columns...); err != nil {
			return err
		}
		visit()
	}
	return rows.Err()
}
