package config

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/sigil-ci/sigil-ci/decide"
)

// generatedTypes holds editor support, which has no say in any decision.
const generatedTypes = ".sigil/types/"

// PathClasses is what a list of changed paths means to the gate.
type PathClasses struct {
	// Governance lists the paths that control the gate, as they were given.
	Governance []string
	// EditsConfig is true if the config file is among them.
	EditsConfig bool
	// Risk is the highest class of any path, and R0 if there is no path.
	Risk decide.Risk
	// Tags lists, in order, the risk tags that match a path.
	Tags []string

	unaffected map[string]bool
}

// Affects reports whether the service must be judged. Only a service with paths
// of its own is ever spared, and only if other services claim every changed path.
func (c PathClasses) Affects(service string) bool { return !c.unaffected[service] }

// Classify sorts changed paths, which must include both ends of each rename.
// Whatever makes the gate stricter matches in any letter case; whatever makes
// it more lenient must match exactly.
func (c *Config) Classify(paths []string) PathClasses {
	changes := PathClasses{unaffected: c.unaffectedBy(paths)}
	governed := c.governedRoots()
	var harness []Glob
	for _, d := range c.Deploys() {
		harness = slices.Concat(harness, d.Harness, d.Scripts)
	}
	foldedHarness := foldGlobs(harness)
	rules := c.Risk.PathRules
	r1, r2, r3 := foldGlobs(rules.R1), foldGlobs(rules.R2), foldGlobs(rules.R3)
	folded := make([]string, len(paths))
	for i, name := range paths {
		folded[i] = fold(name)
		governs := isGovernance(name, folded[i], governed) || matchAny(foldedHarness, folded[i]) || matchAny(harness, name)
		if governs {
			changes.Governance = append(changes.Governance, name)
			changes.EditsConfig = changes.EditsConfig || folded[i] == Path
			changes.unaffected = nil
		}
		switch {
		case matchAny(r3, folded[i]) || matchAny(rules.R3, name):
			changes.Risk = decide.R3
		case matchAny(r2, folded[i]) || matchAny(rules.R2, name):
			changes.Risk = max(changes.Risk, decide.R2)
		case governs || !matchAny(rules.R0, name) || matchAny(r1, folded[i]) || matchAny(rules.R1, name):
			changes.Risk = max(changes.Risk, decide.R1)
		}
	}
	for _, tag := range sortedKeys(c.Risk.Tags) {
		if globs := c.Risk.Tags[tag]; matchSome(foldGlobs(globs), folded) || matchSome(globs, paths) {
			changes.Tags = append(changes.Tags, tag)
		}
	}
	return changes
}

func (c *Config) unaffectedBy(paths []string) map[string]bool {
	if len(paths) == 0 {
		return nil // an empty list may be a failure to list, so it earns no free pass
	}
	unaffected := map[string]bool{}
	for service, table := range c.Services {
		unaffected[service] = len(table.Paths) > 0
	}
	for _, name := range paths {
		claimed := false
		for service, table := range c.Services {
			if matchAny(table.Paths, name) {
				claimed, unaffected[service] = true, false
			}
		}
		if !claimed {
			return nil
		}
	}
	return unaffected
}

// governedRoots returns the folded files and folders that are governance paths
// with all that is below them.
func (c *Config) governedRoots() map[string]bool {
	roots := map[string]bool{".github": true, defaultScenarioRoot: true}
	add := func(name RepoPath) {
		if name != "" {
			roots[fold(string(name))] = true
		}
	}
	for _, root := range c.Scenarios {
		add(root.Path)
	}
	for _, policy := range c.Policies {
		add(policy.OPA.PolicyPath)
	}
	for _, d := range c.Deploys() {
		add(d.Compose.Template)
	}
	return roots
}

func isGovernance(name, folded string, roots map[string]bool) bool {
	switch path.Base(folded) {
	case "action.yml", "action.yaml", "codeowners":
		return true
	}
	if within(folded, ".sigil") && !strings.HasPrefix(name, generatedTypes) {
		return true
	}
	for end := len(folded); end > 0; end = strings.LastIndexByte(folded[:end], '/') {
		if roots[folded[:end]] {
			return true
		}
	}
	return false
}

// fold goes through upper case so that "ſ" meets "s", as on a file system that ignores case.
func fold(text string) string { return strings.ToLower(strings.ToUpper(text)) }

func foldGlobs(globs []Glob) []Glob {
	folded := make([]Glob, len(globs))
	for i, glob := range globs {
		folded[i] = Glob(fold(string(glob)))
	}
	return folded
}

func matchAny(globs []Glob, name string) bool {
	return slices.ContainsFunc(globs, func(glob Glob) bool { return doublestar.MatchUnvalidated(string(glob), name) })
}

func matchSome(globs []Glob, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return matchAny(globs, name) })
}
