package side

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/base/sandbox"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/side/cache"
)

// stopGrace is how long a program gets to act on SIGTERM. It is short because
// all that the program wrote is about to be thrown away.
const stopGrace = 2 * time.Second

// processSide runs the build and the service as programs on this machine.
type processSide struct {
	spec     Spec
	confined bool
	view     *sandbox.View
	output   *tail
	// home and temp are in Scratch. A sandbox has a temp of its own.
	home, temp string

	service *sandbox.Process
	server  server
	address serviceAddress
	stop    sync.Once
	stopErr error
}

func newProcessSide(spec Spec) (Side, error) {
	var err error
	if spec.Executable == "" {
		if spec.Executable, err = os.Executable(); err != nil {
			return nil, err
		}
	}
	for _, name := range []*string{&spec.Tree, &spec.Scratch, &spec.Executable} {
		if *name == "" {
			return nil, errors.New("a process side needs a tree and a scratch folder")
		}
		if *name, err = filepath.Abs(*name); err != nil {
			return nil, err
		}
	}
	s := &processSide{
		spec:     spec,
		confined: !spec.Unconfined && spec.Config.Isolation != config.IsolationNone,
		output:   newTail(spec.BuildEnv.Secrets),
		home:     filepath.Join(spec.Scratch, "home"),
		temp:     filepath.Join(spec.Scratch, "tmp"),
	}
	var scope sandbox.Scope
	if s.confined {
		scope.Toolchains = spec.Config.Toolchains
	}
	scope.Hidden = append([]string{spec.Tree, spec.Scratch, spec.CacheDir}, spec.Hidden...)
	if s.view, err = sandbox.Survey(scope); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *processSide) Output() string { return s.output.String() }

func (s *processSide) Build(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := errors.Join(os.MkdirAll(s.home, 0o700), os.MkdirAll(s.temp, 0o700)); err != nil {
		return err
	}
	hasBuild := strings.TrimSpace(s.spec.Config.Build) != ""
	if s.spec.Afresh && hasBuild {
		return s.runBuild(ctx)
	}
	built, reusable := s.built()
	if reusable {
		if found, err := built.Restore(ctx); found || err != nil {
			return hint.With(err, "delete the build cache, "+built.Dir)
		}
	}
	store := cache.Store{Dir: s.spec.CacheDir}
	for _, folder := range s.spec.Config.Cache {
		store.Folders = append(store.Folders, string(folder))
	}
	if err := store.Restore(ctx, s.home); err != nil {
		return fmt.Errorf("restore the build cache: %w", err)
	}
	if !hasBuild {
		return nil
	}
	if err := s.runBuild(ctx); err != nil {
		return err
	}
	// The cache is saved before the service starts, so it holds nothing that the service saw.
	if s.spec.WriteCache {
		err := store.Save(ctx, s.home)
		if reusable {
			err = errors.Join(err, built.Save(ctx))
		}
		if err != nil {
			_, _ = fmt.Fprintf(s.output, "sigil-ci: the build cache was not saved: %v\n", err)
		}
	}
	return ctx.Err()
}

// built returns where this side's whole build is kept, if it may be. Only in a sandbox are the
// paths the same each time, and a build that was given a secret may have written it anywhere.
func (s *processSide) built() (_ cache.Built, reusable bool) {
	d := s.spec.Config
	recipe := fmt.Sprintf("%q %q %q %q %q", d.Build, d.Cache, d.Toolchains, s.spec.BuildEnv.Values, s.view.Env())
	secret := slices.ContainsFunc(slices.Collect(maps.Values(d.BuildEnv)), func(v config.EnvValue) bool { return v.From != "" })
	return cache.Built{Dir: s.spec.CacheDir, Recipe: recipe, Tree: s.spec.TreeID, Folders: []string{s.spec.Tree, s.home}},
		s.spec.WriteCache && s.spec.TreeID != "" && s.spec.CacheDir != "" && s.confined && !secret && strings.TrimSpace(d.Build) != ""
}

func (s *processSide) runBuild(ctx context.Context) error {
	build, err := sandbox.Start(s.buildCommand())
	if err != nil {
		return err
	}
	select {
	case <-build.Done():
	case <-ctx.Done():
		s.stopProgram(ctx, build)
		return ctx.Err()
	case <-time.After(s.spec.Config.BuildTimeout):
		s.stopProgram(ctx, build)
		return s.failure(StageBuild, fmt.Sprintf("the build did not finish within %s", s.spec.Config.BuildTimeout),
			"raise build_timeout under [deploy], or keep downloads between builds with cache")
	}
	err = build.Wait()
	if exit, ok := errors.AsType[*sandbox.ExitError](err); ok {
		next := "read the build's output, and run the build line on a clean checkout"
		if missing := s.spec.BuildEnv.Missing; len(missing) > 0 {
			next += "; build_env did not get " + strings.Join(missing, ", ")
		}
		return s.failure(StageBuild, "the build "+exit.Error(), next)
	}
	return s.sandboxError(err)
}

