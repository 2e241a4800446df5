package setup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/base/shell"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/side"
	"github.com/sigil-ci/sigil-ci/internal/side/stack"
)

// composeService is what tells a web service from its companions. Compose lets each key have several shapes.
type composeService struct {
	Build, Ports, Expose, Profiles yaml.Node
	DependsOn                      yaml.Node `yaml:"depends_on"`
}

// compose needs a service that is built here. A file with only a database in it is for development.
func (p project) compose() (_ guess, companions bool) {
	var file struct{ Services map[string]composeService }
	name := p.first("compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml")
	if yaml.Unmarshal([]byte(p.read(name)), &file) != nil {
		return guess{}, false
	}
	isBuilt := func(name string) bool { return file.Services[name].isBuilt() }
	chosen, best := "", 0
	for _, candidate := range slices.Sorted(maps.Keys(file.Services)) {
		s := file.Services[candidate]
		// A stock proxy may be the only one that says where a built service answers.
		isFront := s.listsPorts() && slices.ContainsFunc(s.dependencies(), isBuilt) && matches(`(?i)proxy|nginx|web|front`, candidate)
		if !s.isBuilt() && !isFront {
			continue
		}
		if score := s.webScore(candidate, s.listsPorts() || p.exposedBy(s.dockerfile()) != 0); score > best {
			chosen, best = candidate, score
		}
	}
	if chosen == "" {
		return guess{}, false
	}
	g := guess{Kind: "a Compose file", Backend: config.BackendCompose, ComposeFile: name, ComposeService: chosen}
	if s := file.Services[chosen]; !s.listsPorts() {
		g.Port = p.exposedBy(s.dockerfile())
	}
	return g, len(file.Services) > 1
}

func (s composeService) isBuilt() bool    { return !s.Build.IsZero() }
func (s composeService) listsPorts() bool { return !s.Ports.IsZero() || !s.Expose.IsZero() }

// dependencies returns the items of a list, or the keys of a mapping.
func (s composeService) dependencies() (names []string) {
	for _, node := range s.DependsOn.Content {
		names = append(names, node.Value)
	}
	return names
}

// webScore is higher the more a service looks like the one that users talk to, and 0 for a store of data.
func (s composeService) webScore(name string, hasPort bool) (score int) {
	const (
		stores     = `(?i)(^|[-_.])(db|database|postgres(ql)?|postgis|pg|mysql|mariadb|mongo(db)?|redis|cache|rabbitmq|kafka)($|[-_.\d])`
		storePorts = `\b(5432|3306|27017|6379|11211|5672|9092|9200|1433)\b`
	)
	ports, _ := yaml.Marshal([]yaml.Node{s.Ports, s.Expose}) // only to be searched
	if matches(storePorts, string(ports)) || !s.listsPorts() && matches(stores, name) {
		return 0
	}
	// Each sign outweighs all that follow it.
	for _, sign := range []bool{
		s.Profiles.IsZero(), !matches(`(?i)worker|celery|cron|migrat|test`, name), hasPort, s.isBuilt(), !matches(`(?i)proxy|nginx`, name),
		s.listsPorts(), matches(`(?i)api|backend|server`, name), matches(`(?i)web|app`, name), !s.DependsOn.IsZero(), true,
	} {
		if score *= 2; sign {
			score++
		}
	}
	return score
}

func (s composeService) dockerfile() string {
	build := struct{ Context, Dockerfile string }{s.Build.Value, "Dockerfile"}
	_ = s.Build.Decode(&build) // the short form is the context alone
	return path.Join(build.Context, build.Dockerfile)
}

// envFileCopies returns the build's lines that make the files of variables which a Compose file reads, and git has only samples of.
func (p project) envFileCopies(composeFile string) (lines []string) {
	var made []string
	for _, sample := range p.matching(`env[^/]*\.(example|sample|template|dist)$`) {
		name := strings.TrimSuffix(sample, path.Ext(sample))
		if name == "env" {
			name = ".env"
		}
		if (name == ".env" || strings.Contains(p.read(composeFile), name)) && p.first(name) == "" && !slices.Contains(made, name) {
			made, lines = append(made, name), append(lines, fmt.Sprintf("cp %s %s", shell.Word(sample), shell.Word(name)))
		}
	}
	return lines
}

// refusalOf says why the gate would not accept the project's Compose file, unless the build may supply what is lacking.
func (p project) refusalOf(ctx context.Context, settings config.Compose) string {
	read := func(name string) ([]byte, error) {
		if p.first(name) == "" {
			return nil, fs.ErrNotExist
		}
		return []byte(p.read(name)), nil
	}
	text, err := read(string(settings.Template))
	if err != nil {
		return ""
	}
	_, err = stack.Load(ctx, side.TemplateOf(config.Deploy{Compose: settings}, text, "side", read))
	if err == nil || errors.Is(err, stack.ErrLacking) && len(p.envFileCopies(string(settings.Template))) > 0 {
		return ""
	}
	return strings.TrimSuffix(err.Error()+"; "+hint.Of(err), "; ")
}
