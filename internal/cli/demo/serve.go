package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	"github.com/sigil-ci/sigil-ci/app"
	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/keys"
)

// stepTimeout is how long the tour waits for the App to do one thing. An eval takes minutes on a busy machine.
const stepTimeout = 15 * time.Minute

var verdictNames = []string{allowed: "ALLOW", reviewed: "REVIEW", blocked: "BLOCK"}

// startApp registers an App with the twin and serves it. wait returns once ctx has ended and the App has drained.
func (t *tour) startApp(ctx context.Context) (wait func() error, _ error) {
	t.pages = "http://" + t.options.Serve.Addr().String()
	var created struct {
		ID            int64
		PEM           string
		WebhookSecret string `json:"webhook_secret"`
		ClientID      string `json:"client_id"`
		ClientSecret  string `json:"client_secret"`
	}
	body := fmt.Sprintf(`{"name": "sigil-ci", "owners": ["acme"], "webhook_url": %q, "callback_urls": [%q], "permissions":
		{"contents": "write", "statuses": "write", "pull_requests": "write", "checks": "write", "merge_queues": "read", "issues": "read"}}`,
		t.pages+app.WebhookPath, t.pages+app.CallbackPath)
	if err := t.call(ctx, maintainer, http.MethodPost, "/__twin/apps", body, &created); err != nil {
		return nil, err
	}
	ended := make(chan error, 1)
	go func() {
		ended <- app.Serve(ctx, app.Options{
			Credentials: app.Credentials{
				AppID: created.ID, PrivateKey: created.PEM, WebhookSecret: created.WebhookSecret,
				ClientID: created.ClientID, ClientSecret: created.ClientSecret, MasterKey: t.env[keys.Variable],
			},
			APIURL: t.options.GitHub, Owners: []string{"acme"}, Listener: t.options.Serve, PublicURL: t.pages,
			DataDir: filepath.Join(t.dir, "app"), Allow: []string{"toolchains", "no-isolation"},
			Drain: time.Second, Version: "demo", Log: slog.New(slog.DiscardHandler),
		})
	}()
	t.say("\nThe App is running at %s, and hears of each pull request by webhook.", t.pages)
	return func() error { return <-ended }, nil
}

// explainRefusals changes a reply that no scenario looks at, and adds a rule that no test tries.
var explainRefusals = change{"Explain a missing order, and refuse tiny refunds", []edit{
	{"main.go", "http.NotFound(w, r)", `http.Error(w, "there is no such order", http.StatusNotFound)`},
	{ordersFile, "\to.Refunded += cents\n", "\tif o.Refunded > 9999 && cents < o.Refunded/100 {\n\t\treturn false\n\t}\n" +
		"\to.Refunded += cents\n"},
}}

// leaveForReview gives the inbox a pull request whose page has lines and a reply to read.
func (t *tour) leaveForReview(ctx context.Context) error {
	t.chapter("What is left for a person",
		"The agent changes an error's text, and adds a rule that no test tries. The App's first page\n"+
			"lists the pull request, and its report shows the lines and the reply to read.")
	_, err := t.proposeAndJudge(ctx, t.options.Out, explainRefusals, verdict{reviewed, decide.ChangeNotRun})
	return err
}

// checkStatus is an error unless the description of a commit status gives the verdict, for its reason.
func (v verdict) checkStatus(description string) error {
	name, reason := verdictNames[v.exit], v.reason.Words()
	if v == clean {
		reason = "clean"
	}
	if !strings.HasPrefix(description, "sigil: "+name) || !strings.Contains(description, reason) {
		return fmt.Errorf("the story needs %s", strings.TrimSpace(name+" "+string(v.reason)))
	}
	return nil
}

// awaitVerdict waits for the App's status on a pull request, and checks it.
func (t *tour) awaitVerdict(ctx context.Context, out io.Writer, number int, want verdict) error {
	return await(ctx, func() (bool, error) {
		var combined struct {
			Statuses []struct {
				State, Description string
				Page               string `json:"target_url"`
			}
		}
		head, err := t.clone.Resolve(ctx, "HEAD")
		if err == nil {
			err = t.call(ctx, maintainer, http.MethodGet, repoPath+"/commits/"+head+"/status", "", &combined)
		}
		if err != nil || len(combined.Statuses) == 0 || combined.Statuses[0].State == "pending" {
			return false, err
		}
		status := combined.Statuses[0]
		fmt.Fprintf(out, "#%d  %s\n    %s\n", number, status.Description, status.Page)
		return true, want.checkStatus(status.Description)
	})
}

func await(ctx context.Context, happened func() (bool, error)) error {
	ctx, cancel := context.WithTimeoutCause(ctx, stepTimeout, errors.New("what the story needs did not happen in time"))
	defer cancel()
	for {
		if done, err := happened(); done || err != nil {
			return err
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
