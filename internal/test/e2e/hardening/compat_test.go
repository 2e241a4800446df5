package hardening

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/test/harden"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// recordedCases each give lines that users may depend on. A recorded line must always be given again; new ones may join it.
var recordedCases = map[string]func(*testing.T) []string{
	"commands": observeCommands, "action": observeAction, "verdicts": observeVerdicts, "stored": observeStored, "checks": observeChecks,
}

func TestRecordedCases(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	plan, findings := planned(t, harden.Plan{})
	findings.Planned = len(recordedCases)
	for _, name := range slices.Sorted(maps.Keys(recordedCases)) {
		if time.Now().After(plan.Deadline) {
			return
		}
		t.Run(name, func(t *testing.T) { compareWithRecord(t, name, plan.Record, findings) })
	}
}

// compareWithRecord notes each recorded line that a case does not give. With record, it adds the new ones unless there is a mismatch.
func compareWithRecord(t *testing.T, name string, record bool, findings *harden.Findings) {
	observed, path := slices.Compact(slices.Sorted(slices.Values(recordedCases[name](t)))), "../testdata/compat/"+name+".txt"
	recorded, err := os.ReadFile(path)
	if err != nil && !record {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(recorded)) {
		if !slices.Contains(observed, strings.TrimSuffix(line, "\n")) {
			findings.Mismatches = append(findings.Mismatches, name+" no longer gives: "+strings.TrimSpace(line))
		}
	}
	findings.Complete(name, observed)
	if record && len(findings.Mismatches) == 0 {
		world.WriteFiles(t, ".", world.Files{path: strings.Join(observed, "\n") + "\n"})
	}
}

var (
	listedCommand = regexp.MustCompile(`(?m)^([a-z][a-z-]*)\t`)
	listedFlag    = regexp.MustCompile(`(?m)^ +(?:-\w, )?(--[a-z-]+)`)
)

func observeCommands(t *testing.T) (lines []string) {
	w := world.NewWorld(t, world.Files{"unused": ""})
	var walk func(path []string)
	walk = func(path []string) {
		_, flags, _ := strings.Cut(w.Run(append(path, "--help")...).WantExit(0).Stdout, "\nFlags:")
		for _, flag := range listedFlag.FindAllStringSubmatch(flags, -1) {
			lines = append(lines, strings.Join(slices.Concat([]string{"sigil-ci"}, path, flag[1:]), " "))
		}
		for _, below := range listedCommand.FindAllStringSubmatch(w.Run(slices.Concat([]string{"__complete"},
			path, []string{""})...).Stdout, -1) {
			if below[1] != "help" {
				walk(slices.Concat(path, below[1:]))
			}
		}
	}
	walk(nil)
	return lines
}

func observeAction(t *testing.T) (lines []string) {
	var action struct {
		Inputs, Outputs map[string]struct{ Default string }
	}
	if err := yaml.Unmarshal([]byte(world.ReadFile(world.ProjectRoot, "action.yml")), &action); err != nil {
		t.Fatal(err)
	}
	for name, input := range action.Inputs {
		lines = append(lines, fmt.Sprintf("input %s = %q", name, input.Default))
	}
	for name := range action.Outputs {
		lines = append(lines, "output "+name)
	}
	return lines
}

// steadyFields are those whose values are promised. Of the others, only the type is.
var steadyFields = regexp.MustCompile(`\.(schema_version|decision|code|outcome|policy_mode|mode_\w+|` +
	`trust_level|level|action|state|status|kind|extent|concern|side|needs|checks\[\]\.name|counts\.\w+)$`)

