package config

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
)

// Glob matches whole paths from the repository's root; "**" crosses folders.
type Glob string

// UnmarshalText drops the space around a pattern, and refuses one that is malformed or could match no path.
func (g *Glob) UnmarshalText(text []byte) error {
	pattern := strings.TrimPrefix(decide.Trimmed(string(text)), "./")
	unmatchable := func(part string) bool { return part == "" || part == "." || part == ".." }
	switch {
	case !doublestar.ValidatePattern(pattern):
		return hint.With(fmt.Errorf("%q is not a valid glob", text),
			`close each [ and {, or escape it with a backslash; write a folder as "folder/**"`)
	case strings.HasPrefix(pattern, "!"):
		return hint.With(fmt.Errorf("the glob %q cannot be negated", text), "list the paths that should match")
	case slices.ContainsFunc(strings.Split(pattern, "/"), unmatchable):
		return hint.With(fmt.Errorf("the glob %q can match no path in the repository", text),
			`start at the repository's root without a slash, and write a folder as "folder/**"`)
	}
	*g = Glob(pattern)
	return nil
}

// readings returns the pattern, and what else its writer may have meant by it. A glob
// that silently matched nothing would leave unguarded what it was written to guard.
func (g Glob) readings() []string {
	all := []string{string(g)}
	if strings.Contains(all[0], `\`) {
		windows := strings.ReplaceAll(all[0], `\`, "/")
		all = append(all, strings.TrimPrefix(strings.TrimPrefix(windows, "./"), "/"))
	}
	if last := all[len(all)-1]; strings.Contains(last, ", ") {
		all = append(all, "{"+strings.ReplaceAll(last, ", ", ",")+"}")
	}
	return all
}

// matches takes a pattern that ends in a plain name for a folder too. Unless strict, that name must have no
// extension, or a change could hide code in a folder named like an exempt file.
func (g Glob) matches(name string, strict bool) bool {
	return slices.ContainsFunc(g.readings(), func(pattern string) bool {
		last := strings.TrimPrefix(path.Base(pattern), ".")
		mayBeFolder := !strings.ContainsAny(last, "*?") && (strict || !strings.Contains(last, "."))
		return doublestar.MatchUnvalidated(pattern, name) || mayBeFolder && doublestar.MatchUnvalidated(pattern+"/**", name)
	})
}

// MatchAny reports whether a path matches one of the globs, in the same letter case.
func MatchAny(globs []Glob, name string) bool {
	return slices.ContainsFunc(globs, func(glob Glob) bool { return glob.matches(name, false) })
}

// inAnyCase returns the test for globs that make the gate stricter: whether a path matches one, as written or with both folded.
func inAnyCase(globs []Glob) func(name string) bool {
	folded := make([]Glob, len(globs))
	for i, glob := range globs {
		folded[i] = Glob(fold(string(glob)))
	}
	match := func(globs []Glob, name string) bool {
		return slices.ContainsFunc(globs, func(glob Glob) bool { return glob.matches(name, true) })
	}
	return func(name string) bool { return len(globs) > 0 && (match(folded, fold(name)) || match(globs, name)) }
}

// IdleGlob is a glob of the file that matches no path.
type IdleGlob struct {
	Key  string
	Glob Glob
}

// IdleGlobs lists the globs of the repository's files that match none of paths. The gate's own defaults are left out.
func (c *Config) IdleGlobs(paths []string) (idle []IdleGlob) {
	defaults := slices.Concat(UsualTests, Default().Risk.PathRules.R0)
	look := func(key string, globs []Glob, strict bool) {
		for _, glob := range globs {
			matches := func(name string) bool { return glob.matches(name, false) }
			if strict {
				matches = inAnyCase([]Glob{glob})
			}
			if (strict || !slices.Contains(defaults, glob)) && !slices.ContainsFunc(paths, matches) {
				idle = append(idle, IdleGlob{key, glob})
			}
		}
	}
	rules := c.Risk.PathRules
	for class, globs := range [][]Glob{rules.R0, rules.R1, rules.R2, rules.R3} {
		look(fmt.Sprint("risk.path_rules.r", class), globs, class > 0)
	}
	for _, tag := range sortedKeys(c.Risk.Tags) {
		look("risk.tags."+tag, c.Risk.Tags[tag], true)
	}
	for _, service := range c.AllServices() {
		look("services."+service.Name+".paths", c.Services[service.Name].Paths, false)
		look("deploy.harness", service.Deploy.Harness, true)
		look("coverage.ignore", service.Coverage.Ignore, false)
		for _, check := range service.Checks {
			look("checks.tests", check.Tests, false)
		}
	}
	return idle
}
