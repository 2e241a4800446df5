package check

// Features is what the visible scenarios say about features, as far as the hidden ones depend on it.
type Features struct {
	// Built holds the names of those whose visible scenarios the change all fulfils.
	Built []string
	// Replaced says, by their ids, which scenarios may fail.
	Replaced map[string]Replacement
}

// Replacement is why a scenario may fail.
type Replacement struct {
	// By is the id of the scenario that says so.
	By string
	// Now is true if this change fulfils that scenario. If an earlier one did, only what it left failing may fail.
	Now bool
}
