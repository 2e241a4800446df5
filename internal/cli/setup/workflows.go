package setup

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/sigil-ci/sigil-ci/examples/workflows"
)

// toolchainsPlace is the line of an example workflow after which the toolchains are set up.
const toolchainsPlace = "      # The sandbox shows the toolchains on PATH, so set up here those that your build needs.\n"

// The actions that set up toolchains, by commit, as an organisation's policy may ask.
const (
	setupGo     = "actions/setup-go@924ae3a1cded613372ab5595356fb5720e22ba16 # v6.5.0"
	setupNode   = "actions/setup-node@249970729cb0ef3589644e2896645e5dc5ba9c38 # v6.5.0"
	setupPython = "actions/setup-python@ece7cb06caefa5fff74198d8649806c4678c61a1 # v6.3.0"
)

// usesStep returns a step of a workflow, as YAML. The version is written out, since the job has no checkout to read it from.
func usesStep(action, key, version string, more ...string) string {
	inputs := append([]string{fmt.Sprintf("%s: %q", key, version)}, more...)
	return fmt.Sprintf("- uses: %s\n  with:\n    %s", action, strings.Join(inputs, "\n    "))
}

// firstVersion returns the first text that is a version or a range of them. No other text of the project gets into a workflow.
func firstVersion(texts ...string) string {
	version := regexp.MustCompile(`^(lts/[a-z*]+|[v^~<>= ]*\d[\dx.*^~<>=| -]*)$`)
	for _, text := range texts {
		if line, _, _ := strings.Cut(strings.TrimSpace(text), "\n"); version.MatchString(line) {
			return line
		}
	}
	return ""
}

// firstGroup returns what the first group of a pattern matches in text, or "".
func firstGroup(pattern, text string) string {
	if m := regexp.MustCompile(pattern).FindStringSubmatch(text); m != nil {
		return m[1]
	}
	return ""
}

func (i *initRun) addWorkflows(files map[string]string) error {
	examples := map[string]string{"sigil-signal.yml": "sigil-signal.yml", "sigil-gate.yml": "sigil-gate.yml"}
	if i.Options.Quick {
		examples = map[string]string{"sigil.yml": "quick-start.yml"}
	}
	steps := toolchainsPlace
	for _, step := range i.Guess.Toolchains {
		steps += "      " + strings.ReplaceAll(step, "\n", "\n      ") + "\n"
	}
	fill := strings.NewReplacer(ActionPlaceholder, i.Options.Action, toolchainsPlace, steps)
	for name, example := range examples {
		text, err := workflows.Files.ReadFile(example)
		if err != nil {
			return err
		}
		files[".github/workflows/"+name] = fill.Replace(string(text))
	}
	return nil
}
