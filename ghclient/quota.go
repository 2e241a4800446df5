package ghclient

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Quota is what GitHub last said of an hourly limit that has not yet been reset. REST counts calls, and GraphQL points.
type Quota struct {
	// Limit is 0 if GitHub has only refused a call, and not said.
	Limit, Remaining int
	ResetIn          time.Duration
}

// Quotas returns those of the credentials for a repository, which all of an installation's repositories share.
// There are none before the first call, or where GitHub sets no limit.
func (c *Client) Quotas(repo Repo) (known []Quota) {
	m := c.credentials.meters(repo)
	for _, one := range []*meter{&m.rest, &m.graphQL} {
		if quota, current := one.read(c.wire.clock.local()); current {
			known = append(known, quota)
		}
	}
	return known
}

// LearnQuotas asks what is left of the REST quota, if only GraphQL has shown that there are limits. The question is free.
// Without an answer, the first REST call tells.
func (c *Client) LearnQuotas(ctx context.Context, repo Repo) {
	m, now := c.credentials.meters(repo), c.wire.clock.local()
	_, known := m.rest.read(now)
	if _, limited := m.graphQL.read(now); limited && !known {
		_ = c.call(ctx, operation{repo: repo, mayBeHidden: true}, func(s session) error {
			_, _, err := s.rest.RateLimit.Get(ctx)
			return err
		})
	}
}

// Afford gives [ErrRateLimited] if either quota is known to have fewer calls left.
func (c *Client) Afford(repo Repo, calls int) error {
	for _, quota := range c.Quotas(repo) {
		if quota.Remaining < calls {
			why := fmt.Sprintf("it takes up to %d calls, and the token's quota has %d left", calls, quota.Remaining)
			return limitedFor(quota.ResetIn, why)
		}
	}
	return nil
}

// meters follow the two quotas of one token or installation.
type meters struct{ rest, graphQL meter }

type meter struct {
	mu               sync.Mutex
	limit, remaining int
	// resetAt is by the local clock.
	resetAt time.Time
}

func (m *meter) read(now time.Time) (_ Quota, current bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return Quota{Limit: m.limit, Remaining: m.remaining, ResetIn: m.resetAt.Sub(now)}, now.Before(m.resetAt)
}

// refusal is what GitHub would answer now, or nil. It may ban a client that goes on calling past a limit.
func (m *meter) refusal(now time.Time) *failure {
	if quota, current := m.read(now); current && quota.Remaining == 0 {
		return limitedFor(quota.ResetIn, "the token has reached GitHub's rate limit")
	}
	return nil
}

// observe learns from the headers of a success.
func (m *meter) observe(header http.Header, now time.Time) {
	limit, limitErr := strconv.Atoi(header.Get("X-Ratelimit-Limit"))
	remaining, remainingErr := strconv.Atoi(header.Get("X-Ratelimit-Remaining"))
	if wait, stated := untilReset(header); stated && limitErr == nil && remainingErr == nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.limit, m.remaining, m.resetAt = limit, remaining, now.Add(wait)
	}
}

// exhaust notes a refusal that lasts until the given time.
func (m *meter) exhaust(until time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.remaining, m.resetAt = 0, until
}

// untilReset reads how long a quota's hour has left. The reset is by GitHub's clock, which the same reply gives.
func untilReset(header http.Header) (_ time.Duration, stated bool) {
	reset, err := strconv.ParseInt(header.Get("X-Ratelimit-Reset"), 10, 64)
	now, dateErr := http.ParseTime(header.Get("Date"))
	if dateErr != nil {
		now = time.Now()
	}
	return time.Unix(reset, 0).Sub(now), err == nil
}

func isRateLimit(header http.Header, said string) bool {
	return header.Get("Retry-After") != "" || header.Get("X-Ratelimit-Remaining") == "0" || strings.Contains(said, "rate limit")
}

// rateLimited reads the wait in the order that GitHub prescribes: Retry-After, the quota's reset, or a minute.
func rateLimited(header http.Header, message string) *failure {
	wait := time.Minute
	if seconds, err := strconv.ParseUint(header.Get("Retry-After"), 10, 32); err == nil {
		wait = time.Duration(seconds) * time.Second
	} else if reset, stated := untilReset(header); stated && header.Get("X-Ratelimit-Remaining") == "0" {
		wait = reset
	}
	return limitedFor(wait, message)
}

func limitedFor(wait time.Duration, message string) *failure {
	// The floor keeps a reset that is already due from turning the wait into a busy loop.
	wait = max(wait, time.Second)
	return &failure{kind: ErrRateLimited, message: message, wait: wait,
		hint: fmt.Sprintf("try again in %s, when the rate limit lifts", wait.Round(time.Second))}
}

// metered keeps the meters up to date, and sends nothing that they say GitHub would refuse.
type metered struct {
	meters *meters
	next   *wire
}

func (t metered) RoundTrip(req *http.Request) (*http.Response, error) {
	m, now := &t.meters.rest, t.next.clock.local
	if t.next.isGraphQL(req) {
		m = &t.meters.graphQL
	}
	if f := m.refusal(now()); f != nil {
		return nil, f
	}
	resp, err := t.next.RoundTrip(req)
	if err == nil {
		m.observe(resp.Header, now())
	} else if f, ok := errors.AsType[*failure](err); ok && errors.Is(f, ErrRateLimited) {
		m.exhaust(now().Add(f.wait))
	}
	return resp, err
}
