package onboarding

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func manualPages() []string {
	return append(world.GlobIn(world.ProjectRoot, "docs/*.md"), filepath.Join(world.ProjectRoot, "README.md"))
}

// examplesIn returns the fenced blocks of a language.
func examplesIn(language string, pages ...string) (blocks []string) {
	for _, page := range pages {
		for _, m := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```$").FindAllStringSubmatch(world.ReadFile(page), -1) {
			blocks = append(blocks, m[1])
		}
	}
	return blocks
}

func shellIn(page string) []string { return examplesIn("sh", filepath.Join(world.ProjectRoot, page)) }

func TestTheManualsConfigsScenariosAndPoliciesLoad(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	rego := filepath.Join(world.ProjectRoot, "docs/rego.md")
	helper := examplesIn("lua", filepath.Join(world.ProjectRoot, "docs/scenarios.md"))[1]
	tree := world.Files{
		world.ConfigPath: examplesIn("toml", rego)[0], ".sigil/api.rego": examplesIn("rego", rego)[0],
		"cases.yaml":                  examplesIn("yaml", rego)[0],
		"scenarios/api/lib/carts.lua": helper, "scenarios/api/orders/no-refunds.lua": world.Checks("refunds", "P1"),
	}
	for i, text := range examplesIn("lua", manualPages()...) {
		if text != helper && strings.Contains("\n"+text, "\nreturn {") {
			tree[fmt.Sprintf("scenarios/api/s%d.lua", i)] = text
		} else { // a few lines out of a scenario are linted as a helper is, without being loaded
			tree[fmt.Sprintf("scenarios/api/lib/s%d.lua", i)] = text
		}
	}
	w := world.NewWorld(t, tree)
	w.Run("policy", "test", "cases.yaml").WantExit(0)
	world.WriteFiles(t, w.Clone, world.Files{
		world.ConfigPath: "[services.api.deploy]\nbackend = 'process'\nprocess.command = './server'\nstubs = ['payments', 'mail-out']\n",
	})
	w.Run("scenario", "lint").WantExit(0, "0 errors and 0 warnings")

	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("schema", world.Must(jsonschema.UnmarshalJSON(strings.NewReader(w.Run("schema").Stdout)))); err != nil {
		t.Fatal(err)
	}
	schema := world.Must(compiler.Compile("schema"))
	fits := func(text string) error {
		var document world.Object
		if err := toml.Unmarshal([]byte(text), &document); err != nil {
			return err
		}
		return schema.Validate(document)
	}
	for _, text := range append(examplesIn("toml", manualPages()...), world.ReadFile(world.ProjectRoot, world.ConfigPath)) {
		if _, err := config.Parse([]byte(text)); err != nil || fits(text) != nil {
			t.Errorf("%v; by the schema, %v; in\n%s", err, fits(text), text)
		}
	}
	for _, text := range []string{`deploy.backend = "proces"`, `eval.runs = 3`, `ci.comment = "yes"`} {
		if fits(text) == nil {
			t.Errorf("the schema accepts %s", text)
		}
	}
}

// Some examples need root, a registry or GitHub, so this loads them all, and the tests below run those that can be run.
func TestTheManualsCommandsExist(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w, commands := world.NewWorld(t, world.Files{"unused": ""}), strings.Split(world.ReadFile("../testdata/compat/commands.txt"), "\n")
	scripts := examplesIn("sh", manualPages()...)
	for _, line := range commands {
		if path, isHelp := strings.CutSuffix(line, " --help"); isHelp && !strings.HasPrefix(path, "sigil-ci completion") &&
			!slices.ContainsFunc(commands, func(other string) bool {
				return regexp.MustCompile("^" + path + ` \w`).MatchString(other)
			}) {
			_, examples, _ := strings.Cut(w.Run(append(strings.Fields(path)[1:], "--help")...).Stdout, "\nExamples:\n")
			if examples, _, _ = strings.Cut(examples, "\n\n"); examples == "" && path != "sigil-ci action" {
				t.Errorf("%s --help has no example", path)
			}
			scripts = append(scripts, examples)
		}
	}
	for _, script := range scripts {
		e2e.RunProgram(t, "", nil, "bash", "-nc", script)
		for _, call := range regexp.MustCompile(`(?m)(?:^ *|[&;|"] )(sigil-ci(?: [a-z][a-z-]*\b)+)([^\n#;|&]*)`).
			FindAllStringSubmatch(script, -1) {
			words := strings.Fields(call[1])
			for len(words) > 2 && !slices.Contains(commands, strings.Join(words, " ")+" --help") {
				words = words[:len(words)-1]
			}
			for _, flag := range append(regexp.MustCompile(` --[a-z-]+`).FindAllString(call[2], -1), " --help") {
				if !slices.Contains(commands, strings.Join(words, " ")+flag) {
					t.Errorf("there is no %s%s, as in %q", strings.Join(words, " "), flag, call[0])
				}
			}
		}
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	for _, page := range append(manualPages(), filepath.Join(world.ProjectRoot, "CHANGELOG.md")) {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([\w-]+))?\)`).FindAllStringSubmatch(world.ReadFile(page), -1) {
			target := filepath.Join(filepath.Dir(page), cmp.Or(link[1], filepath.Base(page)))
			heading := regexp.MustCompile(`(?im)^#+ ` + strings.ReplaceAll(link[2], "-", `\W+`) + `$`)
			if _, err := os.Stat(target); err != nil || link[2] != "" &&
				!heading.MatchString(strings.NewReplacer("`", "", "[", "", "]", "", ".", "").Replace(world.ReadFile(target))) {
				t.Errorf("%s has the broken link %s", page, link[0])
			}
		}
	}
}

