package ghclient_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/test/hub"
)

func TestStatuses(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	sha := w.repo.Tip("main")
	w.repo.PostStatus("author", sha, "SIGIL/API", "success")
	long := "🚀" + strings.Repeat("é", 200)
	posted, err := w.client.PostStatus(ctx, acmeAPI, sha, ghclient.Status{
		Context: "sigil/api", State: ghclient.StatusFailure, Description: long, TargetURL: "https://reports.example/1",
	})
	succeed(t, err)
	w.repo.PostStatus("ci", sha, "ci", "pending")

	list, err := w.client.Statuses(ctx, acmeAPI, sha)
	succeed(t, err)
	latest, _ := list.Latest("Sigil/Api")
	same(t, "latest", latest, ghclient.Status{
		Context: "sigil/api", State: ghclient.StatusFailure, Description: ghclient.FitDescription(long), TargetURL: "https://reports.example/1",
		ID: posted.ID, Creator: actionsBot, CreatedAt: opening,
	})
	same(t, "count", list.Count("sigil/api"), 2)
	if _, found := list.Latest("sigil/web"); found {
		t.Error("found a context that was never posted")
	}
	wantKind(t, errOf(w.client.PostStatus(ctx, acmeAPI, someSHA, pending)), ghclient.ErrNotFound)
}

func TestTheStatusCap(t *testing.T) {
	w := newWorld(t)
	sha := w.repo.Tip("main")
	for range ghclient.StatusCap {
		w.repo.PostStatus("author", sha, pending.Context, "success")
	}
	wantKind(t, errOf(w.client.PostStatus(t.Context(), acmeAPI, sha, pending)), ghclient.ErrStatusCap)
	list, err := w.client.Statuses(t.Context(), acmeAPI, sha)
	succeed(t, err)
	same(t, "count", list.Count(pending.Context), ghclient.StatusCap)
}

func TestPermission(t *testing.T) {
	w := newWorld(t)
	w.repo.SetRole("triager", "triage")
	w.repo.SetRole("maintainer", "maintain")
	for login, want := range map[string]ghclient.Permission{
		hub.Admin: ghclient.PermissionAdmin, "maintainer": ghclient.PermissionWrite, "triager": ghclient.PermissionRead,
		"agent[bot]": ghclient.PermissionNone, "": ghclient.PermissionNone,
	} {
		got, err := w.client.Permission(t.Context(), acmeAPI, login)
		if err != nil || got != want || got.CanWrite() != (login == hub.Admin || login == "maintainer") {
			t.Errorf("Permission(%q) = %q, %v; want %q", login, got, err, want)
		}
	}
}

func TestRules(t *testing.T) {
	w := newWorld(t)
	w.repo.AddRuleset(hub.Ruleset{RequiredChecks: []string{"ci"}, Queue: &hub.Queue{OnlyLast: true}})
	w.repo.AddRuleset(hub.Ruleset{RequiredChecks: []string{"sigil/api"}, ChecksAppID: 7, ForbidDeletion: true})
	w.repo.AddRuleset(hub.Ruleset{Branch: "sigil/ledger", ForbidForcePush: true, RestrictUpdates: true})
	for branch, want := range map[string]ghclient.Rules{
		"main": {
			MergeQueue: true, QueueChecksOnlyLast: true, ForbidsDeletion: true,
			RequiredChecks: []ghclient.RequiredCheck{{Context: "ci"}, {Context: "sigil/api", AppID: 7}},
		},
		"sigil/ledger": {ForbidsForcePush: true, RestrictsUpdates: true},
		"main#1":       {},
	} {
		got, err := w.client.Rules(t.Context(), acmeAPI, branch)
		succeed(t, err)
		for i, check := range got.RequiredChecks {
			if got.RequiredChecks[i].RulesetID = 0; check.RulesetID == 0 {
				t.Errorf("%s names no ruleset", check.Context)
			}
		}
		same(t, branch, got, want)
	}
}

