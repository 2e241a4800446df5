package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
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

// WhyUnlisted says why auto_authors leaves an author out, or "" if it lists them or nobody.
func (p Policy) WhyUnlisted(author string) string {
	if len(p.AutoAuthors) == 0 || slices.ContainsFunc(p.AutoAuthors, func(login Login) bool { return login.Is(author) }) {
		return ""
	}
	return fmt.Sprintf("its author, %s, is not listed in auto_authors", author)
}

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
