package rest

import (
	"cmp"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/twins/internal/hub"
	"github.com/sigil-ci/sigil-ci/twins/internal/wire"
)

func getViewer(c *call) (any, error) {
	return reply(c.actor.Account, c.person(), c.site.Profile)
}

func namedUser(c *call) (*hub.Account, error) { return c.hub.Account(c.params["login"], hub.User) }

func getUser(c *call, account *hub.Account) (any, error) { return c.site.Profile(account), nil }

// getRateLimit reports GitHub's usual limit, untouched, for a token that the twin does not limit.
func getRateLimit(c *call) (any, error) {
	rate := func(api hub.API) wire.Object {
		quota, _ := c.hub.Spend(c.actor, api, 0)
		if quota.Limit == 0 {
			quota = hub.Quota{Limit: 5000, Reset: c.hub.Now().Add(time.Hour)}
			if c.actor.App == c.hub.Actions {
				quota.Limit = 1000
			}
		}
		return wire.Object{"limit": quota.Limit, "remaining": quota.Limit - quota.Used, "used": quota.Used, "reset": quota.Reset.Unix()}
	}
	core := rate(hub.REST)
	return wire.Object{"rate": core, "resources": wire.Object{"core": core, "graphql": rate(hub.GraphQL), "search": core}}, nil
}

func setQuota(c *call, body struct{ Limit int }) (any, error) {
	if body.Limit < 0 {
		return nil, hub.Unprocessable("Give a limit of 1 or more, or 0 for none")
	}
	c.hub.SetQuota(body.Limit)
	return nil, nil
}

func callingApp(c *call) (*hub.App, error) {
	if c.actor.App == nil || c.actor.Grant != nil {
		return nil, hub.Refuse(http.StatusUnauthorized, "A JSON web token could not be decoded")
	}
	return c.actor.App, nil
}

func callersGrant(c *call) (*hub.Grant, error) {
	if c.actor.Grant == nil {
		return nil, hub.Refuse(http.StatusForbidden, "You must authenticate with an installation access token.")
	}
	return c.actor.Grant, nil
}

func getApp(c *call, app *hub.App) (any, error) { return c.site.App(app), nil }

func getAppBySlug(c *call) (any, error) {
	app, err := c.hub.AppBySlug(c.actor, c.params["slug"])
	return reply(app, err, c.site.App)
}

func listInstallations(c *call, app *hub.App) (any, error) {
	return page(c, app.Installations, c.site.Installation), nil
}

func getRepoInstallation(c *call, app *hub.App) (any, error) {
	installation, err := hub.Lookup(app.Installations, func(i *hub.Installation) bool { return i.Owner == c.repo.Owner })
	return reply(installation, err, c.site.Installation)
}

func (c *call) lockedRepo(r *hub.Repo) wire.Object {
	r.Lock()
	defer r.Unlock()
	return c.site.Repo(r)
}

func createInstallationToken(c *call, app *hub.App) (any, error) {
	installation, err := hub.Lookup(app.Installations, func(i *hub.Installation) bool { return i.ID == c.id("id") })
	if err != nil {
		return nil, err
	}
	var body struct {
		Repositories []string
		IDs          []int64 `json:"repository_ids"`
		Permissions  hub.Permissions
	}
	if err := c.decode(&body); err != nil {
		return nil, err
	}
	named := wire.Each(body.Repositories, func(name string) *hub.Repo { return c.hub.Repo(installation.Owner.Login + "/" + name) })
	grant, err := c.hub.InstallationToken(installation, append(named, wire.Each(body.IDs, c.hub.RepoByID)...), body.Permissions)
	if err != nil {
		return nil, err
	}
	o := wire.Object{"token": grant.Token, "expires_at": grant.Expires, "permissions": grant.Permissions, "repository_selection": "all"}
	if len(grant.Repos) > 0 {
		o["repository_selection"], o["repositories"] = "selected", wire.Each(grant.Repos, c.lockedRepo)
	}
	return o, nil
}

func listInstallationRepos(c *call, grant *hub.Grant) (any, error) {
	repos := slices.DeleteFunc(c.hub.Repos(), func(r *hub.Repo) bool { return !grant.Covers(r) })
	return wire.Object{"total_count": len(repos), "repositories": page(c, repos, c.lockedRepo)}, nil
}

func revokeToken(c *call, grant *hub.Grant) (any, error) {
	c.hub.Revoke(grant)
	return nil, nil
}

type workflowTokenBody struct {
	Repository  string
	Permissions hub.Permissions
}

func createWorkflowToken(c *call, body workflowTokenBody) (any, error) {
	repo := c.hub.Repo(body.Repository)
	if repo == nil {
		return nil, hub.Unprocessable("There is no repository %q", body.Repository)
	}
	grant, err := c.hub.WorkflowToken(repo, body.Permissions)
	if err != nil {
		return nil, err
	}
	return wire.Object{"token": grant.Token, "permissions": grant.Permissions}, nil
}

type appBody struct {
	Name           string
	Owners, Events []string
	Private        bool
	Permissions    hub.Permissions
	WebhookURL     string   `json:"webhook_url"`
	WebhookSecret  string   `json:"webhook_secret"`
	Callbacks      []string `json:"callback_urls"`
}

func registerApp(c *call, body appBody) (any, error) {
	app := &hub.App{
		Name: cmp.Or(body.Name, "app"), Permissions: body.Permissions, Events: body.Events, Private: body.Private,
		WebhookURL: body.WebhookURL, WebhookSecret: body.WebhookSecret, Callbacks: body.Callbacks, Site: c.site.Web,
	}
	if err := c.hub.RegisterApp(app, body.Owners); err != nil {
		return nil, err
	}
	return c.withSecrets(app).With(wire.Object{"installations": wire.Each(app.Installations, c.site.Installation)}), nil
}

func (c *call) withSecrets(app *hub.App) wire.Object {
	key := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(app.Key)})
	secrets := wire.Object{"pem": string(key), "webhook_secret": app.WebhookSecret, "client_secret": app.ClientSecret}
	return c.site.App(app).With(secrets).With(wire.Object{"client_id": app.ClientID()})
}

func convertManifest(c *call) (any, error) {
	code, ok := c.hub.Redeem(c.params["code"])
	if !ok || code.User != nil {
		return nil, hub.ErrNotFound
	}
	return c.withSecrets(code.App), nil
}

func signedInApp(c *call) (*hub.App, error) {
	if c.actor.Through == nil {
		return nil, hub.Refuse(http.StatusForbidden,
			"You must authenticate with an access token authorized to a GitHub App in order to list installations")
	}
	return c.actor.Through, nil
}

func listUserInstallations(c *call, app *hub.App) (any, error) {
	return wire.Object{"total_count": len(app.Installations), "installations": page(c, app.Installations, c.site.Installation)}, nil
}

func listUserInstallationRepos(c *call, app *hub.App) (any, error) {
	repos := slices.DeleteFunc(c.hub.Repos(), func(r *hub.Repo) bool {
		r.Lock()
		defer r.Unlock()
		installation := app.InstallationOn(r.Owner)
		return installation == nil || installation.ID != c.id("id") || r.Authorize(c.actor, hub.Reading("metadata")) != nil
	})
	return wire.Object{"total_count": len(repos), "repositories": page(c, repos, c.lockedRepo)}, nil
}
