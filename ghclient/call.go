package ghclient

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// operation describes a call, for its credentials and its errors.
type operation struct {
	repo Repo
	// global is true for a call about no repository, which as an App brings its own credentials.
	global bool
	// invalid is why the call must not be made, or nil.
	invalid error
	// what opens the error message.
	what string
	// needs names the permissions, as a workflow file spells them.
	needs string
	// mayBeHidden says that a 403 or a 404 is an ordinary answer, which is no reason for a new token.
	mayBeHidden bool
}

// call runs attempt until it succeeds, gets a definite answer or uses up the retry policy.
func (c *Client) call(ctx context.Context, op operation, attempt func(session) error) error {
	if op.invalid != nil {
		return op.invalid
	}
	if !op.global && !op.repo.valid() {
		return badRepo(op.repo.String())
	}
	pauses := backoff.ExponentialBackOff{
		InitialInterval: c.retryDelay, RandomizationFactor: 0.5, Multiplier: 2, MaxInterval: 30 * time.Second,
	}
	attemptsLeft, limitWaitLeft, mayRenew := c.attempts, c.maxLimitWait, true
	for {
		renewable, err := c.try(ctx, op, attempt)
		if err == nil {
			return nil
		}
		f, classified := errors.AsType[*failure](err)
		var pause time.Duration
		switch {
		case ctx.Err() != nil:
			return fmt.Errorf("%s: %w", op.what, context.Cause(ctx))
		case !classified:
			return fmt.Errorf("%s: %w", op.what, err)
		case f.youngToken:
			// A new token would only start the wait again.
			pause, mayRenew = youngPauseDelays*c.retryDelay, false
		case errors.Is(f, ErrUnauthorized) && renewable && mayRenew:
			mayRenew = false
		case errors.Is(f, ErrRateLimited) && f.wait <= limitWaitLeft:
			pause = f.wait
			limitWaitLeft -= pause
		case (errors.Is(f, ErrUnavailable) || errors.Is(f, ErrNotReady)) && attemptsLeft > 1:
			pause = pauses.NextBackOff()
			attemptsLeft--
		default:
			return op.explain(f)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return fmt.Errorf("%s: %w", op.what, context.Cause(ctx))
		}
	}
}

// get is [Client.call] for an attempt that has a result. With an error, the result is zero.
func get[T any](ctx context.Context, c *Client, op operation, attempt func(session) (T, error)) (result T, _ error) {
	err := c.call(ctx, op, func(s session) error {
		got, err := attempt(s)
		if err == nil {
			result = got
		}
		return err
	})
	return result, err
}

// try makes one attempt, and reports whether the next one would get a different token.
func (c *Client) try(ctx context.Context, op operation, attempt func(session) error) (renewable bool, err error) {
	token, err := c.credentials.token(ctx, op.repo)
	if err != nil {
		return false, err
	}
	s, err := c.newSession(token, c.credentials.meters(op.repo))
	if err != nil {
		return false, err
	}
	err = attempt(s)
	if f, ok := errors.AsType[*failure](err); ok && op.outdates(token, f) {
		renewable = c.credentials.discard(op.repo, token)
	}
	return renewable, err
}

// outdates reports whether a new token might do better. One keeps the permissions and the repository that it was made with.
func (op operation) outdates(token *accessToken, f *failure) bool {
	switch {
	case f.youngToken:
		return false
	case errors.Is(f, ErrUnauthorized):
		return true
	case op.mayBeHidden || f.notInPlan:
		return false
	case errors.Is(f, ErrForbidden):
		// Each new token's first 403 is waited out, so a lasting one gets a new token only about once a minute.
		return token.age() > 10*token.youth
	}
	return errors.Is(f, ErrNotFound)
}

func (op operation) explain(f *failure) error {
	explained := *f
	explained.message = op.what + ": " + f.message
	switch {
	case f.hint != "" || op.needs == "":
	case errors.Is(f, ErrForbidden):
		explained.hint = fmt.Sprintf("give the token %s on %s", op.needs, op.repo)
	case errors.Is(f, ErrNotFound):
		explained.hint = fmt.Sprintf("check that it exists, and that the token has %s on %s", op.needs, op.repo)
	}
	return &explained
}

// The permissions that operations need.
const (
	needMetadata      = `"metadata: read"`
	needReadPulls     = `"pull-requests: read" and "contents: read"`
	needWritePulls    = `"pull-requests: write"`
	needReadStatuses  = `"statuses: read"`
	needWriteStatuses = `"statuses: write"`
	needReadChecks    = `"checks: read"`
	needMerge         = `"contents: write" and "pull-requests: write"`
	needDequeue       = needMerge + ` (an App may also need "merge_queues: write")`
)
