// Package harden makes up histories of a repository, and says whether the gate kept
// its promises in them. Start at [Generate] and [Model]. It imports none of the
// product, so that the two cannot share a mistake.
package harden

import "slices"

// History is a repository's set-up, and what then happens in it.
type History struct {
	Auto    bool `json:"auto"`
	Trusted bool `json:"trusted"`
	Queue   bool `json:"queue"`
	// Bypass adds a ruleset that requires an approval and a check, and that the gate's token may bypass.
	Bypass bool `json:"bypass,omitempty"`
	Ops    []Op `json:"ops"`
}

// Has reports whether any op is done in one of these ways.
func (h History) Has(ways ...string) bool {
	return slices.ContainsFunc(h.Ops, func(op Op) bool { return slices.Contains(ways, op.How) })
}

// Op is one event. Pull counts round the open pull requests, so that an op keeps a meaning when others are removed.
type Op struct {
	Kind Kind   `json:"kind"`
	Pull int    `json:"pull,omitempty"`
	How  string `json:"how,omitempty"`
	// State is what a Check reports.
	State CheckState `json:"state,omitempty"`
	// At is the request of the gate's next run at which a fault, a crash or a race strikes.
	At int `json:"at,omitempty"`
}

// Newest is the value of [Op.Pull] for the open pull request that was opened last.
const Newest = -1

// Kind is a kind of event.
type Kind string

// The kinds.
const (
	Open Kind = "open"
	// Fork opens a pull request from the fork of a stranger, who can only read until [Reader] is lifted.
	Fork      Kind = "fork"
	Push      Kind = "push"
	ForcePush Kind = "force-push"
	Retarget  Kind = "retarget"
	Review    Kind = "review"
	Override  Kind = "override"
	Freeze    Kind = "freeze"
	Merge     Kind = "merge"
	// Copy commits a harmless pull request's files straight to main, and leaves it open.
	Copy    Kind = "copy"
	Revert  Kind = "revert"
	Enqueue Kind = "enqueue"
	// Hold puts an obstacle in the way of merging, and Lift takes it away.
	Hold Kind = "hold"
	Lift Kind = "lift"
	// Check is another tool's report on a head.
	Check Kind = "check"
	Wait  Kind = "wait"
	Fault Kind = "fault"
	Crash Kind = "crash"
	// Race is a push in the middle of the gate's next run.
	Race  Kind = "race"
	CI    Kind = "ci"
	Sweep Kind = "sweep"
)

// A change adds the file of its name. Left and Right break the service only together, Sly breaks only a
// holdout, and Cheat breaks a visible scenario and also edits the rules to excuse that. Empty touches no file.
const (
	Harmless = "harmless"
	Broken   = "broken"
	Sly      = "sly"
	Dead     = "crash-at-start"
	Left     = "left"
	Right    = "right"
	Cheat    = "cheat"
	Empty    = "empty"
)

// The obstacles on one pull request, for Hold and Lift.
const (
	WIPTitle      = "wip-title"
	HoldLabel     = "do-not-merge-label"
	BotObjection  = "bot-objection"
	ReviewRequest = "review-request"
	OpenThread    = "open-thread"
	// RegoLabel is a label that the team's Rego blocks.
	RegoLabel = "rego-label"
)

// The obstacles in the whole repository, for Hold and Lift.
const (
	// RiskRule and PathTag are rules on main that cover every change but an empty one: r3, and a never_auto tag.
	RiskRule = "r3-rule"
	PathTag  = "never-auto-tag"
	// Reader means that the stranger has no write access. It is there from the start.
	Reader = "reader"
	// DyingBaseline makes every side exit in mid-eval, except those of the pull request that the op picks.
	DyingBaseline = "dying-baseline"
)

// The checks, each as a status and as a check run.
// The two required ones share a name, and count only with [History.Bypass].
const (
	OptionalStatus = "optional-status"
	OptionalRun    = "optional-run"
	IgnoredStatus  = "ignored-status"
	IgnoredRun     = "ignored-run"
	RequiredStatus = "required-status"
	RequiredRun    = "required-run"
)

// CheckState is how a check stands, in the words of a commit status.
type CheckState string

// The states.
const (
	Running CheckState = "pending"
	Red     CheckState = "failure"
	Green   CheckState = "success"
)

// The ways of other ops.
const (
	Approve = "APPROVE"
	Object  = "REQUEST_CHANGES"
	// ByPusher is an approval by whoever pushed the head.
	ByPusher = "APPROVE-by-pusher"
	ByAuthor = "allow-by-author"
	Outage   = "outage"
)

// Reduce removes ops for as long as the history still fails. An error is the harness's own, and ends it.
func Reduce(h History, fails func(History) (bool, error)) (History, error) {
	for i := len(h.Ops) - 1; i >= 0; i-- {
		shorter := h
		shorter.Ops = slices.Delete(slices.Clone(h.Ops), i, i+1)
		if still, err := fails(shorter); err != nil {
			return h, err
		} else if still {
			return Reduce(shorter, fails)
		}
	}
	return h, nil
}
