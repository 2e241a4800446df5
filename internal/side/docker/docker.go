// Package docker drives a Docker engine through its command line. All that a
// Client makes carries its label, and Sweep removes exactly what carries it.
package docker

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
)

const (
	pingTimeout = 30 * time.Second
	outputDelay = 2 * time.Second
	sweepPause  = 250 * time.Millisecond
	sweepTries  = 20
)

var engineVariables = []string{
	"PATH", "HOME", "XDG_RUNTIME_DIR", "DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CONFIG", "DOCKER_CERT_PATH", "DOCKER_TLS_VERIFY",
	// With BuildKit, the client fetches a registry's tokens itself. It passes none of these to a build.
	"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR",
}

// Client acts for one side.
type Client struct {
	// Name starts the name of everything that the side owns.
	Name string
}

// Label is the key that marks the side's things. The name is in the key because
// a Dockerfile can change a label's value, but cannot take a label off.
func (c Client) Label() string { return "sigil-ci." + c.Name }

// Command prepares a Docker tool with none of the gate's variables but those that find the engine and its registries.
func Command(ctx context.Context, output io.Writer, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = output, output, outputDelay
	cmd.Env = []string{"LANG=C.UTF-8"}
	for _, name := range engineVariables {
		if value, set := os.LookupEnv(name); set {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	return cmd
}

// Run returns the words that a docker command prints. Its error quotes the engine.
func Run(ctx context.Context, args ...string) ([]string, error) {
	return words(ctx, Command(ctx, nil, "docker", args...))
}

func words(ctx context.Context, cmd *exec.Cmd) ([]string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, fmt.Errorf("docker %s: %w: %.400q", cmd.Args[1], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return strings.Fields(string(stdout)), nil
}

// Ping reports whether the engine answers.
func Ping(ctx context.Context) error {
	limited, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	_, err := Run(limited, "version", "--format", "{{.Server.Version}}")
	if err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	// The cause is not wrapped: this time-out must not pass for the caller's.
	return hint.With(errors.New("the Docker engine does not answer: "+err.Error()),
		`install and start Docker, and check that "docker version" works for the gate's user`)
}

// FindCompose returns the words that start Compose. The standalone program stands in for a missing plug-in.
func FindCompose(ctx context.Context, command string) ([]string, error) {
	line := strings.Fields(command)
	if len(line) == 0 || slices.Equal(line, []string{"docker", "compose"}) {
		if _, err := Run(ctx, "compose", "version"); err == nil {
			return []string{"docker", "compose"}, nil
		}
		line = []string{"docker-compose"}
	}
	if _, err := exec.LookPath(line[0]); err != nil {
		return nil, hint.With(fmt.Errorf("find Docker Compose: %w", err), "install it, or correct compose_command under [deploy.compose]")
	}
	return line, nil
}

// Containers lists the side's containers by id, the newest first, narrowed by filters of "docker ps".
func (c Client) Containers(ctx context.Context, filters ...string) ([]string, error) {
	args := []string{"ps", "--all", "--quiet", "--filter", "label=" + c.Label()}
	for _, filter := range filters {
		args = append(args, "--filter", filter)
	}
	return Run(ctx, args...)
}

// State is how a container is doing. PID is the number that the engine's machine gives its first process.
type State struct {
	Running, OutOfMemory bool
	PID, ExitCode        int
}

// Inspect returns a container's state.
func Inspect(ctx context.Context, container string) (state State, err error) {
	const format = "{{.State.Running}} {{.State.OOMKilled}} {{.State.Pid}} {{.State.ExitCode}}"
	fields, err := Run(ctx, "container", "inspect", "--format", format, container)
	if err == nil {
		_, err = fmt.Sscan(strings.Join(fields, " "), &state.Running, &state.OutOfMemory, &state.PID, &state.ExitCode)
	}
	return state, err
}

// CreateNetwork makes the side's network, named Name.
func (c Client) CreateNetwork(ctx context.Context, closed bool) error {
	args := []string{"network", "create", "--label", c.Label()}
	if closed {
		// An internal network still reaches the host, unless the host has no address on it.
		args = append(args, "--internal", "--opt", "com.docker.network.bridge.inhibit_ipv4=true")
	}
	_, err := Run(ctx, append(args, c.Name)...)
	return err
}

// Sweep removes the side's containers, networks and volumes, and its images unless they are to be kept. It
// goes on until it finds none, since the engine finishes some work after its client has gone.
func (c Client) Sweep(ctx context.Context, keepImages bool) error {
	type kind struct{ list, remove string }
	kinds := []kind{{"container ls --all", "container rm --force --volumes"}, {"network ls", "network rm"}, {"volume ls", "volume rm"}}
	if !keepImages {
		kinds = append(kinds, kind{"image ls --all", "image rm --force"})
	}
	var refusal error
	for try := range sweepTries {
		clean := true
		for _, kind := range kinds {
			found, err := Run(ctx, append(strings.Fields(kind.list), "--quiet", "--filter", "label="+c.Label())...)
			if err != nil {
				return err
			}
			if len(found) > 0 {
				clean = false
				// Removing an image takes its parents along, so only the next listing tells what is left.
				if _, err := Run(ctx, append(strings.Fields(kind.remove), found...)...); err != nil {
					refusal = err
				}
			}
		}
		if clean {
			return nil
		}
		if try > 0 {
			time.Sleep(sweepPause)
		}
	}
	return errors.Join(fmt.Errorf("the engine still holds things labelled %s", c.Label()), refusal)
}
