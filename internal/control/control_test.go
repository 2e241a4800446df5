package control_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/control"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func cloneOf(w *world.World) *control.Clone {
	return &control.Clone{Repo: world.Must(control.OwnClone(w.T.Context(), w.T.TempDir(), w.PushURL())), Own: true}
}

func TestTheRulesComeFromTheControlRefAlone(t *testing.T) {
	w := world.NewWorld(t, world.Files{world.ConfigPath: world.ExternalConfig, "scenarios/api/kept.lua": world.Checks("kept", "P1")})
	auto := "[deploy]\nbackend = \"external\"\n" + world.AutoPolicy
	p := w.Open(world.Files{world.ConfigPath: auto, "scenarios/api/kept.lua": world.Deleted})
	clone := cloneOf(w)

	rules, refs, err := clone.Current(t.Context(), "", control.PullRef(p.Number))
	if err != nil || rules.Unconfigured != nil {
		t.Fatal(err, rules)
	}
	service := world.Must(rules.Services(""))[0]
	set := world.Must(rules.Scenarios(t.Context(), service))
	if rules.Commit != w.Tip("main") || rules.Branch != "main" || service.Policy.Mode.String() != "shadow" || len(set.Visible) != 1 {
		t.Errorf("got %s at %s, in %s mode with %d scenarios", rules.Branch, rules.Commit, service.Policy.Mode, len(set.Visible))
	}
	if _, err := clone.Repo.TreeOf(t.Context(), refs.Commits[control.PullRef(p.Number)]); err != nil {
		t.Errorf("the pull request was not fetched with them: %v", err)
	}
	if named, _, err := clone.Current(t.Context(), "origin/"+p.Branch); err != nil || named.Commit != p.Head {
		t.Errorf("a named control ref gave %+v, %v", named, err)
	}
	if _, _, err := clone.Current(t.Context(), "origin/gone"); err == nil || !strings.Contains(err.Error(), "origin/gone does not exist") {
		t.Errorf("a missing control ref gave %v", err)
	}
}

func TestUnusableRulesStillNameAStatus(t *testing.T) {
	w := world.NewWorld(t, world.Files{"README": ""})
	clone := cloneOf(w)
	refusal := errors.New("not on this host")
	clone.Restrict = func(*config.Config) error { return refusal }
	for _, c := range []struct{ text, why, context string }{
		{"", "main has no .sigil/sigil.toml", "sigil"},
		{"[deploy", ".sigil/sigil.toml:1", "sigil"},
		{world.ExternalConfig + "[ledger]\nremote = \"https://elsewhere.example/ledger.git\"", refusal.Error(), "sigil/api"},
	} {
		if c.text != "" {
			w.Land(world.Files{world.ConfigPath: c.text})
		}
		rules, _, err := clone.Current(t.Context(), "")
		if err != nil || rules.Unconfigured == nil || !strings.Contains(rules.Unconfigured.Error(), c.why) {
			t.Fatalf("%q: got %+v, %v", c.text, rules, err)
		}
		if got := world.Must(rules.Services(""))[0].StatusContext; got != c.context || rules.Config.Ledger.Remote != control.Origin {
			t.Errorf("%q: the status is %s, and the ledger at %s", c.text, got, rules.Config.Ledger.Remote)
		}
	}
}

func TestOriginsAddressGivesItsNameAndPage(t *testing.T) {
	repo := world.Must(gitrepo.InitBare(t.Context(), t.TempDir()))
	for address, page := range map[string]string{
		"https://x:token@host.example/acme/api.git": "https://host.example/acme/api",
		"git@host.example:acme/api.git":             "https://host.example/acme/api",
		"ssh://git@host.example:22/acme/api":        "https://host.example/acme/api",
		"/srv/acme/api.git":                         "",
	} {
		clone := control.Clone{Repo: repo.With(gitrepo.Setting{Key: "remote.origin.url", Value: address})}
		if name, err := clone.OriginName(t.Context()); err != nil || name != "acme/api" || clone.OriginPage(t.Context()) != page {
			t.Errorf("%s: got %q at %q, %v", address, name, clone.OriginPage(t.Context()), err)
		}
	}
}
