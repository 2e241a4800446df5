package store

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/riverqueue/river"

	"github.com/sigil-ci/sigil-ci/internal/gate/reconcile"
)

// Discover is the kind of work that lists the App's repositories, and has each swept.
const Discover reconcile.Kind = "discover"

// MaxAttempts spreads over a few minutes. What still fails is left to the sweep.
const MaxAttempts = 5

// Job is work in one repository. It is stored, so fields may be added but never changed.
type Job struct {
	RepoID int64          `json:"repo_id"`
	Repo   string         `json:"repo"`
	Work   reconcile.Work `json:"work"`
	// Subject is what the job claims while it runs.
	Subject string `json:"subject"`
	// Rerun is true if a person pressed a check run's button, and waits for a new run.
	Rerun bool `json:"rerun,omitempty"`
	// Delay is how long the job waits before it is due.
	Delay time.Duration `json:"-"`
}

// NewJob returns the job for some work.
func NewJob(repoID int64, repo string, work reconcile.Work) Job {
	return Job{RepoID: repoID, Repo: repo, Work: work, Subject: fmt.Sprint(repoID, "/", work.Subject())}
}

// Kind names the job to River.
func (Job) Kind() string { return "sigil_work" }

// InsertOpts puts merge groups first: each holds up all that is queued behind it.
func (j Job) InsertOpts() river.InsertOpts {
	if j.Work.Kind == reconcile.JudgeGroup {
		return river.InsertOpts{Priority: 1, MaxAttempts: MaxAttempts}
	}
	return river.InsertOpts{Priority: 2, MaxAttempts: MaxAttempts}
}

// Add stores jobs. They are committed when it returns.
func (s *Store) Add(ctx context.Context, jobs ...Job) error {
	if len(jobs) == 0 {
		return nil
	}
	params := make([]river.InsertManyParams, len(jobs))
	for i, job := range jobs {
		params[i].Args = job
		if job.Delay > 0 {
			params[i].InsertOpts = &river.InsertOpts{ScheduledAt: time.Now().Add(job.Delay)}
		}
	}
	if s.pool != nil {
		_, err := s.inserter.InsertMany(ctx, params)
		return err
	}
	// SQLite compiles each statement afresh, and watches a context from a goroutine. Its busy_timeout bounds the wait.
	_, err := s.inserter.InsertManyFast(context.WithoutCancel(ctx), params)
	return err
}

// The statements below work on River's own table, for what its API has no call for.
const (
	waiting    = `state IN ('available', 'scheduled', 'retryable')`
	unfinished = `(` + waiting + ` OR state = 'running')`
	ofRepo     = `CAST(args->>'repo_id' AS BIGINT) = $1`
)

// Coalesce drops the waiting jobs that a job about to start makes needless, since it will read GitHub after their events.
func (s *Store) Coalesce(ctx context.Context, job Job) error {
	return s.exec(ctx, `DELETE FROM river_job WHERE `+waiting+` AND args->>'subject' = $1 AND args->'work'->>'kind' IN ($2, $3)
		AND args->>'rerun' IS NULL`, job.Subject, string(job.Work.Kind), string(reconcile.RefreshPull))
}

// Yield moves a repository's due jobs behind everybody else's, so that repositories take turns.
func (s *Store) Yield(ctx context.Context, repoID int64) error {
	return s.exec(ctx, `UPDATE river_job SET scheduled_at = `+s.sql.now+` WHERE id IN
		(SELECT id FROM river_job WHERE state = 'available' AND scheduled_at < `+s.sql.now+` AND `+ofRepo+s.sql.skipLocked+`)`, repoID)
}

// Newest returns the id of the latest unfinished job on a subject.
func (s *Store) Newest(ctx context.Context, subject string) (id int64, _ error) {
	const query = `SELECT coalesce(max(id), 0) FROM river_job WHERE ` + unfinished + ` AND args->>'subject' = $1`
	err := s.DB.QueryRowContext(ctx, query, subject).Scan(&id)
	return id, err
}

// Backlog counts the jobs that wait and that run.
func (s *Store) Backlog(ctx context.Context) (waits, runs int, _ error) {
	const query = `SELECT (SELECT count(*) FROM river_job WHERE ` + waiting + `), (SELECT count(*) FROM river_job WHERE state = 'running')`
	err := s.DB.QueryRowContext(ctx, query).Scan(&waits, &runs)
	return waits, runs, err
}

// Unfinished is a job that waits or runs.
type Unfinished struct {
	Job Job
	// State is River's word for it.
	State   string
	Attempt int
}

// Unfinished lists up to 100 of a repository's jobs, the running ones first.
func (s *Store) Unfinished(ctx context.Context, repoID int64) (all []Unfinished, _ error) {
	var u Unfinished
	err := s.forEach(ctx, []any{&u.Job, &u.State, &u.Attempt}, func() { all = append(all, u) },
		`SELECT `+s.sql.argsText+`, CAST(state AS TEXT), attempt FROM river_job WHERE `+unfinished+` AND `+ofRepo+`
		ORDER BY state <> 'running', priority, id LIMIT 100`, repoID)
	return all, err
}

// Scan reads a job from the text of its arguments.
func (j *Job) Scan(text any) error {
	*j = Job{}
	return json.Unmarshal(fmt.Appendf(nil, "%s", text), j)
}
