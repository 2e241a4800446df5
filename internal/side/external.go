package side

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

var errExternal = fmt.Errorf("the external backend cannot start afresh, run a command or read files: %w", errors.ErrUnsupported)

// externalSide is a service that someone else started and will stop.
type externalSide struct {
	spec     Spec
	endpoint Endpoint
	address  string
	started  bool
}

func newExternalSide(spec Spec) (Side, error) {
	const next = `the external backend needs --pr-endpoint and --baseline-endpoint, each like "https://preview.example.com"`
	if spec.Endpoint == "" {
		return nil, hint.With(fmt.Errorf("the %s side has no endpoint", spec.Name), next)
	}
	var origin config.Origin
	if err := origin.UnmarshalText([]byte(spec.Endpoint)); err != nil {
		return nil, hint.With(fmt.Errorf("the %s side's endpoint: %w", spec.Name, err), next)
	}
	u, err := url.Parse(string(origin))
	if err != nil {
		return nil, err
	}
	s := &externalSide{
		spec:     spec,
		endpoint: Endpoint{Origin: string(origin)},
		address:  net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), u.Scheme)),
	}
	if !spec.Commands {
		return s, nil
	}
	files, err := newProcessSide(spec)
	if err != nil {
		return nil, err
	}
	return checkedExternalSide{files, s}, nil
}

// checkedExternalSide is an external service, with the side's files built here for commands to run in.
type checkedExternalSide struct {
	*processSide
	external *externalSide
}

func (s checkedExternalSide) Start(ctx context.Context) (Endpoint, error) {
	return s.external.Start(ctx)
}
func (s checkedExternalSide) Running(ctx context.Context) error { return s.external.Running(ctx) }

func (s checkedExternalSide) Answering(ctx context.Context) (sameServer bool, _ error) {
	return s.external.Answering(ctx)
}

func (s *externalSide) Build(ctx context.Context) error { return ctx.Err() }
func (s *externalSide) Output() string                  { return "" }
func (s *externalSide) Stop(context.Context) error      { return nil }

func (s *externalSide) Mask(text string) string                      { return text }
func (s *externalSide) Reset(context.Context) error                  { return errExternal }
func (s *externalSide) Remove(context.Context, string) error         { return errExternal }
func (s *externalSide) Run(context.Context, Command) (Result, error) { return Result{}, errExternal }
func (s *externalSide) Files(context.Context, string) (map[string][]byte, error) {
	return nil, errExternal
}

func (s *externalSide) Start(ctx context.Context) (Endpoint, error) {
	if s.started {
		return Endpoint{}, errExternal
	}
	s.started = true
	startup, cancel := context.WithTimeout(ctx, s.spec.Config.StartupTimeout)
	defer cancel()
	unready := awaitHealthy(startup, s.endpoint, s.spec.Config)
	if s.spec.Config.HealthCheck == "" {
		unready = poll(startup, s.spec.Config, "the gate", "if it is only slow, raise that time-out under [deploy]", s.dial)
	}
	if ctx.Err() != nil {
		return Endpoint{}, ctx.Err()
	}
	if unready != nil {
		next := fmt.Sprintf("check that it is running at %s; %s", s.endpoint.Origin, unready.next)
		return Endpoint{}, &Failure{Side: s.spec.Name, Stage: StageStart, Cause: unready.cause, next: next}
	}
	return s.endpoint, nil
}

func (s *externalSide) dial(ctx context.Context) (problem string) {
	conn, err := (&net.Dialer{Timeout: probeTimeout}).DialContext(ctx, "tcp", s.address)
	if err != nil {
		return describeConnectionError(err)
	}
	_ = conn.Close()
	return ""
}
