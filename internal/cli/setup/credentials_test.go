package setup

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/app"
	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/base/keys"
)

func TestServeTakesAFlagThenAVariableThenWhatSetupSaved(t *testing.T) {
	saved := NewApp{Dir: t.TempDir(), Owner: "acme, umbrella", PublicURL: "https://saved.test", APIURL: "https://saved.test/api"}
	if err := errors.Join(saved.prepareFolder(), saved.save(ghclient.CreatedApp{ID: 7, PrivateKey: "dummy"})); err != nil {
		t.Fatal(err)
	}
	env := map[string]string{PublicURL: " https://variable.test\n", APIURL: "https://variable.test/api"}
	settings := Settings{Dir: saved.Dir, Getenv: func(name string) string { return env[name] }}
	o := app.Options{APIURL: "https://flag.test/api"}
	if err := settings.Complete(&o); err != nil {
		t.Fatal(err)
	}
	if o.APIURL != "https://flag.test/api" || o.PublicURL != "https://variable.test" ||
		!slices.Equal(o.Owners, []string{"acme", "umbrella"}) {
		t.Errorf("API %q, public address %q, owners %q", o.APIURL, o.PublicURL, o.Owners)
	}
	if c := o.Credentials; c.AppID != 7 || c.PrivateKey != "dummy" || c.MasterKey == "" || !slices.Contains(o.Hidden, saved.Dir) {
		t.Errorf("the credentials of App %d are not whole, or %q does not hide them", c.AppID, o.Hidden)
	}
	if saved.prepareFolder() == nil {
		t.Error("a second App may overwrite the first")
	}
}

func TestMissingOrMalformedCredentialsAreNamed(t *testing.T) {
	for want, env := range map[string]map[string]string{
		"AGE_KEY is neither set nor a file": {appID: "7", privateKey: "dummy"},
		"SIGIL_APP_ID is not a number":      {appID: "Iv1.abc", privateKey: "dummy", keys.Variable: "dummy"},
	} {
		settings := Settings{Dir: t.TempDir(), Getenv: func(name string) string { return env[name] }}
		if _, err := settings.Credentials(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
