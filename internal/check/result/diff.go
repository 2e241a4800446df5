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

	// files gives the scenario that saw each listed change, and unlisted is a digest of the others. Only findings keep them.
	files    map[Change]string
	unlisted string
}

// Change is one changed reply that no assertion covers.
type Change struct {
	Endpoint string `json:"endpoint"`
	// Field is a path in the body, such as items[*].price, or "" for the reply as a whole.
	Field   string `json:"field"`
	Message string `json:"message"`
}

func (c Change) subject() string { return strings.TrimSpace(c.Endpoint + " " + c.Field) }

// Add lists a change that a scenario's file saw, unless one of the same field is listed already.
func (d *ResponseDiff) Add(change Change, file string) {
	if slices.ContainsFunc(d.List, func(listed Change) bool { return listed.Endpoint == change.Endpoint && listed.Field == change.Field }) {
		return
	}
	d.Total++
	if len(d.List) == maxChanges {
		d.unlisted = decide.Digest(d.unlisted + change.subject() + change.Message)
		return
	}
	if d.files == nil {
		d.files = map[Change]string{}
	}
	d.List, d.files[change] = append(d.List, change), file
}

// Findings returns the changes that need a person. A message shows only values that
// were the same in every run, so the same change has the same digest in any eval.
func (d ResponseDiff) Findings() (findings []decide.Finding) {
	if !d.Review {
		return nil
	}
	for _, c := range d.List {
		key := decide.Key{Code: decide.BehaviourChanged, Subject: c.subject(), Digest: decide.Digest(c.Message)}
		findings = append(findings, decide.Finding{Key: key, Message: c.Endpoint + ": " + c.Message, File: d.files[c]})
	}
	if more := d.Total - len(d.List); more > 0 {
		key := decide.Key{Code: decide.BehaviourChanged, Digest: d.unlisted}
		findings = append(findings, decide.Finding{Key: key, Message: fmt.Sprintf("and %d more", more), Count: more})
	}
	return findings
}