// spelled gives a line for the exit code and for each field of the JSON.
func spelled(o world.Outcome, name string) []string {
	lines := []string{fmt.Sprint(name, ": exit ", o.Exit)}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		switch v := value.(type) {
		case world.Object:
			for key, member := range v {
				walk(path+"."+key, member)
			}
		case []any:
			for _, item := range v {
				walk(path+"[]", item)
			}
		}
		if _, nested := value.(world.Object); steadyFields.MatchString(path) && !nested {
			lines = append(lines, fmt.Sprintf("%s: %s = %v", name, path, value))
		} else {
			lines = append(lines, fmt.Sprintf("%s: %s is %s", name, path,
				strings.NewReplacer("map[string]interface {}", "object", "[]interface {}", "list").Replace(fmt.Sprintf("%T", value))))
		}
	}
	for documents := json.NewDecoder(strings.NewReader(o.Stdout)); documents.More(); {
		var value any
		if err := documents.Decode(&value); err != nil {
			o.T.Fatalf("%v in %s", err, o)
		}
		walk("$", value)
	}
	return lines
}

func observeVerdicts(t *testing.T) (lines []string) {
	w := world.TrustedWorld(t, world.MergingTables)
	judge := func(name string, p *world.Pull) {
		lines = append(lines, spelled(p.CI(), name)...)
		for _, s := range p.Statuses(p.Head) {
			lines = append(lines, fmt.Sprintf("%s: %s %s %q", name, s.Context, s.State, s.Description))
		}
	}
	judge("allowed", w.Open(w.Harmless()))
	judge("blocked", w.Open(world.Breaking("r1")))
	governed := w.Open(world.Files{"CODEOWNERS": ""})
	governed.Review("reviewer", "APPROVE")
	judge("approved", governed)
	w.Land(world.Files{world.ConfigPath: world.DeployConfig("") + world.ShadowPolicy})
	judge("capped", w.Open(w.Harmless()))
	for _, command := range []string{
		"eval HEAD", "decide HEAD", "trust show", "trust history", "ledger list", "ledger verify",
		"scenario run", "scenario list", "scenario lint", "freeze set --reason why", "ci nonsense",
	} {
		lines = append(lines, spelled(w.Run(append(strings.Fields(command), "--format", "json")...), command)...)
	}
	delete(w.Env, "AGE_KEY")
	judge("no key", w.Open(w.Harmless()))
	return lines
}

// observeStored opens a repository as format 1 left it: its config, holdout, ledger and sealed report. The bundle is never rewritten.
func observeStored(t *testing.T) []string {
	w := world.NewWorldOn(t, "main",
		world.Must(keys.Load(func(string) string { return world.ReadFile("../testdata/compat/dummy-identity.txt") })),
		world.Files{"unused": ""})
	w.Git(w.Desk, "fetch", "--quiet", world.Must(filepath.Abs("../testdata/compat/format1.bundle")), "+refs/heads/*:refs/stored/*")
	w.Git(w.Desk, "push", "--quiet", "--force", w.PushURL(), "refs/stored/*:refs/heads/*")
	w.Clone = w.FreshClone()
	listed := w.Run("ledger", "list", "--format", "json").WantExit(0)
	id := regexp.MustCompile(`\d{8}-[0-9a-f]{12}`).FindString(listed.Stdout)
	w.Run("report", id).WantExit(0, "the stored holdout")
	w.Run("scenario", "open", "scenarios/api/hidden.lua.age").WantExit(0, "the stored holdout")
	service := world.StartShop(t, world.Alteration{})
	judge := func() world.Outcome {
		return w.Open(w.Harmless()).CI("--pr-endpoint", service, "--baseline-endpoint", service)
	}
	// The stored config gets today's default, and the changelog's line restores what was recorded.
	judge().Want("REVIEW change_not_run")
	w.Land(world.Files{world.ConfigPath: world.NoCoverage + world.ReadFile(w.Clone, world.ConfigPath)})
	return slices.Concat(spelled(listed, "list"), spelled(w.Run("report", id, "--format", "json"), "report"),
		spelled(judge(), "ci"), spelled(w.Run("ledger", "verify", "--format", "json"), "verify"))
}
