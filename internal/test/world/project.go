package world

import (
	"fmt"
	"maps"
	"path/filepath"
	"strings"
)

// Files maps paths to contents.
type Files map[string]string

// With returns a copy in which more is added, or replaces what was there.
func (f Files) With(more Files) Files {
	all := maps.Clone(f)
	maps.Copy(all, more)
	return all
}

// Deleted is the content that removes a file.
const Deleted = "\x00deleted"

// ConfigPath is where a project keeps its config.
const ConfigPath = ".sigil/sigil.toml"

// The settings of [policy.api] that most tests want. Five merges make MEDIUM.
const (
	ShadowPolicy = "[policy.api]\nmode = \"shadow\"\nwindow = 1\nsettle = \"0s\"\n"
	AutoPolicy   = "[policy.api]\nmode = \"auto\"\nwindow = 1\nsettle = \"0s\"\n"
)

// MergingTables make the gate merge what it allows.
const MergingTables = "[ci]\nauto_merge = true\nmerge_method = \"squash\"\n"

// NoCoverage opens the config of a test whose changes are files that nothing measures, such as the test service's routes.
const NoCoverage = "coverage.mode = \"off\"\n"

// NoExploration opens the config of a test that counts the service's requests, or has no use for more of them.
const NoExploration = "explore.seconds = 0\n"

// DeployConfig runs testdata/service. Lines in extra go into [deploy].
func DeployConfig(extra string) string {
	if NoSandbox() != nil && !strings.Contains(extra, "isolation") {
		extra += "\nisolation = \"none\""
	}
	const table = NoCoverage + NoExploration +
		"[deploy]\nbackend = \"process\"\nhealth_check = \"/health\"\ntoolchains = [%q]\nprocess.command = %q\n%s\n"
	return fmt.Sprintf(table, filepath.Dir(ServicePath()), ServicePath(), extra)
}

// StartedBy returns a config whose command is a shell line, with SERVICE for the test service.
func StartedBy(line, extra string) string {
	command := fmt.Sprintf("process.command = %q", strings.ReplaceAll(line, "SERVICE", ServicePath()))
	return strings.Replace(DeployConfig(extra), fmt.Sprintf("process.command = %q", ServicePath()), command, 1)
}

// Checks returns a scenario that expects 200 from a route.
func Checks(route, priority string) string {
	const scenario = "return {\n  priority = %q,\n  run = function()\n    expect(sigil.get(\"/%s\").status == 200)\n  end,\n}\n"
	return fmt.Sprintf(scenario, priority, route)
}

// ScenarioOf returns a P1 scenario that runs body.
func ScenarioOf(body string) string {
	return "return { priority = \"P1\", run = function()\n" + body + "\nend }\n"
}

// Project returns the service "api" with the routes and scenarios r1 to rN; r1 is P0.
// tables follows [deploy] in its config.
func Project(scenarios int, tables string) Files {
	tree := Files{ConfigPath: DeployConfig("") + tables}
	for i := 1; i <= scenarios; i++ {
		name, priority := fmt.Sprint("r", i), "P1"
		if i == 1 {
			priority = "P0"
		}
		tree["routes/"+name+".json"] = "{}"
		tree["scenarios/api/"+name+".lua"] = Checks(name, priority)
	}
	return tree
}

// Breaking makes routes answer 500.
func Breaking(routes ...string) Files {
	change := Files{}
	for _, name := range routes {
		change["routes/"+name+".json"] = `{"then": 500}`
	}
	return change
}

// Failing returns a route whose first n requests fail.
func Failing(n int) string {
	return `{"statuses": [` + strings.TrimSuffix(strings.Repeat("500,", n), ",") + `]}`
}

// The statuses of a harmless change to a project with two scenarios.
const (
	CappedStatus  = "sigil: REVIEW — clean (2/2 passed); capped by shadow mode (ceiling: review)"
	AllowedStatus = "sigil: ALLOW — clean (2/2 passed)"
)

// Harmless returns a change that no scenario notices, and that no other makes.
func (w *World) Harmless() Files {
	w.Serial++
	return Files{fmt.Sprintf("src/feature%d.txt", w.Serial): fmt.Sprintln("feature", w.Serial)}
}
