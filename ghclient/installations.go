package ghclient

import (
	"context"
	"crypto/rsa"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v4"
	"github.com/google/go-github/v93/github"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

// tokenReuse is how long a token, which lasts an hour, is handed out. Counting on our own clock avoids skew.
const tokenReuse = 45 * time.Minute

// installations makes and keeps an App's tokens, one for each repository.
type installations struct {
	appID    int64
	api      *github.Client // authenticated as the App itself
	newToken func(value string) *accessToken

	mu      sync.Mutex
	tokens  map[string]*accessToken // by repository, in lower case
	charged map[string]*meters      // by owner, in lower case
}

func newInstallations(c *Client, appID int64, privateKey []byte) (credentials, error) {
	key, err := jwt.ParseRSAPrivateKeyFromPEM(privateKey)
	if err != nil {
		return nil, &failure{
			kind:    ErrUnauthorized,
			message: "the GitHub App's private key is not an RSA key in PEM form",
			hint:    "give the whole text of the .pem file, line breaks included, and not its path",
		}
	}
	api, err := c.newREST(appSigner{appID: appID, key: key, next: c.wire})
	return &installations{
		appID: appID, api: api, newToken: c.newToken, tokens: map[string]*accessToken{}, charged: map[string]*meters{},
	}, err
}

func (in *installations) meters(repo Repo) *meters {
	owner := strings.ToLower(repo.Owner)
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.charged[owner] == nil {
		in.charged[owner] = &meters{}
	}
	return in.charged[owner]
}

// kept returns the token that is still good for a repository, or nil.
func (in *installations) kept(repo Repo) *accessToken {
	in.mu.Lock()
	defer in.mu.Unlock()
	if token := in.tokens[strings.ToLower(repo.String())]; token != nil && token.age() < tokenReuse {
		return token
	}
	return nil
}

func (in *installations) token(ctx context.Context, repo Repo) (*accessToken, error) {
	if repo == (Repo{}) {
		return &accessToken{}, nil
	}
	if token := in.kept(repo); token != nil {
		return token, nil
	}
	// The lock is not held here: a slow repository must not stall the others, and a spare token does no harm.
	value, err := in.issue(ctx, repo)
	if err != nil {
		return nil, err
	}
	token := in.newToken(value).use()
	in.mu.Lock()
	defer in.mu.Unlock()
	in.tokens[strings.ToLower(repo.String())] = token
	return token, nil
}

func (in *installations) young(repo Repo) bool {
	token := in.kept(repo)
	return token == nil || token.young()
}

func (in *installations) discard(repo Repo, token *accessToken) bool {
	key := strings.ToLower(repo.String())
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.tokens[key] == token {
		delete(in.tokens, key)
	}
	return true
}

// renamedPath is where GitHub redirects the installation of a renamed repository.
var renamedPath = lazyregexp.New(`/repositories/(\d+)/installation$`)

func (in *installations) issue(ctx context.Context, repo Repo) (string, error) {
	installation, resp, err := in.api.Apps.GetRepositoryInstallation(ctx, repo.Owner, repo.Name)
	if errors.Is(err, ErrNotFound) {
		return "", &failure{
			kind:    ErrNotFound,
			message: fmt.Sprintf("GitHub App %d is not installed on %s", in.appID, repo),
			hint:    "check the repository's name, and install the App on it",
		}
	} else if err != nil {
		return "", err
	}
	scope := &github.InstallationTokenOptions{Repositories: []string{repo.Name}}
	if match := renamedPath.FindStringSubmatch(resp.Request.URL.Path); match != nil {
		// A token cannot be narrowed by a former name.
		if id, err := strconv.ParseInt(match[1], 10, 64); err == nil {
			scope = &github.InstallationTokenOptions{RepositoryIDs: []int64{id}}
		}
	}
	token, _, err := in.api.Apps.CreateInstallationToken(ctx, installation.GetID(), scope)
	if f, ok := errors.AsType[*failure](err); ok && errors.Is(f, ErrForbidden) {
		f.hint = fmt.Sprintf("an owner of %s can check whether the App's installation is suspended", repo.Owner)
	}
	return token.GetToken(), confirm(err, token.GetToken() != "")
}

// A JWT is backdated as GitHub advises, and ends well within the ten minutes that it allows.
const jwtBackdating, jwtLife = time.Minute, 5 * time.Minute

// appSigner sends requests as an App itself, with a JWT that is dated by GitHub's clock.
type appSigner struct {
	appID int64
	key   *rsa.PrivateKey
	next  *wire
}

func (a appSigner) RoundTrip(req *http.Request) (*http.Response, error) {
	used, _ := a.next.clock.read()
	resp, err := a.send(req, used)
	// The refusal itself may be what shows that the local clock is wrong.
	if learned, _ := a.next.clock.read(); errors.Is(err, ErrUnauthorized) && learned != used {
		resp, err = a.send(req, learned)
	}
	if f, ok := errors.AsType[*failure](err); ok && errors.Is(f, ErrUnauthorized) {
		f.hint = "check that the App's id and key are current and belong to this GitHub host; " + a.next.clock.describe()
	}
	return resp, err
}

func (a appSigner) send(req *http.Request, offset time.Duration) (*http.Response, error) {
	now := a.next.clock.local().Add(offset)
	signed, err := jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.MapClaims{
		"iss": strconv.FormatInt(a.appID, 10), "iat": now.Add(-jwtBackdating).Unix(), "exp": now.Add(jwtLife).Unix(),
	}).SignedString(a.key)
	if err != nil {
		return nil, fmt.Errorf("sign as the GitHub App: %w", err)
	}
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", "Bearer "+signed)
	if req.GetBody != nil {
		if req.Body, err = req.GetBody(); err != nil {
			return nil, err
		}
	}
	return a.next.RoundTrip(req)
}
