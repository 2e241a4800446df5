package pages

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sigil-ci/sigil-ci/app/internal/store"
	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/control"
	"github.com/sigil-ci/sigil-ci/internal/gate"
	"github.com/sigil-ci/sigil-ci/internal/gate/inbox"
)

// The first page reads several repositories at once, and names those that it did not get to in time.
const (
	readAtOnce   = 16
	readDeadline = 30 * time.Second
)

// front is the first page.
type front struct {
	Items        []inbox.Item
	Open         int
	Now          time.Time
	Repositories []listedRepository
}

// Headline does not call an inbox empty if part of it is not known.
func (f front) Headline() string {
	if len(f.Items) == 0 && slices.ContainsFunc(f.Repositories, func(r listedRepository) bool { return r.Unreadable }) {
		return "Nothing needs a person in the repositories that could be read."
	}
	return inbox.Headline(f.Items, f.Open)
}

type listedRepository struct {
	Name     string
	Services []store.Service
	Inbox    inbox.Inbox
	// Unreadable is true if its inbox is not known.
	Unreadable bool
}

func (s *Site) front(r *http.Request, viewer *ghclient.Client) (page, error) {
	visible, err := viewer.Visible(r.Context())
	if err != nil {
		return page{}, asViewer(err)
	}
	visible = slices.DeleteFunc(visible, func(repo ghclient.Repository) bool { return !s.Tenants.Serves(repo.Repo.Owner) })
	services, servicesErr := s.Store.Services(r.Context())
	judged, err := s.Store.Judged(r.Context())
	if err = errors.Join(servicesErr, err); err != nil {
		return page{}, err
	}
	ctx, cancel := context.WithTimeout(r.Context(), readDeadline)
	defer cancel()
	f := &front{Now: s.Tenants.Now(), Repositories: make([]listedRepository, len(visible))}
	var readers errgroup.Group
	readers.SetLimit(readAtOnce)
	for i, repo := range visible {
		listed := &f.Repositories[i]
		listed.Name, listed.Services = repo.Repo.String(), services[repo.ID]
		// One whose config has just broken has no services, but has had verdicts that say so.
		if len(listed.Services) == 0 && !judged[repo.ID] {
			continue
		}
		readers.Go(func() (err error) {
			if listed.Inbox, err = s.inboxOf(ctx, viewer, repo); err != nil {
				listed.Unreadable = true
				s.Log.Warn("an inbox could not be read", "repo", listed.Name, "error", err.Error())
			}
			return nil
		})
	}
	_ = readers.Wait() // each keeps its own failure
	for _, listed := range f.Repositories {
		f.Items, f.Open = append(f.Items, listed.Inbox.Items...), f.Open+listed.Inbox.Open
	}
	inbox.Sort(f.Items)
	slices.SortFunc(f.Repositories, func(a, b listedRepository) int {
		setUpFirst := min(len(b.Services), 1) - min(len(a.Services), 1)
		return cmp.Or(setUpFirst, strings.Compare(a.Name, b.Name))
	})
	return page{template: "front", Title: "Inbox", Front: f}, nil
}

// inboxOf lists the pull requests as the viewer, and goes on to the config and the ledger only if there are some.
func (s *Site) inboxOf(ctx context.Context, viewer *ghclient.Client, repo ghclient.Repository) (inbox.Inbox, error) {
	repository, pulls, err := viewer.Standings(ctx, repo.Repo)
	if err != nil || !slices.ContainsFunc(pulls, func(pull ghclient.Standing) bool { return !pull.Draft }) {
		return inbox.Inbox{Open: len(pulls)}, err
	}
	tenant, err := s.Tenants.Open(ctx, repository.Repo, repository.ID)
	if err != nil {
		return inbox.Inbox{}, err
	}
	defer tenant.Close()
	box, err := gate.New(tenant.Workspace, s.Tenants.GitHub, tenant.Repo, gate.Options{}).Inbox(ctx, repository, pulls)
	if errors.Is(err, control.ErrNoConfig) {
		return inbox.Inbox{}, nil // the repository does not use the gate
	}
	return box, err
}
