package setup

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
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
	// Toolchains are the steps of a workflow that install what the build and the checks need.
	Toolchains []string
	// Submodules and LFS say that the project has them, and not that its build needs them.
	Submodules, LFS bool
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
	// toolchain holds the steps of a workflow that install the language.
	toolchain []string
	// programs matches the first word of a Procfile's line that is for this language, and bin is where its build puts them.
	programs, bin string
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
	healthPath = lazyregexp.New("[\"'`](?:GET )?(/(?:api/)?(?:healthz?|readyz?|livez|ping))[\"'`]")
	fixedPort  = lazyregexp.New(`(?i)(?:["']\S*:|listen\(|port\s*[=:]\s*|["'], )(\d{4,5})\b`)
)

// guess says how the project runs, and adds the tests of each of its languages. backend may be "".
func (p project) guess(backend config.Backend) guess {
	languages := slices.DeleteFunc([]language{p.golang(), p.node(), p.python()}, func(l language) bool { return l.kind == "" })
	if !slices.ContainsFunc(languages, func(l language) bool { return l.tests != nil }) {
		languages = append(languages, p.makefile()...)
	}
	languages = p.withProcfile(languages)
	g, served := p.deployment(languages, backend)
	var steps []string
	if g.ComposeService != "" {
		steps = p.envFileCopies(g.ComposeFile)
	}
	for i, l := range languages {
		if i != served && l.tests == nil {
			continue
		}
		steps, g.Cache = append(steps, l.prepare...), append(g.Cache, l.cache...)
		g.Toolchains = append(g.Toolchains, l.toolchain...)
		if i == served && l.compile != "" {
			steps = append(steps, l.compile)
		}
		if l.tests != nil {
			steps, g.Checks = append(steps, l.tests.prepare...), append(g.Checks, *l.tests)
		}
	}
	if g.Backend == config.BackendNone && len(g.Checks) == 0 && len(languages) > 0 {
		steps, g.Cache, g.Toolchains = languages[0].prepare, languages[0].cache, languages[0].toolchain
	}
	g.Build = strings.Join(steps, "\n")
	g.Submodules, g.LFS = p.first(".gitmodules") != "", strings.Contains(p.read(".gitattributes"), "filter=lfs")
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
	return guess{Kind: "a Dockerfile", Backend: config.BackendContainer, Port: p.exposedBy("Dockerfile")}
}

// exposedBy returns the first port that a Dockerfile exposes, or 0.
func (p project) exposedBy(dockerfile string) int {
	port, _ := strconv.ParseUint(firstGroup(`(?im)^\s*EXPOSE\s+(\d{1,5})\b`, p.read(dockerfile)), 10, 16)
	return int(port)
}

// withProcfile lets a Procfile's web line say what serves, and how it starts.
func (p project) withProcfile(languages []language) []language {
	line := func(name string) string { return firstGroup(`(?m)^`+name+`:[ \t]*(\S.*?)\s*$`, p.read("Procfile")) }
	command := line("web")
	if command == "" || len(languages) == 0 && p.first("Dockerfile") != "" {
		return languages
	}
	if len(languages) == 0 {
		languages = []language{{kind: "a project with a Procfile"}}
	}
	runs := func(l language) bool { return l.programs != "" && matches(`(^|[\s/])(`+l.programs+`)(\s|$)`, command) }
	chosen := max(0, slices.IndexFunc(languages, runs))
	for i := range languages {
		languages[i].serves = i == chosen
	}
	if release := line("release"); release != "" {
		command = release + " && " + command
	}
	// For Go, the line names a program that only a buildpack would make.
	if l := &languages[chosen]; l.compile == "" {
		if l.command = command; l.bin != "" {
			l.command = "export PATH=$PWD/" + l.bin + ":$PATH; " + command
		}
	}
	return languages
}
