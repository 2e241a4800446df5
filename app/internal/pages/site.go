// Package pages renders the App's pages on the server. A viewer signs in with
// GitHub, and GitHub is asked on each request what they can read. The pages show
// only what is in the ledger's plain text, so none can show a holdout.
package pages

import (
	"bytes"
	"context"
	"crypto/cipher"
	_ "embed" // for the templates and their style
	"errors"
	"html/template"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"time"

	"github.com/sigil-ci/sigil-ci/app/internal/store"
	"github.com/sigil-ci/sigil-ci/app/internal/tenant"
	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/internal/report/calibration"
)

var (
	//go:embed pages.html
	source string
	//go:embed pages.css
	style string

	// One answer for all of them, so that it does not tell which repositories exist.
	errNoPage = hint.With(errors.New("there is no such page, or you cannot read its repository"), "check the address, and whom you are signed in as")
)

// Site is the pages of one App.
type Site struct {
	Store   *store.Store
	Tenants *tenant.Host
	Log     *slog.Logger
	// Without any of these three nobody can sign in, and no page is shown.
	PublicURL, ClientID, ClientSecret string

	seal      cipher.AEAD
	templates *template.Template
}

// EvalPath returns the path of an eval's page.
func EvalPath(repo, service, evalID string) string {
	return "/repos/" + repo + "/services/" + url.PathEscape(service) + "/evals/" + evalID
}

// Handler returns the pages' routes.
func (s *Site) Handler() (_ http.Handler, err error) {
	if s.seal, err = newSeal(s.Tenants.Master.Hash("cookies")); err != nil {
		return nil, err
	}
	s.templates, err = template.New("").Funcs(template.FuncMap{
		"minute": func(t time.Time) string { return t.UTC().Format("2006-01-02 15:04") }, "short": report.Short, "text": report.InertLine,
	}).Parse(source)
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", s.signedIn(s.repositories))
	mux.Handle("GET /repos/{owner}/{name}", s.inRepository(s.repository))
	mux.Handle("GET /repos/{owner}/{name}/services/{service}", s.inRepository(s.service))
	mux.Handle("GET /repos/{owner}/{name}/services/{service}/evals/{id}", s.inRepository(s.eval))
	mux.HandleFunc("GET "+CallbackPath, s.callback)
	mux.HandleFunc("POST /sign-out", s.signOut)
	mux.HandleFunc("GET /style.css", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/css; charset=utf-8")
		_, _ = io.WriteString(w, calibration.Stylesheet+style)
	})
	return http.NewCrossOriginProtection().Handler(mux), err
}

// visit is a request by somebody who has signed in.
type visit struct {
	*http.Request
	login string
	// github acts as them.
	github *ghclient.Client
}

// page is what the templates get.
type page struct {
	Title, Login string
	// Repo is set on the pages of a repository.
	Repo    string
	Problem *problem

	Repositories []listedRepository
	Overview     *overview
	Body         template.HTML
}

type problem struct{ What, Next string }

func problemOf(err error) *problem { return &problem{report.InertLine(err.Error()), hint.Of(err)} }

// view returns a template's name and its page.
type view func(ctx context.Context, v visit) (string, page, error)

func (s *Site) signedIn(show view) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if s.PublicURL == "" || s.ClientID == "" || s.ClientSecret == "" {
			s.fail(w, visit{}, http.StatusServiceUnavailable, hint.With(errors.New("signing in is not set up, so no page is shown"),
				"the operator must set --public-url, SIGIL_APP_CLIENT_ID and SIGIL_APP_CLIENT_SECRET"))
			return
		}
		session, valid := s.cookie(r, sessionCookie)
		github, err := s.githubAs(session)
		if !valid || err != nil {
			s.signIn(w, r)
			return
		}
		v := visit{r, session.Login, github}
		name, p, err := show(r.Context(), v)
		switch p.Login = v.login; {
		case err == nil:
			s.render(w, http.StatusOK, name, p)
		case errors.Is(err, errRevoked):
			s.signIn(w, r)
		case errors.Is(err, errNoPage):
			s.fail(w, v, http.StatusNotFound, errNoPage)
		default:
			s.Log.Error("a page failed", "path", r.URL.Path, "error", err.Error())
			s.fail(w, v, http.StatusBadGateway, hint.With(errors.New("GitHub or the database could not be read"), "try again; the App's log has the cause"))
		}
	}
}

var errRevoked = errors.New("the viewer's token has been revoked")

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

// place is a repository that the viewer can read.
type place struct {
	visit
	*tenant.Tenant
	tenant.Standings
	admin bool
	// unreadable is why there are no Standings, if there are none.
	unreadable error
}

func (s *Site) inRepository(show func(context.Context, place) (string, page, error)) http.HandlerFunc {
	return s.signedIn(func(ctx context.Context, v visit) (string, page, error) {
		name, err := ghclient.ParseRepo(v.PathValue("owner") + "/" + v.PathValue("name"))
		if err != nil {
			return "", page{}, errNoPage
		}
		repo, permission, err := v.github.Access(ctx, name)
		if err != nil {
			return "", page{}, asViewer(err)
		}
		at := place{visit: v, admin: permission == ghclient.PermissionAdmin}
		if at.Tenant, err = s.Tenants.Enter(ctx, repo.Repo, repo.ID); errors.Is(err, tenant.ErrNotServed) {
			return "", page{}, errNoPage
		} else if err != nil {
			return "", page{}, err
		}
		defer at.Close()
		at.Standings, at.unreadable = at.Tenant.Standings(ctx)
		template, p, err := show(ctx, at)
		p.Repo = repo.Repo.String()
		return template, p, err
	})
}

func (s *Site) fail(w http.ResponseWriter, v visit, status int, err error) {
	s.render(w, status, "body", page{Title: http.StatusText(status), Login: v.login, Problem: problemOf(err)})
}

func (s *Site) render(w http.ResponseWriter, status int, name string, p page) {
	var b bytes.Buffer
	if err := s.templates.ExecuteTemplate(&b, name, p); err != nil {
		s.Log.Error("a page cannot be rendered", "error", err.Error())
		http.Error(w, "the page cannot be rendered", http.StatusInternalServerError)
		return
	}
	for name, value := range map[string]string{
		"Content-Type": "text/html; charset=utf-8", "Cache-Control": "no-store", "X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin",
		"Content-Security-Policy": "default-src 'none'; style-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
	} {
		w.Header().Set(name, value)
	}
	w.WriteHeader(status)
	_, _ = b.WriteTo(w) // the viewer may have left
}
