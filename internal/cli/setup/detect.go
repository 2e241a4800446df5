package setup

import (
	"cmp"
	"maps"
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
	Checks                      []suite
}

// language is what one language's files say. The zero value means that the project has none.
type language struct {
	kind string
	// prepare are the build's lines for the service and the tests alike, and compile the one for the service alone.
	prepare, cache []string
	compile        string
	// command would start the service, and serves says that there seems to be one.
	command string
	serves  bool
	tests   *suite
}

// suite is a [[checks]] entry that runs tests.
type suite struct {
	Name, Command, Report string
	Format                config.Format
	// Tests is nil where the format's default will do.
	Tests []config.Glob
	// prepare are the build's lines for these tests alone.
	prepare []string
}

// junitFile is where a command is told to write its report.
const junitFile = "sigil-junit.xml"

func exitSuite(name, command string) *suite {
	return &suite{Name: name, Command: command, Format: config.FormatExit, Tests: config.UsualTests}
}

var (
	healthPath = regexp.MustCompile("[\"'`](?:GET )?(/(?:api/)?(?:healthz?|readyz?|livez|ping))[\"'`]")
	fixedPort  = regexp.MustCompile(`(?i)(?:["']\S*:|listen\(|port\s*[=:]\s*|["'], )(\d{4,5})\b`)
	exposed    = regexp.MustCompile(`(?im)^\s*EXPOSE\s+(\d+)`)
)

// guess says how the project runs, and adds the tests of each of its languages. backend may be "".
func (p project) guess(backend config.Backend) guess {
	languages := slices.DeleteFunc([]language{p.golang(), p.node(), p.python()}, func(l language) bool { return l.kind == "" })
	if !slices.ContainsFunc(languages, func(l language) bool { return l.tests != nil }) {
		languages = append(languages, p.makefile()...)
	}
	g, served := p.deployment(languages, backend)
	var steps []string
	for i, l := range languages {
		if i != served && l.tests == nil {
			continue
		}
		steps, g.Cache = append(steps, l.prepare...), append(g.Cache, l.cache...)
		if i == served && l.compile != "" {
			steps = append(steps, l.compile)
		}
		if l.tests != nil {
			steps, g.Checks = append(steps, l.tests.prepare...), append(g.Checks, *l.tests)
		}
	}
	if g.Backend == config.BackendNone && len(g.Checks) == 0 && len(languages) > 0 {
		steps, g.Cache = languages[0].prepare, languages[0].cache
	}
	g.Build = strings.Join(steps, "\n")
	if g.Backend != config.BackendNone {
		p.findAddress(&g)
	}
	return g
}

// deployment prefers a plain process, which is quickest, unless the service comes with companions.
// served is the index of the language whose command starts the service, or -1.
func (p project) deployment(languages []language, backend config.Backend) (g guess, served int) {
	compose, companions := p.compose()
	image := p.dockerfile()
	served = slices.IndexFunc(languages, func(l language) bool { return l.serves })
	if backend == "" {
		switch {
		case companions:
			backend = config.BackendCompose
		case served >= 0:
			backend = config.BackendProcess
		case image.Port != 0, image.Kind != "" && len(languages) == 0:
			backend = config.BackendContainer
		case len(languages) > 0:
			backend = config.BackendNone
		default:
			backend = cmp.Or(compose.Backend, config.BackendProcess)
		}
	}
	served = max(served, 0)
	switch {
	case backend == config.BackendCompose && compose.Kind != "":
		return compose, -1
	case backend == config.BackendContainer && image.Kind != "":
		return image, -1
	case backend == config.BackendNone && len(languages) > 0:
		return guess{Kind: languages[served].kind, Backend: backend}, -1
	case backend == config.BackendProcess && len(languages) > 0 && languages[served].command != "":
		return guess{Kind: languages[served].kind, Backend: backend, Command: languages[served].command}, served
	}
	return guess{Backend: backend, Command: "./run.sh", ComposeFile: "compose.yaml"}, -1
}

func (p project) findAddress(g *guess) {
	code := p.code()
	if m := healthPath.FindStringSubmatch(code); m != nil {
		g.Health = m[1]
	}
	needsPort := g.Backend == config.BackendProcess && !strings.Contains(code+g.Command, "PORT")
	if m := fixedPort.FindStringSubmatch(code); m != nil && needsPort {
		if port, _ := strconv.Atoi(m[1]); port >= 1024 && port <= 65535 {
			g.Port = port
		}
	}
}

// makefile finds a plain "make test".
func (p project) makefile() []language {
	if !matches(`(?m)^([\w.-]+ +)*test( +[\w.-]+)* *::?([^:=]|$)`, p.read(p.first("GNUmakefile", "makefile", "Makefile"))) {
		return nil
	}
	return []language{{kind: "a project with a Makefile", tests: exitSuite("make-test", "make test")}}
}

// matches compiles its pattern only when init runs, and so costs other commands nothing.
func matches(pattern, text string) bool { return regexp.MustCompile(pattern).MatchString(text) }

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
