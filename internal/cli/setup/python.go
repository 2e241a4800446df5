package setup

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/sigil-ci/sigil-ci/internal/base/shell"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

const (
	makeVenv   = "python3 -m venv .venv"
	pipInstall = ".venv/bin/pip install "
	// pretendVersion is for a package that asks git for its version.
	pretendVersion = `export SETUPTOOLS_SCM_PRETEND_VERSION=$(echo $SIGIL_VERSION | grep -oE '[0-9]+([.][0-9]+)*' | head -1)`
)

func (p project) python() language {
	entry, django := p.first("main.py", "app.py", "server.py", "src/main.py"), p.first("manage.py") != ""
	settings := p.read("pyproject.toml") + p.read("setup.cfg") + p.read("tox.ini") + p.read("pytest.ini")
	hasTests := len(p.matching(`(^|/)test_[^/]*\.py$|_test\.py$`)) > 0 || django && len(p.matching(`(^|/)test[^/]*\.py$`)) > 0
	if p.first("pyproject.toml", "requirements.txt", "setup.py")+entry == "" && !django && !hasTests {
		return language{}
	}
	usesPytest := hasTests && (!django || p.first("pytest.ini") != "" || strings.Contains(settings, "DJANGO_SETTINGS_MODULE"))
	l, python := language{kind: "a Python project"}, "python3"
	l.toolchain = []string{usesStep(setupPython, "python-version", p.pythonVersion())}
	l.programs = `python[\d.]*|gunicorn|uvicorn|hypercorn|daphne|flask|fastapi|waitress-serve|uwsgi|manage\.py`
	if wanted := p.pipArguments(hasTests); len(wanted) > 0 {
		l.bin = ".venv/bin"
		python, l.prepare, l.cache = ".venv/bin/python", []string{makeVenv}, []string{"~/.cache/pip"}
		if slices.Contains(wanted, "--group") {
			l.prepare = append(l.prepare, pipInstall+"'pip>=25.1'")
		}
		if slices.Contains(wanted, "-e") && matches(`setuptools[-_]scm|use_scm_version|hatch-vcs`, settings+p.read("setup.py")) {
			l.prepare = append(l.prepare, pretendVersion)
		}
		if usesPytest {
			wanted = append(wanted, "pytest")
		}
		l.prepare = append(l.prepare, pipInstall+strings.Join(wanted, " "))
	}
	l.command, l.serves = p.pythonService(python, entry)

	const pytest = "pytest --continue-on-collection-errors --junitxml=" + junitFile
	switch {
	case usesPytest:
		l.tests = &suite{Name: "pytest", Command: python + " -m " + pytest, Format: config.FormatJUnit, Report: junitFile}
		if l.prepare != nil {
			break
		}
		// The project needs nothing else, so the machine's own pytest will do.
		l.tests.prepare = []string{"pytest --version || { " + makeVenv + " && " + pipInstall + "pytest; }"}
		l.tests.Command, l.cache = "PATH=$PWD/.venv/bin:$PATH PYTHONPATH=$PWD:$PWD/src:$PYTHONPATH "+pytest, []string{"~/.cache/pip"}
	case hasTests:
		l.tests = exitSuite("django-test", python+" manage.py test --noinput")
		l.tests.Tests = append(slices.Clone(l.tests.Tests), "**/test*.py") // what Django discovers
	}
	return l
}

func (p project) pythonVersion() string {
	required := firstGroup(`(?m)^requires-python\s*=\s*["']([^"']*)`, p.read("pyproject.toml"))
	asRange := strings.NewReplacer(",", " ", "~=", ">=", "==", "").Replace(required)
	return firstVersion(p.read(".python-version"), firstGroup(`python-(\d+\.\d+)`, p.read("runtime.txt")), asRange, "3.x")
}

// pipArguments says what has to be installed. The project itself is editable, so that the files that run are those of the change.
func (p project) pipArguments(forTests bool) (arguments []string) {
	lists := []string{p.first("requirements.txt", "requirements/base.txt")}
	var extra, group string
	if forTests {
		const purpose = `(dev|development|tests?|testing)`
		lists = append(lists, p.matching(`^(requirements[-_./]`+purpose+`|`+purpose+`[-_/]requirements)\.txt$`)...)
		extra, group = p.testExtras()
	}
	for _, list := range lists {
		if matches(`(?m)^\s*[^#\s]`, p.read(list)) {
			arguments = append(arguments, "-r", shell.Word(list))
		}
	}
	const declares = `(?m)^\s*dependencies\s*=\s*\[\s*["'#]|poetry\.dependencies|install_requires`
	listed := len(arguments) > 0 && arguments[1] == lists[0]
	switch {
	case extra != "":
		arguments = append(arguments, "-e", shell.Word(".["+extra+"]"))
	case !listed && matches(declares, p.read("pyproject.toml")+p.read("setup.py")+p.read("setup.cfg")),
		(len(arguments) > 0 || group != "") && p.isSourceLayout():
		arguments = append(arguments, "-e", ".")
	}
	if group != "" {
		arguments = append(arguments, "--group", group)
	}
	return arguments
}

// isSourceLayout reports whether the project is a package under src/, which tests can import only once it is installed.
func (p project) isSourceLayout() bool {
	isPackage := p.first("setup.py") != "" || matches(`(?m)^\[(project|build-system)\]`, p.read("pyproject.toml"))
	return isPackage && len(p.matching(`^src/[^/]+/__init__\.py$`)) > 0
}

// testExtras names the extra, or else the dependency group, that holds what the tests need.
func (p project) testExtras() (extra, group string) {
	var file struct {
		Project struct {
			Extras map[string][]string `toml:"optional-dependencies"`
		}
		Groups map[string][]any `toml:"dependency-groups"` // an item is a requirement or a table
	}
	_ = toml.Unmarshal([]byte(p.read("pyproject.toml")), &file) // pip will say what is wrong with it
	_, older, _ := strings.Cut(p.read("setup.py")+p.read("setup.cfg"), "extras_require")
	for _, name := range []string{"test", "tests", "testing", "dev"} {
		switch {
		case file.Project.Extras[name] != nil, matches(`(?m)["']`+name+`["']\s*:|^`+name+`\s*=`, older):
			return name, ""
		case file.Groups[name] != nil:
			return "", name
		}
	}
	return "", ""
}

func (p project) pythonService(python, entry string) (command string, serves bool) {
	application := regexp.MustCompile(`(?m)^(\w+)\s*=\s*(FastAPI|Flask)\(`)
	for _, name := range p.sources() {
		if m := application.FindStringSubmatch(p.read(name)); m != nil {
			target := shell.Word(strings.ReplaceAll(strings.TrimSuffix(name, ".py"), "/", ".") + ":" + m[1])
			if m[2] == "Flask" {
				return python + " -m flask --app " + target + " run --port ${PORT}", true
			}
			return python + " -m uvicorn " + target + " --port ${PORT}", true
		}
	}
	if p.first("manage.py") != "" {
		return python + " manage.py runserver --noreload ${PORT}", true
	}
	const listens = `http\.server|serve_forever|uvicorn|\b(Flask|FastAPI|run_app|listen)\(|\bPORT\b|\.run\(.*\bport\b`
	serves = entry != "" && (matches(listens, p.read(entry)) || matches(`\b(Flask|FastAPI)\(`, p.code(".py")))
	return python + " " + cmp.Or(entry, "main.py"), serves
}
