package stack

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"strconv"
	"strings"

	"github.com/compose-spec/compose-go/v2/dotenv"
	"github.com/compose-spec/compose-go/v2/template"
	"github.com/compose-spec/compose-go/v2/types"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
	"github.com/sigil-ci/sigil-ci/internal/base/textfile"
)

// ErrLacking marks an error that a file or a variable would remove, such as one that the build line makes.
var ErrLacking = errors.New("not among the side's files")

const nextIfLacking = `commit it, or have the build line make it, as in build = "cp .env.example .env"`

func lacking(file string) error {
	return hint.With(fmt.Errorf("%s is %w", file, ErrLacking), nextIfLacking)
}

func unset(name string) error {
	return hint.With(fmt.Errorf("${%s} is not set, as a .env that sets it is %w", name, ErrLacking),
		"write ${"+name+":-DEFAULT}, or $$ for a dollar sign; or put it in a .env beside the template, and "+nextIfLacking)
}

// variables returns what the template can use: the gate's own, and those of the .env beside it.
func (t Template) variables() (types.Mapping, error) {
	values := types.Mapping{}
	if err := t.readVariables(path.Join(path.Dir(t.Path), ".env"), values, values.Resolve); !errors.Is(err, ErrLacking) && err != nil {
		return nil, err
	}
	values["ARTIFACT_REF"], values["PROJECT_NAME"] = t.Artifact, t.Project
	maps.Copy(values, t.Stubs)
	if t.Port != 0 || values["PORT"] == "" {
		values["PORT"] = strconv.Itoa(cmp.Or(t.Port, t.DefaultPort))
	}
	return values, nil
}

func (t Template) readVariables(name string, into types.Mapping, lookup dotenv.LookupFn) error {
	data, err := t.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return lacking(name)
	} else if err != nil {
		return err
	}
	// The parser would take all the lines after a comment that ends in a lone CR for that comment.
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(textfile.Decode(data))
	return dotenv.ParseWithFormat(strings.NewReader(text), name, into, lookup, dotenv.DotEnv)
}

var (
	bareVariable     = lazyregexp.New(`\$\$|\$[A-Za-z_]\w*|\$\{\w+\}`)
	requiredVariable = lazyregexp.New(`\$\{(\w+):?\?`)
	unsetMark        = lazyregexp.New(`sigil-unset-(\w+)`)
)

// A substitution marks where Compose would quietly leave a variable empty. That counts only if
// the mark ends up in a service that is started.
type substitution struct {
	// unset is the first such variable, which may also be why the template does not load at all.
	unset string
}

func (s *substitution) apply(text string, lookup template.Mapping) (string, error) {
	isUnset := func(name string) bool {
		_, set := lookup(name)
		if !set {
			s.unset = cmp.Or(s.unset, name)
		}
		return !set
	}
	for _, match := range requiredVariable.FindAllStringSubmatch(text, -1) {
		isUnset(match[1])
	}
	return template.Substitute(bareVariable.ReplaceAllStringFunc(text, func(use string) string {
		if name := strings.Trim(use, "${}"); name != "" && isUnset(name) {
			return "sigil-unset-" + name + "-"
		}
		return use
	}), lookup)
}

// explain puts first a variable that is not set, as that could be behind an error of the loader's.
func (s *substitution) explain(err error) error {
	switch {
	case s.unset == "":
		return err
	case unsetMark.MatchString(err.Error()):
		return unset(s.unset)
	}
	return fmt.Errorf("%w, and %w", unset(s.unset), err)
}

// readEnvFiles completes each service's environment as Compose does, but from the side's files alone.
func (s *Stack) readEnvFiles(t Template) error {
	for _, name := range s.project.ServiceNames() {
		service := s.project.Services[name]
		own := service.Environment.Resolve(s.project.Environment.Resolve)
		known, values := s.project.Environment.Clone().Merge(own.ToMapping()), types.Mapping{}
		for _, file := range service.EnvFiles {
			inside, err := inTree(name, "env_file", path.Dir(t.Path), file.Path)
			if err == nil && file.Format != "" {
				err = notAllowed(fmt.Sprintf("service %q", name), "an env_file's format")
			}
			if err == nil {
				err = t.readVariables(inside, values, known.Resolve)
			}
			if err != nil && (bool(file.Required) || !errors.Is(err, ErrLacking)) {
				return err
			}
		}
		service.Environment = values.ToMappingWithEquals().OverrideBy(own)
		s.project.Services[name] = service
	}
	return nil
}
