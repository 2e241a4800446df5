package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/riverqueue/river/rivermigrate"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
)

// migrations are applied in order, each once. A released one is never edited.
var migrations = []string{`
	CREATE TABLE sigil_workers (id TEXT PRIMARY KEY, seen_at BIGINT NOT NULL);
	CREATE TABLE sigil_claims (subject TEXT PRIMARY KEY, worker TEXT NOT NULL, job BIGINT NOT NULL);
	CREATE TABLE sigil_sweeps (repo BIGINT PRIMARY KEY, began_at BIGINT NOT NULL);
	CREATE TABLE sigil_services (repo BIGINT NOT NULL, name TEXT NOT NULL, mode TEXT NOT NULL, trust TEXT NOT NULL, ` +
	`PRIMARY KEY (repo, name));
	CREATE TABLE sigil_titles (repo BIGINT NOT NULL, pull BIGINT NOT NULL, title TEXT NOT NULL, seen_at BIGINT NOT NULL, ` +
	`PRIMARY KEY (repo, pull));
`, `
	CREATE TABLE sigil_crashes (subject TEXT PRIMARY KEY, crashes INTEGER NOT NULL, head TEXT NOT NULL,
		tried_at BIGINT NOT NULL, seen_at BIGINT NOT NULL);
`}

// migrationLock is the PostgreSQL advisory lock that processes starting together take turns on.
const migrationLock = 0x5161_1c1

func (s *Store) migrate(ctx context.Context) error {
	if s.pool != nil {
		turn, err := s.pool.Begin(ctx)
		if err != nil {
			return err
		}
		defer func() { _ = turn.Rollback(ctx) }() // it only holds the lock
		if _, err := turn.Exec(ctx, "SELECT pg_advisory_xact_lock($1)", migrationLock); err != nil {
			return err
		}
	}
	if err := s.exec(ctx, "CREATE TABLE IF NOT EXISTS sigil_migrations (version INTEGER PRIMARY KEY)"); err != nil {
		return err
	}
	var version int
	if err := s.DB.QueryRowContext(ctx, "SELECT coalesce(max(version), 0) FROM sigil_migrations").Scan(&version); err != nil {
		return err
	}
	if version > len(migrations) {
		return hint.With(fmt.Errorf("its schema has version %d, and this sigil-ci knows %d", version, len(migrations)),
			"upgrade sigil-ci, or give it an empty database, which loses no trust")
	}
	if _, err := s.riverSchema.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return err
	}
	for ; version < len(migrations); version++ {
		tx, err := s.DB.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		script := fmt.Sprintf("%s INSERT INTO sigil_migrations VALUES (%d);", migrations[version], version+1)
		if _, err := tx.ExecContext(ctx, script); err != nil {
			return errors.Join(fmt.Errorf("migration %d: %w", version+1, err), tx.Rollback())
		}
		if err := tx.Commit(); err != nil {
			return err
		}
	}
	return nil
}
