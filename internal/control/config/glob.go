package config

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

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
		all = append(all, strings.ReplaceAll(all[0], `\`, "/"))
	}
	if last := all[len(all)-1]; strings.Contains(last, ",") {
		if listed := splitList(strings.ReplaceAll(last, ", ", ",")); listed[0] != last {
			all = append(all, listed...)
		}
	}
	for i := 1; i < len(all); i++ {
		all[i] = strings.Trim(strings.TrimPrefix(strings.TrimSpace(all[i]), "./"), "/")
	}
	return all
}

// splitList splits at the commas that are outside any brackets.
func splitList(text string) (items []string) {
	start, depth := 0, 0
	for i, r := range text {
		switch {
		case r == '{', r == '[':
			depth++
		case r == '}', r == ']':
			depth--
		case r == ',' && depth == 0:
			items, start = append(items, text[start:i]), i+1
		}
	}
	return append(items, text[start:])
}

// patternsOf returns the readings of the globs. If strict, each stands for a folder too,
// unless it ends in "/*", which is for a folder's own files alone.
func patternsOf(globs []Glob, strict bool) (patterns []string) {
	for _, glob := range globs {
		for _, pattern := range glob.readings() {
			if patterns = append(patterns, pattern); strict && path.Base(pattern) != "*" {
				patterns = append(patterns, pattern+"/**")
			}
		}
	}
	return patterns
}

func anyMatches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, name) })
}

// MatchAny reports whether a path matches one of the globs, in the same letter case.
func MatchAny(globs []Glob, name string) bool {
	return slices.ContainsFunc(globs, func(glob Glob) bool {
		// It is asked of every path in a tree, and nearly every glob has only one reading.
		if !strings.ContainsAny(string(glob), `\,`) {
			return doublestar.MatchUnvalidated(string(glob), name)
		}
		return anyMatches(glob.readings(), name)
	})
}

// AddFolders lets each glob that makes the gate more lenient, and that names one of the control ref's folders, match what is
// in it. Otherwise a change could hide code in a new folder that is named like an exempt file. list is called only if needed.
func (c *Config) AddFolders(list func() ([]string, error)) (err error) {
	folders := sync.OnceValue(func() (found []string) {
		found, err = list()
		return found
	})
	complete := func(globs *[]Glob) {
		for _, glob := range *globs {
			for _, pattern := range glob.readings() {
				names := func(folder string) bool { return doublestar.MatchUnvalidated(pattern, folder) }
				isPlain := !strings.ContainsAny(path.Base(pattern), "*?") && !slices.Contains(UsualTests, glob)
				if isPlain && slices.ContainsFunc(folders(), names) {
					*globs = append(slices.Clip(*globs), Glob(pattern+"/**"))
				}
			}
		}
	}
	completeTables := func(coverage *Coverage, checks []Check) {
		if coverage != nil {
			complete(&coverage.Ignore)
		}
		for i := range checks {
			complete(&checks[i].Tests)
		}
	}
	complete(&c.Risk.PathRules.R0)
	completeTables(&c.Coverage, c.Checks)
	for name, service := range c.Services {
		complete(&service.Paths)
		completeTables(service.Coverage, service.Checks)
		c.Services[name] = service
	}
	return err
}

// inAnyCase returns the test for globs that make the gate stricter: whether a path matches one, as written or with both folded.
func inAnyCase(globs []Glob) func(name string) bool { return foldedMatcher(globs, true) }

// inHarness takes no script for a folder: a folder is among them only because a link could take its place.
func inHarness(harness, scripts []Glob) func(name string) bool {
	written, found := inAnyCase(harness), foldedMatcher(scripts, false)
	return func(name string) bool { return written(name) || found(name) }
}

func foldedMatcher(globs []Glob, strict bool) func(name string) bool {
	folded := make([]Glob, len(globs))
	for i, glob := range globs {
		folded[i] = Glob(fold(string(glob)))
	}
	foldedPatterns, patterns := patternsOf(folded, strict), patternsOf(globs, strict)
	return func(name string) bool {
		return len(globs) > 0 && (anyMatches(foldedPatterns, fold(name)) || anyMatches(patterns, name))
	}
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
			isFolder := func(pattern string) bool { return slices.Contains(globs, Glob(pattern+"/**")) }
			patterns := patternsOf([]Glob{glob}, slices.ContainsFunc(glob.readings(), isFolder))
			matches := func(name string) bool { return anyMatches(patterns, name) }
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
