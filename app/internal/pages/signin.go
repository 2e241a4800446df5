package pages

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
)

const (
	sessionCookie = "sigil_session"
	sessionLife   = 8 * time.Hour
	signInCookie  = "sigil_sign_in"
	signInLife    = 10 * time.Minute
	// CallbackPath is where GitHub sends a viewer back to.
	CallbackPath = "/auth/callback"
)

// cookieData is encrypted, so that any web process can read it and none need keep it.
type cookieData struct {
	Expires time.Time
	// Login and Token are a viewer's.
	Login, Token string `json:",omitempty"`
	// State, Verifier and Next are those of a sign-in under way.
	State, Verifier, Next string `json:",omitempty"`
}

// setCookie removes the cookie if life is negative.
func (s *Site) setCookie(w http.ResponseWriter, name string, data cookieData, life time.Duration) {
	data.Expires = time.Now().Add(life)
	plain, _ := json.Marshal(data) // strings and a time
	sealed := s.cookies.Seal(nil, nil, plain, []byte(name))
	http.SetCookie(w, &http.Cookie{
		Name: name, Value: base64.RawURLEncoding.EncodeToString(sealed), Path: "/", MaxAge: int(life.Seconds()),
		HttpOnly: true, Secure: strings.HasPrefix(s.PublicURL, "https:"), SameSite: http.SameSiteLaxMode,
	})
}

func (s *Site) cookie(r *http.Request, name string) (data cookieData, valid bool) {
	cookie, err := r.Cookie(name)
	if err != nil {
		return data, false
	}
	sealed, _ := base64.RawURLEncoding.DecodeString(cookie.Value) // what is not base64 does not open
	plain, err := s.cookies.Open(nil, nil, sealed, []byte(name))
	return data, err == nil && json.Unmarshal(plain, &data) == nil && time.Now().Before(data.Expires)
}

func (s *Site) oauth() *oauth2.Config {
	root := s.Tenants.GitHub.Endpoints().Web + "/login/oauth"
	return &oauth2.Config{
		ClientID: s.ClientID, ClientSecret: s.ClientSecret, RedirectURL: s.PublicURL + CallbackPath,
		Endpoint: oauth2.Endpoint{AuthURL: root + "/authorize", TokenURL: root + "/access_token", AuthStyle: oauth2.AuthStyleInParams},
	}
}

// signIn sends the viewer to GitHub, and remembers the page that they asked for.
func (s *Site) signIn(w http.ResponseWriter, r *http.Request) {
	data := cookieData{State: rand.Text(), Verifier: oauth2.GenerateVerifier(), Next: r.URL.EscapedPath()}
	s.setCookie(w, signInCookie, data, signInLife)
	http.Redirect(w, r, s.oauth().AuthCodeURL(data.State, oauth2.S256ChallengeOption(data.Verifier)), http.StatusFound)
}

func (s *Site) callback(w http.ResponseWriter, r *http.Request) {
	const again = "open the page again to sign in afresh"
	started, valid := s.cookie(r, signInCookie)
	s.setCookie(w, signInCookie, cookieData{}, -time.Hour)
	if !valid || r.FormValue("state") != started.State {
		err := errors.New("this sign-in did not start in this browser, or took too long")
		s.fail(w, "", http.StatusBadRequest, hint.With(err, again+", at "+s.PublicURL))
		return
	}
	session, err := s.newSession(r, started.Verifier)
	if err != nil {
		s.Log.Warn("a sign-in failed", "error", err.Error())
		s.fail(w, "", http.StatusForbidden, hint.With(errors.New("GitHub did not confirm the sign-in"), again))
		return
	}
	s.setCookie(w, sessionCookie, session, sessionLife)
	http.Redirect(w, r, s.PublicURL+started.Next, http.StatusFound)
}

func (s *Site) newSession(r *http.Request, verifier string) (cookieData, error) {
	token, err := s.oauth().Exchange(r.Context(), r.FormValue("code"), oauth2.VerifierOption(verifier))
	if err != nil {
		return cookieData{}, err
	}
	github, err := s.githubAs(token.AccessToken)
	if err != nil {
		return cookieData{}, err
	}
	login, err := github.Login(r.Context())
	return cookieData{Login: login, Token: token.AccessToken}, err
}

func (s *Site) githubAs(token string) (*ghclient.Client, error) {
	api := s.Tenants.GitHub.Endpoints().REST
	return ghclient.New(ghclient.Options{APIURL: api, Token: token, Attempts: 2, MaxRateLimitWait: time.Second})
}

func (s *Site) signOut(w http.ResponseWriter, _ *http.Request) {
	s.setCookie(w, sessionCookie, cookieData{}, -time.Hour)
	s.render(w, http.StatusOK, page{template: "signed-out", Title: "Signed out"})
}
