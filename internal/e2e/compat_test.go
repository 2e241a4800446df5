package e2e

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

	"github.com/sigil-ci/sigil-ci/internal/harden"
	"github.com/sigil-ci/sigil-ci/internal/keys"
)

// recordedCases each give lines that users may depend on. A recorded line must always be given again; new ones may join it.
var recordedCases = map[string]func(*testing.T) []string{
	"commands": observeCommands, "action": observeAction, "verdicts": observeVerdicts, "stored": observeStored, "api": observeAPI,
}

func TestRecordedCases(t *testing.T) {
	t.Parallel()
	plan, findings := planned(t, harden.Plan{})
	findings.Planned = len(recordedCases)
	for _, name := range slices.Sorted(maps.Keys(recordedCases)) {
		if time.Now().After(plan.Deadline) {
			return
		}
		observed, path := slices.Compact(slices.Sorted(slices.Values(recordedCases[name](t)))), "testdata/compat/"+name+".txt"
		recorded, err := os.ReadFile(path)
		if err != nil && !plan.Record {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(recorded)) {
			if !slices.Contains(observed, strings.TrimSuffix(line, "\n")) {
				findings.Mismatches = append(findings.Mismatches, name+" no longer gives: "+strings.TrimSpace(line))
			}
		}
		if findings.Complete(name, observed); plan.Record && len(findings.Mismatches) == 0 {
			writeFiles(t, ".", files{path: strings.Join(observed, "\n") + "\n"})
		}
	}
}

var (
	listedCommand = regexp.MustCompile(`(?m)^([a-z][a-z-]*)\t`)
	listedFlag    = regexp.MustCompile(`(?m)^ +(?:-\w, )?(--[a-z-]+)`)
)

func observeCommands(t *testing.T) (lines []string) {
	w := newWorld(t, files{"unused": ""})
	var walk func(path []string)
	walk = func(path []string) {
		_, flags, _ := strings.Cut(w.inProcess(append(path, "--help")...).wantExit(0).stdout, "\nFlags:")
		for _, flag := range listedFlag.FindAllStringSubmatch(flags, -1) {
			lines = append(lines, strings.Join(slices.Concat([]string{"sigil-ci"}, path, flag[1:]), " "))
		}
		for _, below := range listedCommand.FindAllStringSubmatch(w.inProcess(slices.Concat([]string{"__complete"}, path, []string{""})...).stdout, -1) {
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
	if err := yaml.Unmarshal([]byte(readFile(projectRoot, "action.yml")), &action); err != nil {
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
var steadyFields = regexp.MustCompile(`\.(schema_version|decision|code|outcome|policy_mode|mode_\w+|trust_level|level|action|state|status|kind|counts\.\w+)$`)

// lines spells out the exit code and each field of the JSON.
func (o outcome) lines(name string) []string {
	lines := []string{fmt.Sprint(name, ": exit ", o.exit)}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		switch v := value.(type) {
		case object:
			for key, member := range v {
				walk(path+"."+key, member)
			}
		case []any:
			for _, item := range v {
				walk(path+"[]", item)
			}
		}
		if _, nested := value.(object); steadyFields.MatchString(path) && !nested {
			lines = append(lines, fmt.Sprintf("%s: %s = %v", name, path, value))
		} else {
			lines = append(lines, fmt.Sprintf("%s: %s is %s", name, path, strings.NewReplacer("map[string]interface {}", "object", "[]interface {}", "list").Replace(fmt.Sprintf("%T", value))))
		}
	}
	for documents := json.NewDecoder(strings.NewReader(o.stdout)); documents.More(); {
		var value any
		if err := documents.Decode(&value); err != nil {
			o.t.Fatalf("%v in %s", err, o)
		}
		walk("$", value)
	}
	return lines
}

func observeVerdicts(t *testing.T) (lines []string) {
	w := trustedWorld(t, mergingTables)
	judge := func(name string, p *pull) {
		lines = append(lines, p.ci().lines(name)...)
		for _, s := range p.statuses(p.head) {
			lines = append(lines, fmt.Sprintf("%s: %s %s %q", name, s.Context, s.State, s.Description))
		}
	}
	judge("allowed", w.open(w.harmless()))
	judge("blocked", w.open(breaking("r1")))
	governed := w.open(files{"CODEOWNERS": ""})
	governed.review("reviewer", "APPROVE")
	judge("approved", governed)
	w.land(files{configPath: deployConfig("") + shadowPolicy})
	judge("capped", w.open(w.harmless()))
	for _, command := range []string{"eval HEAD", "decide HEAD", "trust show", "trust history", "ledger list", "ledger verify", "scenario run", "scenario list", "scenario lint", "freeze set --reason why", "ci nonsense"} {
		lines = append(lines, w.run(append(strings.Fields(command), "--format", "json")...).lines(command)...)
	}
	delete(w.env, "AGE_KEY")
	judge("no key", w.open(w.harmless()))
	return lines
}

// observeStored opens a repository as format 1 left it: its config, holdout, ledger and sealed report. The bundle is never rewritten.
func observeStored(t *testing.T) []string {
	w := newWorldOn(t, "main", must(keys.Load(func(string) string { return readFile("testdata/compat/dummy-identity.txt") })), files{"unused": ""})
	w.git(w.desk, "fetch", "--quiet", must(filepath.Abs("testdata/compat/format1.bundle")), "+refs/heads/*:refs/stored/*")
	w.git(w.desk, "push", "--quiet", "--force", w.pushURL(), "refs/stored/*:refs/heads/*")
	w.clone = w.freshClone()
	listed := w.run("ledger", "list", "--format", "json").wantExit(0)
	id := regexp.MustCompile(`\d{8}-[0-9a-f]{12}`).FindString(listed.stdout)
	w.run("report", id).wantExit(0, "the stored holdout")
	w.run("scenario", "open", "scenarios/api/hidden.lua.age").wantExit(0, "the stored holdout")
	service := startShop(t, alteration{})
	return slices.Concat(listed.lines("list"), w.run("report", id, "--format", "json").lines("report"),
		w.open(w.harmless()).ci("--pr-endpoint", service, "--baseline-endpoint", service).lines("ci"), w.run("ledger", "verify", "--format", "json").lines("verify"))
}
