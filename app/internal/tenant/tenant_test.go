package tenant

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func newHost(w *world.World) *Host {
	github := world.Must(ghclient.New(ghclient.Options{APIURL: w.URL, Token: "twin-maintainer", Attempts: 1}))
	return &Host{Dir: w.T.TempDir(), GitHub: github, Master: w.Identity, Owners: []string{"ACME"}, Now: w.Now}
}

func idOf(w *world.World, repo string) int64 {
	var described struct{ ID int64 }
	w.API("maintainer", "GET", "/repos/"+repo, "", &described)
	return described.ID
}

func open(w *world.World, h *Host, repo string) *Tenant {
	w.T.Helper()
	tenant, err := h.Open(w.T.Context(), world.Must(ghclient.ParseRepo(repo)), idOf(w, repo))
	if err != nil {
		w.T.Fatal(err)
	}
	w.T.Cleanup(tenant.Close)
	return tenant
}

func TestOnlyAServedRepositoryOpensAndEachIsKeptApart(t *testing.T) {
	t.Parallel()
	w := world.NewWorld(t, world.Files{"README.md": ""})
	w.API("maintainer", "POST", "/orgs/acme/repos", `{"name": "shop"}`, nil)
	w.API("maintainer", "POST", "/orgs/stranger/repos", `{"name": "shop"}`, nil)
	h := newHost(w)
	for why, c := range map[string]struct {
		repo string
		id   int64
	}{
		"it is gone":                        {"acme/absent", 1},
		"its owner is not listed":           {"stranger/shop", idOf(w, "stranger/shop")},
		"its name was another one's before": {"acme/shop", idOf(w, "acme/api")},
	} {
		if _, err := h.Open(t.Context(), world.Must(ghclient.ParseRepo(c.repo)), c.id); !errors.Is(err, ErrNotServed) {
			t.Errorf("%s, and it gave %v", why, err)
		}
	}
	if made := world.GlobIn(h.Dir, "*"); len(made) > 0 {
		t.Errorf("the refusals made %v", made)
	}

	h.Limits.Env = map[string]string{"SHARED": "dummy"}
	api, shop := open(w, h, "acme/api").Workspace, open(w, h, "acme/shop").Workspace
	if key := api.Identity.Recipient(); key == shop.Identity.Recipient() || key == h.Master.Recipient() {
		t.Error("a repository has no key of its own")
	}
	if api.Host.CacheDir == shop.Host.CacheDir || api.Clone.Repo.Dir == shop.Clone.Repo.Dir {
		t.Errorf("both have %s or %s", api.Host.CacheDir, api.Clone.Repo.Dir)
	}
	if api.Clone.Restrict(parse(t, plainDeploy+`network = "host"`)) == nil {
		t.Error("its config is not held to the limits")
	}
	for name, want := range map[string]bool{"SHARED": true, "PATH": false} {
		if _, got := api.Host.LookupEnv(name); got != want {
			t.Errorf("%s can be read: %v", name, got)
		}
	}

	w.Fault(`"kind": "error", "status": 500`)
	if _, err := h.Open(t.Context(), world.Must(ghclient.ParseRepo("acme/api")), 1); err == nil || errors.Is(err, ErrNotServed) {
		t.Errorf("an outage gave %v", err)
	}
}

func TestTrustIsReadOnlyWithAConfigWithinTheLimits(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Files{"README.md": ""})
	w.API("maintainer", "POST", "/orgs/acme/repos", `{"name": "empty"}`, nil)
	h := newHost(w)
	api := open(w, h, "acme/api")
	wantUnconfigured := func(tenant *Tenant, cause string) {
		t.Helper()
		if _, _, err := tenant.ReadTrust(t.Context()); !errors.Is(err, ErrUnconfigured) || !strings.Contains(err.Error(), cause) {
			t.Errorf("it gave %v, want %q", err, cause)
		}
	}
	wantUnconfigured(open(w, h, "acme/empty"), "the repository is empty")
	wantUnconfigured(api, "has no "+world.ConfigPath)
	w.Land(world.Files{world.ConfigPath: plainDeploy + "network = \"host\"\n" + world.AutoPolicy})
	wantUnconfigured(api, `does not allow network = "host"`)

	w.Land(world.Files{world.ConfigPath: plainDeploy + world.AutoPolicy + "[policy.web]\n"})
	w.SeedTrust(api.Workspace.Identity)
	_, services, err := api.ReadTrust(t.Context())
	var got []string
	for _, s := range services {
		got = append(got, fmt.Sprint(s.Service.Name, " ", s.Trust.Level, " ", s.Frozen))
	}
	if want := "[api MEDIUM false web NONE false]"; err != nil || fmt.Sprint(got) != want {
		t.Errorf("it gave %v, %v; want %s", got, err, want)
	}
}

func TestTidyGivesUpCachesFirstAndTheLeastRecentlyUsedFirst(t *testing.T) {
	// Each part is far larger than the entries of its folders.
	const part = 1 << 16
	for name, c := range map[string]struct {
		parts int64
		inUse int64
		want  string
	}{
		"there is room":         {parts: 4, want: "1/cache 1/other 2/cache 2/other"},
		"one cache must go":     {parts: 3, want: "1/cache 1/other 2/other"},
		"both caches must go":   {parts: 2, want: "1/other 2/other"},
		"a repository must go":  {parts: 1, want: "1/other"},
		"the older one is busy": {parts: 0, inUse: 2, want: "2/cache 2/other"},
	} {
		t.Run(name, func(t *testing.T) {
			h, content := &Host{Dir: t.TempDir()}, strings.Repeat("x", part)
			world.WriteFiles(t, h.Dir, world.Files{
				"1/cache/f": content, "1/other/f": content, "2/cache/f": content, "2/other/f": content, "trash/left/f": content,
			})
			if err := os.Chtimes(filepath.Join(h.Dir, "2"), time.Time{}, time.Now().Add(-time.Hour)); err != nil {
				t.Fatal(err)
			}
			h.lockOf(c.inUse).RLock()
			total, err := h.Tidy(t.Context(), c.parts*part+part/2)
			left := world.GlobIn(h.Dir, "*/*")
			got := strings.ReplaceAll(strings.Join(left, " "), h.Dir+"/", "")
			if err != nil || got != c.want || total/part != int64(len(left)) {
				t.Errorf("it left %q in %d bytes, %v; want %q", got, total, err, c.want)
			}
		})
	}
}
