package vary

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
)

// formToken matches the names that frameworks give the token against cross-site request forgery.
var formToken = lazyregexp.New(`(?i)[cx]srf|^authenticity_token$|^_token$|RequestVerificationToken`)

func (p Place) isFormToken() bool {
	return (p.Part == Field || p.Part == Header) && formToken.MatchString(p.Label())
}

func formTokens(r diff.Request) []Slot {
	return slices.DeleteFunc(slotsOf(r), func(s Slot) bool { return !s.isFormToken() })
}

// HasFormToken reports whether a field or a header has a token against cross-site request forgery.
func HasFormToken(r diff.Request) bool { return len(formTokens(r)) > 0 }

// WithoutFormToken returns a copy of the request that has no such token.
func WithoutFormToken(r diff.Request) diff.Request {
	r.Header = r.Header.Clone()
	for _, slot := range formTokens(r) {
		r = Edit{Place: slot.Place}.Apply(r)
	}
	return r
}

// WithFormTokenOf returns the request with another's token in the place of its own, if both have one.
func WithFormTokenOf(r, donor diff.Request) diff.Request {
	donated := formTokens(donor)
	if len(donated) == 0 {
		return r
	}
	token := donated[0].Text
	if donated[0].Typed {
		plain, _ := jsontext.AppendUnquote(nil, token) // what is no string is no token
		token = string(plain)
	} else if donated[0].Part == Field && isForm(donor) {
		token = unescaped(token)
	}
	for _, slot := range formTokens(r) {
		if slot.Part == Field {
			r = Edit{slot.Place, Text(token)}.Apply(r)
		}
	}
	return r
}
