package setup

import (
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/engine"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// newInit is for a new repository with the files, and a user with no keys.
func newInit(t *testing.T, files world.Files) Init {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	t.Setenv("HOME", t.TempDir())
	root := t.TempDir()
	world.Must((&gitrepo.Repo{Dir: root}).Run(t.Context(), "init"))
	world.WriteFiles(t, root, files)
	return Init{Root: root, Repo: "acme/Order_API", Action: "acme/sigil-ci@v1", Person: "Ann Lee", Branch: "main"}
}

func listed(nextSteps, verb string) (paths []string) {
	for line := range strings.Lines(nextSteps) {
		if fields := strings.Fields(line); len(fields) == 2 && fields[0] == verb {
			paths = append(paths, fields[1])
		}
	}
	return paths
}

func TestInitWritesAShadowConfigAndNoSecret(t *testing.T) {
	o := newInit(t, nil)
	written := listed(world.Must(o.Run(t.Context())), "wrote")
	want := []string{
		".github/CODEOWNERS", ".github/workflows/sigil-gate.yml", ".github/workflows/sigil-signal.yml", ".luarc.json", config.Path,
		".sigil/types/sigil.lua", ".sigil/types/sigil.schema.json", "scenarios/order-api/answers.lua",
	}
	if !slices.Equal(written, want) {
		t.Fatalf("wrote %q, want %q", written, want)
	}
	for _, name := range written {
		if text := world.ReadFile(o.Root, name); strings.Contains(text, "AGE-SECRET-KEY") || strings.Contains(text, ActionPlaceholder) {
			t.Errorf("%s holds a secret or the placeholder", name)
		}
	}
	parsed := world.Must(config.Parse([]byte(world.ReadFile(o.Root, config.Path))))
	if mode := world.Must(parsed.Service("order-api")).Policy.Mode; mode != decide.ModeShadow {
		t.Errorf("the mode is %v", mode)
	}
	ci, own := parsed.Keys["ci"], parsed.Keys["ann-lee"]
	if len(parsed.Ledger.Signers) != 2 || ci == "" || own == "" || ci == own {
		t.Errorf("keys %v, signers %v", parsed.Keys, parsed.Ledger.Signers)
	}
}

func TestInitReplacesNoFile(t *testing.T) {
	existing := world.Files{config.Path: world.ExternalConfig, "CODEOWNERS": "* @all\n", ".github/workflows/sigil.yml": "mine"}
	o := newInit(t, existing)
	o.Quick, o.CodeOwner = true, "@ann"
	next := world.Must(o.Run(t.Context()))
	if kept, want := listed(next, "kept"), slices.Sorted(maps.Keys(existing)); !slices.Equal(kept, want) {
		t.Errorf("kept %q, want %q", kept, want)
	}
	for name, text := range existing {
		if world.ReadFile(o.Root, name) != text {
			t.Errorf("%s was changed", name)
		}
	}
	for _, want := range []string{"Add these lines to CODEOWNERS:\n/.sigil/ @ann\n", `"context": "sigil/api"}`} {
		if !strings.Contains(next, want) {
			t.Errorf("the next steps lack %q:\n%s", want, next)
		}
	}
}

func TestInitWritesNothingWhenItRefuses(t *testing.T) {
	for want, change := range map[string]func(*Init){
		"the config would not be valid": func(o *Init) { o.Service = "a b/c" },
		"inside the repository": func(o *Init) {
			t.Setenv("XDG_CONFIG_HOME", o.Root)
			t.Setenv("HOME", o.Root)
		},
	} {
		o := newInit(t, nil)
		change(&o)
		_, err := o.Run(t.Context())
		if left := world.Must(os.ReadDir(o.Root)); err == nil || !strings.Contains(err.Error(), want) || len(left) != 1 {
			t.Errorf("got %v and the files %v; want %q and only .git", err, left, want)
		}
	}
}

func TestTypesAreWrittenAgainAndTheUsersSettingsAreNot(t *testing.T) {
	dir := t.TempDir()
	world.WriteFiles(t, dir, world.Files{luaSettings: "mine", ".sigil/types/sigil.lua": "old"})
	if err := WriteEditorFiles(dir, io.Discard); err != nil {
		t.Fatal(err)
	}
	if world.ReadFile(dir, luaSettings) != "mine" || world.ReadFile(dir, ".sigil/types/sigil.lua") != engine.Types {
		t.Error("the settings were replaced, or the types were not")
	}
}

func TestALibraryGetsItsTestsAndNoScenario(t *testing.T) {
	o := newInit(t, world.Files{"go.mod": "", "a_test.go": "", "package.json": `{"scripts": {"test": "jest"}}`})
	next := world.Must(o.Run(t.Context()))
	service := world.Must(world.Must(config.Parse([]byte(world.ReadFile(o.Root, config.Path)))).Service("order-api"))
	if d := service.Deploy; d.Backend != config.BackendNone || d.Build != "go mod download\n"+warmGoTests+"\n" {
		t.Errorf("got %+v", d)
	}
	if checks := service.Checks; len(checks) != 2 || !slices.Equal(checks[1].Tests, config.UsualTests) {
		t.Errorf("got %+v", checks)
	}
	if again := world.Must(o.Run(t.Context())); strings.Contains(next+again, "scenario") || !strings.Contains(next, "go test -json") {
		t.Error(next, again)
	}
}

func TestThePlaceholderIsKnownUntilItAsksMore(t *testing.T) {
	for _, health := range []string{"", "/healthz"} {
		first := world.Must((&initRun{Guess: guess{Health: health}}).render("first.lua"))
		for text, want := range map[string]bool{
			first: true, "-- Ours.\n" + strings.Replace(first, "The service answers", "It is up", 1): true,
			strings.Replace(first, "  end,", "    expect(res.json.ok)\n  end,", 1): false,
		} {
			if IsPlaceholder([]byte(text)) != want {
				t.Errorf("want %v for\n%s", want, text)
			}
		}
	}
}

func TestWhatGitIgnoresIsCommittedAllTheSame(t *testing.T) {
	o := newInit(t, world.Files{".gitignore": ".*\n", ".env": "dummy"})
	next, repo := world.Must(o.Run(t.Context())), &gitrepo.Repo{Dir: o.Root}
	world.Must(repo.Run(t.Context(), "add", "--all"))
	staged := strings.Fields(world.Must(repo.Run(t.Context(), "diff", "--cached", "--name-only")))
	if !slices.Equal(staged, listed(next, "wrote")) || len(staged) != 8 || !strings.Contains(next, "Git ignores 7 of these") {
		t.Errorf("git took %q, after\n%s", staged, next)
	}
}

func TestARefusedComposeFileIsNamedAtOnce(t *testing.T) {
	o := newInit(t, world.Files{"compose.yml": "services: {web: {build: ., privileged: true}, db: {image: postgres}}"})
	if next := world.Must(o.Run(t.Context())); !strings.Contains(next, `Edit this first: compose.yml: service "web" sets privileged`) {
		t.Error(next)
	}
}

func TestAPassageIsOfferedUnlessTheAgentsKnowOfTheGate(t *testing.T) {
	for agents, offered := range map[string]bool{"Be brief.\n": true, "Run `sigil-ci check` first.\n": false} {
		o := newInit(t, world.Files{"AGENTS.md": agents})
		next := world.Must(o.Run(t.Context()))
		const offer = "cat >> AGENTS.md <<'TEXT'\n\n## The merge gate"
		if strings.Contains(next, offer) != offered || world.ReadFile(o.Root, "AGENTS.md") != agents {
			t.Errorf("with %q, got %s", agents, next)
		}
	}
}
