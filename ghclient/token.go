package ghclient

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"
)

// GitHub may refuse a new token for about five seconds, until it has reached every server. These are multiples of
// [Options.RetryDelay]: by default a token is young for 5.6 s, and is tried every 0.8 s.
const (
	youngDelays      = 14
	youngPauseDelays = 2
)

// accessToken is a token, with what is known of its age.
type accessToken struct {
	value string
	// youth is how long it counts as young.
	youth time.Duration
	// firstUse stands for when it was made, which a fixed token does not say.
	firstUse atomic.Pointer[time.Time]
	accepted atomic.Bool
}

func (c *Client) newToken(value string) *accessToken {
	return &accessToken{value: value, youth: youngDelays * c.retryDelay}
}

func (t *accessToken) use() *accessToken {
	t.firstUse.CompareAndSwap(nil, new(time.Now()))
	return t
}

func (t *accessToken) age() time.Duration {
	if first := t.firstUse.Load(); first != nil {
		return time.Since(*first)
	}
	return 0
}

func (t *accessToken) young() bool { return t.age() < t.youth }

// TokenIsYoung reports whether the token for a repository is so new that GitHub may still refuse it, so that a git
// command which failed to sign in is worth repeating. That lasts about five seconds from its first use, even if the
// API has accepted it, since other servers answer git.
func (c *Client) TokenIsYoung(repo Repo) bool { return c.credentials.young(repo) }

type fixedToken struct {
	only    *accessToken
	charged *meters
}

func (t fixedToken) token(context.Context, Repo) (*accessToken, error) { return t.only.use(), nil }
func (t fixedToken) young(Repo) bool                                   { return t.only.young() }
func (fixedToken) discard(Repo, *accessToken) bool                     { return false }
func (t fixedToken) meters(Repo) *meters                               { return t.charged }

// bearer signs requests with a token, and marks the refusals that its youth may explain.
type bearer struct {
	token *accessToken
	next  http.RoundTripper
}

func (b bearer) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", "Bearer "+b.token.value)
	young, accepted := b.token.young(), b.token.accepted.Load()
	resp, err := b.next.RoundTrip(req)
	if err == nil {
		b.token.accepted.Store(true)
	} else if f, ok := errors.AsType[*failure](err); ok && young {
		// Once a token has worked, a 403 is far more likely to be a missing permission.
		f.youngToken = errors.Is(f, ErrUnauthorized) || errors.Is(f, ErrForbidden) && !accepted && !f.notInPlan
	}
	return resp, err
}
