package side

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/side/docker"
	"github.com/sigil-ci/sigil-ci/internal/side/stack"
)

const maxDockerfile = 1 << 20

func (s *containerSide) Build(ctx context.Context) (err error) {
	if err := docker.Ping(ctx); err != nil {
		return err
	}
	if s.template != nil {
		if s.compose, err = docker.FindCompose(ctx, s.spec.Config.Compose.Command); err != nil {
			return err
		}
	}
	if err := s.takeLock(ctx); err != nil {
		return err
	}
	if err := s.files.Build(ctx); err != nil {
		return err
	}
	if s.template != nil {
		if s.stack, err = stack.Load(ctx, *s.template); err != nil {
			return s.failure(StageBuild, s.Mask(err.Error()), cmp.Or(hint.Of(err), "correct the template, or the file that it reads"))
		}
		s.port, s.images = s.stack.Port, s.stack.Builds
	}
	limited, cancel := context.WithTimeout(ctx, s.spec.Config.BuildTimeout)
	defer cancel()
	defer func() { s.interrupted = err != nil && limited.Err() != nil }()
	if err := s.fetchImages(limited); err != nil {
		return err
	}
	for _, image := range s.images {
		switch err := s.buildImage(limited, image); {
		case ctx.Err() != nil:
			return ctx.Err()
		case limited.Err() != nil:
			return s.failure(StageBuild, fmt.Sprintf("the image was not built within %s", s.spec.Config.BuildTimeout),
				"raise build_timeout under [deploy]")
		case err != nil:
			return err
		}
	}
	return nil
}

// fetchImages gets the images that are the same for every side, and so are no side's fault.
func (s *containerSide) fetchImages(ctx context.Context) error {
	if s.stack != nil {
		for _, pull := range s.stack.Pulls {
			if err := docker.Fetch(ctx, pull.Image, pull.Platform); err != nil {
				return hint.With(fmt.Errorf("get the image %s: %w", pull.Image, err),
					"check its name in the template, and that the gate's user can pull it")
			}
		}
	}
	return s.engine.EmptyImage(ctx, s.relayImage())
}

func (s *containerSide) buildImage(ctx context.Context, image stack.Image) error {
	build, err := s.planBuild(image)
	if err != nil {
		return s.failure(StageBuild, err.Error(), "commit the Dockerfile and its context as ordinary files, or correct their paths")
	}
	bases := docker.Bases(build.Text)
	build.Pull = s.mustPull(ctx, bases)
	err = s.engine.Build(ctx, build, s.files.output)
	next := s.files.nextAfterBuild("build the image from a copy of the files with no .git")
	err = s.stepError(ctx, err, StageBuild, "docker build failed for "+image.Dockerfile, next)
	if failure, own := errors.AsType[*Failure](err); own {
		failure.Bases = bases
		return cmp.Or(s.registryOutage(ctx, bases, image.Platform), err)
	}
	return err
}

// registryOutage returns an error of the gate's own if a registry did not answer for an image that a failed build starts from.
func (s *containerSide) registryOutage(ctx context.Context, bases []string, platform string) error {
	for _, base := range bases {
		if err := docker.Fetch(ctx, base, platform); err != nil && !docker.IsMisnamed(err) {
			return hint.With(fmt.Errorf("get the image %s: %w", base, err), "check the image's name, and run the check again")
		}
	}
	return nil
}

// mustPull reports whether a build has to ask the registry for images that the engine holds. They would hide
// an outage from it that the other side met, if that side needed an image of its own.
func (s *containerSide) mustPull(ctx context.Context, bases []string) bool {
	foreign := func(image string) bool { return !slices.Contains(bases, image) }
	unpublished := func(image string) bool { return docker.IsLocal(ctx, image) }
	return slices.ContainsFunc(s.spec.OtherBases, foreign) && !slices.ContainsFunc(bases, unpublished)
}

// planBuild checks each file that the docker command opens with the gate's own rights.
func (s *containerSide) planBuild(image stack.Image) (build docker.Build, err error) {
	build = docker.Build{
		Tag: image.Tag, Target: image.Target, Platform: image.Platform, Args: map[string]string{}, SecretArgs: s.spec.BuildEnv.Values,
		Offline: s.spec.Config.BuildNetwork == config.BuildNetworkNone,
	}
	if build.Context, err = s.locate(image.Context); err != nil {
		return build, err
	}
	if build.Dockerfile, err = s.locate(image.Dockerfile); err != nil {
		return build, err
	}
	for _, name := range []string{build.Dockerfile, build.Dockerfile + ".dockerignore", filepath.Join(build.Context, ".dockerignore")} {
		if info, err := os.Lstat(name); err == nil && (!info.Mode().IsRegular() || info.Size() > maxDockerfile) {
			return build, fmt.Errorf("%s or its .dockerignore is not an ordinary file of up to 1 MiB", image.Dockerfile)
		}
	}
	if build.Text, err = os.ReadFile(build.Dockerfile); err != nil {
		return build, fmt.Errorf("%s cannot be read", image.Dockerfile)
	}
	for _, entry := range s.spec.Revision.env() {
		// Docker warns of an argument that nothing declares.
		if name, value, _ := strings.Cut(entry, "="); bytes.Contains(build.Text, []byte(name)) {
			build.Args[name] = value
		}
	}
	maps.Copy(build.Args, image.Args)
	return build, nil
}
