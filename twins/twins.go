// Package twins is a stateful fake GitHub over HTTP, with real git repositories
// behind it. It refuses what GitHub refuses, in GitHub's words, and answers 501
// on a route that it lacks.
//
// Serve the result of New, and set it up as you would GitHub: the token
// "twin-LOGIN" is that user. Under /__twin/ are other tokens, Apps, a trace of
// requests and seeded faults. docs/twin.md is the manual.
package twins

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/sigil-ci/sigil-ci/twins/internal/faults"
	"github.com/sigil-ci/sigil-ci/twins/internal/githttp"
	"github.com/sigil-ci/sigil-ci/twins/internal/graph"
	"github.com/sigil-ci/sigil-ci/twins/internal/hub"
	"github.com/sigil-ci/sigil-ci/twins/internal/rest"
	"github.com/sigil-ci/sigil-ci/twins/internal/web"
	"github.com/sigil-ci/sigil-ci/twins/internal/webhook"
	"github.com/sigil-ci/sigil-ci/twins/internal/wire"
)

// Options configure a Server. The zero value works.
type Options struct {
	// Dir is where the Server makes the folder for its repositories, which Close
	// removes. The default is the system's temporary folder.
	Dir string
	// Now is the clock, time.Now by default. It must be safe for concurrent use.
	Now func() time.Time
	// Seed decides which requests a fault with a probability strikes.
	Seed uint64
}

// Server is one fake GitHub. The URLs in its replies follow each request's Host.
type Server struct {
	ctx      context.Context
	stop     context.CancelFunc
	serving  sync.RWMutex // each request holds it for reading
	dir      string
	hub      *hub.Hub
	git      *githttp.Handler
	pages    *http.ServeMux
	faults   *faults.Set
	webhooks *webhook.Sender
	trace    trace
}

// New returns a Server with no repositories.
func New(options Options) (*Server, error) {
	dir, err := makeFolder(options.Dir)
	if err != nil {
		return nil, fmt.Errorf("make the twin's folder: %w", err)
	}
	if options.Now == nil {
		options.Now = time.Now
	}
	s := &Server{dir: dir, faults: faults.NewSet(options.Seed)}
	s.ctx, s.stop = context.WithCancel(context.Background())
	s.webhooks = webhook.NewSender(s.ctx, s.faults)
	s.hub = hub.New(s.ctx, dir, options.Now, func(e hub.Event) { s.webhooks.Announce(s.hub.Apps(), e) })
	s.git, s.pages = &githttp.Handler{Hub: s.hub}, web.Pages(s.hub)
	return s, nil
}

func makeFolder(parent string) (string, error) {
	parent, err := filepath.Abs(cmp.Or(parent, os.TempDir()))
	if err == nil {
		err = os.MkdirAll(parent, 0o750)
	}
	if err != nil {
		return "", err
	}
	return os.MkdirTemp(parent, "twin-")
}

// Close ends the requests and deliveries under way, and removes the repositories.
func (s *Server) Close() error {
	s.stop()
	s.serving.Lock()
	defer s.serving.Unlock()
	s.webhooks.Wait()
	return os.RemoveAll(s.dir)
}

// A push may be larger than any other request.
const maxBody, maxPush = 25 << 20, 2 << 30

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_, service := githttp.Route(r)
	limit := int64(maxBody)
	if service == githttp.Push {
		limit = maxPush
	}
	// Only once the body is read does net/http notice a client that leaves.
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	s.setDate(w)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		wire.WriteError(w, hub.Refuse(http.StatusRequestEntityTooLarge, "The body is larger than %d bytes", limit))
	} else if err != nil {
		wire.WriteError(w, hub.Refuse(http.StatusBadRequest, "The body could not be read: %v", err))
	} else {
		reply := s.answer(r, service, body)
		s.setDate(w) // again, so that no time in the reply is later
		reply.Send(w)
	}
}

func (s *Server) setDate(w http.ResponseWriter) {
	w.Header().Set("Date", s.hub.Now().Format(http.TimeFormat))
}

func (s *Server) answer(r *http.Request, gitService string, body []byte) *faults.Reply {
	s.serving.RLock()
	defer s.serving.RUnlock()
	if s.ctx.Err() != nil {
		return &faults.Reply{}
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(s.ctx, cancel)()
	r = r.WithContext(ctx)
	r.Body = io.NopCloser(bytes.NewReader(body))
	if strings.HasPrefix(r.URL.Path, "/__twin/") {
		return faults.Fault{}.Serve(http.HandlerFunc(s.control), r, s.hub.Now)
	}

	actor, _ := s.hub.Authenticate(wire.Token(r)) // the handler refuses a bad token
	entry := traced{Query: r.URL.RawQuery, Request: faults.Request{
		Method: r.Method, Path: strings.TrimPrefix(r.URL.Path, wire.EnterprisePrefix), Actor: actor.Login(),
		Write: r.Method != http.MethodGet && r.Method != http.MethodHead, TokenAge: s.hub.TokenAge(actor),
	}}
	var handler http.Handler
	switch _, page := s.pages.Handler(r); {
	case page != "":
		handler = s.pages
	case gitService != "":
		handler, entry.Git, entry.Write = s.git, true, entry.Write && gitService == githttp.Push
	case r.Method == http.MethodPost && (r.URL.Path == "/graphql" || r.URL.Path == "/api/graphql"):
		outline := graph.OutlineOf(body)
		handler, entry.Cost = s.metered(graph.Handler{Hub: s.hub}, actor, hub.GraphQL, outline.Points), outline.Points
		entry.Path, entry.Operation, entry.Fields, entry.Write = "/graphql", outline.Operation, outline.Fields, outline.Mutation
	default:
		if entry.Path != "/rate_limit" {
			entry.Cost = 1
		}
		handler = s.metered(rest.Handler{Hub: s.hub}, actor, hub.REST, entry.Cost)
	}
	fault := s.faults.ForRequest(entry.Request)
	entry.Fault = fault.Kind
	finish := s.trace.begin(entry)
	reply := fault.Serve(handler, r, s.hub.Now)
	finish(reply.Status)
	return reply
}
