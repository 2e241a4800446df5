package diff

import (
	"slices"
	"sort"
)

const (
	unmatched = -1
	// maxCells bounds the table that finds the best alignment of two stretches.
	maxCells = 1 << 14
	// maxSplits bounds how deep longer stretches are split at the nodes that they share.
	maxSplits = 8
)

// align returns, for each node of a, the index of the node of b that is the same or an edit of it, or unmatched.
// It keeps the order, and takes about linear time.
func align(a, b []node) []int {
	partners := slices.Repeat([]int{unmatched}, len(a))
	alignInto(partners, a, b, 0, maxSplits)
	return partners
}

// alignInto takes a b that starts at offset in the whole.
func alignInto(partners []int, a, b []node, offset, splits int) {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		partners[0] = offset
		partners, a, b, offset = partners[1:], a[1:], b[1:], offset+1
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
		partners[len(a)] = offset + len(b)
	}
	if len(a) == 0 || len(b) == 0 {
		return
	}
	if len(a)*len(b) <= maxCells {
		alignBest(partners, a, b, offset)
		return
	}
	if shared := anchors(a, b); len(shared) > 0 && splits > 0 {
		var from anchor
		for _, to := range shared {
			alignInto(partners[from.a:], a[from.a:to.a], b[from.b:to.b], offset+from.b, splits-1)
			partners[to.a], from = offset+to.b, anchor{to.a + 1, to.b + 1}
		}
		alignInto(partners[from.a:], a[from.a:], b[from.b:], offset+from.b, splits-1)
		return
	}
	for i := range min(len(a), len(b)) {
		if a[i].shape == b[i].shape {
			partners[i] = offset + i
		}
	}
}

// likeness is 0 for nodes that cannot be paired. An edit scores by how much of its start and its end it keeps.
func likeness(a, b node) int {
	const same, edited = 100, 20
	switch {
	case a.shape != b.shape:
		return 0
	case a.text == b.text:
		return same
	}
	x, y, kept := a.text, b.text, 0
	for ; x != "" && y != "" && x[0] == y[0]; kept++ {
		x, y = x[1:], y[1:]
	}
	for ; x != "" && y != "" && x[len(x)-1] == y[len(y)-1]; kept++ {
		x, y = x[:len(x)-1], y[:len(y)-1]
	}
	return edited + (same/2)*kept/max(len(a.text), len(b.text))
}

func alignBest(partners []int, a, b []node, offset int) {
	width := len(b) + 1
	// best[i*width+j] is the highest score of a[i:] against b[j:].
	best := make([]int, (len(a)+1)*width)
	for i := range slices.Backward(a) {
		for j := range slices.Backward(b) {
			at := i*width + j
			best[at] = max(best[at+1], best[at+width], best[at+width+1]+likeness(a[i], b[j]))
		}
	}
	for i, j := 0, 0; i < len(a) && j < len(b); {
		switch at, score := i*width+j, likeness(a[i], b[j]); {
		case score > 0 && best[at] == best[at+width+1]+score:
			partners[i] = offset + j
			i, j = i+1, j+1
		case best[at] == best[at+1]:
			j++
		default:
			i++
		}
	}
}

type anchor struct{ a, b int }

// anchors returns the longest series of nodes that a and b each have once, and in the same order.
func anchors(a, b []node) []anchor {
	type seen struct{ inA, inB, at int }
	counts := make(map[string]seen, len(a))
	for _, n := range a {
		counts[n.text] = seen{inA: counts[n.text].inA + 1}
	}
	for j, n := range b {
		if s, shared := counts[n.text]; shared {
			counts[n.text] = seen{s.inA, s.inB + 1, j}
		}
	}
	type link struct {
		anchor
		previous *link
	}
	// ends[k] ends the series of k+1 anchors that ends earliest in b.
	var ends []*link
	for i, n := range a {
		if s := counts[n.text]; s.inA == 1 && s.inB == 1 {
			k, l := sort.Search(len(ends), func(k int) bool { return ends[k].b > s.at }), &link{anchor: anchor{i, s.at}}
			if k > 0 {
				l.previous = ends[k-1]
			}
			if k == len(ends) {
				ends = append(ends, nil)
			}
			ends[k] = l
		}
	}
	series := make([]anchor, len(ends))
	for k := len(ends) - 1; k >= 0; k-- {
		if series[k] = ends[k].anchor; k > 0 {
			ends[k-1] = ends[k].previous
		}
	}
	return series
}
