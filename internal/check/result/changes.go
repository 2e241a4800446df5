package result

import "slices"

// maxChanges bounds the changes that a result lists.
const maxChanges = 100

// Changes is what the response diff found in the visible scenarios.
type Changes struct {
	// List holds the first of Total.
	List  []Change `json:"list,omitempty"`
	Total int      `json:"total,omitempty"`
	// Review is true if the team has asked for a person to look at them.
	Review bool `json:"review,omitempty"`
}

// Change is one changed reply that no assertion covers.
type Change struct {
	Endpoint string `json:"endpoint"`
	// Field is a path in the body, such as items[*].price, or "" for the reply as a whole.
	Field   string `json:"field"`
	Message string `json:"message"`
}

// Add lists a change, unless one of the same field is listed already.
func (c *Changes) Add(change Change) {
	if c.Has(change) {
		return
	}
	if c.Total++; len(c.List) < maxChanges {
		c.List = append(c.List, change)
	}
}

// Has reports whether a change of the same endpoint and field is listed.
func (c Changes) Has(change Change) bool {
	return slices.ContainsFunc(c.List, func(listed Change) bool { return listed.Endpoint == change.Endpoint && listed.Field == change.Field })
}

// Preview is how a change's own config and scenarios fare. It is for the reviewer, and counts for nothing.
type Preview struct {
	// Config is "valid" or what is wrong with it, if the change edits the config.
	Config    string      `json:"config,omitempty"`
	Scenarios []Previewed `json:"scenarios,omitempty"`
	// Problem says why not all the new and edited scenarios ran, if they did not.
	Problem string `json:"problem,omitempty"`
}

// Previewed is one run of a new or edited scenario, on the change.
type Previewed struct {
	ID      string `json:"id"`
	Passed  bool   `json:"passed"`
	Failure string `json:"failure,omitempty"`
}
