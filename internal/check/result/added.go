package result

// AddedCheck is the name of the check that fills [Result.Added].
const AddedCheck = "new_scenarios"

// AddedScenario is a visible scenario that the change adds, under new_scenarios = "allow".
type AddedScenario struct {
	File string `json:"file"`
	// Admitted is true if adding it is no governance change. Problem says why not, if it is not.
	Admitted bool   `json:"admitted"`
	Problem  string `json:"problem,omitempty"`
}

// Admitted returns the paths of the added scenarios that need no person.
func (r Result) Admitted() map[string]bool {
	paths := map[string]bool{}
	for _, s := range r.Added {
		paths[s.File] = s.Admitted
	}
	return paths
}
