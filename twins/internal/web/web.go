// Package web serves the few pages of GitHub that an App sends a browser to:
// creating the App from a manifest, and signing in. There are no passwords: a
// visitor types the login that they want to be.
package web

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"html/template"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/twins/internal/hub"
	"github.com/sigil-ci/sigil-ci/twins/internal/wire"
)

// Pages returns the pages' routes.
func Pages(h *hub.Hub) *http.ServeMux {
	p, mux := pages{h}, http.NewServeMux()
	mux.HandleFunc("POST /settings/apps/new", p.createApp)
	mux.HandleFunc("POST /organizations/{org}/settings/apps/new", p.createApp)
	mux.HandleFunc("GET /login/oauth/authorize", p.askWho)
	mux.HandleFunc("POST /login/oauth/authorize", p.authorize)
	mux.HandleFunc("POST /login/oauth/access_token", p.accessToken)
	return mux
}

type pages struct{ hub *hub.Hub }

func (p pages) createApp(w http.ResponseWriter, r *http.Request) {
	var manifest struct {
		Name, URL   string
		Public      bool
		Hook        struct{ URL string } `json:"hook_attributes"`
		Redirect    string               `json:"redirect_url"`
		Callbacks   []string             `json:"callback_urls"`
		Permissions hub.Permissions      `json:"default_permissions"`
		Events      []string             `json:"default_events"`
	}
	if json.Unmarshal([]byte(r.PostFormValue("manifest")), &manifest) != nil || manifest.URL == "" || len(manifest.Name) > 34 {
		http.Error(w, "Invalid GitHub App configuration", http.StatusUnprocessableEntity)
		return
	}
	for _, event := range manifest.Events {
		if !manifest.Permissions.Allow(hub.EventScopes[event], hub.Read) {
			http.Error(w, "Default events are not supported by permissions: "+event, http.StatusUnprocessableEntity)
			return
		}
	}
	app := &hub.App{
		Name: manifest.Name, Permissions: manifest.Permissions, Events: manifest.Events, Private: !manifest.Public,
		WebhookURL: manifest.Hook.URL, Callbacks: manifest.Callbacks, Site: wire.SiteOf(r).Web,
	}
	var owners []string
	if org := r.PathValue("org"); org != "" {
		owners = []string{org}
	}
	if err := p.hub.RegisterApp(app, owners); err != nil {
		http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		return
	}
	sendBack(w, r, manifest.Redirect, p.hub.IssueCode(hub.Code{App: app}, time.Hour))
}

func sendBack(w http.ResponseWriter, r *http.Request, to, code string) {
	http.Redirect(w, r, to+"?"+url.Values{"code": {code}, "state": {r.URL.Query().Get("state")}}.Encode(), http.StatusFound)
}

// asker returns the App that asks for a sign-in, or refuses the request.
func (p pages) asker(w http.ResponseWriter, r *http.Request) *hub.App {
	app := p.hub.AppByClientID(r.URL.Query().Get("client_id"))
	if app == nil || !slices.Contains(app.Callbacks, r.URL.Query().Get("redirect_uri")) {
		http.Error(w, "The redirect_uri is not associated with this application.", http.StatusBadRequest)
		return nil
	}
	return app
}

func (p pages) askWho(w http.ResponseWriter, r *http.Request) {
	if app := p.asker(w, r); app != nil {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = w.Write([]byte(`<!doctype html><title>The twin</title><form method="post"><p>This is a fake GitHub. Sign in to ` +
			template.HTMLEscapeString(app.Name) +
			` as <input name="login" value="maintainer" aria-label="Login"> <button>Sign in</button></form>`))
	}
}

func (p pages) authorize(w http.ResponseWriter, r *http.Request) {
	app := p.asker(w, r)
	if app == nil {
		return
	}
	user, err := p.hub.Account(r.PostFormValue("login"), hub.User)
	if err != nil {
		http.Error(w, "That is not a login.", http.StatusUnprocessableEntity)
		return
	}
	query := r.URL.Query()
	code := hub.Code{App: app, User: user, Challenge: query.Get("code_challenge")}
	sendBack(w, r, query.Get("redirect_uri"), p.hub.IssueCode(code, 10*time.Minute))
}

// accessToken answers as GitHub does: with a form, and with 200 even for a refusal.
func (p pages) accessToken(w http.ResponseWriter, r *http.Request) {
	code, ok := p.hub.Redeem(r.FormValue("code"))
	proof := sha256.Sum256([]byte(r.FormValue("code_verifier")))
	reply := url.Values{}
	switch {
	case !ok || code.User == nil || code.Challenge != "" && code.Challenge != base64.RawURLEncoding.EncodeToString(proof[:]):
		reply.Set("error", "bad_verification_code")
	case r.FormValue("client_id") != code.App.ClientID() || r.FormValue("client_secret") != code.App.ClientSecret:
		reply.Set("error", "incorrect_client_credentials")
	default:
		reply = url.Values{"access_token": {p.hub.UserToken(code.App, code.User)}, "token_type": {"bearer"}, "expires_in": {"28800"}}
	}
	w.Header().Set("Content-Type", "application/x-www-form-urlencoded")
	_, _ = w.Write([]byte(reply.Encode()))
}
