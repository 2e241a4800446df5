package ghclient

import (
	"crypto/rsa"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/golang-jwt/jwt/v4"
)

// A JWT is backdated as GitHub advises, and ends well within the ten minutes that it allows.
const jwtBackdating, jwtLife = time.Minute, 5 * time.Minute

// appSigner sends requests as an App itself, with a JWT that is dated by GitHub's clock.
type appSigner struct {
	appID int64
	key   *rsa.PrivateKey
	next  *wire
}

func (a appSigner) RoundTrip(req *http.Request) (*http.Response, error) {
	used, _ := a.next.clock.read()
	resp, err := a.send(req, used)
	// The refusal itself may be what shows that the local clock is wrong.
	if learned, _ := a.next.clock.read(); errors.Is(err, ErrUnauthorized) && learned != used {
		resp, err = a.send(req, learned)
	}
	if f, ok := errors.AsType[*failure](err); ok && errors.Is(f, ErrUnauthorized) {
		f.hint = "check that the App's id and key are current and belong to this GitHub host; " + a.next.clock.describe()
	}
	return resp, err
}

func (a appSigner) send(req *http.Request, offset time.Duration) (*http.Response, error) {
	now := a.next.clock.local().Add(offset)
	signed, err := jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.MapClaims{
		"iss": strconv.FormatInt(a.appID, 10), "iat": now.Add(-jwtBackdating).Unix(), "exp": now.Add(jwtLife).Unix(),
	}).SignedString(a.key)
	if err != nil {
		return nil, fmt.Errorf("sign as the GitHub App: %w", err)
	}
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", "Bearer "+signed)
	if req.GetBody != nil {
		if req.Body, err = req.GetBody(); err != nil {
			return nil, err
		}
	}
	return a.next.RoundTrip(req)
}
