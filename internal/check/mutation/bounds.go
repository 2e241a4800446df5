package mutation

import (
	"slices"

	"github.com/sigil-ci/sigil-ci/internal/check/coverage/source"
)

// comparison is one of order, by the tokens next to its sign.
type comparison struct{ left, sign, right string }

func comparisonAt(u *source.Unit, token int) (c comparison, found bool) {
	t := u.Tokens
	if token == 0 || token+1 >= len(t) || t[token].IsQuoted() || !slices.Contains([]string{"<", "<=", ">", ">="}, t[token].Text) {
		return c, false
	}
	return comparison{t[token-1].Text, t[token].Text, t[token+1].Text}, true
}

// cutsLike reports whether two comparisons share an operand, and treat their bound alike: a < b is the opposite of a >= b.
func (c comparison) cutsLike(other comparison) bool {
	cutsBelow := func(c comparison) bool { return c.sign == "<" || c.sign == ">=" }
	if c.left == other.right && c.right == other.left {
		return cutsBelow(c) != cutsBelow(other)
	}
	return (c.left == other.left || c.right == other.right) && cutsBelow(c) == cutsBelow(other)
}

func comparisonsIn(f *source.File) (all []comparison) {
	for u := range f.Root.Inside() {
		for i := range u.Tokens {
			if c, found := comparisonAt(u, i); found {
				all = append(all, c)
			}
		}
	}
	return all
}

// maxComparisons keeps the matching of a generated file's from taking long.
const maxComparisons = 2000

// rewrittenBounds returns the comparisons that a file has gained with no like one lost, if it has also lost one with no like one gained.
// That is how a refactoring moves a bound.
func rewrittenBounds(before, after *source.File) []comparison {
	lost, gained := comparisonsIn(before), comparisonsIn(after)
	if len(lost) > maxComparisons || len(gained) > maxComparisons {
		return nil
	}
	for _, matches := range []func(a, b comparison) bool{func(a, b comparison) bool { return a == b }, comparison.cutsLike} {
		gained = slices.DeleteFunc(gained, func(c comparison) bool {
			i := slices.IndexFunc(lost, func(other comparison) bool { return matches(c, other) })
			if i >= 0 {
				lost = slices.Delete(lost, i, i+1)
			}
			return i >= 0
		})
	}
	if len(lost) == 0 {
		return nil
	}
	return gained
}
