// Package httpclient is the HTTP client of one side. It keeps requests and their
// redirects to the origins in a Reach, and ignores proxy settings.
package httpclient

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
)

// Reach is where a side's requests may go. Each address is an http or https
// URL, and any path in it prefixes requests without narrowing what is allowed.
type Reach struct {
	Own string
	// Socket, if set, is the Unix socket that is dialled for Own.
	Socket   string
	Services map[string]string
	Allowed  []string
}

// Validate checks that every address is usable.
func (r Reach) Validate() error {
	_, err := r.origins()
	return err
}

// origins returns all that may be reached, with the side's own first.
func (r Reach) origins() ([]origin, error) {
	var all []origin
	for _, address := range slices.Concat([]string{r.Own}, r.Allowed, slices.Sorted(maps.Values(r.Services))) {
		u, err := url.Parse(address)
		if err != nil {
			return nil, badAddress(errors.Unwrap(err))
		}
		if u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.RawQuery != "" || u.Fragment != "" {
			return nil, badAddress(fmt.Errorf("%q", u.Redacted()))
		}
		all = append(all, originOf(u))
	}
	return all, nil
}

func badAddress(detail error) error {
	return hint.With(fmt.Errorf("not an http or https origin: %w", detail), `write it like "http://127.0.0.1:8080"`)
}

// origin is spelled one way, so that equal origins compare equal.
type origin struct{ scheme, hostPort string }

func originOf(u *url.URL) origin {
	usual := "80"
	if u.Scheme == "https" {
		usual = "443"
	}
	return origin{u.Scheme, net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), usual))}
}

// PinningError is a request or redirect that would have left the Reach.
type PinningError struct{ origin origin }

func (e *PinningError) Error() string {
	return fmt.Sprintf("%s://%s is not this side's origin, a named service or in allowed_origins", e.origin.scheme, e.origin.hostPort)
}
