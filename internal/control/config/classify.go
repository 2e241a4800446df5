package config

import (
	"path"
	"slices"
	"strings"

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
// of its own is ever unaffected, and only if other services claim every changed path.
func (c PathClasses) Affects(service string) bool { return !c.unaffected[service] }

// Classify sorts changed paths, which must include both ends of each rename.
// Whatever makes the gate stricter matches in any letter case; whatever makes
// it more lenient must match exactly.
func (c *Config) Classify(paths []string) PathClasses {
	changes := PathClasses{unaffected: c.unaffectedBy(paths)}
	governed := c.governedRoots()
	rules := c.Risk.PathRules
	isHarness, inR1, inR2, inR3 := inHarness(c.harness()), inAnyCase(rules.R1), inAnyCase(rules.R2), inAnyCase(rules.R3)
	for _, name := range paths {
		governs := isGovernance(name, governed) || isHarness(name)
		if governs {
			changes.Governance = append(changes.Governance, name)
			changes.EditsConfig = changes.EditsConfig || fold(name) == Path
			changes.unaffected = nil
		}
		switch {
		case inR3(name):
			changes.Risk = decide.R3
		case inR2(name):
			changes.Risk = max(changes.Risk, decide.R2)
		case governs || !MatchAny(rules.R0, name) || inR1(name):
			changes.Risk = max(changes.Risk, decide.R1)
		}
	}
	for _, tag := range sortedKeys(c.Risk.Tags) {
		if slices.ContainsFunc(paths, inAnyCase(c.Risk.Tags[tag])) {
			changes.Tags = append(changes.Tags, tag)
		}
	}
	return changes
}

// Tagged returns those of the paths that have any of the tags.
func (c *Config) Tagged(paths, tags []string) []string {
	var globs []Glob
	for _, tag := range tags {
		globs = append(globs, c.Risk.Tags[tag]...)
	}
	isTagged := inAnyCase(globs)
	return slices.DeleteFunc(slices.Clone(paths), func(name string) bool { return !isTagged(name) })
}

func (c *Config) unaffectedBy(paths []string) map[string]bool {
	if len(paths) == 0 {
		return nil // an empty list may be a failure to list, so every service is judged
	}
	unaffected := map[string]bool{}
	for service, table := range c.Services {
		unaffected[service] = len(table.Paths) > 0
	}
	for _, name := range paths {
		claimed := false
		for service, table := range c.Services {
			if MatchAny(table.Paths, name) {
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
// with all that is below them. A path that is not set adds "", which matches nothing.
func (c *Config) governedRoots() map[string]bool {
	roots := map[string]bool{".github": true, defaultScenarioRoot: true}
	for _, root := range c.Scenarios {
		roots[fold(string(root.Path))] = true
	}
	for _, policy := range c.Policies {
		roots[fold(string(policy.OPA.PolicyPath))] = true
	}
	for _, d := range c.Deploys() {
		roots[fold(string(d.Compose.Template))] = true
		if d.Submodules {
			roots[".gitmodules"] = true
		}
	}
	return roots
}

func isGovernance(name string, roots map[string]bool) bool {
	folded := fold(name)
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
