package ghclient_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
)

var dummyKey = sync.OnceValue(func() []byte {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		panic(err)
	}
	return pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
})

// lagging is a GitHub that answers status to each token for its first lag. Use it under synctest.
type lagging struct {
	status int
	lag    time.Duration
	issued map[string]time.Time
}

func (g *lagging) serve(w http.ResponseWriter, r *http.Request) {
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	switch {
	case strings.HasSuffix(r.URL.Path, "/installation"):
		fmt.Fprint(w, `{"id":1}`)
	case strings.HasSuffix(r.URL.Path, "/installations"):
		fmt.Fprint(w, `[{"id":1}]`)
	case strings.HasSuffix(r.URL.Path, "/access_tokens"):
		token = fmt.Sprint("dummy-", len(g.issued))
		g.issued[token] = time.Now()
		fmt.Fprintf(w, `{"token":%q}`, token)
	case time.Since(g.issued[token]) < g.lag:
		always(g.status, `{"message":"No"}`)(w, r)
	case strings.HasSuffix(r.URL.Path, "/repositories"):
		fmt.Fprint(w, `{"repositories":[{"name":"api"}]}`)
	default:
		fmt.Fprint(w, `[]`)
	}
}

func (g *lagging) connect(t *testing.T, asApp bool) *ghclient.Client {
	t.Helper()
	opts := ghclient.Options{APIURL: "https://git.example/api/v3", Transport: inMemory(g.serve)}
	if g.issued = map[string]time.Time{}; asApp {
		opts.AppID, opts.PrivateKey = 1, dummyKey()
	} else {
		opts.Token, g.issued["dummy"] = "dummy", time.Now()
	}
	return newClient(t, opts)
}

// eachRefusal runs a test for a 401 and a 403, each with a fixed token and as an App.
func eachRefusal(t *testing.T, test func(t *testing.T, g *lagging, client *ghclient.Client, kind error)) {
	for status, kind := range map[int]error{401: ghclient.ErrUnauthorized, 403: ghclient.ErrForbidden} {
		for name, asApp := range map[string]bool{"token": false, "App": true} {
			t.Run(fmt.Sprint(name, status), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					g := &lagging{status: status}
					test(t, g, g.connect(t, asApp), kind)
				})
			})
		}
	}
}

func readStatuses(t *testing.T, client *ghclient.Client) (time.Duration, error) {
	start := time.Now()
	_, err := client.Statuses(t.Context(), acmeAPI, someSHA)
	return time.Since(start), err
}

func TestAYoungTokenIsTriedAgainAsItIs(t *testing.T) {
	eachRefusal(t, func(t *testing.T, g *lagging, client *ghclient.Client, _ error) {
		g.lag = 5 * time.Second
		succeed(t, errOf(readStatuses(t, client)))
		same(t, "tokens", len(g.issued), 1)
	})
	synctest.Test(t, func(t *testing.T) {
		g := &lagging{status: 401, lag: 5 * time.Second}
		repos, err := g.connect(t, true).Installed(t.Context(), func(string) bool { return true })
		succeed(t, err)
		same(t, "repositories and tokens", []int{len(repos), len(g.issued)}, []int{1, 1})
	})
}

func TestALastingRefusalIsWaitedForOnce(t *testing.T) {
	eachRefusal(t, func(t *testing.T, g *lagging, client *ghclient.Client, kind error) {
		g.lag = time.Hour
		took, err := readStatuses(t, client)
		wantKind(t, err, kind)
		if took < 5*time.Second || took > 7*time.Second {
			t.Errorf("it took %s", took)
		}
	})
}

func TestAMissingPermissionIsQuickAfterASuccess(t *testing.T) {
	for _, asApp := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			g := &lagging{status: 403}
			client := g.connect(t, asApp)
			succeed(t, errOf(readStatuses(t, client)))
			g.lag = time.Hour
			for range 3 {
				took, err := readStatuses(t, client)
				wantKind(t, err, ghclient.ErrForbidden)
				same(t, "the wait", took, 0)
			}
			if asApp {
				// The permission may have been granted since, which only a new token would have.
				time.Sleep(2 * time.Minute)
				wantKind(t, errOf(readStatuses(t, client)), ghclient.ErrForbidden)
				g.lag = 0
				succeed(t, errOf(readStatuses(t, client)))
				same(t, "tokens", len(g.issued), 2)
			}
		})
	}
}

func TestATokenIsYoungForGitEvenAfterTheAPIAcceptedIt(t *testing.T) {
	for _, asApp := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			client := new(lagging).connect(t, asApp)
			time.Sleep(time.Minute)
			same(t, "before its first use", client.TokenIsYoung(acmeAPI), true)
			succeed(t, errOf(readStatuses(t, client)))
			time.Sleep(5 * time.Second)
			same(t, "after five seconds", client.TokenIsYoung(acmeAPI), true)
			time.Sleep(time.Second)
			same(t, "after six", client.TokenIsYoung(acmeAPI), false)
		})
	}
}

func TestAnAppSurvivesAWrongClock(t *testing.T) {
	w := newSession(t)
	app := w.createApp("gate", false)
	for skew, want := range map[time.Duration]string{15 * time.Minute: "ahead of", -15 * time.Minute: "behind", 0: "agrees"} {
		opts := ghclient.Options{AppID: app.ID, PrivateKey: []byte(app.PEM), Now: func() time.Time { return w.Now().Add(skew) }}
		succeed(t, errOf(w.connect(opts).Repository(t.Context(), acmeAPI)))

		opts.PrivateKey = dummyKey()
		_, err := w.connect(opts).Repository(t.Context(), acmeAPI)
		wantKind(t, err, ghclient.ErrUnauthorized)
		if got := hint.Of(err); !strings.Contains(got, "clock") || !strings.Contains(got, want) {
			t.Errorf("with a skew of %s the hint is %q", skew, got)
		}
	}
}

func TestARefusedDequeueNamesTheQueuesPermission(t *testing.T) {
	w := newSession(t)
	w.requireQueue()
	pull := w.openGreen("a")
	pull.Enqueue()
	w.Fault(`"kind": "graphql_error", "field": "dequeuePullRequest", "type": "FORBIDDEN", "message": "Not accessible"`)
	err := w.client.Dequeue(t.Context(), acmeAPI, w.read(pull).PullSummary)
	wantKind(t, err, ghclient.ErrForbidden)
	if !strings.Contains(hint.Of(err), "merge_queues: write") {
		t.Errorf("the hint is %q", hint.Of(err))
	}
}
