package explore

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/vary"
)

// maxDonors bounds the other users whose credentials a request is tried with.
const maxDonors = 4

// donorsAmong returns a step of each user. One who is only ever refused comes last, and only with credentials that the run
// has made, as fixed ones are then likely to be wrong on purpose.
func donorsAmong(steps []*step) (donors []*step) {
	isMadeInRun := func(s *step) bool { return s.user != fmt.Sprint(credentialsOf(s.request)) }
	for _, suits := range []func(*step) bool{(*step).Succeeded, isMadeInRun} {
		for _, s := range steps {
			// Once the sides have parted, a login may be good on the change alone.
			lends := s.user != "" && suits(s) && !slices.ContainsFunc(s.script.steps[:s.index+1], (*step).sidesPart)
			if lends && !slices.ContainsFunc(donors, func(d *step) bool { return d.user == s.user }) {
				donors = append(donors, s)
			}
		}
	}
	return donors[:min(len(donors), maxDonors)]
}

func credentialsOf(r diff.Request) http.Header {
	credentials := http.Header{}
	for name, values := range r.Header {
		if vary.IsCredential(name) {
			credentials[name] = values
		}
	}
	return credentials
}

// userOf names who sends a step, given two runs: by the credentials if they are fixed, and else by the request that got them.
// Users that each run makes up are all one, since any other run has another.
func userOf(first, last *pass, index int) string {
	const madeUp = "made up"
	credentials := credentialsOf(first.requests[index])
	if len(credentials) == 0 {
		return ""
	}
	otherRuns := fmt.Sprint(credentialsOf(last.requests[index]))
	if fmt.Sprint(credentials) == otherRuns {
		return otherRuns
	}
	at := issuer(first.own[:index], credentials, otherRuns)
	if at < 0 {
		return madeUp
	}
	login, again := vary.WithoutFormToken(first.requests[at]), vary.WithoutFormToken(last.requests[at])
	switch {
	case login.Header["Cookie"] != nil && !signsIn(login):
		return userOf(first, last, at) // the same session has only been given a new cookie or form
	case login.Target != again.Target || string(login.Body) != string(again.Body):
		return madeUp
	}
	login.Header.Del("Cookie")
	return fmt.Sprint(login.Target, login.Header, string(login.Body))
}

// issuer returns the index of the reply that gave the newest token in some credentials, or -1. What another run's have too is no token.
func issuer(earlier []diff.Exchange, credentials http.Header, otherRuns string) int {
	const shortestToken = 8
	replies := make([]string, len(earlier))
	for i, e := range earlier {
		replies[i] = fmt.Sprint(e.Reply.Header, e.Reply.Redirects, string(e.Reply.Body))
	}
	newest := -1
	for _, values := range credentials {
		for token := range strings.FieldsFuncSeq(values[0], func(r rune) bool { return strings.ContainsRune(" ;=", r) }) {
			if len(token) >= shortestToken && !strings.Contains(otherRuns, token) {
				newest = max(newest, slices.IndexFunc(replies, func(reply string) bool { return strings.Contains(reply, token) }))
			}
		}
	}
	return newest
}

var signInWords = lazyregexp.New(`(?i)passw|log[-_]?[io]n|sign[-_]?(in|up)|register|session|auth(\b|enticate|orize)|token`)

// signsIn guesses from its path and its fields' names whether a request may change who a session is.
func signsIn(r diff.Request) bool {
	return signInWords.MatchString(r.Target) || slices.ContainsFunc(vary.Slots(r, strings.Clone), func(s vary.Slot) bool {
		return s.Part == vary.Field && signInWords.MatchString(s.Label())
	})
}

// lendingTo returns the step of the same user whose credentials suit another. A form is refused with the cookies of one session and
// the token of another, so for one that has a token it is a step that has one too, and if possible one that was accepted.
func (s *step) lendingTo(borrower *step) *step {
	if !vary.HasFormToken(borrower.request) {
		return s
	}
	forms := slices.DeleteFunc(slices.Clone(s.script.steps[s.index:]), func(later *step) bool {
		return later.user != s.user || !vary.HasFormToken(later.request) ||
			slices.ContainsFunc(s.script.steps[:later.index], (*step).sidesPart)
	})
	if len(forms) == 0 {
		return s
	}
	return forms[max(slices.IndexFunc(forms, (*step).Succeeded), 0)]
}
