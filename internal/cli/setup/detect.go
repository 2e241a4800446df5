package setup

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

// guess is how a repository seems to be built and run.
type guess struct {
	// Kind says what was recognised, as in "a Go module".
	Kind           string
	Backend        config.Backend
	Build, Command string
	Cache          []string
	// Port is 0 if the service reads $PORT.
	Port                        int
	Health                      string
	ComposeFile, ComposeService string
}

// project is a repository's files, as git lists them.
type project struct {
	files fs.FS
	paths []string
}

// first returns the first of the names that exists, or "".
func (p project) first(names ...string) string {
	if i := slices.IndexFunc(names, func(name string) bool { return slices.Contains(p.paths, name) }); i >= 0 {
		return names[i]
	}
	return ""
}

// read returns "" for what is missing, or too large to be source.
func (p project) read(name string) string {
	if info, err := fs.Stat(p.files, name); err != nil || !info.Mode().IsRegular() || info.Size() > 256<<10 {
		return ""
	}
	text, _ := fs.ReadFile(p.files, name)
	return strings.TrimPrefix(string(text), "\ufeff")
}

var (
	sourceFile = regexp.MustCompile(`\.(go|[cm]?[jt]s|py|rb|rs|java|kt)$`)
	notOwnCode = regexp.MustCompile(`(^|/)(vendor|node_modules|testdata|tests?|\.?venv|examples?|tools|scripts)/` +
		`|_test\.go$|\.(test|spec)\.`)
	mainGo       = regexp.MustCompile(`(?m)^package main\b`)
	healthPath   = regexp.MustCompile("[\"'`](?:GET )?(/(?:api/)?(?:healthz?|readyz?|livez|ping))[\"'`]")
	fixedPort    = regexp.MustCompile(`(?i)(?:["']\S*:|listen\(|port\s*[=:]\s*|["'], )(\d{4,5})\b`)
	exposed      = regexp.MustCompile(`(?im)^\s*EXPOSE\s+(\d+)`)
	pythonApp    = regexp.MustCompile(`(?m)^(\w+)\s*=\s*(FastAPI|Flask)\(`)
	requirement  = regexp.MustCompile(`(?m)^\s*[^#\s]`)
	dependencies = regexp.MustCompile(`dependencies\s*=\s*\[\s*["']|poetry\.dependencies|install_requires`)
)

