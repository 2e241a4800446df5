package pages

import (
	"crypto/aes"
	"crypto/cipher"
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

// ticket is a cookie's contents. It is encrypted, so that any web process can read it and none need keep it.
type ticket struct {
	Expires time.Time
	// Login and Token are a viewer's.
	Login, Token string `json:",omitempty"`
	// State, Verifier and Next are those of a sign-in under way.
	State, Verifier, Next string `json:",omitempty"`
}

func newSeal(key []byte) (cipher.AEAD, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// setCookie removes the cookie if life is negative.
func (s *Site) setCookie(w http.ResponseWriter, name string, t ticket, life time.Duration) {
	t.Expires = time.Now().Add(life)
	plain, _ := json.Marshal(t) // strings and a time
	http.SetCookie(w, &http.Cookie{
		Name: name, Value: base64.RawURLEncoding.EncodeToString(s.seal.Seal(nil, nil, plain, []byte(name))), Path: "/", MaxAge: int(life.Seconds()),
		HttpOnly: true, Secure: strings.HasPrefix(s.PublicURL, "https:"), SameSite: http.SameSiteLaxMode,
	})
}

func (s *Site) cookie(r *http.Request, name string) (t ticket, valid bool) {
	cookie, err := r.Cookie(name)
	if err != nil {
		return t, false
	}
	sealed, _ := base64.RawURLEncoding.DecodeString(cookie.Value) // what is not base64 does not open
	plain, err := s.seal.Open(nil, nil, sealed, []byte(name))
	return t, err == nil && json.Unmarshal(plain, &t) == nil && time.Now().Before(t.Expires)
}

func (s *Site) oauth() *oauth2.Config {
	web := s.Tenants.GitHub.Endpoints().Web
	return &oauth2.Config{
		ClientID: s.ClientID, ClientSecret: s.ClientSecret, RedirectURL: s.PublicURL + CallbackPath,
		Endpoint: oauth2.Endpoint{AuthURL: web + "/login/oauth/authorize", TokenURL: web + "/login/oauth/access_token", AuthStyle: oauth2.AuthStyleInParams},
	}
}

// signIn sends the viewer to GitHub, and remembers the page that they asked for.
func (s *Site) signIn(w http.ResponseWriter, r *http.Request) {
	t := ticket{State: rand.Text(), Verifier: oauth2.GenerateVerifier(), Next: r.URL.EscapedPath()}
	s.setCookie(w, signInCookie, t, signInLife)
	http.Redirect(w, r, s.oauth().AuthCodeURL(t.State, oauth2.S256ChallengeOption(t.Verifier)), http.StatusFound)
}

func (s *Site) callback(w http.ResponseWriter, r *http.Request) {
	const again = "open the page again to sign in afresh"
	started, valid := s.cookie(r, signInCookie)
	s.setCookie(w, signInCookie, ticket{}, -time.Hour)
	if !valid || r.FormValue("state") != started.State {
		s.fail(w, visit{}, http.StatusBadRequest, hint.With(errors.New("this sign-in did not start in this browser, or took too long"), again+", at "+s.PublicURL))
		return
	}
	token, err := s.oauth().Exchange(r.Context(), r.FormValue("code"), oauth2.VerifierOption(started.Verifier))
	var session ticket
	if err == nil {
		session.Token = token.AccessToken
		session.Login, err = s.loginOf(r, session)
	}
	if err != nil {
		s.Log.Warn("a sign-in failed", "error", err.Error())
		s.fail(w, visit{}, http.StatusForbidden, hint.With(errors.New("GitHub did not confirm the sign-in"), again))
		return
	}
	s.setCookie(w, sessionCookie, session, sessionLife)
	http.Redirect(w, r, s.PublicURL+started.Next, http.StatusFound)
}

func (s *Site) loginOf(r *http.Request, session ticket) (string, error) {
	github, err := s.githubAs(session)
	if err != nil {
		return "", err
	}
	return github.Login(r.Context())
}

func (s *Site) githubAs(session ticket) (*ghclient.Client, error) {
	return ghclient.New(ghclient.Options{APIURL: s.Tenants.GitHub.Endpoints().REST, Token: session.Token, Attempts: 2, MaxRateLimitWait: time.Second})
}

func (s *Site) signOut(w http.ResponseWriter, _ *http.Request) {
	s.setCookie(w, sessionCookie, ticket{}, -time.Hour)
	s.render(w, http.StatusOK, "signed-out", page{Title: "Signed out"})
}
