package side

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/side/docker"
	"github.com/sigil-ci/sigil-ci/internal/side/relay"
)

const (
	// stubsHost is the name by which all of a stack's services find its stubs.
	stubsHost = "sigil-stubs"
	// relayPatience is how long the relay may take to listen before the engine is asked whether it still runs.
	relayPatience = time.Second
)

func (s *containerSide) stubsRelay() string  { return s.engine.Name + "-stubs" }
func (s *containerSide) stubsFolder() string { return filepath.Join(s.lock.Path, "stubs") }

// stackVariables returns the URLs of a stack's stubs, which its template needs before any start.
func stackVariables(names []config.StubName) map[string]string {
	variables := map[string]string{}
	for i, name := range names {
		variables[name.Variable()] = stubURL(stubsHost, stubPort(i, 0))
	}
	return variables
}

// startStubs starts their relay ahead of the service, which may call them as it starts. A lone container then joins the relay's
// network, and has the stubs on its loopback. A stack has them as one more host of its own network.
func (s *containerSide) startStubs(ctx context.Context, network string) error {
	host, listenOn, ownPort, options := "127.0.0.1", "127.0.0.1", s.port, s.hostOptions()
	if s.stack != nil {
		host, listenOn, ownPort, options = stubsHost, "0.0.0.0", 0, []string{"--network-alias", stubsHost}
	}
	if err := os.Mkdir(s.stubsFolder(), 0o700); err != nil {
		return err
	}
	args := []string{relay.OutSubcommand, relayFolder, listenOn}
	err := s.files.stubs.open(s.spec.Config.Stubs, func(index int) (net.Listener, string, error) {
		port := stubPort(index, ownPort)
		args = append(args, strconv.Itoa(port))
		listener, err := net.Listen("unix", relay.OutSocket(s.stubsFolder(), port))
		return listener, stubURL(host, port), err
	})
	if err != nil {
		return err
	}
	if err = s.runRelay(ctx, s.stubsRelay(), network, s.stubsFolder(), append(options, s.memoryOptions()...), args); err == nil {
		err = s.awaitStubs(ctx)
	}
	if err != nil {
		return hint.With(fmt.Errorf("run the relay to the %s side's stubs: %w", s.spec.Name, err), nextIfNoRelay)
	}
	return nil
}

func (s *containerSide) awaitStubs(ctx context.Context) error {
	for asked := time.Now(); ctx.Err() == nil; time.Sleep(firstPause) {
		if _, err := os.Stat(filepath.Join(s.stubsFolder(), relay.ReadyFile)); err == nil {
			return nil
		}
		if time.Since(asked) < relayPatience {
			continue
		}
		if state, err := docker.Inspect(ctx, s.stubsRelay()); err != nil {
			return err
		} else if !state.Running {
			return fmt.Errorf("it exited with status %d", state.ExitCode)
		}
		asked = time.Now()
	}
	return ctx.Err()
}
