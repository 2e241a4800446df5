package ghclient_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestStatuses(t *testing.T) {
	w, ctx := newSession(t), t.Context()
	sha := w.Tip("main")
	w.Check(sha, "SIGIL/API", "success")
	long := "🚀" + strings.Repeat("é", 200)
	posted, err := w.client.PostStatus(ctx, acmeAPI, sha, ghclient.Status{
		Context: "sigil/api", State: ghclient.StatusFailure, Description: long, TargetURL: "https://reports.example/1",
	})
	succeed(t, err)
	w.Check(sha, "ci", "pending")

	list, err := w.client.Statuses(ctx, acmeAPI, sha)
	succeed(t, err)
	latest, _ := list.Latest("Sigil/Api")
	same(t, "latest", latest, ghclient.Status{
		Context: "sigil/api", State: ghclient.StatusFailure, Description: ghclient.FitDescription(long),
		TargetURL: "https://reports.example/1",
		Creator:   actionsBot, CreatedAt: opening,
	})
	same(t, "posted", posted, latest)
	same(t, "count", list.Count("sigil/api"), 2)
	if _, found := list.Latest("sigil/web"); found {
		t.Error("found a context that was never posted")
	}
	wantKind(t, errOf(w.client.PostStatus(ctx, acmeAPI, someSHA, pending)), ghclient.ErrNotFound)
}

func TestTheStatusCap(t *testing.T) {
	w := newSession(t)
	sha := w.Tip("main")
	for range ghclient.StatusCap {
		w.Check(sha, pending.Context, "success")
	}
	wantKind(t, errOf(w.client.PostStatus(t.Context(), acmeAPI, sha, pending)), ghclient.ErrStatusCap)
	list, err := w.client.Statuses(t.Context(), acmeAPI, sha)
	succeed(t, err)
	same(t, "count", list.Count(pending.Context), ghclient.StatusCap)
}

func TestPermission(t *testing.T) {
	w := newSession(t)
	w.SetRole("triager", "triage")
	w.SetRole("keeper", "maintain")
	for login, want := range map[string]ghclient.Permission{
		admin: ghclient.PermissionAdmin, "keeper": ghclient.PermissionWrite, "triager": ghclient.PermissionRead,
		"agent[bot]": ghclient.PermissionNone, "": ghclient.PermissionNone,
	} {
		got, err := w.client.Permission(t.Context(), acmeAPI, login)
		if err != nil || got != want || got.CanWrite() != (login == admin || login == "keeper") {
			t.Errorf("Permission(%q) = %q, %v; want %q", login, got, err, want)
		}
	}
}

func TestRules(t *testing.T) {
	w := newSession(t)
	w.Ruleset("main", world.RequiredChecks("ci"), world.QueueRule("HEADGREEN"))
	w.Ruleset("main", world.CheckRule(`{"context": "sigil/api", "integration_id": 7}`, false), `{"type": "deletion"}`)
	w.Ruleset("sigil/ledger", `{"type": "non_fast_forward"}`, `{"type": "update"}`)
	for branch, want := range map[string]ghclient.Rules{
		"main": {
			MergeQueue: true, ForbidsDeletion: true,
			RequiredChecks: []ghclient.RequiredCheck{{Context: "ci"}, {Context: "sigil/api", AppID: 7}},
		},
		"sigil/ledger": {ForbidsForcePush: true, RestrictsUpdates: true},
		"main#1":       {},
	} {
		got, err := w.client.Rules(t.Context(), acmeAPI, branch)
		succeed(t, err)
		for i, check := range got.RequiredChecks {
			got.RequiredChecks[i].RulesetID = 0
			if check.RulesetID == 0 {
				t.Errorf("%s names no ruleset", check.Context)
			}
		}
		same(t, branch, got, want)
	}
}

func TestCheckRuns(t *testing.T) {
	w := newSession(t)
	sha, token := w.Tip("main"), w.Token(gatePermissions)
	for name, state := range map[string]string{
		"build": `"status":"in_progress"`,
		"lint":  `"conclusion":"skipped"`,
		"test":  `"conclusion":"failure"`,
	} {
		w.postCheckRun(token, sha, name, state)
	}
	runs, err := w.client.CheckRuns(t.Context(), acmeAPI, sha)
	succeed(t, err)
	got := map[string]string{}
	for _, run := range runs {
		got[run.Name] = fmt.Sprintf("app %d, completed %v, passed %v", run.AppID, run.Completed, run.Passed())
	}
	same(t, "runs", got, map[string]string{
		"build": "app 15368, completed false, passed false",
		"lint":  "app 15368, completed true, passed true",
		"test":  "app 15368, completed true, passed false",
	})
}

