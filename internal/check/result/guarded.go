package result

// Guarded is the changed files that need a person whatever the checks show. It comes from the paths, and from no eval.
type Guarded struct {
	// Governance lists those that control the gate. Sealed counts the sealed ones apart, as a holdout's name is hidden.
	Governance []string `json:"governance,omitempty"`
	Sealed     int      `json:"sealed,omitempty"`
	// NeverAuto lists those with a tag of never_auto. It is empty if it cannot say all, as when a label has such a tag too.
	NeverAuto []string `json:"never_auto,omitempty"`
}
