package side

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/side/docker"
)

const nextAfterExit = "read the service's output, and run the check again; if it happens again, fix the service on the base branch"

const (
	probeTries = 3
	probePause = 50 * time.Millisecond
)

// server is the program that answers for a started side.
type server struct {
	endpoint Endpoint
	// pid is a process in the service's network.
	pid, port int
	// sockets listened on port once it was ready, and is empty where the system does not show them. A server
	// that is started again makes new ones, which shows even where its wrapper or its container lives on.
	sockets []string
}

func findServer(endpoint Endpoint, pid, port int) server {
	return server{endpoint: endpoint, pid: pid, port: port, sockets: listeningSockets(pid, port)}
}

func listeningSockets(pid, port int) []string {
	return slices.Concat(listeningIn(fmt.Sprintf("/proc/%d/net/tcp", pid), port), listeningIn(fmt.Sprintf("/proc/%d/net/tcp6", pid), port))
}

func listeningIn(table string, port int) (inodes []string) {
	const addressField, stateField, inodeField, listening = 1, 3, 9, "0A"
	file, err := os.Open(table)
	if err != nil {
		return nil
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	for lines.Scan(); lines.Scan(); { // the first has the headings
		// Listeners come first, and thousands of closed connections may follow.
		f := strings.Fields(lines.Text())
		if len(f) <= inodeField || f[stateField] != listening {
			break
		}
		if strings.HasSuffix(f[addressField], fmt.Sprintf(":%04X", port)) {
			inodes = append(inodes, f[inodeField])
		}
	}
	return inodes
}

// problem says why the server is not the healthy one that became ready, or returns "".
func (s server) problem(ctx context.Context, settings config.Deploy) string {
	original := func(inode string) bool { return slices.Contains(s.sockets, inode) }
	if len(s.sockets) > 0 && !slices.ContainsFunc(listeningSockets(s.pid, s.port), original) {
		return "the server that became ready no longer listens"
	}
	// A service that fails a request now and then is still up. One that hangs has had its time.
	began := time.Now()
	for try := 1; ; try++ {
		if cause := s.probe(ctx, settings); cause == "" || try == probeTries || time.Since(began) >= probeTimeout {
			return cause
		}
		time.Sleep(probePause)
	}
}

func (s server) probe(ctx context.Context, settings config.Deploy) (problem string) {
	// An open port proves nothing, since a relay accepts for it. With no health check, any reply will do.
	status, problem := askHealth(ctx, s.endpoint, settings)
	switch {
	case problem != "":
		return "a request to it " + problem
	case settings.HealthCheck != "" && status/100 != 2 && status != http.StatusTooManyRequests:
		return fmt.Sprintf("GET %s answered %d", settings.HealthCheck, status)
	}
	return ""
}

func (s *processSide) Running(context.Context) error {
	if s.service == nil {
		return s.isNot("started")
	}
	if !s.service.Exited() {
		return nil
	}
	exit, err := s.wait(s.service, s.output)
	if err != nil {
		return err
	}
	return s.exitFailure(StageRun, exit, nextAfterExit)
}

func (s *processSide) Answering(ctx context.Context) (sameServer bool, _ error) {
	if cause := s.server.problem(ctx, s.spec.Config); cause != "" {
		return false, s.failure(StageRun, cause, nextAfterExit)
	}
	return len(s.server.sockets) > 0, nil
}

func (s *containerSide) Running(ctx context.Context) error {
	if s.service == "" {
		return s.files.isNot("started")
	}
	state, err := docker.Inspect(ctx, s.service)
	if err == nil && !state.Running {
		how, next := describeEnd(state, nextAfterExit)
		return s.failure(StageRun, "the service "+how, next)
	}
	return err
}

func (s *containerSide) Answering(ctx context.Context) (sameServer bool, _ error) {
	if cause := s.server.problem(ctx, s.spec.Config); cause != "" {
		return false, s.failure(StageRun, cause, nextAfterExit)
	}
	for _, container := range s.companions {
		// Status 0 is a job that has done its work, such as a migration.
		if state, err := docker.Inspect(ctx, container); err != nil {
			return false, err
		} else if !state.Running && state.ExitCode != 0 {
			how, next := describeEnd(state, nextAfterExit)
			return false, s.failure(StageRun, "one of its containers "+how, next)
		}
	}
	return len(s.server.sockets) > 0, nil
}

// describeEnd returns how a container ended, as a predicate, and what to try: otherwise, unless it lacked memory.
func describeEnd(state docker.State, otherwise string) (how, next string) {
	if state.OutOfMemory {
		return "was stopped at its limit of memory", nextIfLarge
	}
	return fmt.Sprintf("exited with status %d", state.ExitCode), otherwise
}

// recordReady notes what runs now that the service is ready.
func (s *containerSide) recordReady(ctx context.Context, service string, endpoint Endpoint) error {
	state, err := docker.Inspect(ctx, service)
	if err != nil {
		return err
	}
	s.service, s.server = service, findServer(endpoint, state.PID, s.port)
	if s.stack != nil {
		s.companions, err = s.engine.Containers(ctx, "status=running")
	}
	return err
}

// Running cannot see the processes of an external side.
func (s *externalSide) Running(context.Context) error { return nil }

func (s *externalSide) Answering(ctx context.Context) (sameServer bool, _ error) {
	if cause := (server{endpoint: s.endpoint}).problem(ctx, s.spec.Config); cause != "" {
		return false, &Failure{Side: s.spec.Name, Stage: StageRun, Cause: cause, next: "check that it is running at " + s.endpoint.Origin}
	}
	return false, nil
}