func TestARenamedRepositoryOnEitherKindOfHost(t *testing.T) {
	w, ctx := newSession(t), t.Context()
	app := w.createApp("gate", false)
	w.API(admin, "PATCH", "~", `{"name": "service"}`, nil)
	w.Repo = "acme/service"
	for name, opts := range map[string]ghclient.Options{
		"token":  {Token: w.Token(gatePermissions)},
		"server": {APIURL: w.URL + "/api/v3", AppID: app.ID, PrivateKey: []byte(app.PEM)},
	} {
		client, pull := w.connect(opts), w.open(name)
		want := ghclient.Repository{Repo: ghclient.Repo{Owner: "acme", Name: "service"}, ID: w.repositoryID(), DefaultBranch: "main"}
		got, err := client.Repository(ctx, acmeAPI)
		succeed(t, err)
		same(t, "repository", got, want)
		succeed(t, errOf(client.PostStatus(ctx, acmeAPI, pull.Head, pending)))
		succeed(t, errOf(client.CreateComment(ctx, acmeAPI, pull.Number, "verdict")))
		succeed(t, errOf(client.Merge(ctx, acmeAPI, pull.Number, pull.Head, ghclient.MethodSquash)))
		list, err := client.Statuses(ctx, acmeAPI, pull.Head)
		if err != nil || len(list) != 1 || len(pull.Comments()) != 1 || !pull.Merged() {
			t.Errorf("%s: statuses %v, %v; comments %v; merged %t", name, list, err, pull.Comments(), pull.Merged())
		}
	}
}

func TestRefusedCredentialsNameTheWayOut(t *testing.T) {
	w, ctx := newSession(t), t.Context()
	w.requireQueue()
	pull := w.openGreen("a")
	summary := w.read(pull).PullSummary
	reader := w.connect(ghclient.Options{Token: w.Token(readPermissions)})
	blind := w.connect(ghclient.Options{Token: w.Token("")})
	stranger := w.connect(ghclient.Options{Token: "expired"})
	for _, c := range []struct {
		err, want error
		hint      string
	}{
		{errOf(reader.PostStatus(ctx, acmeAPI, pull.Head, pending)), ghclient.ErrForbidden, "statuses: write"},
		{errOf(reader.Statuses(ctx, acmeAPI, pull.Head)), ghclient.ErrForbidden, "statuses: read"},
		{errOf(reader.CheckRuns(ctx, acmeAPI, pull.Head)), ghclient.ErrForbidden, "checks: read"},
		{errOf(reader.CreateComment(ctx, acmeAPI, 1, "x")), ghclient.ErrForbidden, "pull-requests: write"},
		{reader.Enqueue(ctx, acmeAPI, summary, pull.Head), ghclient.ErrForbidden, "contents: write"},
		{errOf(reader.Merge(ctx, acmeAPI, 1, pull.Head, ghclient.MethodMerge)), ghclient.ErrForbidden, "contents: write"},
		{errOf(blind.Pull(ctx, acmeAPI, 1, ghclient.WithoutStatuses)), ghclient.ErrForbidden, "pull-requests: read"},
		{errOf(reader.Pull(ctx, acmeAPI, 99, ghclient.WithoutStatuses)), ghclient.ErrNotFound, "check that it exists"},
		{errOf(reader.Survey(ctx, ghclient.Repo{Owner: "acme", Name: "no"}, ghclient.WithoutStatuses)), ghclient.ErrNotFound, "acme/no"},
		{errOf(stranger.Pull(ctx, acmeAPI, 1, ghclient.WithoutStatuses)), ghclient.ErrUnauthorized, "token"},
	} {
		wantKind(t, c.err, c.want)
		if !strings.Contains(hint.Of(c.err), c.hint) {
			t.Errorf("%v: the hint %q lacks %q", c.err, hint.Of(c.err), c.hint)
		}
	}
}

func TestAnAppsTokensAreNarrowKeptAndRenewed(t *testing.T) {
	w, ctx := newSession(t), t.Context()
	w.Sibling("acme/web", world.Files{"README.md": "web"})
	w.Sibling("other/api", world.Files{"README.md": "other"})
	app := w.createApp("gate", false)
	client := w.connect(ghclient.Options{AppID: app.ID, PrivateKey: []byte(strings.ReplaceAll(app.PEM, "\n", "\r\n"))})
	web, pull := ghclient.Repo{Owner: "acme", Name: "web"}, w.open("a")

	token, err := client.Token(ctx, acmeAPI)
	succeed(t, err)
	narrow := w.connect(ghclient.Options{Token: token})
	succeed(t, errOf(narrow.Repository(ctx, acmeAPI)))
	wantKind(t, errOf(narrow.Repository(ctx, web)), ghclient.ErrNotFound)
	succeed(t, errOf(client.Repository(ctx, web)))

	var got ghclient.Pull
	calls := w.Traced(func() { got, err = client.Pull(ctx, acmeAPI, pull.Number, ghclient.WithoutStatuses) })
	if err != nil || got.Viewer != "gate[bot]" || len(calls) != 1 {
		t.Errorf("viewer %q, %v, in calls %+v", got.Viewer, err, calls)
	}

	w.pass(2 * time.Hour)
	wantKind(t, errOf(narrow.Repository(ctx, acmeAPI)), ghclient.ErrUnauthorized)
	succeed(t, errOf(client.CreateComment(ctx, acmeAPI, pull.Number, "after the token expired")))

	_, err = client.Token(ctx, ghclient.Repo{Owner: "other", Name: "api"})
	wantKind(t, err, ghclient.ErrNotFound)
	if !strings.Contains(hint.Of(err), "install the App") {
		t.Errorf("got %v with hint %q", err, hint.Of(err))
	}
	wrongID := w.connect(ghclient.Options{AppID: app.ID + 1000, PrivateKey: []byte(app.PEM)})
	wantKind(t, errOf(wrongID.Token(ctx, acmeAPI)), ghclient.ErrUnauthorized)
}
