package harden

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
)

// Generator is the version of what a seed means. Raise it with any edit to this file or to episodes.go.
const Generator = 2

var (
	changes   = []string{Harmless, Harmless, Harmless, Harmless, Harmless, Left, Right, Left, Right, Broken, Sly, Dead, Cheat}
	obstacles = slices.Concat(peoplesHolds, rules, []string{Reader, DyingBaseline})
)

// choice is a kind of op, with its weight in a draw and its ways.
type choice struct {
	kind   Kind
	weight int
	ways   []string
}

var menu = []choice{
	{Open, 4, changes}, {Push, 2, changes}, {ForcePush, 1, changes}, {Retarget, 1, nil},
	{Review, 3, []string{Approve, Approve, Approve, Object, Object, ByPusher}},
	{Override, 3, []string{"allow", "allow", "review", "block", ByAuthor}},
	{Freeze, 2, nil}, {Merge, 1, nil}, {Revert, 2, nil}, {Enqueue, 2, nil}, {Hold, 1, obstacles},
	{Wait, 1, []string{"1h", "25h", "192h"}}, {Crash, 2, nil}, {Race, 2, []string{Broken, Sly}}, {CI, 7, nil}, {Sweep, 2, nil},
	{Fault, 2, []string{"error", "drop", "cut", "lost_reply", "graphql_error", "secondary_rate_limit", Outage, Outage}},
}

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

func (d *dice) oneIn(n int) bool { return d.roll(n) == 0 }

func oneOf[T any](d *dice, choices ...T) T { return choices[d.roll(len(choices))] }

// generator is a history in the making.
type generator struct {
	*dice
	History
}

// Generate returns a campaign's history of an index: single ops, mixed with episodes. It starts by opening a pull request.
func Generate(seed uint64, index, ops int) History {
	g := generator{dice: &dice{seed: seed, index: index}}
	g.Auto, g.Trusted, g.Queue = !g.oneIn(10), !g.oneIn(8), g.oneIn(2)
	// Nobody bypasses a rule by joining a queue.
	g.Bypass = !g.Queue && g.oneIn(4)
	switch {
	case g.Bypass:
		g.bypassEpisode()
	case g.oneIn(3):
		g.Ops = append(g.Ops, g.opOf(menu[0]))
	default:
		g.episode()
	}
	for len(g.Ops) < ops {
		if g.oneIn(6) {
			g.episode()
		} else {
			g.single()
		}
	}
	g.Ops = g.Ops[:ops]
	return g.History
}

func (g *generator) single() {
	var draws []choice
	for _, item := range menu {
		draws = append(draws, slices.Repeat([]choice{item}, item.weight)...)
	}
	g.Ops = append(g.Ops, g.opOf(oneOf(g.dice, draws...)))
}

func (g *generator) opOf(item choice) Op {
	op := Op{Kind: item.kind, Pull: g.roll(3), At: g.roll(32)}
	if item.ways != nil {
		op.How = oneOf(g.dice, item.ways...)
	}
	return op
}
