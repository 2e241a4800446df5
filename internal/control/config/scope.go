package config

import (
	"slices"
	"strings"
)

// Scope says which changed files a service's checks have to answer for. It holds all that the
// answer depends on, so that a check can have it among its inputs.
type Scope struct {
	// Governed, Harness and Scripts make up the governance paths, which go to a person anyway.
	Governed         map[string]bool
	Harness, Scripts []Glob
	Risk             PathRules
	// Own are the service's paths, and Others those of the other services.
	Own, Others []Glob
}

// ScopeOf returns a service's scope.
func (c *Config) ScopeOf(service string) Scope {
	s := Scope{Governed: c.governedRoots(), Risk: c.Risk.PathRules, Own: c.Services[service].Paths}
	s.Harness, s.Scripts = c.harness()
	for _, name := range sortedKeys(c.Services) {
		if name != service {
			s.Others = append(s.Others, c.Services[name].Paths...)
		}
	}
	return s
}

// Includes returns a test that is false for governance paths, for r0 paths, and for paths that only other services claim.
func (s Scope) Includes() func(name string) bool {
	isHarness, aboveR0 := inHarness(s.Harness, s.Scripts), inAnyCase(slices.Concat(s.Risk.R1, s.Risk.R2, s.Risk.R3))
	return func(name string) bool {
		switch {
		case isGovernance(name, s.Governed), isHarness(name), strings.HasPrefix(name, generatedTypes):
			return false
		case MatchAny(s.Risk.R0, name) && !aboveR0(name):
			return false
		}
		return len(s.Own) == 0 || MatchAny(s.Own, name) || !MatchAny(s.Others, name)
	}
}

func (c *Config) harness() (harness, scripts []Glob) {
	for _, d := range c.Deploys() {
		harness, scripts = append(harness, d.Harness...), append(scripts, d.Scripts...)
	}
	return harness, scripts
}

// InHarness returns a test for the paths that are governance paths as a part of the harness.
func (s Scope) InHarness() func(name string) bool { return inHarness(s.Harness, s.Scripts) }
