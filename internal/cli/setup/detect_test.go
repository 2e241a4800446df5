package setup

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

type files = map[string]string

func projectOf(all files) project {
	tree := fstest.MapFS{}
	for name, text := range all {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return project{tree, slices.Sorted(maps.Keys(all))}
}

func TestHowAProjectIsBuiltAndRun(t *testing.T) {
	const (
		venv     = "python3 -m venv .venv\n.venv/bin/pip install "
		withDB   = "services: {app: {build: .}, db: {image: postgres}}"
		onlyDB   = "services: {db: {image: postgres}}"
		listener = "package main\nhttp.ListenAndServe()"
	)
	for name, tc := range map[string]struct {
		files                   files
		backend, build, command string
	}{
		"nothing known": {files{"README": ""}, "process", "", "./run.sh"},
		"the Go main that listens": {files{"go.mod": "", "cmd/a/main.go": "package main", "cmd/b/main.go": listener},
			"process", "go build -o .bin/service ./cmd/b", ".bin/service"},
		"a Go example is not the service": {files{"go.mod": "", "main.go": "package main", "examples/main.go": listener},
			"none", "", ""},
		"a Go main that listens through a package": {files{"go.mod": "", "main.go": "package main", "web/w.go": "s.ListenAndServe()"},
			"process", "go build -o .bin/service .", ".bin/service"},
		"a Go library that can listen": {files{"go.mod": "", "web.go": "package web\nnet.Listen()"}, "none", "", ""},
		"a Node library":               {files{"package.json": "{}", "index.js": "", "lib/app.js": "s.listen(p)"}, "none", "", ""},
		"a Node command": {files{"package.json": `{"scripts": {"start": "node cli.js"}}`, "cli.js": ""},
			"none", "", ""},
		"a Python command":                   {files{"main.py": "print(1)"}, "none", "", ""},
		"a command with an image":            {files{"main.py": "", "Dockerfile": "FROM python"}, "none", "", ""},
		"a server that only its image shows": {files{"main.py": "", "Dockerfile": "EXPOSE 80"}, "container", "", ""},
		"the language that serves":           {files{"package.json": "{}", "app.py": "serve_forever()"}, "process", "", "python3 app.py"},
		"Node with no dependencies": {files{"package.json": "\ufeff{}", "index.js": "s.listen(p)"},
			"process", "", "node index.js"},
		"Node with yarn and a build": {
			files{"package.json": `{"dependencies": {"a": "1"}, "scripts": {"start": "next start", "build": "next"}}`, "yarn.lock": ""},
			"process", "yarn install --frozen-lockfile\nnpm run build", "npm start"},
		"FastAPI": {files{"requirements.txt": "fastapi", "src/api.py": "app = FastAPI()"},
			"process", venv + "-r requirements.txt", ".venv/bin/python -m uvicorn src.api:app --port ${PORT}"},
		"Flask": {files{"pyproject.toml": `dependencies = ["flask"]`, "app.py": "web = Flask(__name__)"},
			"process", venv + "-e .", ".venv/bin/python -m flask --app app:web run --port ${PORT}"},
		"Django":                       {files{"manage.py": ""}, "process", "", "python3 manage.py runserver --noreload ${PORT}"},
		"a process before a container": {files{"main.py": "PORT", "Dockerfile": ""}, "process", "", "python3 main.py"},
		"a Procfile": {files{"requirements.txt": "gunicorn", "package.json": "{}", "index.js": "s.listen(p)",
			"Procfile": "release: python migrate.py\r\nworker: celery\r\nweb:  gunicorn shop.wsgi \r\n"},
			"process", venv + "-r requirements.txt", "export PATH=$PWD/.venv/bin:$PATH; python migrate.py && gunicorn shop.wsgi"},
		"a Procfile for Go": {files{"go.mod": "", "main.go": "package main", "Procfile": "web: bin/shop"},
			"process", "go build -o .bin/service .", ".bin/service"},
		"a Procfile alone": {files{"Procfile": "web: ruby app.rb"}, "process", "", "ruby app.rb"},
		"a sample of .env": {files{"compose.yaml": withDB, ".env.example": "", "docs/.env.sample": ""},
			"compose", "cp .env.example .env", ""},
		"a version from git": {files{"main.py": "PORT", "pyproject.toml": "requires = ['hatch-vcs']\ndependencies = ['a']"}, "process",
			makeVenv + "\n" + pretendVersion + "\n" + pipInstall + "-e .", ".venv/bin/python main.py"},
		"companions need Compose":      {files{"main.py": "", "compose.yaml": withDB}, "compose", "", ""},
		"Compose for development only": {files{"Dockerfile": "", "compose.yaml": onlyDB}, "container", "", ""},
	} {
		if g := projectOf(tc.files).guess(""); string(g.Backend) != tc.backend || g.Build != tc.build || g.Command != tc.command {
			t.Errorf("%s: got %+v", name, g)
		}
	}
}

func TestThePortAndTheHealthCheckComeFromTheCode(t *testing.T) {
	for _, tc := range []struct {
		code    string
		backend config.Backend
		port    int
		health  string
	}{
		{`app.get("/healthz"); app.listen(3000)`, "", 3000, "/healthz"},
		{`app.listen(process.env.PORT); fetch("db:5432")`, "", 0, ""},
		{`app.listen(99999)`, "", 0, ""},
		{`app.listen(3000)`, config.BackendContainer, 8081, ""},
	} {
		g := projectOf(map[string]string{"package.json": "{}", "server.js": tc.code, "Dockerfile": "EXPOSE 8081"}).guess(tc.backend)
		if g.Port != tc.port || g.Health != tc.health {
			t.Errorf("%+v: got port %d and health check %q", tc, g.Port, g.Health)
		}
	}
}

func TestHowAProjectIsTested(t *testing.T) {
	const (
		venv     = "python3 -m venv .venv\n.venv/bin/pip install "
		pytest   = "pytest --continue-on-collection-errors --junitxml=sigil-junit.xml"
		inVenv   = "junit .venv/bin/python -m " + pytest
		reporter = " --test-reporter=spec --test-reporter-destination=stdout" +
			" --test-reporter=junit --test-reporter-destination=sigil-junit.xml"
		goTest = "go-test go test -json ./..."
	)
	npm := func(scripts string) files { return files{"package.json": `{"scripts": {` + scripts + `}}`} }
	for name, tc := range map[string]struct {
		files         files
		build, checks string
	}{
		"Go":                  {files{"go.mod": "", "a_test.go": ""}, "go mod download\n" + warmGoTests, goTest},
		"Go, vendored":        {files{"go.mod": "", "a_test.go": "", "vendor/modules.txt": ""}, warmGoTests, goTest},
		"only others' tests":  {files{"go.mod": "", "vendor/x/a_test.go": ""}, "", ""},
		"Go rather than make": {files{"go.mod": "", "a_test.go": "", "Makefile": "test:"}, "go mod download\n" + warmGoTests, goTest},
		"make":                {files{"Makefile": "all:\r\ncheck test: all\r\n"}, "", "exit make test"},
		"no such target":      {files{"Makefile": ".PHONY: test\ntest := 1\nunit-test:\n"}, "", ""},

		"npm's placeholder": {npm(`"test": "echo \"Error: no test specified\" && exit 1"`), "", ""},
		"node --test": {npm(`"test": "TZ=UTC node --no-warnings --test test/"`),
			"", "junit TZ=UTC node --no-warnings --test" + reporter + " test/"},
		"node --test after a step": {npm(`"test": "tsc && node --test"`), "", "exit CI=true npm test"},
		"node --test with a hook":  {npm(`"test": "node --test", "pretest": "tsc"`), "", "exit CI=true npm test"},
		"node:test with no script": {files{"test/a.js": `require("node:test")`}, "", "junit node --test" + reporter},
		"another runner": {files{"package.json": `{"scripts": {"test": "jest"},
			"devDependencies": {"jest": "1"}}`, "package-lock.json": ""},
			"npm ci --include=dev", "exit CI=true npm test"},

		"pytest alone": {files{"test_a.py": ""}, "pytest --version || { python3 -m venv .venv && .venv/bin/pip install pytest; }",
			"junit PATH=$PWD/.venv/bin:$PATH PYTHONPATH=$PWD:$PWD/src:$PYTHONPATH " + pytest},
		"lists of requirements, one in UTF-16": {files{"test_a.py": "", "requirements.txt": "a", "requirements-dev.txt": "\xff\xfeb\x00"},
			venv + "-r requirements.txt -r requirements-dev.txt pytest", inVenv},
		"an extra": {files{"test_a.py": "", "pyproject.toml": "[project.optional-dependencies]\ndev = ['a']\ntest = ['b']"},
			venv + "-e '.[test]' pytest", inVenv},
		"a group, and src/": {files{"test_a.py": "", "pyproject.toml": "[project]\n[dependency-groups]\ndev = ['a']",
			"src/a/__init__.py": ""},
			venv + "'pip>=25.1'\n.venv/bin/pip install -e . --group dev pytest", inVenv},
		"Django": {files{"manage.py": "", "shop/tests.py": ""}, "", "exit python3 manage.py test --noinput"},
		"Django with pytest": {files{"manage.py": "", "test_a.py": "", "pytest.ini": "", "requirements.txt": "django"},
			venv + "-r requirements.txt pytest", inVenv},
		"two languages": {files{"go.mod": "", "a_test.go": "", "package.json": `{"scripts": {"test": "jest"}}`},
			"go mod download\n" + warmGoTests, goTest + "; exit CI=true npm test"},
	} {
		g := projectOf(tc.files).guess("")
		var checks []string
		for _, c := range g.Checks {
			checks = append(checks, string(c.Format)+" "+c.Command)
			if c.Format == config.FormatExit && len(c.Tests) == 0 {
				t.Errorf("%s: %s does not say where its tests are", name, c.Name)
			}
		}
		if got := strings.Join(checks, "; "); got != tc.checks || g.Build != tc.build {
			t.Errorf("%s: got %q after %q", name, got, g.Build)
		}
	}
}

func TestAChosenBackendKeepsTheTests(t *testing.T) {
	p := projectOf(files{"go.mod": "", "main.go": "package main\nnet.Listen()", "a_test.go": "", "Dockerfile": ""})
	for backend, compiles := range map[config.Backend]bool{"none": false, "container": false, "process": true} {
		if g := p.guess(backend); g.Backend != backend || len(g.Checks) != 1 || strings.Contains(g.Build, ".bin/service") != compiles {
			t.Errorf("%s: got %+v", backend, g)
		}
	}
}

func TestNodesOwnNamesForTestsAreTests(t *testing.T) {
	g := projectOf(files{"test.js": `import "node:test"`}).guess("")
	if tests := g.Checks[0].Tests; !config.MatchAny(tests, "test.js") || !config.MatchAny(tests, "a.test.js") {
		t.Errorf("got %q", tests)
	}
}

func TestDjangosOwnNamesForTestsAreTests(t *testing.T) {
	g := projectOf(files{"manage.py": "", "shop/testviews.py": ""}).guess("")
	if tests := g.Checks[0].Tests; !config.MatchAny(tests, "shop/testviews.py") || config.MatchAny(tests, "shop/views.py") {
		t.Errorf("got %q", tests)
	}
}

func TestWhichServiceOfComposeIsTheWebs(t *testing.T) {
	for services, want := range map[string]string{
		`db: {build: db}, web: {build: .}`:                                                                  "web 9000",
		`a: {build: a, ports: ["5432:5432"]}, shop: {build: ., ports: [{target: 80}]}`:                      "shop 0",
		`api-worker: {build: .}, site: {build: {context: site, dockerfile: Dev}}`:                           "site 7000",
		`admin: {build: ., ports: [81], profiles: [tools]}, shop: {build: ., expose: ["80"]}`:               "shop 0",
		`frontend: {build: a, ports: [3000]}, nginx: {build: b, ports: [80]}, api: {build: ., ports: [81]}`: "api 0",
		`backend: {build: b}, proxy: {image: nginx, ports: [80], depends_on: [backend]}`:                    "proxy 0",
		`db: {build: db}, cache: {image: redis}`:                                                            " 0",
	} {
		p := projectOf(files{"compose.yml": "services: {" + services + "}", "Dockerfile": "EXPOSE 9000", "site/Dev": "expose 7000"})
		g, _ := p.compose()
		if got := fmt.Sprint(g.ComposeService, " ", g.Port); got != want {
			t.Errorf("%s: got %q", services, got)
		}
	}
}

func TestTheWorkflowsSetUpTheProjectsToolchains(t *testing.T) {
	const node = `{"scripts": {"test": "jest"}, "devDependencies": {"jest": "1"}, %s}`
	for want, project := range map[string]files{
		`go-version: "stable"`:          {"go.mod": "go 1.21"},
		`node-version: "v22.1"`:         {"package.json": "{}", ".nvmrc": "v22.1\r\n"},
		`node-version: ">=20 <23"`:      {"package.json": fmt.Sprintf(node, `"engines": {"node": ">=20 <23"}`)},
		`node-version: "lts/*"`:         {"package.json": "{}", ".nvmrc": "${{ secrets.AGE_KEY }}"},
		"--global pnpm@9.1.0":           {"package.json": fmt.Sprintf(node, `"packageManager": "pnpm@9.1.0+sha1.a"`), "pnpm-lock.yaml": ""},
		"--global --force corepack":     {"package.json": fmt.Sprintf(node, `"packageManager": "yarn@4.1.0"`), "yarn.lock": ""},
		`python-version: ">=3.9 <3.13"`: {"pyproject.toml": `requires-python = ">=3.9,<3.13"`},
		`python-version: "3.11"`:        {"app.py": "", "runtime.txt": "python-3.11.4"},
	} {
		written := files{}
		if err := (&initRun{Guess: projectOf(project).guess("")}).addWorkflows(written); err != nil {
			t.Fatal(err)
		}
		if got := written[".github/workflows/sigil-gate.yml"]; !strings.Contains(got, want) {
			t.Errorf("want %s in\n%s", want, got)
		}
	}
}
