package config

import (
	"fmt"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/sigil-ci/sigil-ci/internal/hint"
)

// Login is a person's or an App's name on GitHub. An App's ends in "[bot]".
type Login string

// UnmarshalText drops a leading "@", and refuses a team or a pattern.
func (l *Login) UnmarshalText(text []byte) error {
	name := strings.TrimPrefix(strings.TrimSpace(string(text)), "@")
	if !login.MatchString(strings.TrimSuffix(strings.ToLower(name), "[bot]")) {
		return hint.With(fmt.Errorf("%q is not a login", text),
			`write a person as "octocat" and an App as "dependabot[bot]"; teams and patterns are not read`)
	}
	*l = Login(name)
	return nil
}

// Is reports whether it is this login. Like GitHub, it ignores letter case.
func (l Login) Is(login string) bool { return strings.EqualFold(string(l), login) }

// CheckGlob matches the names of statuses and check runs.
type CheckGlob string

// UnmarshalText refuses a pattern that is empty, negated or malformed.
func (g *CheckGlob) UnmarshalText(text []byte) error {
	pattern := strings.TrimSpace(string(text))
	if pattern == "" || strings.HasPrefix(pattern, "!") || !doublestar.ValidatePattern(pattern) {
		return hint.With(fmt.Errorf("%q is not a glob of checks", text),
			`write a check's name, or a pattern such as "codecov/*"; close each [ and {, and do not start with "!"`)
	}
	*g = CheckGlob(pattern)
	return nil
}

// Matches ignores letter case. A name that is copied whole matches even if it holds brackets.
func (g CheckGlob) Matches(name string) bool {
	// A check's name is no path, so "*" must cross its slashes.
	flatten := func(text string) string { return strings.ReplaceAll(fold(text), "/", "\x1f") }
	return strings.EqualFold(string(g), name) || doublestar.MatchUnvalidated(flatten(string(g)), flatten(name))
}
