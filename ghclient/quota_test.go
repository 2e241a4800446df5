package ghclient_test

import (
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestNothingIsSentOnceAQuotaIsUsedUp(t *testing.T) {
	w, ctx := newSession(t), t.Context()
	head := w.Tip("main")
	client := w.connect(ghclient.Options{Token: w.Token(gatePermissions), Now: w.Now})
	succeed(t, errOf(client.Statuses(ctx, acmeAPI, head)))
	same(t, "the quotas where GitHub sets none", client.Quotas(acmeAPI), nil)

	w.SetQuota(2)
	succeed(t, errOf(client.Statuses(ctx, acmeAPI, head)))
	w.Pass(time.Minute)
	same(t, "the quotas", client.Quotas(acmeAPI), []ghclient.Quota{{Limit: 2, Remaining: 1, ResetIn: 59 * time.Minute}})
	calls, _ := w.cost(func() {
		succeed(t, errOf(client.Statuses(ctx, acmeAPI, head)))
		wantKind(t, errOf(client.PostStatus(ctx, acmeAPI, head, pending)), ghclient.ErrRateLimited)
		succeed(t, errOf(client.Repository(ctx, acmeAPI))) // GraphQL has its own
	})
	same(t, "calls", calls, 2)

	t.Log("another job of the repository has to be told once")
	calls, _ = w.cost(func() {
		for range 3 {
			wantKind(t, errOf(w.client.Statuses(ctx, acmeAPI, head)), ghclient.ErrRateLimited)
		}
	})
	same(t, "its calls", calls, 1)

	w.Pass(time.Hour)
	succeed(t, errOf(client.PostStatus(ctx, acmeAPI, head, pending)))
}

func TestAnInstallationsRepositoriesShareItsQuota(t *testing.T) {
	w, ctx := newSession(t), t.Context()
	w.Sibling("acme/web", world.Files{"README.md": "web"})
	app := w.createApp("gate", false)
	client := w.connect(ghclient.Options{AppID: app.ID, PrivateKey: []byte(app.PEM), Now: w.Now})
	w.SetQuota(1)
	succeed(t, errOf(client.Repository(ctx, acmeAPI)))
	wantKind(t, errOf(client.Repository(ctx, ghclient.Repo{Owner: "ACME", Name: "web"})), ghclient.ErrRateLimited)
	same(t, "another owner's quotas", client.Quotas(ghclient.Repo{Owner: "other", Name: "api"}), nil)
}
