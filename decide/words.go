package decide

import (
	"fmt"
	"math"
	"strings"
)

// Count writes a number with its noun, as in "2 regressions".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Some names the first few items, so that a message stays one line.
func Some(items []string) string { return someOf(items, len(items)) }

// someOf is Some for a list that holds only a part of its total.
func someOf(items []string, total int) string {
	shown := items[:min(len(items), 5)]
	if len(shown) >= total {
		return strings.Join(shown, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), total-len(shown))
}

// Percent writes a share to one decimal place at most, as in "12.5%".
func Percent(share float64) string {
	return fmt.Sprintf("%g%%", math.Round(share*1000)/10)
}
