package setup

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"html/template"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/sigil-ci/sigil-ci/app"
	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/base/keys"
)

// appPermissions are the least that the App works with. GitHub sends comments' events only with issues.
var appPermissions = map[string]string{
	"contents": "write", "statuses": "write", "pull_requests": "write", "checks": "write",
	"merge_queues": "read", "issues": "read", "metadata": "read",
}

var appEvents = []string{
	"pull_request", "pull_request_review", "pull_request_review_thread", "issue_comment",
	"merge_group", "check_run", "check_suite", "status", "push",
}

// NewApp is a GitHub App to create through GitHub's manifest flow.
type NewApp struct {
	Name, Owner string
	// Personal is true if Owner is a user, and not an organisation.
	Personal          bool
	PublicURL, APIURL string
	// Dir is the folder for its credentials.
	Dir string
}

type manifest struct {
	Name string `json:"name"`
	URL  string `json:"url"`
	Hook struct {
		URL string `json:"url"`
	} `json:"hook_attributes"`
	Redirect    string            `json:"redirect_url"`
	Callbacks   []string          `json:"callback_urls"`
	Public      bool              `json:"public"`
	Permissions map[string]string `json:"default_permissions"`
	Events      []string          `json:"default_events"`
}

const manifestPage = `<!doctype html><meta charset="utf-8"><title>Create the App</title>
<form method="post" action="{{.Action}}"><p>GitHub will show the App's name, and ask you to confirm.</p>
<input type="hidden" name="manifest" value="{{.Manifest}}"><button>Create the App on GitHub</button></form>`

// Create serves a page on listener, tells open its address, and waits for a browser to come
// back from GitHub. It saves the credentials, and returns the page that installs the App.
func (a NewApp) Create(ctx context.Context, listener net.Listener, open func(address string)) (install string, _ error) {
	endpoints, err := ghclient.ParseEndpoints(a.APIURL)
	if err == nil {
		err = a.prepareFolder()
	}
	if err != nil {
		return "", err
	}
	here, state := "http://"+listener.Addr().String(), rand.Text()
	m := manifest{
		Name: a.Name, URL: a.PublicURL, Redirect: here + "/created", Callbacks: []string{a.PublicURL + app.CallbackPath},
		Permissions: appPermissions, Events: appEvents,
	}
	m.Hook.URL = a.PublicURL + app.WebhookPath
	encoded, _ := json.Marshal(m) // plain values
	owner := endpoints.Web
	if !a.Personal {
		owner += "/organizations/" + url.PathEscape(a.Owner)
	}
	form := struct{ Action, Manifest string }{owner + "/settings/apps/new?state=" + state, string(encoded)}

	ctx, finish := context.WithCancelCause(ctx)
	defer finish(nil)
	installs, mux := make(chan string, 1), http.NewServeMux()
	// The state is in the address, so that no other user of this machine can learn it.
	mux.HandleFunc("GET /start/"+state, func(w http.ResponseWriter, _ *http.Request) {
		_ = template.Must(template.New("").Parse(manifestPage)).Execute(w, form) // the browser may have left
	})
	mux.HandleFunc("GET /created", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("state") != state {
			http.Error(w, "This is not the answer to this run of sigil-ci app setup.", http.StatusBadRequest)
			return
		}
		created, err := ghclient.CompleteManifest(ctx, a.APIURL, r.FormValue("code"))
		if err == nil {
			err = a.save(created)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			finish(hint.With(err, "delete the App on GitHub if it was created, and run this again"))
			return
		}
		installs <- created.URL + "/installations/new"
		fmt.Fprintln(w, "The App is created, and its credentials are saved. Go back to the terminal.")
	})
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	go func() { finish(server.Serve(listener)) }()
	defer func() {
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = server.Shutdown(last) // only to let the last page out
	}()
	open(here + "/start/" + state)
	select {
	case install = <-installs:
		return install, nil
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

// prepareFolder makes the master key first: that proves the folder can be written, before GitHub shows secrets only once.
func (a NewApp) prepareFolder() error {
	if _, err := os.Stat(filepath.Join(a.Dir, appID)); err == nil {
		return hint.With(fmt.Errorf("%s already holds an App's credentials", a.Dir), "use another --data-dir for another App")
	}
	_, _, err := keys.LoadOrCreate(filepath.Join(a.Dir, keys.Variable))
	return err
}

func (a NewApp) save(created ghclient.CreatedApp) (err error) {
	// The id goes last, as it marks the folder complete.
	for _, setting := range [][2]string{
		{privateKey, created.PrivateKey}, {webhookSecret, created.WebhookSecret},
		{clientID, created.ClientID}, {clientSecret, created.ClientSecret},
		{PublicURL, a.PublicURL}, {Owners, a.Owner}, {APIURL, a.APIURL}, {appID, strconv.FormatInt(created.ID, 10)},
	} {
		err = errors.Join(err, os.WriteFile(filepath.Join(a.Dir, setting[0]), []byte(setting[1]+"\n"), 0o600))
	}
	return err
}
