package side

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/side/docker"
	"github.com/sigil-ci/sigil-ci/internal/side/relay"
	"github.com/sigil-ci/sigil-ci/internal/side/stack"
)

// relayFolder is where a relay sees the folder of its sockets.
const relayFolder = "/socket"

const nextIfNoRelay = "the Docker engine must run on this machine, and see the gate's executable and " + locksFolder + " at the same paths"

func (s *containerSide) relayImage() string { return s.engine.Name + ":relay" }
func (s *containerSide) socket() string     { return filepath.Join(s.lock.Path, "relay", socketName) }
func (s *containerSide) offline() bool      { return s.spec.Config.Network != config.NetworkHost }

func (s *containerSide) Start(ctx context.Context) (Endpoint, error) {
	if err := s.files.prepareStart(ctx, s.stopService); err != nil {
		return Endpoint{}, err
	}
	startup, cancel := context.WithTimeout(ctx, s.spec.Config.StartupTimeout)
	defer cancel()
	service, err := s.launch(startup)
	endpoint := Endpoint{Origin: fmt.Sprintf("http://127.0.0.1:%d", s.port), Socket: s.socket(), Stubs: s.files.stubs.address}
	s.interrupted = startup.Err() != nil
	if err == nil {
		err = s.awaitReady(ctx, startup, service, endpoint)
	} else if s.interrupted {
		err = s.failure(StageStart, fmt.Sprintf("its containers did not start within %s", s.spec.Config.StartupTimeout),
			"read their output; if they are only slow, raise startup_timeout under [deploy]")
	}
	if err != nil || ctx.Err() != nil {
		return Endpoint{}, cmp.Or(ctx.Err(), err)
	}
	return endpoint, nil
}

// launch returns the container that scenarios talk to.
func (s *containerSide) launch(ctx context.Context) (string, error) {
	network := "none"
	if s.stack != nil || !s.offline() {
		network = s.engine.Name
		if err := s.engine.CreateNetwork(ctx, s.offline()); err != nil {
			return "", err
		}
	}
	hosts := s.hostOptions()
	if len(s.spec.Config.Stubs) > 0 {
		if err := s.startStubs(ctx, network); err != nil {
			return "", err
		}
		network, hosts = "container:"+s.stubsRelay(), nil // the names of hosts come with that network
	}
	if s.stack != nil {
		return s.launchStack(ctx)
	}
	name := s.engine.Name + "-service"
	args := slices.Concat(s.runArgs(name, network), hosts, s.memoryOptions())
	args = append(args, "--cap-drop", "NET_RAW", "--env", "PORT="+strconv.Itoa(s.port))
	for _, variable := range override(nil, s.files.stubs.variables) {
		args = append(args, "--env", variable)
	}
	run := docker.Command(ctx, s.files.output, "docker", append(args, s.images[0].Tag)...)
	run.Stdout = nil
	return name, s.stepError(ctx, run.Run(), StageStart, "its container could not be started", "check the image's CMD, ENTRYPOINT and USER")
}

func (s *containerSide) hostOptions() []string {
	if s.offline() {
		return nil
	}
	return []string{"--add-host", "host.docker.internal:host-gateway"}
}

func (s *containerSide) memoryOptions() []string {
	memory := strconv.FormatUint(s.files.memory.Bytes, 10)
	return []string{"--memory", memory, "--memory-swap", memory}
}

func (s *containerSide) runArgs(name, network string) []string {
	return []string{
		"run", "--detach", "--pull", "never", "--name", name, "--label", s.engine.Label(),
		"--network", network, "--security-opt", "no-new-privileges",
		// The engine's own choice of log may outlive the side, or leave the machine.
		"--log-driver", "json-file", "--log-opt", "max-size=1m", "--log-opt", "max-file=2",
	}
}

