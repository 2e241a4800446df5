// Package ghclient makes every GitHub call that the gate needs, and keeps GitHub's quirks out of its callers.
//
// Start with [New]. Each call is retried within the bounds of [Options], and a failure matches at most one of the
// Err values under [errors.Is]. A nil error means that GitHub confirmed the whole answer: a list is never silently
// cut, and a partial reply is an error. Errors with a next step have a method Hint() string.
//
// The package never turns on GitHub's own auto-merge, because that survives later pushes.
package ghclient

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"time"
	"unicode"

	"github.com/google/go-github/v93/github"
	"github.com/shurcooL/githubv4"
)

// Options configures a [Client]. It needs either Token, or AppID with PrivateKey.
type Options struct {
	// APIURL is the REST root, in any form that [ParseEndpoints] accepts. Empty means github.com.
	APIURL string
	// Token is a personal, workflow or installation token.
	Token string
	// AppID and PrivateKey (PEM) identify a GitHub App. Each repository gets a token that is good for it alone.
	AppID      int64
	PrivateKey []byte
	// Transport sends the requests. The default is [http.DefaultTransport].
	Transport http.RoundTripper
	// Timeout bounds one attempt, reply included. The default is 15 seconds.
	Timeout time.Duration
	// Attempts is how often a call is tried while GitHub is unavailable or not ready. The default is 4.
	Attempts int
	// RetryDelay is the mean pause before the second attempt; it doubles each time. The default is 400 ms.
	// A new token that GitHub refuses is tried again for 14 times as long.
	RetryDelay time.Duration
	// MaxRateLimitWait bounds the time that one call waits for rate limits. The default is 90 seconds.
	MaxRateLimitWait time.Duration
	// Now is the local clock, which [Client.Now] corrects. The default is [time.Now].
	Now func() time.Time
}

// Client talks to one GitHub host. It is safe for concurrent use.
type Client struct {
	endpoints   Endpoints
	wire        *wire
	credentials credentials
	// These are as in [Options].
	attempts                 int
	retryDelay, maxLimitWait time.Duration
}

// credentials supplies the token for a repository.
type credentials interface {
	token(ctx context.Context, repo Repo) (*accessToken, error)
	// young reports whether the token that would be supplied now is young.
	young(repo Repo) bool
	// discard forgets a token that GitHub turned down, and reports whether another can be had.
	discard(repo Repo, token *accessToken) bool
	// meters returns those of the quotas that a repository's calls are charged to.
	meters(repo Repo) *meters
}

// New checks the options and returns a client. It makes no request.
func New(opts Options) (*Client, error) {
	endpoints, err := ParseEndpoints(opts.APIURL)
	if err != nil {
		return nil, err
	}
	if opts.Timeout < 0 || opts.Attempts < 0 || opts.RetryDelay < 0 || opts.MaxRateLimitWait < 0 {
		return nil, errors.New("GitHub time-outs and retry bounds must not be negative")
	}
	if opts.Now == nil {
		opts.Now = time.Now
	}
	c := &Client{
		endpoints: endpoints,
		wire: &wire{
			next:       cmp.Or(opts.Transport, http.DefaultTransport),
			timeout:    cmp.Or(opts.Timeout, 15*time.Second),
			graphQLURL: endpoints.GraphQL,
			clock:      &clock{local: opts.Now},
		},
		attempts:     cmp.Or(opts.Attempts, 4),
		retryDelay:   cmp.Or(opts.RetryDelay, 400*time.Millisecond),
		maxLimitWait: cmp.Or(opts.MaxRateLimitWait, 90*time.Second),
	}
	if c.credentials, err = c.newCredentials(opts); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Client) newCredentials(opts Options) (credentials, error) {
	const how = "set GITHUB_TOKEN, or SIGIL_APP_ID with SIGIL_APP_PRIVATE_KEY"
	token := strings.TrimSpace(opts.Token)
	isApp := opts.AppID != 0 || len(opts.PrivateKey) > 0
	switch {
	case isApp && token != "":
		return nil, &failure{message: "both a GitHub token and App credentials were given", hint: "give only one of them"}
	case isApp && (opts.AppID <= 0 || len(opts.PrivateKey) == 0):
		return nil, &failure{message: "a GitHub App needs both its id and its private key", hint: how}
	case isApp:
		return newInstallations(c, opts.AppID, opts.PrivateKey)
	case token == "":
		return nil, &failure{kind: ErrUnauthorized, message: "no GitHub token", hint: how}
	case strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII }):
		return nil, &failure{
			kind:    ErrUnauthorized,
			message: "the GitHub token contains a space, a line break or a character that is not ASCII",
			hint:    "copy the token again, with nothing around it",
		}
	}
	return fixedToken{c.newToken(token), &meters{}}, nil
}

// Endpoints returns the addresses of the client's host.
func (c *Client) Endpoints() Endpoints { return c.endpoints }

// Token returns the password for git over HTTPS, to be used with the user name "x-access-token".
// An App's token lasts at least 15 more minutes, so ask again rather than keeping it.
func (c *Client) Token(ctx context.Context, repo Repo) (string, error) {
	op := operation{repo: repo, what: "get a token for " + repo.String()}
	return get(ctx, c, op, func(s session) (string, error) { return s.token, nil })
}

// session is GitHub's two APIs under one token.
type session struct {
	token   string
	rest    *github.Client
	graphQL *githubv4.Client
}

func (c *Client) newSession(token *accessToken, charged *meters) (session, error) {
	transport := bearer{token: token, next: metered{charged, c.wire}}
	rest, err := c.newREST(transport)
	graphQL := githubv4.NewEnterpriseClient(c.endpoints.GraphQL, &http.Client{Transport: transport})
	return session{token: token.value, rest: rest, graphQL: graphQL}, err
}

func (c *Client) newREST(transport http.RoundTripper) (*github.Client, error) {
	// The retry policy deals with rate limits, for REST and GraphQL alike.
	return github.NewClient(github.WithTransport(transport), github.WithURLs(&c.endpoints.REST, nil),
		github.WithDisableRateLimitCheck())
}
