package store

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// Crashes counts the tries at a subject that began and never ended. A dying process
// can write nothing, so each try is counted before it begins, and taken back when it ends.
type Crashes struct {
	Count int
	// Head is the pull request's head that they count against. It is empty until the second try.
	Head string
	// Since is how long ago the last of them began.
	Since time.Duration

	triedAt int64
}

// Crashes returns a subject's count. Only the job that has its claim may read or change it.
func (s *Store) Crashes(ctx context.Context, subject string) (c Crashes, _ error) {
	var now int64
	err := s.DB.QueryRowContext(ctx, `SELECT crashes, head, tried_at, `+s.sql.seconds+` FROM sigil_crashes WHERE subject = $1`, subject).
		Scan(&c.Count, &c.Head, &c.triedAt, &now)
	if errors.Is(err, sql.ErrNoRows) {
		return Crashes{}, nil
	}
	c.Since = time.Duration(now-c.triedAt) * time.Second
	return c, err
}

// BeginTry counts one crash more than there were before.
func (s *Store) BeginTry(ctx context.Context, subject string, before Crashes) error {
	return s.exec(ctx, `INSERT INTO sigil_crashes VALUES ($1, $2, $3, `+s.sql.seconds+`, `+s.sql.seconds+`) ON CONFLICT (subject)
		DO UPDATE SET crashes = excluded.crashes, head = excluded.head, tried_at = excluded.tried_at, seen_at = excluded.seen_at`,
		subject, before.Count+1, before.Head)
}

// EndTry puts the count back, as the process has outlived the try.
func (s *Store) EndTry(ctx context.Context, subject string, before Crashes) error {
	if before.Count == 0 {
		return s.exec(ctx, `DELETE FROM sigil_crashes WHERE subject = $1`, subject)
	}
	return s.exec(ctx, `UPDATE sigil_crashes SET crashes = $2, tried_at = $3 WHERE subject = $1`, subject, before.Count, before.triedAt)
}

// ClearCrashes forgets a subject's count after a job has succeeded, unless another job on it
// is yet to be tried again. That one may do more, as judging does more than refreshing.
func (s *Store) ClearCrashes(ctx context.Context, subject string, job int64) error {
	return s.exec(ctx, `DELETE FROM sigil_crashes WHERE subject = $1 AND NOT EXISTS (SELECT 1 FROM river_job
		WHERE args->>'subject' = $1 AND id <> $2 AND (`+waiting+` AND attempt > 0 OR state = 'running' AND attempt > 1))`, subject, job)
}
