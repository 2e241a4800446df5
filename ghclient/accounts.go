package ghclient

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	"github.com/google/go-github/v93/github"
)

func restRepository(r *github.Repository) Repository {
	return Repository{Repo: Repo{Owner: r.GetOwner().GetLogin(), Name: r.GetName()}, ID: r.GetID(), DefaultBranch: r.GetDefaultBranch()}
}

// Installed lists the repositories that the App is installed on, among the owners that
// wanted accepts. Archived repositories and suspended installations are left out.
func (c *Client) Installed(ctx context.Context, wanted func(owner string) bool) (repos []Repository, _ error) {
	app, ok := c.credentials.(*installations)
	if !ok {
		return nil, errors.New("only a GitHub App has installations")
	}
	op := operation{global: true, what: "list the App's installations"}
	installed, err := restList(ctx, c, op, func(_ session, page github.ListOptions) ([]*github.Installation, *github.Response, error) {
		return app.api.Apps.ListInstallations(ctx, &page)
	})
	for _, installation := range installed {
		if installation.SuspendedAt != nil || !wanted(installation.GetAccount().GetLogin()) {
			continue
		}
		var own session
		op := operation{global: true, what: fmt.Sprint("list the repositories of installation ", installation.GetID())}
		listed, listErr := restList(ctx, c, op, func(_ session, page github.ListOptions) ([]Repository, *github.Response, error) {
			if own.rest == nil {
				namesOnly := &github.InstallationTokenOptions{Permissions: &github.InstallationPermissions{Metadata: new("read")}}
				token, _, err := app.api.Apps.CreateInstallationToken(ctx, installation.GetID(), namesOnly)
				if err == nil {
					own, err = c.newSession(c.newToken(token.GetToken()).use(), &meters{})
				}
				if err != nil {
					return nil, nil, err
				}
			}
			list, resp, err := own.rest.Apps.ListRepos(ctx, &page)
			return unarchived(list), resp, err
		})
		repos, err = append(repos, listed...), errors.Join(err, listErr)
	}
	return repos, err
}

func unarchived(list *github.ListRepositories) (repos []Repository) {
	for _, r := range list.GetRepositories() {
		if !r.GetArchived() {
			repos = append(repos, restRepository(r))
		}
	}
	return repos
}

// Login returns whose token the client has. Only a person's token has an answer.
func (c *Client) Login(ctx context.Context) (string, error) {
	return get(ctx, c, operation{global: true, what: "read the token's user"}, func(s session) (string, error) {
		user, _, err := s.rest.Users.Get(ctx, "")
		return user.GetLogin(), err
	})
}

// Visible lists the repositories of an App that a person can read. It needs the token that the App's sign-in gave them.
func (c *Client) Visible(ctx context.Context) (repos []Repository, _ error) {
	op := operation{global: true, what: "list your repositories"}
	installed, err := restList(ctx, c, op, func(s session, page github.ListOptions) ([]*github.Installation, *github.Response, error) {
		return s.rest.Apps.ListUserInstallations(ctx, &page)
	})
	for _, installation := range installed {
		if installation.SuspendedAt != nil {
			continue
		}
		listed, listErr := restList(ctx, c, op, func(s session, page github.ListOptions) ([]Repository, *github.Response, error) {
			list, resp, err := s.rest.Apps.ListUserRepos(ctx, installation.GetID(), &page)
			return unarchived(list), resp, err
		})
		repos, err = append(repos, listed...), errors.Join(err, listErr)
	}
	return repos, err
}

// Access returns a repository and the access that the token's own user has to it.
// One that they cannot read gives [ErrNotFound].
func (c *Client) Access(ctx context.Context, repo Repo) (Repository, Permission, error) {
	op := operation{repo: repo, what: "read " + repo.String(), needs: needMetadata}
	r, err := get(ctx, c, op, func(s session) (*github.Repository, error) {
		r, _, err := s.rest.Repositories.Get(ctx, repo.Owner, repo.Name)
		return r, err
	})
	switch {
	case err != nil:
		return Repository{}, "", err
	case r.GetPermissions().GetAdmin():
		return restRepository(r), PermissionAdmin, nil
	case r.GetPermissions().GetPush():
		return restRepository(r), PermissionWrite, nil
	}
	return restRepository(r), PermissionRead, nil
}

// CreatedApp is a new GitHub App, with the secrets that GitHub shows only once.
type CreatedApp struct {
	ID int64
	// URL is its page, below which /installations/new installs it.
	URL                                               string
	PrivateKey, WebhookSecret, ClientID, ClientSecret string
}

// CompleteManifest trades the code from GitHub's manifest flow for the App that it created.
func CompleteManifest(ctx context.Context, apiURL, code string) (created CreatedApp, _ error) {
	c, err := New(Options{APIURL: apiURL, Token: "unused"})
	if err != nil {
		return created, err
	}
	anonymous, err := c.newREST(c.wire)
	if err != nil {
		return created, err
	}
	err = c.call(ctx, operation{global: true, what: "fetch the new App's credentials"}, func(session) error {
		app, _, err := anonymous.Apps.CompleteAppManifest(ctx, url.PathEscape(code))
		created = CreatedApp{app.GetID(), app.GetHTMLURL(), app.GetPEM(), app.GetWebhookSecret(), app.GetClientID(), app.GetClientSecret()}
		return confirm(err, created.ID != 0 && created.PrivateKey != "")
	})
	return created, err
}
