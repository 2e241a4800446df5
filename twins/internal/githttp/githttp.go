// Package githttp serves git's smart HTTP protocol. Fetches go to git
// upload-pack. Pushes are taken apart here: git stores their objects with no
// lock held, and the hub then checks its rules and moves the refs in one step.
package githttp

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
	"github.com/sigil-ci/sigil-ci/twins/internal/hub"
	"github.com/sigil-ci/sigil-ci/twins/internal/wire"
)

// The two services of the protocol.
const (
	Fetch = "git-upload-pack"
	Push  = "git-receive-pack"
)

var pathPattern = lazyregexp.New(`^/([^/]+/[^/]+?)(?:\.git)?/(info/refs|git-upload-pack|git-receive-pack)$`)

// Route returns the repository and the service that r asks for, or "" if r is not git's.
func Route(r *http.Request) (repo, service string) {
	match := pathPattern.FindStringSubmatch(r.URL.Path)
	if match == nil {
		return "", ""
	}
	if service = match[2]; service == "info/refs" {
		service = r.URL.Query().Get("service")
	}
	if service != Fetch && service != Push {
		return "", ""
	}
	return match[1], service
}

// Handler serves the requests that Route recognises.
type Handler struct {
	Hub *hub.Hub
	// capabilities is git's greeting in protocol version 2, the same for every repository.
	capabilities atomic.Pointer[[]byte]
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name, service := Route(r)
	reply, err := h.serve(r, name, service)
	if err != nil {
		refusal := wire.AsRefusal(err)
		if refusal.Status == http.StatusUnauthorized {
			w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		}
		http.Error(w, refusal.Message, refusal.Status)
		return
	}
	kind := "result"
	if r.Method == http.MethodGet {
		kind = "advertisement"
	}
	w.Header().Set("Content-Type", "application/x-"+service+"-"+kind)
	w.Header().Set("Cache-Control", "no-cache")
	_, _ = w.Write(reply) // it fails only if the client has left
}

func (h *Handler) serve(r *http.Request, name, service string) ([]byte, error) {
	actor, err := h.Hub.Authenticate(wire.Token(r))
	if err != nil || len(r.Header.Values("Authorization")) > 1 {
		return nil, hub.Refuse(http.StatusUnauthorized,
			"Invalid username or token. Password authentication is not supported for Git operations.")
	}
	repo := h.Hub.Repo(name)
	if err := authorize(repo, actor, service); err != nil {
		return nil, err
	}
	body, err := readBody(r)
	switch {
	case err != nil:
		return nil, hub.Refuse(http.StatusBadRequest, "Bad request: %v", err)
	case service == Fetch:
		return h.fetch(r, repo, body)
	case r.Method == http.MethodGet:
		return advertisePush(repo), nil
	}
	return push(repo, actor, body)
}

func authorize(repo *hub.Repo, actor hub.Actor, service string) error {
	err, name := hub.ErrNotFound, ""
	if repo != nil {
		repo.Lock()
		defer repo.Unlock()
		need := hub.Reading("contents")
		if service == Push {
			need = hub.Writing("contents")
		}
		err, name = repo.Authorize(actor, need), repo.FullName()
	}
	switch {
	case err == nil:
		return nil
	case actor.Account == nil:
		return hub.ErrAnonymous
	case errors.Is(err, hub.ErrNotFound):
		return hub.Refuse(http.StatusNotFound, "Repository not found.")
	case repo.Private:
		return hub.Refuse(http.StatusForbidden, "Write access to repository not granted.")
	}
	return hub.Refuse(http.StatusForbidden, "Permission to %s.git denied to %s.", name, actor.Login())
}

func readBody(r *http.Request) ([]byte, error) {
	if r.Header.Get("Content-Encoding") != "gzip" {
		return io.ReadAll(r.Body)
	}
	plain, err := gzip.NewReader(r.Body)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(plain)
}

func (h *Handler) fetch(r *http.Request, repo *hub.Repo, body []byte) ([]byte, error) {
	protocol, greeting := r.Header.Get("Git-Protocol"), r.Method == http.MethodGet
	v2 := strings.Contains(protocol, "version=2")
	if cached := h.capabilities.Load(); greeting && v2 && cached != nil {
		return *cached, nil
	}
	if greeting && !v2 || bytes.Contains(body, []byte("command=ls-refs")) {
		if err := refreshMergeRefs(repo, body); err != nil {
			return nil, err
		}
	}
	var flags []string
	if greeting {
		flags = []string{"--advertise-refs"}
	}
	var stdout, stderr bytes.Buffer
	if greeting && !v2 {
		stdout.WriteString(packet("# service="+Fetch+"\n") + flush)
	}
	cmd := repo.Git.UploadPack(r.Context(), protocol, flags...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(body), &stdout, &stderr
	// When git refuses a request it says why on stdout, for the client to show.
	if err := cmd.Run(); err != nil && (greeting || stdout.Len() == 0) {
		return nil, fmt.Errorf("git upload-pack: %w: %s", err, stderr.Bytes())
	}
	reply := stdout.Bytes()
	if greeting && v2 {
		h.capabilities.Store(&reply)
	}
	return reply, nil
}

var refPrefixPattern = lazyregexp.New(`ref-prefix (\S+)`)

// refreshMergeRefs computes the test merges that a listing of refs would show.
func refreshMergeRefs(repo *hub.Repo, request []byte) error {
	prefixes := refPrefixPattern.FindAllStringSubmatch(string(request), -1)
	repo.Lock()
	defer repo.Unlock()
	return repo.RefreshMergeRefs(func(ref string) bool {
		return prefixes == nil || slices.ContainsFunc(prefixes, func(match []string) bool { return strings.HasPrefix(ref, match[1]) })
	})
}
