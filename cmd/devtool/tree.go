package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"
)

// tree runs programs in one checkout, for the length of one command.
type tree struct {
	ctx context.Context
	dir string
	env []string
	// scratch is a folder that lasts as long as the command.
	scratch string
}

func (t tree) with(env ...string) tree {
	t.env = slices.Concat(t.env, env)
	return t
}

func (t tree) in(dir string) tree {
	t.dir = dir
	return t
}

// slow runs the tests and benchmarks that the quick suite skips too.
func (t tree) slow() tree { return t.with("SIGIL_TEST_SLOW=1") }

func (t tree) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.ctx, program, args...)
	cmd.Dir, cmd.Env = t.dir, append(os.Environ(), t.env...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 10 * time.Second
	return cmd
}

// output returns what a program prints, even if it fails.
func (t tree) output(program string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := t.command(program, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s %s: %w\n%s%s", program, strings.Join(args, " "), err, out, &stderr)
	}
	return strings.TrimSpace(string(out)), err
}

func (t tree) run(program string, args ...string) error {
	_, err := t.output(program, args...)
	return err
}

// checkout writes a revision's files into a new folder.
func (t tree) checkout(revision, dir string) (tree, error) {
	index := t.with("GIT_INDEX_FILE=" + dir + ".index")
	err := index.run("git", "read-tree", "--end-of-options", revision)
	if err == nil {
		err = index.run("git", "checkout-index", "--all", "--prefix="+dir+"/")
	}
	return t.in(dir), err
}

// target is a fuzz target or a benchmark.
type target struct {
	Package string `json:"package"`
	Name    string `json:"name"`
}

func (g target) String() string { return g.Package + ":" + g.Name }

// targets finds the test functions with a prefix whose PACKAGE:NAME matches filter. It compiles nothing.
func (t tree) targets(prefix, filter string) (found []target, _ error) {
	wanted, err := regexp.Compile(filter)
	if err != nil {
		return nil, fmt.Errorf("--filter: %w", err)
	}
	listed, err := t.output("go", "list", "-find", "-json=Dir,ImportPath,Module,TestGoFiles,XTestGoFiles", "./...")
	if err != nil {
		return nil, err
	}
	for packages := json.NewDecoder(strings.NewReader(listed)); packages.More(); {
		var p struct {
			Dir, ImportPath           string
			Module                    struct{ Path string }
			TestGoFiles, XTestGoFiles []string
		}
		if err := packages.Decode(&p); err != nil {
			return nil, err
		}
		relative := "." + path.Clean("/"+strings.TrimPrefix(p.ImportPath, p.Module.Path))
		for _, name := range slices.Concat(p.TestGoFiles, p.XTestGoFiles) {
			file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution)
			if err != nil {
				return nil, err
			}
			for _, declaration := range file.Decls {
				fn, ok := declaration.(*ast.FuncDecl)
				if !ok || fn.Recv != nil || !strings.HasPrefix(fn.Name.Name, prefix) {
					continue
				}
				if g := (target{relative, fn.Name.Name}); wanted.MatchString(g.String()) {
					found = append(found, g)
				}
			}
		}
	}
	return found, nil
}

// reportVersion is raised when a field of a report changes its meaning.
const reportVersion = 1

// metadata says what a report is about.
type metadata struct {
	SchemaVersion int       `json:"schema_version"`
	Revision      string    `json:"revision"`
	Dirty         bool      `json:"dirty"`
	Toolchain     string    `json:"toolchain"`
	Processors    int       `json:"processors"`
	Started       time.Time `json:"started"`
}

func (t tree) metadata() (metadata, error) {
	revision, revisionErr := t.output("git", "rev-parse", "HEAD")
	changes, changesErr := t.output("git", "status", "--porcelain")
	toolchain, err := t.output("go", "version")
	m := metadata{reportVersion, revision, changes != "", toolchain, runtime.NumCPU(), time.Now().UTC()}
	return m, errors.Join(revisionErr, changesErr, err)
}

// folder makes a folder that is named relative to the top of the tree.
func (t tree) folder(name string) (string, error) {
	if !filepath.IsAbs(name) {
		name = filepath.Join(t.dir, name)
	}
	return name, os.MkdirAll(name, 0o755)
}

func writeJSON[T any](path string, value T) error {
	text, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(text, '\n'), 0o644)
}

func readJSON[T any](path string) (value T, _ error) {
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &value)
	}
	if err != nil {
		return value, fmt.Errorf("read %s: %w", path, err)
	}
	return value, nil
}
