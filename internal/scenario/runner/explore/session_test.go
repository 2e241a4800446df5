package explore

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/stub"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/httpclient"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/vary"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// portal is a service with forms. Like one that signs its state into the cookie, it gives a new cookie with every reply.
type portal struct {
	// lacks names the check that it leaves out.
	lacks    string
	mu       sync.Mutex
	sessions map[string]visit
}

type visit struct{ user, token string }

func (s *portal) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	v := visit{token: rand.Text()}
	if cookie, err := r.Cookie("sessionid"); err == nil && s.sessions[cookie.Value].token != "" {
		v = s.sessions[cookie.Value]
	}
	status, id := s.answer(r, &v), rand.Text()
	s.sessions[id] = v
	w.Header().Set("Set-Cookie", "sessionid="+id+"; Path=/")
	w.Header().Set("Content-Type", "text/html")
	if r.URL.Path == "/prices" && status == http.StatusOK && r.Method == http.MethodPost {
		w.Header().Set("Location", "/prices")
		status = http.StatusSeeOther
	}
	w.WriteHeader(status)
	if r.URL.Path == "/form" {
		_, _ = fmt.Fprintf(w, `<input name="csrf_token" value="%s">`, v.token)
	}
}

func (s *portal) answer(r *http.Request, v *visit) int {
	_, password, _ := r.BasicAuth()
	refuses := func(check string, holds bool) bool { return !holds && s.lacks != check }
	switch route := r.Method + " " + r.URL.Path; {
	case route == "GET /metrics" && refuses("password", password == "dummy-password"):
		return http.StatusUnauthorized
	case route == "GET /form" && r.URL.Query().Has("broken"):
		return http.StatusConflict
	case route == "GET /form", route == "GET /metrics":
	case route == "GET /account" && refuses("login", v.user != ""):
		return http.StatusUnauthorized
	case route == "GET /prices" && v.user != "admin":
		return http.StatusForbidden
	case route == "GET /account", route == "GET /prices":
	case route != "POST /login" && route != "POST /prices":
		return http.StatusNotFound
	case r.FormValue("csrf_token") != v.token && (s.lacks != "token" || route == "POST /login"):
		return http.StatusBadRequest
	case route == "POST /login":
		*v = visit{r.FormValue("user"), rand.Text()}
	case v.user == "" || refuses("role", v.user == "admin"):
		return http.StatusForbidden
	case refuses("title", r.FormValue("title") != "") || r.MultipartForm == nil || r.MultipartForm.File["list"] == nil:
		return http.StatusUnprocessableEntity
	}
	return http.StatusOK
}

// portals implements [Sides] for services that need no restart.
type portals [2]*httpclient.Client

func (s portals) Client(side int) *httpclient.Client { return s[side] }
func (portals) Reset(context.Context, int) bool      { return true }
func (portals) Stubs(int) *stub.Address              { return nil }
func (portals) Restart()                             {}
func (portals) Ended(int, time.Duration) bool        { return false }

func TestSessionsFormsAndBasicAuthAreVaried(t *testing.T) {
	const admin = `local s = sigil.session()
		local function token() return s.get("/form"):select("input")[1].attrs.value end
		s.post("/login", nil, { form = { user = "admin", csrf_token = token() } })
		expect(s.get("/account").status == 200)
		local list = { filename = "list.csv", content = "pen,\0" }
		local res = s.post("/prices", nil, { multipart = { csrf_token = token(), title = "May", list = list } })
		expect(res.status == 200)`
	const watching = `expect(sigil.get("/metrics", { basic_auth = { "ann", "dummy-password" } }).status == 200)`
	// The customer is only ever refused, and still has a session to lend.
	customer := `local s = sigil.session()
		s.post("/login", nil, { form = { user = "ann", csrf_token = s.get("/form"):select("input")[1].attrs.value } })
		s.post("/basket", nil, { form = { csrf_token = s.get("/form?broken"):select("input")[1].attrs.value } })`
	for lacks, want := range map[string]string{
		"nothing":  "",
		"login":    "access GET /account",
		"password": "access GET /metrics",
		"token":    "access POST /prices; breaking POST /prices", // a visitor is now refused in another way
		"role":     "access POST /prices",
		"title":    "breaking POST /prices",
	} {
		t.Run(lacks, func(t *testing.T) {
			t.Parallel()
			var both portals
			for side, lacking := range map[int]string{wire.Baseline: "", wire.PR: lacks} {
				server := httptest.NewServer(&portal{lacks: lacking, sessions: map[string]visit{}})
				t.Cleanup(server.Close)
				client, err := httpclient.NewClient(httpclient.Reach{Own: server.URL})
				if err != nil {
					t.Fatal(err)
				}
				both[side] = client
			}
			explored := run(t, jobOf(vary.Dictionary{}, admin, customer, watching), both)
			if got := listed(explored); got != want || explored.Scenarios != 3 || explored.OutOfTime {
				t.Errorf("got %q from %+v", got, explored)
			}
		})
	}
}
