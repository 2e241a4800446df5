// Package chance says whether a difference between the two sides could be luck.
package chance

import "math"

// OfExcess returns how likely it is that at least mine of mine+theirs events fall to one side,
// if each is as likely to fall to either. This is the one-sided sign test.
func OfExcess(mine, theirs int) (p float64) {
	n := mine + theirs
	for k := mine; k <= n; k++ {
		p += math.Exp(logFactorial(n) - logFactorial(k) - logFactorial(n-k) - float64(n)*math.Ln2)
	}
	return min(p, 1)
}

func logFactorial(n int) float64 {
	value, _ := math.Lgamma(float64(n + 1))
	return value
}
