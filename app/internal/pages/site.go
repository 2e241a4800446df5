// Package pages renders the App's pages on the server. A viewer signs in with
// GitHub, and GitHub is asked on each request what they can read. The pages show
// only the ledger's plain text, pull requests and files that are not sealed, so none can show a holdout.
package pages

import (
	"bytes"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"embed"
	"errors"
	"html/template"
	"io"
	"log/slog"
	"net/http"
	"net/url"

	"github.com/sigil-ci/sigil-ci/app/internal/diffview"
	"github.com/sigil-ci/sigil-ci/app/internal/store"
	"github.com/sigil-ci/sigil-ci/app/internal/tenant"
	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/internal/report/calibration"
	"github.com/sigil-ci/sigil-ci/ledger"
)

var (
	//go:embed *.html
	sources embed.FS
	//go:embed pages.css
	style string

	// One answer for all of them, so that it does not tell which repositories exist.
	errNoPage = hint.With(errors.New("there is no such page, or you cannot read its repository"),
		"check the address, and whom you are signed in as")
	errRevoked = errors.New("the viewer's token has been revoked")
)

// Site is the pages of one App.
type Site struct {
	Store   *store.Store
	Tenants *tenant.Host
	Log     *slog.Logger
	// Without any of these three nobody can sign in, and no page is shown.
	PublicURL, ClientID, ClientSecret string

	cookies   cipher.AEAD
	templates *template.Template
}

// EvalPath returns the path of an eval's page.
func EvalPath(repo, service, evalID string) string {
	return "/repos/" + repo + "/services/" + url.PathEscape(service) + "/evals/" + evalID
}

// Mount gives the pages every path that root has no other route for.
func (s *Site) Mount(root *http.ServeMux) error {
	block, err := aes.NewCipher(s.Tenants.Master.Hash("cookies"))
	if err == nil {
		s.cookies, err = cipher.NewGCMWithRandomNonce(block)
	}
	if err != nil {
		return err
	}
	s.templates, err = template.New("").Funcs(template.FuncMap{
		"text": report.InertLine, "visible": diffview.Visible, "visibleLines": visibleLines,
		"short": report.Short, "count": decide.Count, "evalPath": EvalPath,
	}).ParseFS(sources, "*.html")
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", s.signedIn(s.front))
	mux.Handle("GET /repos/{owner}/{name}", s.inRepository(s.repository))
	mux.Handle("GET /repos/{owner}/{name}/services/{service}", s.inRepository(s.service))
	mux.Handle("GET /repos/{owner}/{name}/services/{service}/evals/{id}", s.inRepository(s.eval))
	mux.HandleFunc("GET "+CallbackPath, s.callback)
	mux.HandleFunc("POST /sign-out", s.signOut)
	mux.HandleFunc("GET /style.css", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/css; charset=utf-8")
		_, _ = io.WriteString(w, calibration.Stylesheet+style)
	})
	root.Handle("/", http.NewCrossOriginProtection().Handler(mux))
	return err
}

// page is what the templates get.
type page struct {
	template     string
	Title, Login string
	// Repo is set on the pages of a repository.
	Repo    string
	Problem *problem

	Front    *front
	Report   *evalReport
	Overview *overview
	Body     template.HTML
}

type problem struct{ What, Next string }

func problemOf(err error) *problem { return &problem{report.InertLine(err.Error()), hint.Of(err)} }

// signedIn gives show a client that acts as the viewer.
func (s *Site) signedIn(show func(r *http.Request, viewer *ghclient.Client) (page, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if s.PublicURL == "" || s.ClientID == "" || s.ClientSecret == "" {
			s.fail(w, "", http.StatusServiceUnavailable, hint.With(errors.New("signing in is not set up, so no page is shown"),
				"the operator must set --public-url, SIGIL_APP_CLIENT_ID and SIGIL_APP_CLIENT_SECRET"))
			return
		}
		session, valid := s.cookie(r, sessionCookie)
		viewer, err := s.githubAs(session.Token)
		if !valid || err != nil {
			s.signIn(w, r)
			return
		}
		p, err := show(r, viewer)
		switch {
		case err == nil:
			p.Login = session.Login
			s.render(w, http.StatusOK, p)
		case errors.Is(err, errRevoked):
			s.signIn(w, r)
		case errors.Is(err, errNoPage), errors.Is(err, tenant.ErrNotServed):
			s.fail(w, session.Login, http.StatusNotFound, errNoPage)
		default:
			s.Log.Error("a page failed", "path", r.URL.Path, "error", err.Error())
			s.fail(w, session.Login, http.StatusBadGateway, hint.With(errors.New("GitHub or the database could not be read"),
				"try again; the App's log has the cause"))
		}
	}
}

// asViewer sorts out what GitHub says to the viewer's own token.
func asViewer(err error) error {
	switch {
	case errors.Is(err, ghclient.ErrUnauthorized):
		return errRevoked
	case errors.Is(err, ghclient.ErrNotFound), errors.Is(err, ghclient.ErrForbidden):
		return errNoPage
	}
	return err
}

// repoRequest is a request for a page of a repository that the viewer can read.
type repoRequest struct {
	tenant *tenant.Tenant
	admin  bool
	// service and evalID come from the path, and are empty where it has none.
	service, evalID string
	ledger          *ledger.View
	services        []tenant.ServiceTrust
	// problem is why there is no ledger and no service, if there is none.
	problem *problem
}

func (s *Site) inRepository(show func(context.Context, repoRequest) (page, error)) http.HandlerFunc {
	return s.signedIn(func(r *http.Request, viewer *ghclient.Client) (page, error) {
		ctx := r.Context()
		name, err := ghclient.ParseRepo(r.PathValue("owner") + "/" + r.PathValue("name"))
		if err != nil {
			return page{}, errNoPage
		}
		repo, permission, err := viewer.Access(ctx, name)
		if err != nil {
			return page{}, asViewer(err)
		}
		req := repoRequest{admin: permission == ghclient.PermissionAdmin, service: r.PathValue("service"), evalID: r.PathValue("id")}
		if req.tenant, err = s.Tenants.Open(ctx, repo.Repo, repo.ID); err != nil {
			return page{}, err
		}
		defer req.tenant.Close()
		if req.ledger, req.services, err = req.tenant.ReadTrust(ctx); err != nil {
			req.problem = problemOf(err)
		}
		p, err := show(ctx, req)
		p.Repo, p.Problem = repo.Repo.String(), req.problem
		return p, err
	})
}

func (s *Site) fail(w http.ResponseWriter, login string, status int, err error) {
	s.render(w, status, page{template: "body", Title: http.StatusText(status), Login: login, Problem: problemOf(err)})
}

func (s *Site) render(w http.ResponseWriter, status int, p page) {
	var b bytes.Buffer
	if err := s.templates.ExecuteTemplate(&b, p.template, p); err != nil {
		s.Log.Error("a page cannot be rendered", "error", err.Error())
		http.Error(w, "the page cannot be rendered", http.StatusInternalServerError)
		return
	}
	h := w.Header()
	h.Set("Content-Type", "text/html; charset=utf-8")
	h.Set("Cache-Control", "no-store")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "same-origin")
	h.Set("Content-Security-Policy", "default-src 'none'; style-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'")
	w.WriteHeader(status)
	_, _ = b.WriteTo(w) // the viewer may have left
}
