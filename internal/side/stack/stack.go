// Package stack reads a Compose template, refuses what would let a side out of
// its confinement, and writes the file that Compose is really given. Compose never
// sees the template, so it cannot read it differently.
package stack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/compose-spec/compose-go/v2/loader"
	"github.com/compose-spec/compose-go/v2/template"
	"github.com/compose-spec/compose-go/v2/types"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
)

// Template is a Compose file and the values for one side.
type Template struct {
	// Path is where the repository holds Text. Relative paths start at its folder.
	Path string
	Text []byte
	// Project and Artifact are ${PROJECT_NAME} and ${ARTIFACT_REF}.
	Project, Artifact string
	// Service and Port are what the config says, if anything.
	Service string
	Port    int
	// DefaultPort serves when neither the config nor the template names one.
	DefaultPort int
}

// Image is one to build. Its paths are relative to the side's files.
type Image struct {
	Tag, Context, Dockerfile, Target string
	Args                             map[string]string
}

// Stack is a template that has passed the checks.
type Stack struct {
	// Service is the one that scenarios talk to, on Port.
	Service string
	Port    int
	// Builds come from the side's files, and Pulls from a registry.
	Builds []Image
	Pulls  []string

	project *types.Project
}

// Load reads nothing but t: no file, and no variable of the gate's.
func Load(ctx context.Context, t Template) (*Stack, error) {
	s, err := load(ctx, t)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.Path, err)
	}
	return s, nil
}

func load(ctx context.Context, t Template) (*Stack, error) {
	port := strconv.Itoa(cmp.Or(t.Port, t.DefaultPort))
	details := types.ConfigDetails{
		ConfigFiles: []types.ConfigFile{{Filename: "the template", Content: append([]byte{}, t.Text...)}},
		Environment: types.Mapping{"ARTIFACT_REF": t.Artifact, "PROJECT_NAME": t.Project, "PORT": port},
	}
	closed := func(o *loader.Options) {
		o.SetProjectName(t.Project, true)
		o.SkipInclude, o.SkipExtends, o.ResolvePaths = true, true, false
		o.Interpolate.Substitute = substitute
	}
	model, err := loader.LoadModelWithContext(ctx, details, closed, func(o *loader.Options) { o.SkipNormalization = true })
	if err != nil {
		return nil, err
	}
	if err := checkKeys(model, t.Project); err != nil {
		return nil, err
	}
	s := new(Stack)
	if s.project, err = loader.LoadWithContext(ctx, details, closed); err != nil {
		return nil, err
	}
	if err := s.chooseService(t); err != nil {
		return nil, err
	}
	if err := s.planImages(t); err != nil {
		return nil, err
	}
	mounted, err := s.checkMounts(t)
	if err == nil && !mounted && len(s.Builds) == 0 {
		err = hint.With(errors.New("no service uses the side's files, so both sides would be the same"),
			"give your service image: ${ARTIFACT_REF}")
	}
	return s, err
}

var bareVariable = regexp.MustCompile(`\$\$|\$([A-Za-z_]\w*)|\$\{(\w+)\}`)

// substitute refuses a variable that Compose would quietly leave empty.
func substitute(text string, lookup template.Mapping) (string, error) {
	for _, match := range bareVariable.FindAllStringSubmatch(text, -1) {
		name := match[1] + match[2]
		if _, set := lookup(name); !set && name != "" {
			return "", fmt.Errorf("${%s} is not set: a template has only ${ARTIFACT_REF}, ${PROJECT_NAME} and ${PORT}, "+
				"and $$ for a dollar sign", name)
		}
	}
	return template.Substitute(text, lookup)
}

func (s *Stack) chooseService(t Template) error {
	names := s.project.ServiceNames()
	artifacts := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return s.project.Services[name].Image != t.Artifact })
	switch {
	case t.Service != "":
		s.Service = t.Service
	case len(names) == 1:
		s.Service = names[0]
	case len(artifacts) == 1:
		s.Service = artifacts[0]
	}
	service, found := s.project.Services[s.Service]
	if !found {
		err := fmt.Errorf("there is no service %q", s.Service)
		if s.Service == "" {
			err = errors.New("it is not clear which service the scenarios talk to")
		}
		return hint.With(err, "set service under [deploy.compose] to one of: "+strings.Join(names, ", "))
	}
	if len(service.Ports) > 0 {
		s.Port = int(service.Ports[0].Target)
	}
	s.Port = cmp.Or(t.Port, s.Port, t.DefaultPort)
	return nil
}

// planImages gives each built image a name of the side's own, so that no side can replace a shared one.
func (s *Stack) planImages(t Template) error {
	built := map[string]string{}
	for i, name := range s.project.ServiceNames() {
		service := s.project.Services[name]
		build := service.Build
		if build == nil {
			continue
		}
		// ToMapping leaves out names with no value, which Docker would fill from its own environment.
		image := Image{Tag: fmt.Sprintf("%s:%d", t.Project, i), Target: build.Target, Args: build.Args.ToMapping()}
		var err error
		if image.Context, err = inTree(name, "build", path.Dir(t.Path), build.Context); err != nil {
			return err
		}
		if image.Dockerfile, err = inTree(name, "build", image.Context, build.Dockerfile); err != nil {
			return err
		}
		if service.Image == t.Artifact && built[t.Artifact] == "" {
			image.Tag = t.Artifact
		}
		built[service.Image] = cmp.Or(built[service.Image], image.Tag)
		service.Image = image.Tag
		s.project.Services[name] = service
		s.Builds = append(s.Builds, image)
	}
	for _, name := range s.project.ServiceNames() {
		switch service := s.project.Services[name]; {
		case service.Build != nil:
		case built[service.Image] != "":
			service.Image = built[service.Image]
			s.project.Services[name] = service
		case service.Image == t.Artifact:
			built[t.Artifact] = t.Artifact
			s.Builds = append(s.Builds, Image{Tag: t.Artifact, Context: ".", Dockerfile: "Dockerfile"})
		default:
			s.Pulls = append(s.Pulls, service.Image)
		}
	}
	return nil
}

// checkMounts makes each source relative to the side's files, and reports whether any is there.
func (s *Stack) checkMounts(t Template) (mounted bool, err error) {
	for _, name := range s.project.ServiceNames() {
		volumes := s.project.Services[name].Volumes
		for i, volume := range volumes {
			switch volume.Type {
			case types.VolumeTypeVolume, types.VolumeTypeTmpfs:
			case types.VolumeTypeBind:
				mounted = true
				if volumes[i].Source, err = inTree(name, "volumes", path.Dir(t.Path), volume.Source); err != nil {
					return false, err
				}
			default:
				return false, fmt.Errorf("service %q sets volumes of type %s, which is not allowed", name, volume.Type)
			}
			if volume.Volume != nil && volume.Volume.Subpath != "" {
				return false, fmt.Errorf("service %q sets volumes with a subpath, which is not allowed", name)
			}
		}
	}
	return mounted, nil
}

func inTree(service, key, from, name string) (string, error) {
	joined := path.Join(from, name)
	if path.IsAbs(name) || strings.HasPrefix(name, "~") || strings.Contains(name, ":") || !filepath.IsLocal(joined) {
		return "", hint.With(fmt.Errorf("service %q sets %s to %q, which is outside the side's files", service, key, name),
			"use a path in the repository, relative to the template's folder")
	}
	return joined, nil
}