// withOwnTwin moves an example's twin to a free port, and ends it whatever happens.
func withOwnTwin(script string) string {
	return "trap 'kill $(jobs -p) 2>/dev/null || true' EXIT\n" + regexp.MustCompile(`127\.0\.0\.1:80\d0`).
		ReplaceAllString(script, "127.0.0.1:"+world.FreePort())
}

func TestTheRehearsalLeadsToAnAutomaticMerge(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	world.NeedSandbox(t)
	need.Program(t, "node")
	w := world.NewWorld(t, world.Files{"unused": ""})
	w.Clone = t.TempDir()
	delete(w.Env, "AGE_KEY")
	if o := e2e.Shell(w, withOwnTwin(shellIn("docs/rehearsal.md")[0])).WantExit(0, "ALLOW  acme/shop#6",
		"it was merged as", "REVIEW  acme/shop#7", "change_not_run", "off7.js"); strings.Count(o.Stdout, "trust_insufficient") != 5 {
		t.Error(o)
	}
}

func TestTheManualsShellExamplesRun(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	world.NeedSandbox(t)
	need.Program(t, "age-keygen")
	w := world.NewWorld(t, newcomers["python3"])
	delete(w.Env, "AGE_KEY")
	world.WriteFiles(t, w.Env["HOME"], world.Files{"editor": "#!/bin/sh\ncp scenarios/api/answers.lua \"$1\""})
	w.Env["EDITOR"] = filepath.Join(w.Env["HOME"], "editor")
	run := func(says string, scripts ...string) {
		t.Helper()
		e2e.Shell(w, strings.Join(scripts, "")).WantExit(0, says)
	}
	const waysToInstall = 2 // TestInstalledOutsideTheCheckout has those
	run("ALLOW  the working tree", shellIn("docs/getting-started.md")[waysToInstall:]...)
	run("caught 1 of 1", shellIn("docs/scenarios.md")[0], shellIn("docs/strength.md")[0])
	w.Git(w.Clone, "push", w.PushURL(), "HEAD:main")
	w.Open(world.Files{"NOTES.md": "A remark.\n"}).CI().Want("REVIEW shadow_mode_cap")
	run(`Good "git" signature`, shellIn("docs/trust.md")[0], shellIn("docs/ledger.md")[0])

	w = world.NewWorld(t, world.Project(1, world.ShadowPolicy).With(world.Files{"scenarios/api/answers.lua": world.Checks("r1", "P1")}))
	delete(w.Env, "AGE_KEY")
	world.WriteFiles(t, w.Env["HOME"], world.Files{"editor": "#!/bin/sh\ncp scenarios/api/answers.lua \"$1\""})
	w.Env["EDITOR"] = filepath.Join(w.Env["HOME"], "editor")
	run("h1.lua.age", shellIn("docs/holdouts.md")[0], shellIn("docs/ledger.md")[1])
	run(`"number":1`, "git switch -qc feature; git commit -qam keys\n", withOwnTwin(shellIn("docs/twin.md")[0]))
}
