// Package stack reads a Compose template, refuses what would let a side out of
// its confinement, and writes the file that Compose is really given. Compose never
// sees the template, so it cannot read it differently.
package stack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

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
	// Stubs holds the variables with the URLs of the stubs. The template can use them, and Service gets them anyway.
	Stubs map[string]string
	// ReadFile returns one of the side's own files, by its path from their root.
	ReadFile func(name string) ([]byte, error)
}

// Image is one to build. Its paths are relative to the side's files.
type Image struct {
	Tag, Context, Dockerfile, Target, Platform string
	Args                                       map[string]string
}

// Pull is an image from a registry. Platform is "" for the engine's own.
type Pull struct{ Image, Platform string }

// Stack is a template that has passed the checks.
type Stack struct {
	// Service is the one that scenarios talk to, on Port.
	Service string
	Port    int
	// Builds come from the side's files, and Pulls from a registry.
	Builds []Image
	Pulls  []Pull

	project *types.Project
	stubs   map[string]string
	// given holds each service's secrets and configs.
	given map[string][]givenFile
	// missing lists the mounted paths that the side was found to lack.
	missing []string
}

// Load reads nothing but t: no other file, and no variable of the gate's.
func Load(ctx context.Context, t Template) (*Stack, error) {
	s, err := load(ctx, t)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.Path, err)
	}
	return s, nil
}

// Check returns the error that Load would give whatever the side's files hold, as far as that can be told without them.
func Check(ctx context.Context, t Template) error {
	t.ReadFile = func(string) ([]byte, error) { return nil, fs.ErrNotExist }
	if _, err := Load(ctx, t); !errors.Is(err, ErrLacking) {
		return err
	}
	return nil
}

func load(ctx context.Context, t Template) (_ *Stack, err error) {
	s := &Stack{stubs: t.Stubs}
	if s.project, err = t.parse(ctx); err != nil {
		return nil, err
	}
	for _, name := range s.project.ServiceNames() {
		if err := checkValues(s.project.Services[name]); err != nil {
			return nil, err
		}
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
	if err != nil {
		return nil, err
	}
	return s, s.readEnvFiles(t)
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
	switch {
	case len(service.Ports) > 0:
		s.Port = int(service.Ports[0].Target)
	case len(service.Expose) > 0:
		_, _ = fmt.Sscanf(service.Expose[0], "%d", &s.Port) // it may go on, as in 8000/tcp
	default:
		_, _ = fmt.Sscanf(s.project.Environment["PORT"], "%d", &s.Port)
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
		image := Image{
			Tag: fmt.Sprintf("%s:%d", t.Project, i), Target: build.Target, Platform: service.Platform, Args: build.Args.ToMapping(),
		}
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
			s.Builds = append(s.Builds, Image{Tag: t.Artifact, Context: ".", Dockerfile: "Dockerfile", Platform: service.Platform})
		default:
			s.Pulls = append(s.Pulls, Pull{service.Image, service.Platform})
		}
	}
	return nil
}
