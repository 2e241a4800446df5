package result

// MutationCheck is the name of the check that fills [Result.Mutation].
const MutationCheck = "mutation"

// Mutation is how far the checks would notice faults in the changed lines.
type Mutation struct {
	// Mutants is how many faults were tried.
	Mutants int `json:"mutants"`
	// Hunks counts the runs of changed lines, and the bodies that they add, which ran and can take a fault.
	// A fault was noticed in each of CheckedHunks, and there was no fault or no time left for UnreachedHunks.
	Hunks          int `json:"hunks"`
	CheckedHunks   int `json:"checked_hunks"`
	UnreachedHunks int `json:"unreached_hunks"`
	// Unnoticed has a fault for each other hunk. It is never nil, and may be cut.
	Unnoticed []Fault `json:"unnoticed"`
}

// Fault is a change to one line.
type Fault struct {
	Lines
	// Diff is the line after "- " and, unless it was dropped, what it became on a second line, after "+ ".
	Diff string `json:"diff"`
}
