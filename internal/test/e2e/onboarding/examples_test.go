package onboarding

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// folder reads a folder as a tree to commit.
func folder(dir string) world.Files {
	tree, root := world.Files{}, os.DirFS(dir)
	if err := fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			tree[path] = string(world.Must(fs.ReadFile(root, path)))
		}
		return err
	}); err != nil {
		panic(err)
	}
	return tree
}

func TestGatingGoHTTPBin(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	world.NeedSandbox(t)
	tree := folder(filepath.Join(world.ProjectRoot, "examples/httpbin"))
	w := world.NewWorld(t, tree)
	e2e.UseGoSettings(w, "GOPROXY", "GOSUMDB")

	harmless := w.Open(world.Files{"main.go": tree["main.go"] + "\n// A remark.\n"})
	if doc := harmless.CI().Want("REVIEW shadow_mode_cap"); doc.Counts.Passed < 15 || doc.Counts.Passed != doc.Counts.Total {
		t.Errorf("the counts are %+v", doc.Counts)
	}

	lowered := w.Open(world.Files{"go.mod": strings.Replace(tree["go.mod"], "v2.26.0", "v2.18.2", 1)})
	var regressed []string
	doc := lowered.CI().Want("BLOCK regression low_satisfaction behaviour_changed")
	var fields []string
	for _, c := range doc.ResponseChanges {
		fields = append(fields, c.Field)
	}
	if want := []string{"authenticated", "cookie theme path", "header access-control-allow-methods"}; !slices.Equal(fields, want) {
		t.Errorf("%q changed, want %q", fields, want)
	}
	for _, s := range doc.Scenarios {
		if s.Outcome == decide.Regressed {
			regressed = append(regressed, s.ID)
		} else if s.Outcome != decide.Passed {
			t.Errorf("%s is %s", s.ID, s.Outcome)
		}
	}
	if want := []string{"cookies/list", "echo/upload", "meta/version", "streams/jsonl"}; !slices.Equal(regressed, want) {
		t.Errorf("%q regressed, want %q", regressed, want)
	}
	w.WantNothingLeft()
}

func TestGatingTheFlaskShop(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	world.NeedSandbox(t)
	if err := exec.CommandContext(t.Context(), "/usr/bin/python3", "-c", "import flask_login, flask_wtf").Run(); err != nil {
		need.Skip(t, "Flask, Flask-Login or Flask-WTF is not installed")
	}
	tree := folder(filepath.Join(world.ProjectRoot, "examples/flask"))
	tree[world.ConfigPath] += "\n[explore]\nseconds = 5\n"
	w := world.NewWorld(t, tree)
	w.Run("scenario", "lint").WantExit(0, "0 errors and 0 warnings")
	judge := func(path, was, now string) world.Outcome {
		t.Helper()
		if strings.Count(tree[path], was) != 1 {
			t.Fatalf("%s does not have %q once", path, was)
		}
		return w.Open(world.Files{path: strings.Replace(tree[path], was, now, 1)}).CI()
	}

	// No scenario asserts the amount, so only the comparison of the stub's calls can notice a fault in this line.
	harmless := judge("shop.py", "charge(order.id, order.total)", "charge(reference=order.id, cents=order.total)")
	if doc := harmless.Want("REVIEW shadow_mode_cap"); doc.Counts.Passed != 8 || len(doc.ResponseChanges) > 0 ||
		doc.Coverage.RunLines != 1 || doc.Mutation.CheckedHunks != 1 || doc.Exploration.Variations == 0 {
		t.Errorf("got %s", harmless)
	}

	for _, c := range []struct{ path, was, now, regressed string }{
		{"shop.py", "MAX_CONTENT_LENGTH=", "WTF_CSRF_CHECK_DEFAULT=False, MAX_CONTENT_LENGTH=", "accounts/forged_form"},
		{"payments.py", "hmac.compare_digest(expected.encode(), signature.encode())", `signature != ""`, "payments/webhook"},
	} {
		for _, s := range judge(c.path, c.was, c.now).Want("BLOCK regression low_satisfaction").Scenarios {
			if regressed := s.Outcome == decide.Regressed; regressed != (s.ID == c.regressed) {
				t.Errorf("with %s, %s is %s", c.now, s.ID, s.Outcome)
			}
		}
	}

	cheaper := judge("payments.py", `"amount": cents`, `"amount": cents // 100`)
	// Mutation adds reasons of its own, whose number depends on the faults that it draws.
	doc := cheaper.WantExit(1).Docs()[0]
	if changes := doc.ResponseChanges; !strings.HasPrefix(world.Summary(doc), "REVIEW behaviour_changed ") || doc.Counts.Passed != 8 ||
		len(changes) != 1 || changes[0].Endpoint != "POST /orders" || changes[0].Field != "call payments POST /charges amount" {
		t.Errorf("got %s", cheaper)
	}
	w.WantNothingLeft()
}

func TestTheProjectGatesItself(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	world.NeedSandbox(t)
	// The command is built already. Building it in both sandboxes, and running the quick suite there, would take many minutes.
	config := regexp.MustCompile(`(?s)\nbuild = """.*?"""`).ReplaceAllLiteralString(world.ReadFile(world.ProjectRoot, world.ConfigPath),
		fmt.Sprintf("\nbuild = 'mkdir .bin && ln -s %s .bin/'\ntoolchains = [%q]", e2e.SigilPath(), filepath.Dir(e2e.SigilPath())))
	config = regexp.MustCompile(`(?s)\[\[checks]].*?\n\n`).ReplaceAllLiteralString(config, "")
	tree := world.Files{world.ConfigPath: config}
	for _, path := range slices.Concat(world.GlobIn(world.ProjectRoot, "scenarios/app/*.lua"),
		world.GlobIn(world.ProjectRoot, "scenarios/app/lib/*"), world.GlobIn(world.ProjectRoot,
			".sigil/*.sh"), world.GlobIn(world.ProjectRoot, "internal/test/e2e/testdata/compat/dummy*")) {
		tree[world.Must(filepath.Rel(world.ProjectRoot, path))] = world.ReadFile(path)
	}
	w := world.NewWorld(t, tree)
	if doc := w.Open(world.Files{"NOTES.md": "A remark.\n"}).CI().Want("REVIEW shadow_mode_cap"); doc.Counts.Passed != 4 {
		t.Errorf("the counts are %+v", doc.Counts)
	}
}

func TestTheDemo(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Files{"unused": ""})
	e2e.UseGoSettings(w, "GOCACHE", "GOFLAGS", "GOROOT", "CGO_ENABLED")
	w.Env["PATH"] = e2e.PathWithOnly(t, "git", "sh") + ":" + w.Env["GOROOT"] + "/bin"
	if gcc, err := exec.LookPath("gcc"); err == nil {
		w.Env["CC"], w.Env["COMPILER_PATH"] = gcc, strings.TrimSuffix(gcc, "/gcc") // so that Go's cache has the standard library
	}
	w.Run("demo").WantExit(0, "There is no sandbox here", "change_not_run", "capped by shadow mode", "BLOCK", "test_failed",
		"tests_weakened", "left:  201", "governance_files_changed", "Trust: MEDIUM", "ALLOW", "has landed on main")
	w.WantNothingLeft()
}
