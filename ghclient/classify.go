package ghclient

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

// classifyHTTP explains a reply whose status is not a success.
func classifyHTTP(resp *http.Response, body []byte) *failure {
	said := restMessage(body)
	status := resp.StatusCode
	message := fmt.Sprintf("GitHub returned %d: %s", status, oneLine(cmp.Or(said, http.StatusText(status))))
	switch {
	case status == http.StatusTooManyRequests, status == http.StatusForbidden && isRateLimit(resp.Header, said):
		return rateLimited(resp.Header, message)
	case status == http.StatusUnauthorized:
		return &failure{kind: ErrUnauthorized, message: message,
			hint: "check that the token is current and belongs to this GitHub host"}
	case status == http.StatusForbidden && stacked.MatchString(said):
		return refusal(said, message)
	case status == http.StatusForbidden && strings.HasPrefix(said, "Upgrade to GitHub "):
		return &failure{kind: ErrForbidden, message: message, notInPlan: true,
			hint: "upgrade the owner's plan, or make the repository public"}
	case status == http.StatusForbidden:
		return &failure{kind: ErrForbidden, message: message}
	case status == http.StatusNotFound && said == "":
		// GitHub's API always explains itself in JSON, so something else answered.
		return &failure{kind: ErrNotFound, message: message, hint: addressHint}
	case status == http.StatusNotFound, strings.HasPrefix(said, "No commit found for SHA"):
		return &failure{kind: ErrNotFound, message: message}
	case status == http.StatusBadGateway, status == http.StatusGatewayTimeout:
		return timedOut(message)
	case status == http.StatusRequestTimeout, status >= 500 && status != http.StatusNotImplemented:
		return unavailable(message)
	}
	return refusal(said, message)
}

// restMessage joins an error's message and its details, which come as objects, as strings or as one string.
func restMessage(body []byte) string {
	var reply struct {
		Message string
		Errors  json.RawMessage
	}
	if json.Unmarshal(body, &reply) != nil {
		return ""
	}
	var details []json.RawMessage
	if json.Unmarshal(reply.Errors, &details) != nil {
		details = []json.RawMessage{reply.Errors}
	}
	message := reply.Message
	for _, raw := range details {
		var text string
		var detail struct{ Field, Code, Message string }
		if json.Unmarshal(raw, &text) != nil && json.Unmarshal(raw, &detail) == nil {
			text = cmp.Or(detail.Message, detail.Field+" "+detail.Code)
		}
		if text != "" {
			message += ": " + text
		}
	}
	return message
}

// classifyGraphQL finds the failure inside a 200, if there is one. Data that comes with an error is not used.
func classifyGraphQL(header http.Header, body []byte) *failure {
	var reply struct {
		Data   *struct{}
		Errors []struct{ Type, Message string }
	}
	if json.Unmarshal(body, &reply) != nil || (len(reply.Errors) == 0 && reply.Data == nil) {
		return incomplete()
	}
	if len(reply.Errors) == 0 {
		return nil
	}
	first := reply.Errors[0]
	message := "GitHub answered: " + oneLine(first.Message)
	if stacked.MatchString(first.Message) {
		return refusal(first.Message, message)
	}
	switch first.Type {
	case "NOT_FOUND":
		return &failure{kind: ErrNotFound, message: message}
	case "FORBIDDEN", "INSUFFICIENT_SCOPES":
		return &failure{kind: ErrForbidden, message: message}
	case "RATE_LIMITED", "RATE_LIMIT":
		return rateLimited(header, message)
	case "INTERNAL":
		return timedOut(message)
	case "SERVICE_UNAVAILABLE":
		return unavailable(message)
	}
	// A query that times out on GitHub's side has no type.
	if strings.HasPrefix(first.Message, "Something went wrong") {
		return timedOut(message)
	}
	return refusal(first.Message, message)
}

// refusals are the wordings seen from GitHub, which promises none of them. The first match wins.
var refusals = []struct {
	wording *lazyregexp.Regexp
	kind    error
	hint    string
}{
	{lazyregexp.New(`^Head branch was modified|expected head oid does not match`), ErrHeadMoved,
		"the new head needs its own verdict"},
	{lazyregexp.New(`^Base branch was modified`), ErrBaseMoved, "try again on the new base"},
	{lazyregexp.New(`^Head branch is out of date`), ErrBehind, "update the branch from its base"},
	{stacked, ErrStacked, "merge the stack by hand, or take the pull request out of it"},
	{lazyregexp.New(`(?i)^(pull request )*mergeability check has not yet completed`), ErrNotReady, "try again shortly"},
	{lazyregexp.New(`^No merge queue found`), ErrNoQueue, noQueueHint},
	{lazyregexp.New(`maximum number of statuses`), ErrStatusCap, "push a new commit"},
	{lazyregexp.New(`(?i)required status check.*\b(failing|errored|cancell?ed)\b`), ErrChecksFailing,
		"fix or re-run the failing check"},
	{lazyregexp.New(`(?i)required status check.*\b(expected|in progress|pending|queued)\b`), ErrChecksPending,
		"wait for the required checks"},
}

var stacked = lazyregexp.New(`(?i)^(pull request )?(merging stacked PRs|this pull request is part of a stack)`)

const noQueueHint = "add a merge queue rule to the branch, or merge directly"

// quoted matches the names that GitHub repeats in a refusal. Users choose them, so they must not sway its kind.
var quoted = lazyregexp.New(`"[^"]*"`)

func refusal(said, message string) *failure {
	said = quoted.ReplaceAllString(said, `""`)
	for _, r := range refusals {
		if r.wording.MatchString(said) {
			return &failure{kind: r.kind, message: message, hint: r.hint}
		}
	}
	return &failure{kind: ErrRefused, message: message}
}

// oneLine keeps GitHub's words, which may quote a pull request, to one short line.
func oneLine(text string) string {
	return fmt.Sprintf("%.400s", strings.Join(strings.Fields(text), " "))
}
