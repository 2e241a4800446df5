package ghclient

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

const (
	// apiVersion is pinned because later versions drop fields, such as a pull request's merge commit.
	apiVersion   = "2022-11-28"
	maxReplySize = 64 << 20
	maxRedirects = 5
)

// wire makes one attempt at a request. It yields a success whose JSON has arrived in full, or a *failure.
// go-github and githubv4 therefore never see an error reply, and both APIs are classified in one place.
type wire struct {
	next       http.RoundTripper
	timeout    time.Duration
	graphQLURL string
	clock      *clock
}

func (w *wire) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithTimeout(req.Context(), w.timeout)
	defer cancel()
	isGraphQL := w.isGraphQL(req)
	req = req.Clone(ctx)
	req.Header.Set("Accept", "application/vnd.github+json")
	req.Header.Set("User-Agent", "sigil-ci")
	req.Header.Set("X-GitHub-Api-Version", apiVersion)

	for range maxRedirects + 1 {
		resp, body, err := w.send(req)
		switch {
		case err != nil:
			return nil, err
		case isRedirect(resp.StatusCode):
			if req, err = redirected(req, resp); err != nil {
				return nil, err
			}
			continue
		case resp.StatusCode/100 != 2:
			return nil, classifyHTTP(resp, body)
		case !json.Valid(body):
			return nil, &failure{kind: ErrUnavailable, message: "the reply from " + req.URL.Host + " is not JSON", hint: addressHint}
		case isGraphQL:
			if f := classifyGraphQL(resp.Header, body); f != nil {
				return nil, f
			}
		}
		resp.Body, resp.Request = io.NopCloser(bytes.NewReader(body)), req
		return resp, nil
	}
	return nil, &failure{kind: ErrRefused, message: fmt.Sprintf("GitHub redirected more than %d times", maxRedirects)}
}

func (w *wire) isGraphQL(req *http.Request) bool { return req.URL.String() == w.graphQLURL }

func (w *wire) send(req *http.Request) (*http.Response, []byte, error) {
	sent := w.clock.local()
	resp, err := w.next.RoundTrip(req)
	var body []byte
	if err == nil {
		defer resp.Body.Close()
		w.clock.observe(resp.Header, sent)
		body, err = io.ReadAll(io.LimitReader(resp.Body, maxReplySize+1))
	}
	switch {
	case err != nil && req.Context().Err() != nil:
		return nil, nil, timedOut(fmt.Sprintf("GitHub at %s did not answer within %s", req.URL.Host, w.timeout))
	case err != nil:
		return nil, nil, unavailable(fmt.Sprintf("GitHub at %s is unreachable: %v", req.URL.Host, err))
	case len(body) > maxReplySize:
		return nil, nil, &failure{kind: ErrRefused, message: fmt.Sprintf("GitHub's reply exceeds %d MiB", maxReplySize>>20), tooLarge: true}
	}
	return resp, body, nil
}

func isRedirect(status int) bool {
	return status == http.StatusMovedPermanently || status == http.StatusFound ||
		status == http.StatusTemporaryRedirect || status == http.StatusPermanentRedirect
}

// redirected repeats a request at a renamed repository's new address. net/http would turn a POST into a GET on a
// 301, and the write would seem to succeed.
func redirected(req *http.Request, resp *http.Response) (*http.Request, error) {
	target, err := req.URL.Parse(resp.Header.Get("Location"))
	if err != nil || target.Scheme != req.URL.Scheme || !strings.EqualFold(target.Host, req.URL.Host) {
		return nil, &failure{
			kind:    ErrRefused,
			message: fmt.Sprintf("%s redirected to %.200q, where the token must not go", req.URL.Host, resp.Header.Get("Location")),
			hint:    addressHint,
		}
	}
	next := req.Clone(req.Context())
	next.URL = target
	if req.GetBody != nil {
		next.Body, err = req.GetBody()
	}
	return next, err
}
