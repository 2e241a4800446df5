package result

// Exploration is how far the scenarios' requests were varied. What that found is in [Result.Diff].
type Exploration struct {
	// Scenarios counts those that could be replayed, and Variations the varied requests that both sides got.
	Scenarios  int `json:"scenarios"`
	Variations int `json:"variations"`
	// OutOfTime is true if there was more to try.
	OutOfTime bool `json:"out_of_time"`
}