func TestCheckRuns(t *testing.T) {
	w := newWorld(t)
	sha, token := w.repo.Tip("main"), w.repo.Token(gatePermissions)
	for name, state := range map[string]string{"build": `"status":"in_progress"`, "lint": `"conclusion":"skipped"`, "test": `"conclusion":"failure"`} {
		body := fmt.Sprintf(`{"name":%q,"head_sha":%q,%s}`, name, sha, state)
		req, err := http.NewRequest(http.MethodPost, w.URL+w.repo.Path("/check-runs"), strings.NewReader(body))
		succeed(t, err)
		req.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
		resp, err := http.DefaultClient.Do(req)
		succeed(t, err)
		resp.Body.Close()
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
	w, ctx := newWorld(t), t.Context()
	app := w.CreateApp(hub.NewApp{Name: "gate", Owners: []string{"acme"}, Permissions: gatePermissions})
	w.repo.Rename("service")
	for name, opts := range map[string]ghclient.Options{
		"token":  {Token: w.repo.Token(gatePermissions)},
		"server": {APIURL: w.URL + "/api/v3", AppID: app.ID, PrivateKey: []byte(app.PrivateKey)},
	} {
		client, pull := w.connect(opts), w.open(name)
		want := ghclient.Repository{Repo: ghclient.Repo{Owner: "acme", Name: "service"}, ID: w.repo.ID, DefaultBranch: "main"}
		got, err := client.Repository(ctx, acmeAPI)
		succeed(t, err)
		same(t, "repository", got, want)
		succeed(t, errOf(client.PostStatus(ctx, acmeAPI, pull.Head, pending)))
		succeed(t, errOf(client.CreateComment(ctx, acmeAPI, pull.Number, "verdict")))
		succeed(t, errOf(client.Merge(ctx, acmeAPI, pull.Number, pull.Head, ghclient.MethodSquash)))
		list, err := client.Statuses(ctx, acmeAPI, pull.Head)
		if err != nil || len(list) != 1 || len(pull.Comments()) != 1 || !pull.State().Merged {
			t.Errorf("%s: statuses %v, %v; comments %v; state %+v", name, list, err, pull.Comments(), pull.State())
		}
	}
}

func TestRefusedCredentialsNameTheWayOut(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	w.requireQueue()
	pull := w.openGreen("a")
	summary := w.read(pull).PullSummary
	reader := w.connect(ghclient.Options{Token: w.repo.Token(hub.Permissions{"contents": "read", "pull_requests": "read"})})
	blind := w.connect(ghclient.Options{Token: w.repo.Token(hub.Permissions{})})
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
		{errOf(blind.Pull(ctx, acmeAPI, 1)), ghclient.ErrForbidden, "pull-requests: read"},
		{errOf(reader.Pull(ctx, acmeAPI, 99)), ghclient.ErrNotFound, "check that it exists"},
		{errOf(reader.OpenPulls(ctx, ghclient.Repo{Owner: "acme", Name: "nothing"})), ghclient.ErrNotFound, "acme/nothing"},
		{errOf(stranger.Pull(ctx, acmeAPI, 1)), ghclient.ErrUnauthorized, "token"},
	} {
		wantKind(t, c.err, c.want)
		if !strings.Contains(hint.Of(c.err), c.hint) {
			t.Errorf("%v: the hint %q lacks %q", c.err, hint.Of(c.err), c.hint)
		}
	}
}

func TestAnAppsTokensAreNarrowKeptAndRenewed(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	w.CreateRepo("acme/web", hub.Files{"README.md": "web"})
	w.CreateRepo("other/api", hub.Files{"README.md": "other"})
	app := w.CreateApp(hub.NewApp{Name: "gate", Owners: []string{"acme"}, Permissions: gatePermissions})
	client := w.connect(ghclient.Options{AppID: app.ID, PrivateKey: []byte(strings.ReplaceAll(app.PrivateKey, "\n", "\r\n"))})
	web, pull := ghclient.Repo{Owner: "acme", Name: "web"}, w.open("a")

	token, err := client.Token(ctx, acmeAPI)
	succeed(t, err)
	narrow := w.connect(ghclient.Options{Token: token})
	succeed(t, errOf(narrow.Repository(ctx, acmeAPI)))
	wantKind(t, errOf(narrow.Repository(ctx, web)), ghclient.ErrNotFound)
	succeed(t, errOf(client.Repository(ctx, web)))

	w.ClearTrace()
	got, err := client.Pull(ctx, acmeAPI, pull.Number)
	if calls := w.Trace(); err != nil || got.Viewer != "gate[bot]" || len(calls) != 1 {
		t.Errorf("viewer %q, %v, in calls %+v", got.Viewer, err, calls)
	}

	w.pass(2 * time.Hour)
	wantKind(t, errOf(narrow.Repository(ctx, acmeAPI)), ghclient.ErrUnauthorized)
	succeed(t, errOf(client.CreateComment(ctx, acmeAPI, pull.Number, "after the token expired")))

	_, err = client.Token(ctx, ghclient.Repo{Owner: "other", Name: "api"})
	if wantKind(t, err, ghclient.ErrNotFound); !strings.Contains(hint.Of(err), "install the App") {
		t.Errorf("got %v with hint %q", err, hint.Of(err))
	}
	wrongID := w.connect(ghclient.Options{AppID: app.ID + 1000, PrivateKey: []byte(app.PrivateKey)})
	wantKind(t, errOf(wrongID.Token(ctx, acmeAPI)), ghclient.ErrUnauthorized)
}