// sources returns the first few hundred files of the project's own code, the shallowest first.
func (p project) sources() []string {
	own := slices.DeleteFunc(slices.Clone(p.paths), func(name string) bool {
		return !sourceFile.MatchString(name) || notOwnCode.MatchString(name)
	})
	slices.SortStableFunc(own, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	return own[:min(len(own), 500)]
}

// guess prefers a plain process, which is quickest, unless the service comes with companions. backend may be "".
func (p project) guess(backend config.Backend) guess {
	compose, companions := p.compose()
	candidates := []guess{p.golang(), p.node(), p.python(), p.dockerfile(), compose}
	if companions {
		candidates = append([]guess{compose}, candidates...)
	}
	g := guess{Backend: cmp.Or(backend, config.BackendProcess), Command: "./run.sh", ComposeFile: "compose.yaml"}
	fits := func(c guess) bool { return c.Kind != "" && (backend == "" || c.Backend == backend) }
	if i := slices.IndexFunc(candidates, fits); i >= 0 {
		g = candidates[i]
	}
	var code strings.Builder
	for _, name := range p.sources() {
		code.WriteString(p.read(name))
	}
	if m := healthPath.FindStringSubmatch(code.String()); m != nil {
		g.Health = m[1]
	}
	needsPort := g.Backend == config.BackendProcess && !strings.Contains(code.String()+g.Command, "PORT")
	if m := fixedPort.FindStringSubmatch(code.String()); m != nil && needsPort {
		if port, _ := strconv.Atoi(m[1]); port >= 1024 && port <= 65535 {
			g.Port = port
		}
	}
	return g
}

func (p project) golang() guess {
	if p.first("go.mod") == "" {
		return guess{}
	}
	var mains, servers []string
	for _, name := range p.sources() {
		if strings.HasSuffix(name, ".go") && mainGo.MatchString(p.read(name)) {
			mains = append(mains, name)
			if strings.Contains(p.read(name), "Listen") {
				servers = append(servers, name)
			}
		}
	}
	main := path.Dir(cmp.Or(p.first(servers...), p.first(mains...)))
	if main != "." {
		main = "./" + main
	}
	return guess{
		Kind: "a Go module", Backend: config.BackendProcess, Build: "go build -o .bin/service " + ShellWord(main),
		Command: ".bin/service", Cache: []string{"~/.cache/go-build", "~/go/pkg/mod"},
	}
}

func (p project) node() guess {
	var manifest struct {
		Main                          string
		Scripts                       map[string]string
		Dependencies, DevDependencies map[string]string
	}
	if json.Unmarshal([]byte(p.read("package.json")), &manifest) != nil {
		return guess{}
	}
	entry := cmp.Or(p.first(manifest.Main, "server.js", "index.js", "app.js", "src/server.js", "src/index.js"), "server.js")
	g := guess{Kind: "a Node package", Backend: config.BackendProcess, Command: cmp.Or(manifest.Scripts["start"], "node "+ShellWord(entry))}
	if !strings.HasPrefix(g.Command, "node ") {
		g.Command = "npm start"
	}
	var steps []string
	switch {
	case len(manifest.Dependencies)+len(manifest.DevDependencies) == 0:
	case p.first("pnpm-lock.yaml") != "":
		steps, g.Cache = []string{"pnpm install --frozen-lockfile"}, []string{"~/.local/share/pnpm"}
	case p.first("yarn.lock") != "":
		steps, g.Cache = []string{"yarn install --frozen-lockfile"}, []string{"~/.cache/yarn"}
	case p.first("package-lock.json") != "":
		steps, g.Cache = []string{"npm ci"}, []string{"~/.npm"}
	default:
		steps, g.Cache = []string{"npm install"}, []string{"~/.npm"}
	}
	if manifest.Scripts["build"] != "" {
		steps = append(steps, "npm run build")
	}
	g.Build = strings.Join(steps, " && ")
	return g
}

func (p project) python() guess {
	entry := p.first("main.py", "app.py", "server.py", "src/main.py")
	if p.first("pyproject.toml", "requirements.txt", "setup.py", "manage.py")+entry == "" {
		return guess{}
	}
	g := guess{Kind: "a Python project", Backend: config.BackendProcess}
	python, install := "python3", ""
	if requirement.MatchString(p.read("requirements.txt")) {
		install = "-r requirements.txt"
	} else if dependencies.MatchString(p.read("pyproject.toml") + p.read("setup.py")) {
		install = "."
	}
	if install != "" {
		python = ".venv/bin/python"
		g.Build, g.Cache = "python3 -m venv .venv && .venv/bin/pip install "+install, []string{"~/.cache/pip"}
	}
	g.Command = python + " " + cmp.Or(entry, "main.py")
	if p.first("manage.py") != "" {
		g.Command = python + " manage.py runserver --noreload ${PORT}"
	}
	for _, name := range p.sources() {
		if m := pythonApp.FindStringSubmatch(p.read(name)); m != nil {
			target := ShellWord(strings.ReplaceAll(strings.TrimSuffix(name, ".py"), "/", ".") + ":" + m[1])
			g.Command = python + " -m uvicorn " + target + " --port ${PORT}"
			if m[2] == "Flask" {
				g.Command = python + " -m flask --app " + target + " run --port ${PORT}"
			}
			break
		}
	}
	return g
}

func (p project) dockerfile() guess {
	if p.first("Dockerfile") == "" {
		return guess{}
	}
	g := guess{Kind: "a Dockerfile", Backend: config.BackendContainer}
	if m := exposed.FindStringSubmatch(p.read("Dockerfile")); m != nil {
		if port, err := strconv.ParseUint(m[1], 10, 16); err == nil {
			g.Port = int(port)
		}
	}
	return g
}

// compose needs a service that is built here. A file with only a database in it is for development.
func (p project) compose() (_ guess, companions bool) {
	var file struct {
		Services map[string]struct{ Build yaml.Node }
	}
	name := p.first("compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml")
	if yaml.Unmarshal([]byte(p.read(name)), &file) != nil {
		return guess{}, false
	}
	for _, service := range slices.Sorted(maps.Keys(file.Services)) {
		if build := file.Services[service].Build; !build.IsZero() {
			g := guess{Kind: "a Compose file", Backend: config.BackendCompose, ComposeFile: name, ComposeService: service}
			return g, len(file.Services) > 1
		}
	}
	return guess{}, false
}
