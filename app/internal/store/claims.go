package store

import (
	"context"
	"errors"
	"time"
)

// Heartbeat says that a worker is alive.
func (s *Store) Heartbeat(ctx context.Context, worker string) error {
	return s.exec(ctx, `INSERT INTO sigil_workers VALUES ($1, `+s.sql.seconds+`)
		ON CONFLICT (id) DO UPDATE SET seen_at = excluded.seen_at`, worker)
}

// RemoveWorker lets [Store.Rescue] free at once what a worker held.
func (s *Store) RemoveWorker(ctx context.Context, worker string) error {
	return s.exec(ctx, `DELETE FROM sigil_workers WHERE id = $1`, worker)
}

// Rescue frees the claims and the jobs of workers that are removed, or have been
// silent for too long. River would wait out a job's whole time-out first.
func (s *Store) Rescue(ctx context.Context, silence time.Duration) (jobs int64, _ error) {
	err := s.exec(ctx, `DELETE FROM sigil_workers WHERE seen_at < `+s.sql.seconds+` - $1`, int64(silence.Seconds()))
	claimsErr := s.exec(ctx, `DELETE FROM sigil_claims WHERE worker NOT IN (SELECT id FROM sigil_workers)`)
	// River gets the attempt back, so that the job lives to end its status. The try is counted in [Crashes].
	jobs, jobsErr := s.execCount(ctx, `UPDATE river_job SET state = 'available', max_attempts = max_attempts + 1
		WHERE state = 'running' AND attempt < 50 AND `+s.sql.lastWorker+` NOT IN (SELECT id FROM sigil_workers)`)
	return jobs, errors.Join(err, claimsErr, jobsErr)
}

// Claim takes a subject for a job, unless another running job has it.
func (s *Store) Claim(ctx context.Context, subject, worker string, job int64) (bool, error) {
	changed, err := s.execCount(ctx, `INSERT INTO sigil_claims VALUES ($1, $2, $3)
		ON CONFLICT (subject) DO UPDATE SET worker = excluded.worker, job = excluded.job
		WHERE sigil_claims.job = excluded.job OR NOT EXISTS (SELECT 1 FROM river_job WHERE id = sigil_claims.job AND state = 'running')`,
		subject, worker, job)
	return changed == 1, err
}

// Release gives a subject up. If that fails, the claim ends with its job.
func (s *Store) Release(ctx context.Context, subject, worker string, job int64) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	_ = s.exec(ctx, `DELETE FROM sigil_claims WHERE subject = $1 AND worker = $2 AND job = $3`, subject, worker, job)
}

// BeginSweep reports whether a repository's last sweep began at least gap ago, and if so notes that one begins now.
func (s *Store) BeginSweep(ctx context.Context, repoID int64, gap time.Duration) (bool, error) {
	changed, err := s.execCount(ctx, `INSERT INTO sigil_sweeps VALUES ($1, `+s.sql.seconds+`) ON CONFLICT (repo)
		DO UPDATE SET began_at = excluded.began_at WHERE sigil_sweeps.began_at <= excluded.began_at - $2`, repoID, int64(gap.Seconds()))
	return changed == 1, err
}
