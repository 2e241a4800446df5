package e2e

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
)

// folder reads a folder as a tree to commit.
func folder(dir string) files {
	tree, root := files{}, os.DirFS(dir)
	if err := fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			tree[path] = string(must(fs.ReadFile(root, path)))
		}
		return err
	}); err != nil {
		panic(err)
	}
	return tree
}

// useGoSettings lets the world's commands run Go as this machine does.
func (w *world) useGoSettings(names ...string) {
	values := strings.Split(string(must(exec.Command("go", append([]string{"env"}, names...)...).Output())), "\n")
	for i, name := range names {
		w.env[name] = values[i]
	}
	for _, name := range []string{"SSL_CERT_FILE", "HTTPS_PROXY", "NO_PROXY"} {
		if value, set := os.LookupEnv(name); set {
			w.env[name] = value
		}
	}
}

func TestGatingGoHTTPBin(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	tree := folder("../../examples/httpbin")
	w := newWorld(t, tree)
	w.useGoSettings("GOPROXY", "GOSUMDB")

	harmless := w.open(files{"main.go": tree["main.go"] + "\n// A remark.\n"})
	if doc := harmless.ci().want("REVIEW shadow_mode_cap"); doc.Counts.Passed < 15 || doc.Counts.Passed != doc.Counts.Total {
		t.Errorf("the counts are %+v", doc.Counts)
	}

	lowered := w.open(files{"go.mod": strings.Replace(tree["go.mod"], "v2.26.0", "v2.18.2", 1)})
	var regressed []string
	for _, s := range lowered.ci().want("BLOCK regression low_satisfaction").Scenarios {
		if s.Outcome == decide.Regressed {
			regressed = append(regressed, s.ID)
		} else if s.Outcome != decide.Passed {
			t.Errorf("%s is %s", s.ID, s.Outcome)
		}
	}
	if want := []string{"cookies/list", "echo/upload", "meta/version", "streams/jsonl"}; !slices.Equal(regressed, want) {
		t.Errorf("%q regressed, want %q", regressed, want)
	}
	w.wantNothingLeft()
}

func TestTheProjectGatesItself(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	// The command is built already, and building it in both sandboxes would take minutes.
	config := regexp.MustCompile(`(?m)^build = .*`).ReplaceAllLiteralString(readFile(projectRoot, configPath),
		fmt.Sprintf("build = 'mkdir .bin && ln -s %s .bin/'\ntoolchains = [%q]", sigilPath, filepath.Dir(sigilPath)))
	tree := files{configPath: config}
	for _, path := range slices.Concat(globIn(projectRoot, "scenarios/app/*.lua"), globIn(projectRoot, "scenarios/app/lib/*"), globIn(projectRoot, ".sigil/*.sh"), globIn(projectRoot, "internal/e2e/testdata/compat/dummy*")) {
		tree[must(filepath.Rel(projectRoot, path))] = readFile(path)
	}
	w := newWorld(t, tree)
	if doc := w.open(w.harmless()).ci().want("REVIEW shadow_mode_cap"); doc.Counts.Passed != 4 {
		t.Errorf("the counts are %+v", doc.Counts)
	}
}

func TestTheDemo(t *testing.T) {
	t.Parallel()
	w := newWorld(t, files{"unused": ""})
	w.useGoSettings("GOCACHE", "GOFLAGS", "GOROOT", "CGO_ENABLED")
	w.env["PATH"] = pathWithOnly(t, "git", "sh") + ":" + w.env["GOROOT"] + "/bin"
	if gcc, err := exec.LookPath("gcc"); err == nil {
		w.env["CC"], w.env["COMPILER_PATH"] = gcc, strings.TrimSuffix(gcc, "/gcc") // so that Go's cache has the standard library
	}
	w.run("demo").wantExit(0, "There is no sandbox here", "capped by shadow mode", "BLOCK", "left:  201", "governance_files_changed", "Trust: MEDIUM", "ALLOW", "has landed on main")
	w.wantNothingLeft()
}
