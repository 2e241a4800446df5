package onboarding

import (
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestInitFindsTestsThatJudgeAChangeWithNoEdit(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	const (
		python = "def total():\n    return 1 + 2\n"
		node   = "exports.total = () => 1 + 2\n"
		assert = `require("assert").equal(require("../total").total(), 3)`
	)
	for name, tc := range map[string]struct {
		program, code string
		tree          world.Files
		// refactored is the verdict on a change that keeps the total.
		refactored string
	}{
		"go test": {"go", "total.go", world.Files{
			"go.mod": "module example.com/total\n\ngo 1.22\n", "total.go": "package total\n\nfunc Total() int { return 1 + 2 }\n",
			"total_test.go": "package total\n\nimport \"testing\"\n\nfunc TestTotal(t *testing.T) {\n" +
				"\tif Total() != 3 {\n\t\tt.Fail()\n\t}\n}\n",
		}, "REVIEW shadow_mode_cap"},
		"pytest, where git ignores the config": {"pytest", "src/total.py", world.Files{
			".gitignore": ".*\n", "src/total.py": python,
			"tests/test_total.py": "from total import total\ndef test_total():\n    assert total() == 3\n",
		}, "REVIEW shadow_mode_cap"},
		"node --test": {"node", "total.js", world.Files{
			"package.json": `{"scripts": {"test": "node --test"}}`, "total.js": node,
			"test/total.js": `require("node:test")("total", () => ` + assert + ")",
		}, "REVIEW shadow_mode_cap"},
		"npm test": {"npm", "total.js", world.Files{
			"package.json": `{"scripts": {"test": "node test/run.js"}}`, "total.js": node, "test/run.js": assert,
		}, "REVIEW shadow_mode_cap"},
		"make test": {"make", "total.sh", world.Files{
			"Makefile": "test:\n\ttest `sh total.sh` = 3\n", "total.sh": "echo $((1 + 2))\n",
		}, "REVIEW change_not_run"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			need.Program(t, tc.program)
			world.NeedSandbox(t)
			w := world.NewWorld(t, tc.tree)
			o := w.Run("init", "--action", "acme/sigil-ci@v1").WantExit(0, `backend = "none"`, "Its tests run with")
			e2e.Shell(w, printedCommands(o, "git add|sigil-ci check")).WantExit(0, "ALLOW  the working tree")
			w.Run("scenario", "run").WantExit(3, `backend = "none", which starts none`)
			w.Git(w.Clone, "push", w.PushURL(), "HEAD:main")
			changeTo := func(sum string) world.Outcome {
				return w.Open(world.Files{tc.code: strings.Replace(tc.tree[tc.code], "1 + 2", sum, 1)}).CI()
			}
			changeTo("2 + 1").Want(tc.refactored)
			changeTo("2 + 2").Want("BLOCK test_failed")
		})
	}
}

func TestDoctorSaysWhatCannotBeMeasured(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	world.NeedSandbox(t)
	w := world.NewWorld(t, world.Files{
		".gitignore": ".*\n", "go.mod": "module a\n", "a.go": "package a\n", "a_test.go": "", "fast/a.rs": "",
	})
	delete(w.Env, "GITHUB_TOKEN")
	w.Run("init", "--action", "acme/sigil-ci@v1").WantExit(0)
	w.Git(w.Clone, "reset", "--quiet", ".github")
	w.Run("doctor").WantExit(1, "git add --force .github/CODEOWNERS .github/workflows/sigil-gate.yml", "no workflow runs the gate")
	w.Run("init").WantExit(0, "Git ignores 3 of these")
	w.Run("doctor").WantExit(0, "api runs go-test", "the gate itself measures Go (1 file)", "nothing measures Rust (1 file)")
}