func (s *containerSide) launchStack(ctx context.Context) (string, error) {
	text, err := s.stack.Render(stack.Placement{
		Network: s.engine.Name, Closed: s.offline(), Label: s.engine.Label(), Memory: int64(s.files.memory.Bytes),
		Locate: s.locate, MakeFolder: s.makeFolder, Save: s.saveFile,
	})
	if err != nil {
		const next = "commit what the template mounts as an ordinary file or folder, or have the build line make it"
		return "", s.failure(StageStart, err.Error(), next)
	}
	file := filepath.Join(s.lock.Path, "compose.yml")
	if err := os.WriteFile(file, text, 0o600); err != nil {
		return "", err
	}
	up := docker.Command(ctx, s.files.output, s.compose[0], s.compose[1:]...)
	up.Args = append(up.Args, "-p", s.engine.Name, "-f", file, "up", "-d", "--no-build")
	up.Dir = s.lock.Path // where there is no .env to find
	if err := up.Run(); err != nil {
		return "", s.stepError(ctx, err, StageStart, "Compose could not start its services",
			"read the output, and check each service's command and healthcheck")
	}
	found, err := s.engine.Containers(ctx, "label=com.docker.compose.service="+s.stack.Service)
	if err != nil {
		return "", err
	}
	if len(found) != 1 {
		return "", hint.With(fmt.Errorf("%s made %d containers for service %q", strings.Join(s.compose, " "), len(found), s.stack.Service),
			"check compose_command under [deploy.compose]")
	}
	return found[0], nil
}

// awaitReady gives up as soon as the service or the relay exits.
func (s *containerSide) awaitReady(ctx, startup context.Context, service string, endpoint Endpoint) error {
	relayName := s.engine.Name + "-relay"
	relayErr := s.startRelay(ctx, relayName, service, endpoint.Socket)
	var unready *notReady
	if relayErr == nil {
		watch, cancel := context.WithCancel(startup)
		defer cancel()
		for _, container := range []string{service, relayName} {
			go func() {
				_, _ = docker.Run(watch, "wait", container)
				cancel()
			}()
		}
		if unready = s.probe(watch, endpoint); unready == nil {
			return s.recordReady(ctx, service, endpoint)
		}
	}

	state, err := docker.Inspect(ctx, service)
	if err != nil {
		return err
	}
	if !state.Running {
		next := "read the service's output; it must stay in the foreground"
		if s.offline() {
			next += ", and it has no way out, so downloads belong in the build"
		}
		how, next := describeEnd(state, next)
		return s.failure(StageStart, "the service "+how+" before it was ready", next)
	}
	if relayErr == nil {
		if state, err = docker.Inspect(ctx, relayName); err != nil {
			return err
		} else if state.Running {
			return s.failure(StageStart, unready.cause, unready.next)
		}
		relayErr = fmt.Errorf("it exited with status %d", state.ExitCode)
	}
	return hint.With(fmt.Errorf("run the relay to the %s side: %w", s.spec.Name, relayErr), nextIfNoRelay)
}

func (s *containerSide) startRelay(ctx context.Context, name, service, socket string) error {
	if err := os.Mkdir(filepath.Dir(socket), 0o700); err != nil {
		return err
	}
	args := []string{relay.Subcommand, relayFolder + "/" + socketName, strconv.Itoa(s.port)}
	return s.runRelay(ctx, name, "container:"+service, filepath.Dir(socket), nil, args)
}

// runRelay starts the gate's executable with relayArgs, in a container that can write only the folder of its sockets.
func (s *containerSide) runRelay(ctx context.Context, name, network, sockets string, options, relayArgs []string) error {
	// DAC_OVERRIDE lets the container's root use the files of the gate's user.
	args := append(s.runArgs(name, network), "--read-only", "--cap-drop", "ALL", "--cap-add", "DAC_OVERRIDE",
		"--mount", bind(sockets, relayFolder), "--mount", bind(s.spec.Executable, "/relay")+",readonly")
	// A gate that was built with cgo needs the machine's C library.
	for _, folder := range []string{"/lib", "/lib64", "/usr/lib", "/usr/lib64"} {
		if _, err := os.Stat(folder); err == nil {
			args = append(args, "--mount", bind(folder, folder)+",readonly")
		}
	}
	_, err := docker.Run(ctx, slices.Concat(args, options, []string{s.relayImage(), "/relay"}, relayArgs)...)
	return err
}

// bind writes a --mount value, which is a line of CSV.
func bind(source, target string) string {
	return `type=bind,"source=` + strings.ReplaceAll(source, `"`, `""`) + `",target=` + target
}

func (s *containerSide) probe(ctx context.Context, endpoint Endpoint) *notReady {
	settings := s.spec.Config
	for {
		if _, err := os.Stat(endpoint.Socket); err == nil {
			return awaitHealthy(ctx, endpoint, settings)
		}
		select {
		case <-time.After(firstPause):
		case <-ctx.Done():
			return &notReady{
				cause: fmt.Sprintf("nothing listened on port %d within %s", s.port, settings.StartupTimeout),
				next:  fmt.Sprintf("have the service listen on $PORT, or set port under [deploy.%s]; %s", settings.Backend, nextIfSlow),
			}
		}
	}
}
