package side

import (
	"context"
	"fmt"

	"github.com/sigil-ci/sigil-ci/internal/side/docker"
)

const nextAfterExit = "read the service's output, and run the check again; if it happens again, fix the service on the base branch"

// server is the program that answers for a started side.
type server struct {
	endpoint  Endpoint
	listeners listeners
}

// problem says why the server is not the healthy one that became ready, or returns "".
func (s server) problem(ctx context.Context, healthCheck string) string {
	if s.listeners.closed() {
		return "the server that became ready no longer listens"
	}
	// An open port proves nothing, since a relay accepts for it. With no health check, any reply will do.
	status, problem := get(ctx, s.endpoint, healthCheck)
	switch {
	case problem != "":
		return "a request to it " + problem
	case healthCheck != "" && status/100 != 2:
		return fmt.Sprintf("GET %s answered %d", healthCheck, status)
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
	return s.failure(StageRun, "the service "+exit.How, nextAfterExit)
}

func (s *processSide) Answering(ctx context.Context) (sameServer bool, _ error) {
	if cause := s.server.problem(ctx, s.spec.Config.HealthCheck); cause != "" {
		return false, s.failure(StageRun, cause, nextAfterExit)
	}
	return s.server.listeners.known(), nil
}

func (s *containerSide) Running(ctx context.Context) error {
	if s.service == "" {
		return s.files.isNot("started")
	}
	state, err := docker.Inspect(ctx, s.service)
	if err == nil && !state.Running {
		return s.failure(StageRun, fmt.Sprintf("the service exited with status %d", state.ExitCode), nextAfterExit)
	}
	return err
}

func (s *containerSide) Answering(ctx context.Context) (sameServer bool, _ error) {
	if cause := s.server.problem(ctx, s.spec.Config.HealthCheck); cause != "" {
		return false, s.failure(StageRun, cause, nextAfterExit)
	}
	for _, container := range s.companions {
		// Status 0 is a job that has done its work, such as a migration.
		if state, err := docker.Inspect(ctx, container); err != nil {
			return false, err
		} else if !state.Running && state.ExitCode != 0 {
			return false, s.failure(StageRun, fmt.Sprintf("one of its containers exited with status %d", state.ExitCode), nextAfterExit)
		}
	}
	return s.server.listeners.known(), nil
}

// recordReady notes what runs now that the service is ready.
func (s *containerSide) recordReady(ctx context.Context, service string, endpoint Endpoint) error {
	state, err := docker.Inspect(ctx, service)
	if err != nil {
		return err
	}
	s.service, s.server = service, server{endpoint, findListeners(state.PID, s.port)}
	if s.stack != nil {
		s.companions, err = s.engine.Containers(ctx, "status=running")
	}
	return err
}

// Running cannot see the processes of an external side.
func (s *externalSide) Running(context.Context) error { return nil }

func (s *externalSide) Answering(ctx context.Context) (sameServer bool, _ error) {
	if cause := (server{endpoint: s.endpoint}).problem(ctx, s.spec.Config.HealthCheck); cause != "" {
		return false, &Failure{Side: s.spec.Name, Stage: StageRun, Cause: cause, next: "check that it is running at " + s.endpoint.Origin}
	}
	return false, nil
}
