package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Format is how a command reports its results.
type Format string

// The formats.
const (
	FormatExit   Format = "exit"
	FormatGoTest Format = "go-test"
	FormatJUnit  Format = "junit"
	FormatSARIF  Format = "sarif"
)

// ListsTests reports whether a report of this format names each test.
func (f Format) ListsTests() bool { return f == FormatGoTest || f == FormatJUnit }

// Check is one [[checks]]: a command of the team's own, which runs tests or a scanner.
type Check struct {
	Name string `toml:"name"`
	// Command is a shell line.
	Command string `toml:"command"`
	Format  Format `toml:"format" oneof:"exit go-test junit sarif"`
	// Report is "" if the report is standard output.
	Report Glob `toml:"report"`
	// Tests matches the tests and what only they use. With a format that lists tests, it defaults to [UsualTests].
	Tests []Glob `toml:"tests"`
	// Coverage matches the coverage reports that the command writes, or is "".
	Coverage    Glob          `toml:"coverage"`
	UsesService bool          `toml:"uses_service"`
	Timeout     time.Duration `toml:"timeout" unit:"seconds"`
}

// UsualTests are the places where test runners look by default.
var UsualTests = []Glob{
	"**/*_test.*", "**/*.test.*", "**/*.spec.*", "**/*_spec.rb", "**/test_*.py", "**/tests.py", "**/tests_*.py", "**/conftest.py",
	"**/{test,tests,__tests__,testdata}/**",
}

// CoverageMode is what becomes of changed lines that never ran.
type CoverageMode string

// The coverage modes.
const (
	CoverageOff    CoverageMode = "off"
	CoverageReport CoverageMode = "report"
	CoverageReview CoverageMode = "review"
)

// Coverage says which changed lines must have run.
type Coverage struct {
	Mode          CoverageMode `toml:"mode" oneof:"off report review"`
	MaxUnrunLines int          `toml:"max_unrun_lines" min:"0" max:"1000000"`
	Ignore        []Glob       `toml:"ignore"`
	// Mutants is the most faults to try for one change. With 0, none is.
	Mutants int `toml:"mutants" min:"0" max:"10000"`
}

// Explore says how far to look for changed replies beyond what the scenarios request.
type Explore struct {
	// Time is the most that it takes to look. With 0, nothing is explored.
	Time time.Duration `toml:"seconds" unit:"seconds" min:"0"`
}

// maxChecks bounds an eval's deadline, to which each check adds.
const maxChecks = 32

// builtInChecks are the names of the gate's own checks.
var builtInChecks = []string{"scenarios", "behaviour", "new_scenarios", "coverage", "mutation", "holdouts"}

func (r *reader) checkChecks(list *place, checks []Check) {
	if len(checks) > maxChecks {
		r.require(false, list.item(maxChecks), fmt.Sprintf("has more than %d entries", maxChecks), "run several commands in one check")
		return
	}
	for i := range checks {
		at, c := list.item(i), &checks[i]
		sameName := func(other Check) bool { return strings.EqualFold(other.Name, c.Name) }
		r.require(c.Name != "", at.key("name"), "is required", `give each check a short name, such as name = "unit"`)
		r.require(c.Name == "" || serviceName.MatchString(c.Name), at.key("name"), fmt.Sprintf("cannot be %q", c.Name),
			`use up to 64 ASCII letters and digits, with "-", "_" or "." between them`)
		r.require(!slices.ContainsFunc(checks[:i], sameName) && !slices.Contains(builtInChecks, strings.ToLower(c.Name)), at.key("name"),
			fmt.Sprintf("is %q, which another check has", c.Name), "choose another; the gate's own are "+strings.Join(builtInChecks, ", "))
		r.require(strings.TrimSpace(c.Command) != "", at.key("command"), "is required",
			`give the line that runs the tests, such as command = "go test -json ./..."`)
		r.require(c.Report == "" || c.Format != FormatExit, at.key("report"), `has no effect with format = "exit"`,
			`set format to "junit", "go-test" or "sarif"`)
		r.require(c.Format != FormatSARIF || c.Coverage == "", at.key("coverage"), `has no effect with format = "sarif"`,
			"move it to the check that runs the tests")
		if !at.has("tests") && c.Format.ListsTests() {
			c.Tests = UsualTests
		}
	}
}

// checkServiceChecks refuses checks that do not suit the backend of the service that gets them.
func (r *reader) checkServiceChecks(root *place, c *Config, name string) {
	list, deploy, checks := root.key("checks"), root.key("deploy"), c.checksOf(name)
	if c.Services[name].Checks != nil {
		list = root.key("services", name, "checks")
	}
	d := c.Deploy
	if own := c.Services[name].Deploy; own != nil {
		d, deploy = own, root.key("services", name, "deploy")
	}
	if d == nil {
		return
	}
	r.require(d.Backend != BackendExternal || d.Build == "" || len(checks) > 0, deploy.key("build"),
		`has no effect with backend = "external" and no [[checks]]`, "remove it: both sides are already running")
	for i, check := range checks {
		r.require(!check.UsesService || d.Backend != BackendNone, list.item(i).key("uses_service"),
			`needs a service, and backend = "none" starts none`, "remove the key, or choose a backend that starts the service")
	}
}

// checksOf returns a service's own checks, or else the common ones. An empty list of its own counts.
func (c *Config) checksOf(service string) []Check {
	if own := c.Services[service].Checks; own != nil {
		return own
	}
	return c.Checks
}

// ChecksOn lists the checks that run on the sides of one of [Config.Deploys].
func (c *Config) ChecksOn(d *Deploy) (checks []Check) {
	for _, name := range c.ServiceNames() {
		if cmp.Or(c.Services[name].Deploy, c.Deploy) == d {
			checks = append(checks, c.checksOf(name)...)
		}
	}
	return checks
}