func (s *processSide) Start(ctx context.Context) (Endpoint, error) {
	if err := ctx.Err(); err != nil {
		return Endpoint{}, err
	}
	if s.service != nil {
		return Endpoint{}, fmt.Errorf("the %s side was already started", s.spec.Name)
	}
	if err := s.launch(); err != nil {
		return Endpoint{}, err
	}
	endpoint, unready := s.awaitReady(ctx)
	if unready == nil {
		s.server = server{endpoint, findListeners(s.service.Supervisor(), s.address.port)}
		return endpoint, nil
	}
	exited := isClosed(s.service.Done())
	s.stopProgram(ctx, s.service)
	switch {
	case ctx.Err() != nil:
		return Endpoint{}, ctx.Err()
	case exited:
		return Endpoint{}, s.earlyExit()
	}
	return Endpoint{}, s.failure(StageStart, unready.cause, unready.next)
}

func (s *processSide) launch() (err error) {
	if s.confined && s.spec.Config.Network != config.NetworkHost {
		err = s.address.openSocket(s.spec.Scratch, s.spec.Config.Process.Port)
	} else {
		err = s.address.openPort()
	}
	if err != nil {
		return fmt.Errorf("make an address for the %s side: %w", s.spec.Name, err)
	}
	s.service, err = sandbox.Start(s.serviceCommand())
	// With only the sandbox holding the socket, a dead service refuses connections.
	s.address.closeListener()
	return err
}

// awaitReady gives up as soon as the service exits.
func (s *processSide) awaitReady(ctx context.Context) (Endpoint, *notReady) {
	settings := s.spec.Config
	ctx, cancel := context.WithTimeout(ctx, settings.StartupTimeout)
	defer cancel()
	go func() {
		select {
		case <-s.service.Done():
			cancel()
		case <-ctx.Done():
		}
	}()
	select {
	case address := <-s.service.Listening():
		endpoint := s.address.endpoint(address)
		if settings.HealthCheck == "" {
			return endpoint, nil
		}
		return endpoint, awaitHealthy(ctx, endpoint, settings)
	case <-ctx.Done():
		return Endpoint{}, &notReady{
			cause: fmt.Sprintf("nothing listened on port %d within %s", s.address.port, settings.StartupTimeout),
			next:  "have the service listen on $PORT, on 127.0.0.1 or all addresses; if it is only slow, raise startup_timeout under [deploy]",
		}
	}
}

func (s *processSide) earlyExit() error {
	err := s.service.Wait()
	if err == nil {
		return s.failure(StageStart, "the service exited with status 0 before it was ready", "keep the service in the foreground: its command must not return")
	}
	exit, ok := errors.AsType[*sandbox.ExitError](err)
	if !ok {
		return s.sandboxError(err)
	}
	next := "read the service's output, and check its command and working_dir"
	if s.address.socket != "" {
		next += "; it has no network, so downloads belong in the build"
	}
	return s.failure(StageStart, "the service "+exit.Error(), next)
}

func (s *processSide) Stop(ctx context.Context) error {
	s.stop.Do(func() {
		if s.service != nil {
			s.stopProgram(ctx, s.service)
		}
		if s.stopErr = s.address.close(); !s.spec.LeaveFiles {
			s.stopErr = errors.Join(s.stopErr, emptyFolder(s.spec.Tree), emptyFolder(s.spec.Scratch))
		}
	})
	return s.stopErr
}

// stopProgram stops a program in good order even if ctx is cancelled.
func (s *processSide) stopProgram(ctx context.Context, program *sandbox.Process) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.spec.Config.TeardownTimeout)
	defer cancel()
	program.Stop(ctx)
}

func (s *processSide) failure(stage Stage, cause, next string) error {
	return &Failure{Side: s.spec.Name, Stage: stage, Cause: cause, Output: s.Output(), next: next}
}

// sandboxError quotes the last line of output, where bubblewrap says what went wrong.
func (s *processSide) sandboxError(err error) error {
	if err == nil {
		return nil
	}
	output := strings.TrimSpace(s.Output())
	return fmt.Errorf("run the %s side: %w: %.300q", s.spec.Name, err, output[strings.LastIndexByte(output, '\n')+1:])
}

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}
