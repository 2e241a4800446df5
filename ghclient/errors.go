package ghclient

import (
	"errors"
	"time"
)

// The kinds of failure, for [errors.Is]. An error matches at most one. Bad arguments and a cancelled context match none.
var (
	// ErrNotFound means that the thing does not exist, or that the token cannot see it.
	ErrNotFound = errors.New("not found")
	// ErrUnauthorized means that the credentials are missing, wrong or expired.
	ErrUnauthorized = errors.New("unauthorised")
	// ErrForbidden means that the token lacks a permission, which the hint names.
	ErrForbidden = errors.New("forbidden")
	// ErrRateLimited means that a rate limit outlasts [Options.MaxRateLimitWait].
	ErrRateLimited = errors.New("rate limited")
	// ErrUnavailable means that no attempt got a usable reply. A write may have been applied all the same.
	ErrUnavailable = errors.New("unavailable")
	// ErrHeadMoved means that the pull request's head is no longer the commit that was named.
	ErrHeadMoved = errors.New("head moved")
	// ErrBaseMoved means that the base branch changed while GitHub was merging.
	ErrBaseMoved = errors.New("base moved")
	// ErrBehind means that GitHub calls the head out of date. Rulesets do not say so, and give [ErrChecksPending]
	// instead: [Client.MergeState] tells the two apart.
	ErrBehind = errors.New("behind its base")
	// ErrStacked means that the pull request is part of a stack, which GitHub merges only with those below it.
	ErrStacked = errors.New("stacked")
	// ErrNotReady means that GitHub had still not worked out, at the last attempt, whether the pull request can merge.
	ErrNotReady = errors.New("mergeability not known yet")
	// ErrChecksPending means that required checks have not finished, and none has failed.
	ErrChecksPending = errors.New("checks pending")
	// ErrChecksFailing means that a required check has failed.
	ErrChecksFailing = errors.New("checks failing")
	// ErrNoQueue means that the branch has no merge queue.
	ErrNoQueue = errors.New("no merge queue")
	// ErrStatusCap means that the commit already has [StatusCap] statuses under the context.
	ErrStatusCap = errors.New("status cap reached")
	// ErrRefused is every other no: a conflict, a draft, a missing review, or wording that this package does not know.
	ErrRefused = errors.New("refused")
)

// failure is a classified error.
type failure struct {
	kind    error // one of the Err values, or nil
	message string
	hint    string
	wait    time.Duration // how long a rate limit lasts
	// notInPlan marks a feature that the repository's plan lacks, so that no token would help.
	notInPlan bool
	// youngToken marks a refusal that may pass once the token has reached all of GitHub's servers.
	youngToken bool
	// timedOut marks a request that may have asked for too much at once.
	timedOut bool
	// tooLarge marks one that did.
	tooLarge bool
}

func (f *failure) Error() string { return f.message }
func (f *failure) Unwrap() error { return f.kind }

// Hint returns the next step, if there is one.
func (f *failure) Hint() string { return f.hint }

func unavailable(message string) *failure {
	return &failure{
		kind:    ErrUnavailable,
		message: message,
		hint:    "check the API address and GitHub's status page, then try again",
	}
}

func timedOut(message string) *failure {
	f := unavailable(message)
	f.timedOut = true
	return f
}

// incomplete is a reply that reports success and lacks what was asked for.
func incomplete() *failure { return unavailable("GitHub's reply is incomplete") }

// confirm returns a request's error or, if it has none, refuses a reply that is not complete.
func confirm(err error, complete bool) error {
	if err == nil && !complete {
		return incomplete()
	}
	return err
}
