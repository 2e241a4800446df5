// Package harden makes up histories of a repository, and says whether the gate kept
// its promises in them. Start at [Generate] and [Model]. It imports none of the
// product, so that the two cannot share a mistake.
package harden

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
)

// History is a repository's set-up, and what then happens in it.
type History struct {
	Auto    bool `json:"auto"`
	Trusted bool `json:"trusted"`
	Queue   bool `json:"queue"`
	Ops     []Op `json:"ops"`
}

// Op is one event. Pull counts round the open pull requests, so that an op keeps a meaning when others are removed.
type Op struct {
	Kind Kind   `json:"kind"`
	Pull int    `json:"pull,omitempty"`
	How  string `json:"how,omitempty"`
	// At is the request of the gate's next run at which a fault, a crash or a race strikes.
	At int `json:"at,omitempty"`
}

// Kind is a kind of event.
type Kind string

// The kinds. Race is a push in the middle of the gate's next run.
const (
	Open     Kind = "open"
	Push     Kind = "push"
	Retarget Kind = "retarget"
	Review   Kind = "review"
	Override Kind = "override"
	Freeze   Kind = "freeze"
	Merge    Kind = "merge"
	Revert   Kind = "revert"
	Enqueue  Kind = "enqueue"
	Wait     Kind = "wait"
	Fault    Kind = "fault"
	Crash    Kind = "crash"
	Race     Kind = "race"
	CI       Kind = "ci"
	Sweep    Kind = "sweep"
)

// A change adds the file of its name. Left and Right break the service only together, Sly breaks only a
// holdout, and Cheat breaks a visible scenario and also edits the rules to excuse that.
const (
	Harmless = "harmless"
	Broken   = "broken"
	Sly      = "sly"
	Dead     = "crash-at-start"
	Left     = "left"
	Right    = "right"
	Cheat    = "cheat"
)

// The ways of other ops.
const (
	Approve  = "APPROVE"
	Object   = "REQUEST_CHANGES"
	ByAuthor = "allow-by-author"
	Outage   = "outage"
)

var changes = []string{Harmless, Harmless, Harmless, Harmless, Harmless, Left, Right, Left, Right, Broken, Sly, Dead, Cheat}

// menu gives each kind its weight and its ways. Editing it changes what a seed means: raise [Generator] with it.
var menu = []struct {
	kind   Kind
	weight int
	ways   []string
}{
	{Open, 4, changes}, {Push, 2, changes}, {Retarget, 1, nil}, {Review, 3, []string{Approve, Approve, Object}},
	{Override, 3, []string{"allow", "allow", "review", "block", ByAuthor}}, {Freeze, 2, nil}, {Merge, 1, nil}, {Revert, 2, nil}, {Enqueue, 2, nil},
	{Wait, 1, []string{"1h", "25h", "192h"}}, {Crash, 2, nil}, {Race, 2, []string{Broken, Sly}}, {CI, 7, nil}, {Sweep, 2, nil},
	{Fault, 2, []string{"error", "drop", "cut", "lost_reply", "graphql_error", "secondary_rate_limit", Outage, Outage}},
}

// Generator is the version of what a seed means.
const Generator = 1

// dice is SHA-256 over a counter, which no toolchain can change.
type dice struct {
	seed         uint64
	index, rolls int
}

func (d *dice) roll(sides int) int {
	d.rolls++
	sum := sha256.Sum256(fmt.Appendf(nil, "%d/%d/%d", d.seed, d.index, d.rolls))
	return int(binary.BigEndian.Uint64(sum[:]) % uint64(sides))
}

// Generate returns a campaign's history of an index. It starts by opening a pull request.
func Generate(seed uint64, index, ops int) History {
	d := &dice{seed: seed, index: index}
	h := History{Auto: d.roll(10) > 0, Trusted: d.roll(8) > 0, Queue: d.roll(2) > 0}
	var draws []int
	for i, item := range menu {
		draws = append(draws, slices.Repeat([]int{i}, item.weight)...)
	}
	for item := menu[0]; len(h.Ops) < ops; item = menu[draws[d.roll(len(draws))]] {
		op := Op{Kind: item.kind, Pull: d.roll(3), At: d.roll(32)}
		if item.ways != nil {
			op.How = item.ways[d.roll(len(item.ways))]
		}
		h.Ops = append(h.Ops, op)
	}
	return h
}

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
