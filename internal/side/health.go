package side

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"syscall"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

const (
	firstPause   = 10 * time.Millisecond
	longestPause = 250 * time.Millisecond
	// A request that arrives too early may never be answered, so none gets all the time.
	probeTimeout = 10 * time.Second
)

const nextIfSlow = "if it is only slow, raise startup_timeout under [deploy]"

// notReady says why a service never became ready, and what to try.
type notReady struct{ cause, next string }

// awaitHealthy asks the health check, if there is one, until it answers 2xx.
func awaitHealthy(ctx context.Context, endpoint Endpoint, settings config.Deploy) *notReady {
	if settings.HealthCheck == "" {
		return nil
	}
	const next = "health_check must name a path that answers 2xx, without a redirect, and health_headers gives it any header; " +
		"if the service is only slow, raise that time-out under [deploy]"
	return poll(ctx, settings, "GET "+settings.HealthCheck, next, func(ctx context.Context) string {
		status, problem := askHealth(ctx, endpoint, settings)
		if problem == "" && status/100 != 2 {
			return fmt.Sprintf("answered %d", status)
		}
		return problem
	})
}

// askHealth returns the status of the health check, or what kept a reply from coming.
func askHealth(ctx context.Context, endpoint Endpoint, settings config.Deploy) (status int, problem string) {
	client := &http.Client{
		// This transport goes directly, whatever proxy the gate itself uses.
		Transport: &http.Transport{DisableKeepAlives: true, DialContext: endpoint.dial},
		Timeout:   probeTimeout,
		// A redirect would let the service send the gate to any address.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, endpoint.Origin+settings.HealthCheck, nil)
	if err != nil {
		return 0, "is not a valid request"
	}
	for name, value := range settings.HealthHeaders {
		request.Header.Set(name, value)
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	response, err := client.Do(request)
	if err != nil {
		return 0, describeConnectionError(err)
	}
	_ = response.Body.Close()
	return response.StatusCode, ""
}

// poll repeats probe until it finds no problem, or the health or the startup time-out passes.
// A problem is a predicate of subject, such as "answered 503".
func poll(startup context.Context, settings config.Deploy, subject, next string, probe func(context.Context) string) *notReady {
	var problem string
	ctx, cancel := context.WithTimeout(startup, settings.HealthTimeout)
	defer cancel()
	deadline, _ := ctx.Deadline()
	for pause := firstPause; ctx.Err() == nil || problem == ""; pause = min(2*pause, longestPause) {
		latest := probe(ctx)
		if latest == "" {
			return nil
		}
		// A probe that the deadline cut short says less than the one before it.
		if problem == "" || time.Now().Before(deadline) {
			problem = latest
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
	limit := fmt.Sprintf("health_timeout (%s)", settings.HealthTimeout)
	if startup.Err() != nil {
		limit = fmt.Sprintf("startup_timeout (%s)", settings.StartupTimeout)
	}
	return &notReady{cause: fmt.Sprintf("%s %s when %s ran out", subject, problem, limit), next: next}
}

// describeConnectionError uses fixed words, since an HTTP error can quote the reply.
func describeConnectionError(err error) string {
	if errors.Is(err, syscall.ECONNREFUSED) {
		return "was refused a connection"
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "met a certificate that is not trusted"
	}
	return "got no answer"
}
