package side

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/base/sandbox"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

const (
	// stopGrace is how long a program gets to act on SIGTERM. It is short because
	// all that the program wrote is about to be thrown away.
	stopGrace = 2 * time.Second
	// briefGrace is for a service that can have nothing outside its sandbox to tidy, or has already let stopGrace pass once.
	briefGrace = 50 * time.Millisecond
)

var errNoService = hint.With(errors.New(`scenarios need a service, and backend = "none" starts none`),
	"choose another backend in [deploy], or remove the scenarios and holdouts")

// processSide runs the build and the service as programs on this machine.
type processSide struct {
	spec     Spec
	confined bool
	view     *sandbox.View
	output   *tail
	// printing is the service that was launched last. Output may be asked for at any time, even during a Start.
	printing atomic.Pointer[sandbox.Process]
	// home and temp are in Scratch. A sandbox has a temp of its own.
	home, temp string

	// built holds from Build to Stop, and used once a service or a command may have changed the files.
	built bool
	used  atomic.Bool
	// snapshots hold the folders as the build left them. There are none unless the side is restartable.
	snapshots []*snapshot
	// amendment is nil unless the files differ from the build by one. peakMemory is the most that a program held without one.
	amendment  *Amendment
	peakMemory atomic.Uint64
	memory     sandbox.Budget
	// slowToStop says that a service of this side did not end on SIGTERM.
	slowToStop bool

	// service is nil unless the last Start succeeded.
	service *sandbox.Process
	server  server
	address serviceAddress
	stubs   stubs
}

func newProcessSide(spec Spec) (*processSide, error) {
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
		memory:   sandbox.Budget{Bytes: memoryOf(spec.Config)},
		home:     filepath.Join(spec.Scratch, "home"),
		temp:     filepath.Join(spec.Scratch, "tmp"),
	}
	scope := sandbox.Scope{Hidden: append([]string{spec.Tree, spec.Scratch, spec.CacheDir}, spec.Hidden...)}
	if s.confined {
		scope.Toolchains = spec.Config.Toolchains
	}
	if s.view, err = sandbox.Survey(scope); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *processSide) Output() string {
	if service := s.printing.Load(); service != nil {
		service.Flush()
	}
	return s.output.String()
}

func (s *processSide) Mask(text string) string { return s.output.masked([]byte(text)) }

func (s *processSide) Start(ctx context.Context) (Endpoint, error) {
	if err := ctx.Err(); err != nil {
		return Endpoint{}, err
	}
	if s.spec.Config.Backend == config.BackendNone {
		return Endpoint{}, errNoService
	}
	if err := s.prepareStart(ctx, s.stopService); err != nil {
		return Endpoint{}, err
	}
	service, err := s.launch()
	if err != nil {
		return Endpoint{}, err
	}
	s.printing.Store(service)
	endpoint, unready := s.awaitReady(ctx, service)
	if unready == nil {
		s.service, s.server = service, findServer(endpoint, service.Supervisor(), s.address.port)
		return endpoint, nil
	}
	exited := service.Exited()
	s.stopProgram(ctx, service)
	switch {
	case ctx.Err() != nil:
		return Endpoint{}, ctx.Err()
	case exited:
		return Endpoint{}, s.earlyExit(service)
	}
	return Endpoint{}, s.failure(StageStart, unready.cause, unready.next)
}

func (s *processSide) launch() (_ *sandbox.Process, err error) {
	var listener *os.File
	if s.confined && s.spec.Config.Network != config.NetworkHost {
		listener, err = s.address.openSocket(s.spec.Scratch, s.spec.Config.Process.Port)
	} else {
		err = s.address.openPort()
	}
	if err != nil {
		return nil, fmt.Errorf("make an address for the %s side: %w", s.spec.Name, err)
	}
	outlets, err := s.openStubs()
	if err != nil {
		_ = listener.Close() // it may be nil
		return nil, err
	}
	return sandbox.Start(s.serviceCommand(listener, outlets))
}

// awaitReady gives up as soon as the service exits.
func (s *processSide) awaitReady(ctx context.Context, service *sandbox.Process) (Endpoint, *notReady) {
	settings := s.spec.Config
	ctx, cancel := context.WithTimeout(ctx, settings.StartupTimeout)
	defer cancel()
	go func() {
		<-service.Done()
		cancel()
	}()
	select {
	case address := <-service.Listening():
		endpoint := s.address.endpoint(address)
		endpoint.Stubs = s.stubs.address
		return endpoint, awaitHealthy(ctx, endpoint, settings)
	case <-ctx.Done():
		return Endpoint{}, &notReady{
			cause: fmt.Sprintf("nothing listened on port %d within %s", s.address.port, settings.StartupTimeout),
			next:  "have the service listen on $PORT, on 127.0.0.1 or all addresses; " + nextIfSlow,
		}
	}
}

func (s *processSide) earlyExit(service *sandbox.Process) error {
	exit, err := s.wait(service, s.output)
	if err != nil {
		return err
	}
	if exit.Status == 0 {
		return s.failure(StageStart, "the service exited with status 0 before it was ready",
			"keep the service in the foreground: its command must not return")
	}
	next := "read the service's output, and check its command and working_dir"
	if s.address.socket != "" {
		next += "; it has no network, so downloads belong in the build"
	}
	return s.exitFailure(StageStart, exit, next)
}

func (s *processSide) Stop(ctx context.Context) error {
	s.built = false
	err := s.stopService(ctx)
	if s.spec.LeaveFiles {
		return err
	}
	return errors.Join(err, emptyFolder(s.spec.Tree), emptyFolder(s.spec.Scratch))
}

func (s *processSide) stopService(ctx context.Context) error {
	if s.service != nil {
		asked := time.Now()
		s.stopProgram(ctx, s.service)
		s.slowToStop = s.slowToStop || time.Since(asked) >= stopGrace
	}
	err := errors.Join(s.address.release(), s.stubs.close())
	s.service, s.address = nil, serviceAddress{}
	return err
}

// stopProgram stops a program in good order even if ctx is cancelled.
func (s *processSide) stopProgram(ctx context.Context, program *sandbox.Process) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.spec.Config.TeardownTimeout)
	defer cancel()
	program.Stop(ctx)
	if s.amendment == nil && program.Peak() > s.peakMemory.Load() {
		s.peakMemory.Store(program.Peak())
	}
}

func (s *processSide) failure(stage Stage, cause, next string) error {
	return &Failure{Side: s.spec.Name, Stage: stage, Cause: cause, Output: s.Output(), next: next}
}

func (s *processSide) isNot(state string) error {
	return fmt.Errorf("the %s side is not %s", s.spec.Name, state)
}

// wait adds to an error the last line of output, where bubblewrap says what went wrong.
func (s *processSide) wait(program *sandbox.Process, output *tail) (sandbox.Exit, error) {
	exit, err := program.Wait()
	if err != nil {
		text := strings.TrimSpace(output.String())
		err = fmt.Errorf("run the %s side: %w: %.300q", s.spec.Name, err, text[strings.LastIndexByte(text, '\n')+1:])
	}
	return exit, err
}
