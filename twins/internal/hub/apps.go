package hub

import (
	"cmp"
	"crypto/rand"
	"crypto/rsa"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v4"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

// App is a GitHub App. It never changes once registered.
type App struct {
	ID            int64
	Slug, Name    string
	Owner, Bot    *Account
	Permissions   Permissions
	Events        []string // empty: every event that its permissions allow
	Key           *rsa.PrivateKey
	WebhookURL    string
	WebhookSecret string
	ClientSecret  string
	// Private hides it from other Apps' tokens.
	Private bool
	// Callbacks are the addresses that a sign-in may return to.
	Callbacks []string
	// Site is the twin's address as the App's owner knows it, for URLs in webhooks.
	Site          string
	Installations []*Installation
	Created       time.Time
}

// Installation gives an App every repository of one owner.
type Installation struct {
	ID    int64
	App   *App
	Owner *Account
}

// Grant is what an installation's or a workflow's token allows.
type Grant struct {
	Token       string
	App         *App
	Owner       *Account
	Repos       []*Repo // empty: all of the owner's
	Permissions Permissions
	Expires     time.Time // zero: never

	issued time.Time
}

// Covers reports whether the token was issued for r.
func (g *Grant) Covers(r *Repo) bool {
	return r.Owner == g.Owner && (len(g.Repos) == 0 || slices.Contains(g.Repos, r))
}

var notInSlug = lazyregexp.New(`[^a-z0-9]+`)

// RegisterApp completes app with an id, a bot and secrets, and installs it on owners.
func (h *Hub) RegisterApp(app *App, owners []string) (err error) {
	if app.Permissions, err = app.Permissions.normalised(); err != nil {
		return err
	}
	app.ID, app.Created, app.Owner = h.nextID(), h.Now(), h.Actions.Owner
	app.Slug = notInSlug.ReplaceAllString(strings.ToLower(app.Name), "-")
	if app.Bot, err = h.Account(app.Slug+"[bot]", Bot); err != nil {
		return Invalid("Integration", "name", "")
	}
	for _, login := range owners {
		owner, err := h.Account(login, Organization)
		if err != nil {
			return Invalid("Integration", "owners", "")
		}
		app.Installations = append(app.Installations, &Installation{ID: h.nextID(), App: app, Owner: owner})
		app.Owner = app.Installations[0].Owner
	}
	if app.Key, err = rsa.GenerateKey(rand.Reader, 2048); err != nil {
		return err
	}
	app.ClientSecret, app.WebhookSecret = rand.Text(), cmp.Or(app.WebhookSecret, rand.Text())
	h.mu.Lock()
	defer h.mu.Unlock()
	h.apps = append(h.apps, app)
	return nil
}

// Apps lists the registered Apps.
func (h *Hub) Apps() []*App {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.apps)
}

// AppBySlug returns an App as a may see it.
func (h *Hub) AppBySlug(a Actor, slug string) (*App, error) {
	app := find(append(h.Apps(), h.Actions), func(app *App) bool { return strings.EqualFold(app.Slug, slug) })
	switch {
	case app == nil, app.Private && a.Account == nil:
		return nil, ErrNotFound
	case app.Private && a.App != nil && a.App != app:
		return nil, ErrIntegration
	}
	return app, nil
}

// InstallationOn returns the App's installation on owner, or nil.
func (a *App) InstallationOn(owner *Account) *Installation {
	return find(a.Installations, func(i *Installation) bool { return i.Owner == owner })
}

// authenticateApp checks a JWT. Its times may fit the machine's clock in place
// of the twin's, since most signers can read no other.
func (h *Hub) authenticateApp(token string) (Actor, error) {
	var app *App
	claims := jwt.MapClaims{}
	parser := jwt.NewParser(jwt.WithValidMethods([]string{"RS256"}), jwt.WithJSONNumber(), jwt.WithoutClaimsValidation())
	_, err := parser.ParseWithClaims(token, claims, func(*jwt.Token) (any, error) {
		if app = find(h.Apps(), func(a *App) bool { return fmt.Sprint(a.ID) == fmt.Sprint(claims["iss"]) }); app == nil {
			return nil, ErrNotFound
		}
		return &app.Key.PublicKey, nil
	})
	if err != nil {
		return Actor{}, Refuse(http.StatusUnauthorized, "A JSON web token could not be decoded")
	}
	if err := checkTimes(claims, h.Now()); err != nil && checkTimes(claims, time.Now()) != nil {
		return Actor{}, err
	}
	return Actor{Account: app.Bot, App: app}, nil
}

func checkTimes(claims jwt.MapClaims, now time.Time) error {
	var problem string
	switch {
	case !claims.VerifyIssuedAt(now.Unix(), true):
		problem = "'Issued at' claim ('iat') must be an Integer representing the time that the assertion was issued"
	case !claims.VerifyExpiresAt(now.Unix(), true):
		problem = "'Expiration time' claim ('exp') must be a numeric value representing the future time at which the assertion expires"
	case claims.VerifyExpiresAt(now.Add(10*time.Minute).Unix()+1, true):
		problem = "'Expiration time' claim ('exp') is too far in the future"
	default:
		return nil
	}
	return Refuse(http.StatusUnauthorized, "%s", problem)
}

// InstallationToken issues a token for an hour, narrowed to repos and
// permissions if they are given.
func (h *Hub) InstallationToken(i *Installation, repos []*Repo, permissions Permissions) (*Grant, error) {
	if len(permissions) == 0 {
		permissions = i.App.Permissions
	}
	permissions, err := permissions.normalised()
	if err != nil {
		return nil, err
	}
	for scope, level := range permissions {
		if !i.App.Permissions.Allow(scope, level) {
			return nil, Unprocessable("The permissions requested are not granted to this installation.")
		}
	}
	if slices.ContainsFunc(repos, func(r *Repo) bool { return r == nil || r.Owner != i.Owner }) {
		return nil, Unprocessable("There is at least one repository that does not exist or is not accessible to the parent installation.")
	}
	return h.issue(&Grant{App: i.App, Owner: i.Owner, Repos: repos, Permissions: permissions, Expires: h.Now().Add(time.Hour)}), nil
}

// WorkflowToken issues the like of a workflow's GITHUB_TOKEN.
func (h *Hub) WorkflowToken(r *Repo, permissions Permissions) (*Grant, error) {
	permissions, err := permissions.normalised()
	if err != nil {
		return nil, err
	}
	if permissions["administration"] != "" {
		return nil, Unprocessable("A workflow's token cannot have the administration permission")
	}
	return h.issue(&Grant{App: h.Actions, Owner: r.Owner, Repos: []*Repo{r}, Permissions: permissions}), nil
}

// issue makes a token as long, and with the same punctuation, as GitHub's.
func (h *Hub) issue(g *Grant) *Grant {
	g.Token = fmt.Sprintf("ghs_%d_%s.%s.%s-%s", g.App.ID, rand.Text(), strings.Repeat(rand.Text(), 16), rand.Text(), rand.Text())
	g.issued = h.now()
	h.mu.Lock()
	defer h.mu.Unlock()
	h.tokens[g.Token] = issuedToken{Actor{Account: g.App.Bot, Grant: g, App: g.App}, g.Expires}
	return g
}

// TokenAge is how long ago a's installation or workflow token was issued, or nil for any other credential.
func (h *Hub) TokenAge(a Actor) *time.Duration {
	if a.Grant == nil {
		return nil
	}
	return new(h.now().Sub(a.Grant.issued))
}

// Revoke ends a token.
func (h *Hub) Revoke(g *Grant) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.tokens, g.Token)
}
