package store

import (
	"context"
	"errors"
	"slices"
	"strings"
)

// Service is how a service stood when a worker last looked, for the list of repositories.
type Service struct {
	RepoID            int64
	Name, Mode, Trust string
}

// NoteService remembers how a service stands.
func (s *Store) NoteService(ctx context.Context, service Service) error {
	_, err := s.exec(ctx, `INSERT INTO sigil_services VALUES ($1, $2, $3, $4) ON CONFLICT (repo, name) DO UPDATE SET mode = excluded.mode, trust = excluded.trust`,
		service.RepoID, service.Name, service.Mode, service.Trust)
	return err
}

// NoteServices replaces what is remembered of a repository's services.
func (s *Store) NoteServices(ctx context.Context, repoID int64, services []Service) error {
	known, err := list(ctx, s, func(name *string) []any { return []any{name} }, `SELECT name FROM sigil_services WHERE repo = $1`, repoID)
	for _, name := range known {
		if !slices.ContainsFunc(services, func(s Service) bool { return s.Name == name }) {
			_, dropErr := s.exec(ctx, `DELETE FROM sigil_services WHERE repo = $1 AND name = $2`, repoID, name)
			err = errors.Join(err, dropErr)
		}
	}
	for _, service := range services {
		err = errors.Join(err, s.NoteService(ctx, service))
	}
	return err
}

// Services returns every repository's services, by name.
func (s *Store) Services(ctx context.Context) (map[int64][]Service, error) {
	all, err := list(ctx, s, func(v *Service) []any { return []any{&v.RepoID, &v.Name, &v.Mode, &v.Trust} }, `SELECT repo, name, mode, trust FROM sigil_services ORDER BY name`)
	byRepo := map[int64][]Service{}
	for _, service := range all {
		byRepo[service.RepoID] = append(byRepo[service.RepoID], service)
	}
	return byRepo, err
}

// NoteTitle remembers a pull request's title, which the ledger does not hold.
func (s *Store) NoteTitle(ctx context.Context, repoID int64, pull int, title string) error {
	_, err := s.exec(ctx, `INSERT INTO sigil_titles VALUES ($1, $2, $3, `+s.seconds+`) ON CONFLICT (repo, pull) DO UPDATE SET title = excluded.title, seen_at = excluded.seen_at`,
		repoID, pull, strings.ReplaceAll(title, "\x00", "")) // PostgreSQL's text cannot hold it
	return err
}

// Titles returns the titles of a repository's recently judged pull requests.
func (s *Store) Titles(ctx context.Context, repoID int64) (map[int]string, error) {
	type titled struct {
		pull  int
		title string
	}
	all, err := list(ctx, s, func(t *titled) []any { return []any{&t.pull, &t.title} }, `SELECT pull, title FROM sigil_titles WHERE repo = $1 ORDER BY seen_at DESC LIMIT 1000`, repoID)
	titles := map[int]string{}
	for _, t := range all {
		titles[t.pull] = t.title
	}
	return titles, err
}

// ForgetOldTitles drops those of over 30 days.
func (s *Store) ForgetOldTitles(ctx context.Context) error {
	_, err := s.exec(ctx, `DELETE FROM sigil_titles WHERE seen_at < `+s.seconds+` - 30 * 86400`)
	return err
}
