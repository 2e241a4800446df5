package store

import (
	"context"
	"errors"
	"slices"
	"strings"
)

// Service is a service's mode and trust as a worker last read them, for the list of repositories.
type Service struct {
	RepoID            int64
	Name, Mode, Trust string
}

// SaveService adds or updates one service.
func (s *Store) SaveService(ctx context.Context, service Service) error {
	return s.exec(ctx, `INSERT INTO sigil_services VALUES ($1, $2, $3, $4) ON CONFLICT (repo, name)
		DO UPDATE SET mode = excluded.mode, trust = excluded.trust`, service.RepoID, service.Name, service.Mode, service.Trust)
}

// ReplaceServices saves a repository's services, and drops those that it no longer has.
func (s *Store) ReplaceServices(ctx context.Context, repoID int64, services []Service) error {
	var name string
	var known []string
	err := s.forEach(ctx, []any{&name}, func() { known = append(known, name) }, `SELECT name FROM sigil_services WHERE repo = $1`, repoID)
	for _, name := range known {
		if !slices.ContainsFunc(services, func(s Service) bool { return s.Name == name }) {
			err = errors.Join(err, s.exec(ctx, `DELETE FROM sigil_services WHERE repo = $1 AND name = $2`, repoID, name))
		}
	}
	for _, service := range services {
		err = errors.Join(err, s.SaveService(ctx, service))
	}
	return err
}

// Services returns every repository's services, by name.
func (s *Store) Services(ctx context.Context) (map[int64][]Service, error) {
	var v Service
	byRepo := map[int64][]Service{}
	err := s.forEach(ctx, []any{&v.RepoID, &v.Name, &v.Mode, &v.Trust}, func() { byRepo[v.RepoID] = append(byRepo[v.RepoID], v) },
		`SELECT repo, name, mode, trust FROM sigil_services ORDER BY name`)
	return byRepo, err
}

// SaveTitle keeps a pull request's title, which the ledger does not hold.
func (s *Store) SaveTitle(ctx context.Context, repoID int64, pull int, title string) error {
	title = strings.ReplaceAll(title, "\x00", "") // PostgreSQL's text cannot hold it
	return s.exec(ctx, `INSERT INTO sigil_titles VALUES ($1, $2, $3, `+s.sql.seconds+`) ON CONFLICT (repo, pull)
		DO UPDATE SET title = excluded.title, seen_at = excluded.seen_at`, repoID, pull, title)
}

// Titles returns the titles of a repository's recently judged pull requests.
func (s *Store) Titles(ctx context.Context, repoID int64) (map[int]string, error) {
	var pull int
	var title string
	titles := map[int]string{}
	err := s.forEach(ctx, []any{&pull, &title}, func() { titles[pull] = title },
		`SELECT pull, title FROM sigil_titles WHERE repo = $1 ORDER BY seen_at DESC LIMIT 1000`, repoID)
	return titles, err
}

// Judged returns the ids of the repositories with a recently judged pull request.
func (s *Store) Judged(ctx context.Context) (map[int64]bool, error) {
	var id int64
	judged := map[int64]bool{}
	err := s.forEach(ctx, []any{&id}, func() { judged[id] = true }, `SELECT DISTINCT repo FROM sigil_titles`)
	return judged, err
}

// Expire drops the titles and the crash counts that no job has touched for 30 days.
func (s *Store) Expire(ctx context.Context) error {
	old := ` WHERE seen_at < ` + s.sql.seconds + ` - 30 * 86400`
	return errors.Join(s.exec(ctx, `DELETE FROM sigil_titles`+old), s.exec(ctx, `DELETE FROM sigil_crashes`+old))
}
