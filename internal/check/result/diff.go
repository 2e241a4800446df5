package result

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
)

// maxChanges bounds the changes that a result lists.
const maxChanges = 100

// ResponseDiff is the replies that differed between the sides in the visible scenarios, and in variations of their requests.
type ResponseDiff struct {
	// List holds the gravest of Total.
	List  []Change `json:"list,omitempty"`
	Total int      `json:"total,omitempty"`
	// Expected counts those of Total that are expected for a feature.
	Expected int `json:"expected,omitempty"`
	// Review is true if a person has to look at some of them.
	Review bool `json:"review,omitempty"`
}

// Change is one changed reply that no assertion covers.
type Change struct {
	Endpoint string `json:"endpoint"`
	// Field is a path in the body, such as items[*].price; "header NAME" or "cookie NAME"; or "" for the reply as a whole.
	Field string `json:"field"`
	// Kind and Request are empty in a result that was stored before changes had them.
	Kind    diff.Kind `json:"kind"`
	Message string    `json:"message"`
	// Before and After are short excerpts of the baseline's reply and the change's, at the place that differs. One is "" if its reply
	// has nothing there. Both are if the bodies were compared by hashes, or the result was stored before changes had them.
	Before string `json:"before"`
	After  string `json:"after"`
	// Request is a line of shell that sends a request which showed the change.
	Request string `json:"request"`
	// ExpectedFor is the feature whose fulfilled scenarios call the endpoint, if the change is expected for that reason.
	ExpectedFor string `json:"expected_for"`
}

// SeenChange is a change as one scenario saw it.
type SeenChange struct {
	diff.Change
	// File is the scenario's.
	File string
	// ExpectedFor is as in [Change].
	ExpectedFor string
}

// NewResponseDiff lists one change for each endpoint, field and kind, and returns findings for the kinds that need a person,
// unless they are expected. A finding's key covers all that any scenario saw of its change, and the last one's all that is not listed.
func NewResponseDiff(seen []SeenChange, needsPerson func(diff.Kind) bool) (d ResponseDiff, findings []decide.Finding) {
	var distinct []SeenChange
	digests := map[Change][]string{}
	identity := func(c SeenChange) Change {
		return Change{Endpoint: c.Endpoint, Field: c.Field, Kind: c.Kind, ExpectedFor: c.ExpectedFor}
	}
	for _, c := range seen {
		if digests[identity(c)] == nil {
			distinct = append(distinct, c)
		}
		digests[identity(c)] = append(digests[identity(c)], c.Digest)
	}
	slices.SortStableFunc(distinct, func(a, b SeenChange) int {
		return cmp.Or(strings.Compare(a.ExpectedFor, b.ExpectedFor), a.Kind.Compare(b.Kind))
	})
	var unlisted []string
	for i, c := range distinct {
		change := Change{
			Endpoint: c.Endpoint, Field: c.Field, Kind: c.Kind, Message: c.Message, Before: c.Before, After: c.After, Request: c.Request,
			ExpectedFor: c.ExpectedFor,
		}
		if i < maxChanges {
			d.List = append(d.List, change)
		}
		if c.ExpectedFor != "" {
			d.Expected++
			continue
		}
		if !needsPerson(c.Kind) {
			continue
		}
		if found := change.finding(c.File, digestOfSet(digests[identity(c)])); i < maxChanges {
			findings = append(findings, found)
		} else {
			unlisted = append(unlisted, fmt.Sprint(found.Key))
		}
	}
	if len(unlisted) > 0 {
		findings = append(findings, moreChanges(len(unlisted), digestOfSet(unlisted)))
	}
	d.Total, d.Review = len(distinct), len(findings) > 0
	return d, findings
}

func digestOfSet(texts []string) string {
	return decide.Digest(strings.Join(slices.Compact(slices.Sorted(slices.Values(texts))), "\n"))
}

func (c Change) finding(file, digest string) decide.Finding {
	subject := strings.TrimSpace(c.Endpoint + " " + c.Field)
	key := decide.Key{Code: decide.BehaviourChanged, Subject: subject, Kind: string(c.Kind), Digest: digest}
	return decide.Finding{Key: key, Message: c.Endpoint + ": " + c.Message, File: file, Next: stepsByKind[c.Kind]}
}

// stepsByKind has the kinds that no awaiting scenario excuses, so that the usual step would lead nowhere.
var stepsByKind = map[diff.Kind]string{
	diff.Access: "refuse the request as the baseline does; if it is meant to get through, " + decide.AskForReview,
	diff.Crash:  "fix the crash that the request shows",
	diff.Slower: "make the request as fast as it was; if it has to be slower, " + decide.AskForReview,
}

func moreChanges(count int, digest string) decide.Finding {
	key := decide.Key{Code: decide.BehaviourChanged, Digest: digest}
	return decide.Finding{Key: key, Message: fmt.Sprintf("and %d more", count), Count: count}
}

// storedFindings are those of a result that does not list its checks.
func (d ResponseDiff) storedFindings() (findings []decide.Finding) {
	if !d.Review {
		return nil
	}
	for _, c := range d.List {
		findings = append(findings, c.finding("", decide.Digest(c.Message)))
	}
	if more := d.Total - len(d.List); more > 0 {
		findings = append(findings, moreChanges(more, ""))
	}
	return findings
}
