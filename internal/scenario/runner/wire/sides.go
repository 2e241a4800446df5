package wire

import "time"

// Inspection asks whether a side's service is still up.
type Inspection struct {
	Side int `json:"side"`
	// Scenario is the one that was running, or "" once they all have run.
	Scenario string `json:"scenario,omitempty"`
	// Patience is how long to wait for an exit that may be on its way.
	Patience time.Duration `json:"patience,omitempty"`
	// Disconnected and ServerError are those of the run that gave cause to ask.
	Disconnected bool `json:"disconnected,omitempty"`
	ServerError  bool `json:"server_error,omitempty"`
	// OnlyOutput asks for no more than a look at what the service has printed.
	OnlyOutput bool `json:"only_output,omitempty"`
}

// Answer is the parent's reply to a question. If it has none, it ends the runner.
type Answer struct {
	// Exit answers an Inspection: how the service has ended, or "" if it is up.
	Exit string `json:"exit,omitempty"`
	// Targets follow a restart, as a side may have moved.
	Targets []Target `json:"targets,omitempty"`
}
