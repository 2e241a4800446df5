package setup

import (
	"regexp"
	"strings"
)

// IsPlaceholder reports whether a scenario asks no more than the one that init writes: that one path answers.
func IsPlaceholder(source []byte) bool {
	code := regexp.MustCompile(`(?m)^\s*--.*$|\b(title|priority)\s*=\s*".*",|\x{feff}`).ReplaceAllString(string(source), "")
	const shape = `^return\{run=function\(\)localres=sigil\.get\("[^"]*"\)expect\(res\.status(==200|<500)\)end,?\}$`
	return matches(shape, strings.Join(strings.Fields(code), ""))
}
