package result

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
)

// maxChanges bounds the changes that a result lists.
const maxChanges = 100

// ResponseDiff is the replies that differed between the sides in the visible scenarios.
type ResponseDiff struct {
	// List holds the first of Total.
	List  []Change `json:"list,omitempty"`
	Total int      `json:"total,omitempty"`
	// Review is true if the team has asked for a person to look at them.
	Review bool `json:"review,omitempty"`

	// seen has the findings of a diff that is being made, by their place in List. A stored one has them in its checks.
	seen []decide.Finding
	// unlisted is a digest of the changes beyond the list.
	unlisted string
}

// Change is one changed reply that no assertion covers.
type Change struct {
	Endpoint string `json:"endpoint"`
	// Field is a path in the body, such as items[*].price, or "" for the reply as a whole.
	Field   string `json:"field"`
	Message string `json:"message"`
}

// finding is keyed by the whole message, unless that varies by chance.
func (c Change) finding(file string, varies bool) decide.Finding {
	key := decide.Key{Code: decide.BehaviourChanged, Subject: strings.TrimSpace(c.Endpoint + " " + c.Field)}
	if !varies {
		key.Digest = decide.Digest(c.Message)
	}
	return decide.Finding{Key: key, Message: c.Endpoint + ": " + c.Message, File: file}
}

// Add lists a change that a scenario's file saw, unless one of the same field is listed already.
func (d *ResponseDiff) Add(change Change, file string, varies bool) {
	if slices.ContainsFunc(d.List, func(listed Change) bool { return listed.Endpoint == change.Endpoint && listed.Field == change.Field }) {
		return
	}
	d.Total++
	if found := change.finding(file, varies); len(d.List) < maxChanges {
		d.List, d.seen = append(d.List, change), append(d.seen, found)
	} else {
		d.unlisted = decide.Digest(d.unlisted + found.Subject + found.Digest)
	}
}

// Findings returns the changes that need a person.
func (d ResponseDiff) Findings() []decide.Finding {
	if !d.Review {
		return nil
	}
	findings := slices.Clone(d.seen)
	for _, stored := range d.List[len(d.seen):] {
		findings = append(findings, stored.finding("", false))
	}
	if more := d.Total - len(d.List); more > 0 {
		key := decide.Key{Code: decide.BehaviourChanged, Digest: d.unlisted}
		findings = append(findings, decide.Finding{Key: key, Message: fmt.Sprintf("and %d more", more), Count: more})
	}
	return findings
}
