package setup

import (
	"maps"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

func projectOf(files map[string]string) project {
	tree := fstest.MapFS{}
	for name, text := range files {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return project{tree, slices.Sorted(maps.Keys(files))}
}

func TestHowAProjectIsBuiltAndRun(t *testing.T) {
	type files = map[string]string
	const (
		venv     = "python3 -m venv .venv && .venv/bin/pip install "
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
			"process", "go build -o .bin/service .", ".bin/service"},
		"Node with no dependencies": {files{"package.json": "\ufeff{}", "index.js": ""}, "process", "", "node index.js"},
		"Node with yarn and a build": {
			files{"package.json": `{"dependencies": {"a": "1"}, "scripts": {"start": "next start", "build": "next"}}`, "yarn.lock": ""},
			"process", "yarn install --frozen-lockfile && npm run build", "npm start"},
		"FastAPI": {files{"requirements.txt": "fastapi", "src/api.py": "app = FastAPI()"},
			"process", venv + "-r requirements.txt", ".venv/bin/python -m uvicorn src.api:app --port ${PORT}"},
		"Flask": {files{"pyproject.toml": `dependencies = ["flask"]`, "app.py": "web = Flask(__name__)"},
			"process", venv + ".", ".venv/bin/python -m flask --app app:web run --port ${PORT}"},
		"Django":                       {files{"manage.py": ""}, "process", "", "python3 manage.py runserver --noreload ${PORT}"},
		"a process before a container": {files{"main.py": "", "Dockerfile": ""}, "process", "", "python3 main.py"},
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
