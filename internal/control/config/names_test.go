package config

import (
	"strings"
	"testing"
)

func TestWhatAGlobOfChecksMatches(t *testing.T) {
	for _, c := range []struct {
		glob  CheckGlob
		name  string
		match bool
	}{
		{"codecov/*", "codecov/patch", true},
		{"codecov*", "Codecov/project/api", true},
		{"codecov/**", "codecov/project/api", true},
		{"{lint,docs}", "docs", true},
		{"test [py3.12]", "test [py3.12]", true},
		{"test (*)", "test (ubuntu, 1.26)", true},
		{"lint", "lint-go", false},
		{"codecov/*", "ci/codecov/patch", false},
	} {
		if got := c.glob.Matches(c.name); got != c.match {
			t.Errorf("%q against %q: got %v", c.glob, c.name, got)
		}
	}
}

func TestAutoAuthorsAreLogins(t *testing.T) {
	const start = "[deploy]\nbackend = \"external\"\n[policy.api]\nauto_authors = "
	c, err := Parse([]byte(start + `["@Octocat", "dependabot[bot]"]`))
	if err != nil {
		t.Fatal(err)
	}
	if listed := c.Policies["api"].AutoAuthors; !listed[0].Is("octocat") || !listed[1].Is("dependabot[bot]") || listed[1].Is("dependabot") {
		t.Errorf("got %q", listed)
	}
	for _, bad := range []string{"acme/team", "*", ""} {
		if _, err := Parse([]byte(start + `["` + bad + `"]`)); err == nil || !strings.Contains(err.Error(), "is not a login") {
			t.Errorf("%q: got %v", bad, err)
		}
	}
}
