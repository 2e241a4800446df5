package ghclient

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/google/go-github/v93/github"
)

// tokenReuse is how long a token, which lasts an hour, is handed out. Counting on our own clock avoids skew.
const tokenReuse = 45 * time.Minute

// installations makes and keeps an App's tokens, one for each repository.
type installations struct {
	appID int64
	api   *github.Client // authenticated as the App itself

	mu     sync.Mutex
	tokens map[string]issuedToken
}

type issuedToken struct {
	value string
	at    time.Time
}

func newInstallations(c *Client, appID int64, privateKey []byte) (credentials, error) {
	transport, err := ghinstallation.NewAppsTransport(c.wire, appID, privateKey)
	if err != nil {
		return nil, &failure{
			kind:    ErrUnauthorized,
			message: "the GitHub App's private key is not an RSA key in PEM form",
			hint:    "give the whole text of the .pem file, line breaks included, and not its path",
		}
	}
	api, err := c.newREST(transport)
	return &installations{appID: appID, api: api, tokens: map[string]issuedToken{}}, err
}

func (in *installations) token(ctx context.Context, repo Repo) (string, error) {
	if repo == (Repo{}) {
		return "", nil
	}
	key := strings.ToLower(repo.String())
	in.mu.Lock()
	issued, found := in.tokens[key]
	in.mu.Unlock()
	if found && time.Since(issued.at) < tokenReuse {
		return issued.value, nil
	}
	// The lock is not held here: a slow repository must not stall the others, and a spare token does no harm.
	at := time.Now()
	value, err := in.issue(ctx, repo)
	if err != nil {
		return "", err
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	in.tokens[key] = issuedToken{value: value, at: at}
	return value, nil
}

func (in *installations) discard(repo Repo, token string) bool {
	key := strings.ToLower(repo.String())
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.tokens[key].value == token {
		delete(in.tokens, key)
	}
	return true
}

// renamedPath is where GitHub redirects the installation of a renamed repository.
var renamedPath = regexp.MustCompile(`/repositories/(\d+)/installation$`)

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
	if err == nil && token.GetToken() == "" {
		err = incomplete()
	}
	return token.GetToken(), err
}
