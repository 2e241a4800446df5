// Package diff finds what a change answers differently from its baseline to the same requests. Whatever varies between the
// baseline's own replies is noise, and a difference counts once it has shown too often to be chance.
//
// [Append] collects a run's exchanges, and [Comparer.Weigh] compares the runs.
package diff

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

// Kind says what a change means to the service's clients.
type Kind string

// The kinds of change.
const (
	// Additive leaves all that was there as it was.
	Additive Kind = "additive"
	// Access is a request that was refused for its credentials, and now succeeds or makes a new or changed call.
	Access Kind = "access"
	// Crash is a 5xx, a hang or a dropped connection on the change alone.
	Crash Kind = "crash"
	// Slower is at least twice as slow, and by 100 ms.
	Slower Kind = "slower"
	// Breaking is anything else.
	Breaking Kind = "breaking"
)

// Compare orders kinds as a list shows them, the gravest first.
func (k Kind) Compare(other Kind) int {
	order := []Kind{Access, Crash, Breaking, Slower, Additive}
	return cmp.Compare(slices.Index(order, k), slices.Index(order, other))
}

// Change is one difference. Its text comes from the service.
type Change struct {
	Endpoint string `json:"endpoint"`
	// Field is a path in the body, such as items[*].price; "header NAME" or "cookie NAME"; or "" for the reply as a whole.
	// For a call to a stub it is as in "call payments POST /charges", and then any such part of that call.
	Field   string `json:"field"`
	Kind    Kind   `json:"kind"`
	Message string `json:"message"`
	// Before and After are short excerpts of the baseline's reply and the change's, at the place that differs. One is "" if its reply
	// has nothing there. Both are if the bodies were compared by hashes.
	Before string `json:"before"`
	After  string `json:"after"`
	// Request is a command that sends one of the requests which showed it.
	Request string `json:"request"`
	// Digest tells it from other changes of the field. Unlike the message, it holds nothing that varies by chance.
	Digest string `json:"digest"`
}

// statusOpening starts the message of a changed status.
const statusOpening = "the status "

// IsStatus reports whether it is about the status, or the lack of a reply.
func (c Change) IsStatus() bool { return c.Field == "" && strings.HasPrefix(c.Message, statusOpening) }

var oneWord = lazyregexp.New(` was \S+(, \S+)*,?…?, is now \S+(, \S+)*,? ?…?$`)

// IsOneWord reports whether it is about a field's values that are each one word, so that noise there would mask all of them.
func (c Change) IsOneWord() bool { return c.Field != "" && oneWord.MatchString(c.Message) }

// maxChanges bounds the changes of one scenario.
const maxChanges = 100

// moreEnding ends the message of a change that stands for others too, which may be of any endpoint.
const moreEnding = " more changes in this scenario"

// bounded puts the gravest changes first, drops repeats, and lets the last change stand for all that do not fit.
func bounded(found []Change) (changes []Change) {
	slices.SortStableFunc(found, func(a, b Change) int { return a.Kind.Compare(b.Kind) })
	seen := map[Change]bool{}
	for _, c := range found {
		if key := (Change{Endpoint: c.Endpoint, Field: c.Field, Kind: c.Kind, Digest: c.Digest}); !seen[key] {
			seen[key], changes = true, append(changes, c)
		}
	}
	if len(changes) <= maxChanges {
		return changes
	}
	rest := changes[maxChanges-1:]
	var parts []string
	for _, c := range rest {
		if c.Kind != Additive || rest[0].Kind == Additive {
			parts = append(parts, c.Endpoint, c.Field, string(c.Kind), c.Digest)
		}
	}
	rest[0].Message += fmt.Sprintf("; and %d%s", len(rest)-1, moreEnding)
	rest[0].Digest = digest(parts...)
	return changes[:maxChanges]
}

func digest(parts ...string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}
