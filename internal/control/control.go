// Package control reads the rules that a change is judged under: the config, scenarios, Rego and
// workflows at the control ref. They come from git objects, so a change cannot set its own.
// Start at [Clone.Current].
package control

import (
	"context"
	"path/filepath"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

// Clone is a clone of the gated repository, and the way to its origin.
type Clone struct {
	Repo *gitrepo.Repo
	// Own is true if Repo comes from [OwnClone], and is not a user's.
	Own bool
	// Credentials returns git's settings for reaching the remote, if it needs
	// any. It is asked each time, since a token can expire during an eval.
	Credentials func(context.Context) ([]gitrepo.Setting, error)
	// TokenIsYoung, if set, reports whether the token is so new that GitHub may still refuse it.
	TokenIsYoung func() bool
	// Restrict, if set, may tighten a config, or refuse what this host does not permit.
	Restrict func(*config.Config) error
}

// Online returns the clone, able to reach its remotes.
func (c *Clone) Online(ctx context.Context) (repo *gitrepo.Repo, err error) {
	// Reading a partial clone fetches too, and its readers hold Repo and not the result.
	c.Repo.FetchMissingThrough(c.Online)
	var settings []gitrepo.Setting
	if c.Credentials != nil {
		settings, err = c.Credentials(ctx)
	}
	repo = c.Repo.With(settings...)
	repo.TokenIsYoung = c.TokenIsYoung
	return repo, err
}

// StateDir returns a folder for the gate's own files, inside the clone's git folder.
func (c *Clone) StateDir(parts ...string) string {
	return filepath.Join(append([]string{c.Repo.Dir, "sigil"}, parts...)...)
}
