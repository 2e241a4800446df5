package side

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/side/docker"
	"github.com/sigil-ci/sigil-ci/internal/side/stack"
)

const (
	// A side's lock folder is a Root that stands for its things on the engine. Those
	// survive a reboot and do not depend on TMPDIR, so the folder must do the same.
	locksFolder = "/var/tmp"
	namePrefix  = "sigil-side-"
	logsTimeout = 30 * time.Second
	// logLines is far more than a tail shows, since repeated stack traces are left out of it.
	logLines = "20000"
)

// containerSide runs the service on a Docker engine, alone or with companions.
type containerSide struct {
	spec Spec
	// files runs the build line, if any, and commands. It owns the side's folders and the build's output.
	files  *processSide
	engine docker.Client
	images []stack.Image
	port   int
	// These are nil for the container backend. The stack is loaded once the build line has run, which may write a .env.
	template *stack.Template
	stack    *stack.Stack
	compose  []string

	// service and companions are the containers that ran when the side became ready.
	service    string
	companions []string
	server     server

	lock        *Root
	interrupted bool
}

func newContainerSide(spec Spec) (Side, error) {
	if runtime.GOOS != "linux" {
		return nil, hint.With(fmt.Errorf("the %s backend needs Linux", spec.Config.Backend),
			"run the gate on the Linux machine that runs the Docker engine")
	}
	files, err := newProcessSide(spec)
	if err != nil {
		return nil, err
	}
	s := &containerSide{files: files, engine: docker.Client{Name: namePrefix + strings.ToLower(rand.Text()[:16])}}
	s.spec = s.files.spec
	if spec.Config.Backend == config.BackendContainer {
		settings := spec.Config.Container
		s.port = cmp.Or(settings.Port, privatePort)
		s.images = []stack.Image{{
			Tag: s.engine.Name + ":artifact", Context: string(settings.Context), Dockerfile: string(settings.Dockerfile),
		}}
		return s, nil
	}
	settings := spec.Config.Compose
	text, found := spec.Files[string(settings.Template)]
	if !found {
		return nil, hint.With(fmt.Errorf("%s is not at the control ref", settings.Template),
			"merge the template first, or correct compose_template")
	}
	s.template = new(TemplateOf(spec.Config, text, s.engine.Name, s.readFile))
	return s, stack.Check(context.Background(), *s.template)
}

// TemplateOf returns the template that the compose backend loads for a side with this name and these files.
func TemplateOf(d config.Deploy, text []byte, name string, readFile func(name string) ([]byte, error)) stack.Template {
	settings := d.Compose
	return stack.Template{
		Path: string(settings.Template), Text: text, Project: name, Artifact: name + ":artifact",
		Service: settings.Service, Port: settings.Port, DefaultPort: privatePort, Stubs: stackVariables(d.Stubs), ReadFile: readFile,
	}
}

// takeLock removes what killed runs left on the engine, and lets later runs do the same for this side.
func (s *containerSide) takeLock(ctx context.Context) (err error) {
	for _, lock := range abandonedRoots(locksFolder, namePrefix) {
		name := filepath.Base(lock.Path)
		_ = s.sweep(ctx, lock, docker.Client{Name: name[:strings.LastIndexByte(name, '-')]}) // the next run tries again
	}
	s.lock, err = newRoot(locksFolder, s.engine.Name+"-")
	return err
}

// sweep keeps the lock folder for a later run unless the engine is clean.
func (s *containerSide) sweep(ctx context.Context, lock *Root, engine docker.Client) error {
	ctx, cancel := context.WithTimeout(ctx, s.spec.Config.TeardownTimeout)
	defer cancel()
	if err := engine.Sweep(ctx, false); err != nil {
		lock.unlock()
		return err
	}
	return lock.Remove()
}

func (s *containerSide) Run(ctx context.Context, c Command) (Result, error) {
	return s.files.Run(ctx, c)
}

func (s *containerSide) Files(ctx context.Context, glob string) (map[string][]byte, error) {
	return s.files.Files(ctx, glob)
}

func (s *containerSide) Remove(ctx context.Context, glob string) error {
	return s.files.Remove(ctx, glob)
}

func (s *containerSide) Mask(text string) string { return s.files.Mask(text) }

// stopService removes all that a start made, and keeps the images for the next.
func (s *containerSide) stopService(ctx context.Context) error {
	s.service = ""
	s.awaitEngine()
	return errors.Join(s.engine.Sweep(ctx, true), s.files.stubs.close(),
		os.RemoveAll(filepath.Dir(s.socket())), os.RemoveAll(s.stubsFolder()))
}

func (s *containerSide) Stop(ctx context.Context) (err error) {
	if s.lock != nil {
		s.awaitEngine()
		err = s.sweep(context.WithoutCancel(ctx), s.lock, s.engine)
	}
	s.service, s.lock = "", nil
	return errors.Join(err, s.files.Stop(ctx))
}

// awaitEngine lets the engine finish a step whose client was killed, so that the sweep finds its result.
func (s *containerSide) awaitEngine() {
	if s.interrupted {
		time.Sleep(time.Second)
	}
}

// Output includes the containers' logs for as long as the containers exist.
func (s *containerSide) Output() string {
	ctx, cancel := context.WithTimeout(context.Background(), logsTimeout)
	defer cancel()
	output := newTail(s.spec.BuildEnv.Secrets)
	_, _ = io.WriteString(output, s.files.Output())
	containers, _ := s.engine.Containers(ctx)
	// Companions start first, so this order leaves the service's last words at the end.
	for _, id := range slices.Backward(containers) {
		_ = docker.Command(ctx, output, "docker", "logs", "--tail", logLines, id).Run()
	}
	return output.String()
}

func (s *containerSide) failure(stage Stage, cause, next string) error {
	return &Failure{Side: s.spec.Name, Stage: stage, Cause: cause, Output: s.Output(), next: next}
}

// stepError explains an error from a step that ran the side's code. That is the
// side's fault only if the tool ran to its end and the engine still answers.
func (s *containerSide) stepError(ctx context.Context, err error, stage Stage, cause, next string) error {
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || !exit.Exited() {
		return err
	}
	if err := docker.Ping(ctx); err != nil {
		return err
	}
	return s.failure(stage, cause, next)
}

// ProbeEngine says why the container or compose backend cannot run here, if it cannot.
func ProbeEngine(ctx context.Context, d config.Deploy) error {
	err := docker.Ping(ctx)
	if err == nil && d.Backend == config.BackendCompose {
		_, err = docker.FindCompose(ctx, d.Compose.Command)
	}
	return err
}
