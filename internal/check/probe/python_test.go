package probe_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/check/probe"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
)

func pythonShop(t *testing.T) project {
	need.Program(t, "python3")
	p := project{files: testdata(t, "python")}
	for name := range p.files {
		if !strings.Contains(name, "test_") && !strings.Contains(name, "conftest") {
			p.watched = append(p.watched, name)
		}
	}
	return p
}

func expectPythonShop(s *subject) {
	s.Helper()
	s.expectLines("src/shop/__init__.py", "src/shop/cart.py", "src/shop/limits.py", "src/shop/prices.py", "tests/helpers.py")
	s.expectState("not loaded", "src/shop/unused.py", "tool.py")
	s.expectState("unmeasured", "src/shop/broken.py")
}

func TestPythonIsMeasuredAndPrintsNothing(t *testing.T) {
	p := pythonShop(t)
	p.build = "python3 -m compileall -q src/shop/cart.py"
	bothWays(t, p, func(s *subject) {
		if output := s.run("PYTHONPATH=src python3 -W error::SyntaxWarning -bb tests/test_cart.py"); output != "" {
			s.Errorf("it printed %q", output)
		}
		expectPythonShop(s)
	})
}

func TestPythonTestsAreMeasuredHoweverTheyAreStarted(t *testing.T) {
	need.Slow(t)
	need.Program(t, "pytest")
	p := pythonShop(t)
	p.build = `PYTHONPATH=src pytest -q; python3 -m venv --without-pip .venv; cp -r src/shop .venv/lib/*/site-packages`
	s := build(t, p)
	s.each(map[string]string{
		"pytest, with PYTHONPATH replaced": "PYTHONPATH=src pytest",
		"pytest-cov":                       "PYTHONPATH=src:$PYTHONPATH pytest --cov=shop --cov-branch",
		"a copy in a venv":                 "env -i PYTHONPATH=tests .venv/bin/python -m test_cart",
		"a venv made since":                "python3 -m venv --without-pip v; PYTHONPATH=$PYTHONPATH:src v/bin/python tests/test_cart.py",
	}, expectPythonShop)

	const line = "PYTHONPATH=src pytest -q --cov=src --cov-branch --cov-report=term-missing | grep -F .py"
	probed := s.run(line)
	s.env[probe.OffVariable] = "1"
	if bare := s.run(line); probed != bare {
		t.Errorf("the user's own coverage with the probe:\n%s\nwithout:\n%s", probed, bare)
	}
}

func TestEveryInstalledPythonIsMeasured(t *testing.T) {
	need.Slow(t)
	s := build(t, pythonShop(t))
	pythons, _ := filepath.Glob(filepath.Join(filepath.Dir(need.Program(t, "python3")), "../versions/3.*/bin/python"))
	for _, python := range append(pythons, "python3") {
		t.Log(python)
		rollBack := s.probe.Checkpoint()
		if s.run(python+` -c "import sys; print(sys.version_info >= (3, 8))"`) == "True\n" {
			s.run("PYTHONPATH=src " + python + " tests/test_cart.py")
			expectPythonShop(s)
			s.run(python + " tool.py || [ $? = 3 ]")
			s.expectLines("tool.py")
		}
		rollBack()
	}
}

func TestPythonScriptRunsAsItWouldWithoutTheProbe(t *testing.T) {
	need.Slow(t)
	p := pythonShop(t)
	p.files["site/sitecustomize.py"] = "import sys\nif sys.argv[0] == 'tool.py': print('their own')"
	s := build(t, p)
	const line = "PYTHONPATH=$PYTHONPATH:site python3 tool.py a || echo $?"
	probed := s.run(line)
	s.expectLines("tool.py")
	s.env[probe.OffVariable] = "1"
	if bare := s.run(line); probed != bare || !strings.HasPrefix(probed, "their own\n") {
		t.Errorf("with the probe:\n%s\nwithout:\n%s", probed, bare)
	}
}

func TestPytestLeavesOutNamedTests(t *testing.T) {
	need.Slow(t)
	need.Program(t, "pytest")
	const tests = "import pytest, m\n@pytest.mark.parametrize('n', [1, 2])\ndef test_n(n):\n    assert m.f(n)\n"
	const source = "def f(n):  # ran\n    if n == 2:  # ran\n        return False  # unrun\n    return True  # ran\n"
	s := build(t, project{files: map[string]string{"test_m.py": tests, "m.py": source}, watched: []string{"m.py"}})
	s.env[probe.SkipVariable] = `["test_n[2]"]`
	s.run("pytest | grep '1 passed, 1 skipped'")
	s.expectLines("m.py")
}

func TestPythonServiceIsMeasuredEvenIfItIsKilled(t *testing.T) {
	need.Slow(t)
	need.Program(t, "python3")
	const source = `import http.server, os  # ran
class Handler(http.server.BaseHTTPRequestHandler):  # ran
    def do_GET(self):  # ran
        if self.path == "/crash":  # ran
            os.kill(os.getpid(), 9)  # ran
            print()  # unrun
        self.send_response(200)  # ran
        self.end_headers()  # ran
http.server.ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()  # ran
`
	p := project{files: map[string]string{"app.py": source}, watched: []string{"app.py"}, service: "python3 app.py"}
	bothWays(t, p, func(s *subject) {
		s.serve()
		s.serve("/crash")
		s.expectLines("app.py")
	})
}
