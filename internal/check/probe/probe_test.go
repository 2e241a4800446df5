package probe_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/check/probe"
	"github.com/sigil-ci/sigil-ci/internal/side"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
)

func oneOfEach() project {
	return project{
		files:   map[string]string{"a.go": "package a\nfunc F() { F() }\n", "a.py": "x = 1\n", "a.js": "x = 1\n"},
		watched: []string{"a.go", "a.py", "a.js"},
	}
}

func TestCoverageIsMissedOnlyIfALinePlainlyStartsTheRuntime(t *testing.T) {
	for _, row := range []struct {
		watched, line string
		missed        bool
	}{
		{"a.py", "pytest -q", true},
		{"a.py", "cd x && A='b c' env -i .venv/bin/python3.12 -I -m unittest", true},
		{"a.py", "true\nuv run pytest", true},
		{"a.py", "./manage.py test", true},
		{"a.py", "go test ./python", false},
		{"a.py", "echo pytest; ./python-check.sh; make test", false},
		{"a.go", "CGO_ENABLED=0 go -C api test ./...", true},
		{"a.go", "go vet ./...; ./server", false},
		{"a.ts", "timeout 60 node_modules/.bin/jest", true},
		{"a.js", "(node --test)", true},
		{"a.js", "npm run lint; ls node", false},
		{"a.sql", "pytest; node; go test", false},
	} {
		err := probe.New(map[string][]byte{row.watched: nil}).Missing([]string{"true", row.line})
		if (err != nil) != row.missed || row.missed && hint.Of(err) == "" {
			t.Errorf("%s with %q: got %v", row.watched, row.line, err)
		}
	}
}

func TestARuntimeThatRanNoWatchedFileIsNotMissed(t *testing.T) {
	need.Program(t, "python3")
	need.Program(t, "node")
	s := build(t, oneOfEach())
	for _, row := range [][2]string{{"python3 -S a.py", "python3 -c pass"}, {`env -i "$(PATH=${PATH#*:} which node)" a.js`, "node -e 0"}} {
		s.run(row[0])
		if s.probe.Missing(row[1:]) == nil {
			t.Errorf("%s is not missed", row[0])
		}
		s.run(row[1])
		must(t, s.probe.Missing(row[1:]))
	}
	s.expectState("not loaded", "a.py", "a.js")
}

func TestRollingBackForgetsOnlyWhatCameSince(t *testing.T) {
	need.Program(t, "python3")
	const source = "import sys  # ran\nif sys.argv[1] == 'a':  # ran\n    x = 1  # ran\nelse:\n    x = 2  # unrun\n"
	s := build(t, project{files: map[string]string{"m.py": source}, watched: []string{"m.py"}})
	s.run("python3 m.py a")
	rollBack := s.probe.Checkpoint()
	s.run("python3 m.py b")
	if !s.probe.Profile()["m.py"].Lines[5] {
		t.Error("runs do not add up")
	}
	rollBack()
	s.run("true")
	s.expectLines("m.py")
}

func TestSpoiltRecordsCountForNothing(t *testing.T) {
	const each = `for f in */*.flags $(ls python/*.flags | sed s/flags$/blocks/) node_modules/reports/1; do rm -f "$f"; `
	for name, line := range map[string]string{
		"pipes":            each + `mkfifo "$f"; done`,
		"links":            each + `ln -s "$OUTSIDE/file" "$f"; done`,
		"huge files":       each + `echo 1 >"$f"; dd if=/dev/null of="$f" bs=1 seek=9000000000; done`,
		"nonsense":         `for f in $(ls python/*.flags | sed s/flags$/blocks/) node_modules/reports/1; do echo '-1 {' >"$f"; done`,
		"piped folders":    `rm -r go python node_modules/r*; mkfifo go python node_modules/reports node_modules/running`,
		"a piped probe":    `cd ..; rm -r .sigil-probe; mkfifo .sigil-probe`,
		"a linked probe":   `cd ..; rm -r .sigil-probe .local; ln -s "$OUTSIDE" .sigil-probe; ln -s "$OUTSIDE" .local`,
		"a piped venv":     `cd ..; mkdir -p v/lib/python3.9; touch v/pyvenv.cfg; mkfifo v/lib/python3.9/site-packages`,
		"no folder at all": `cd ..; rm -r .sigil-probe`,
	} {
		t.Run(name, func(t *testing.T) {
			s := build(t, oneOfEach())
			outside := t.TempDir()
			must(t, os.WriteFile(filepath.Join(outside, "file"), []byte("1\n"), 0o600))
			s.env["OUTSIDE"] = outside
			s.run(`cd "$HOME/.sigil-probe"; ` + line)
			s.expectState("not loaded", s.watched...)

			home := filepath.Join(s.spec.Scratch, "home")
			must(t, s.probe.Install(side.Places{Tree: s.spec.Tree, Home: home, SeenTree: s.spec.Tree, SeenHome: home}))
			entries, _ := os.ReadDir(outside)
			if text, _ := os.ReadFile(filepath.Join(outside, "file")); string(text) != "1\n" || len(entries) != 1 {
				t.Errorf("outside the side: %q, %v", text, entries)
			}
		})
	}
}
