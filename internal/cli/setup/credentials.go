package setup

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/sigil-ci/sigil-ci/app"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/base/textfile"
)

// The App's settings. Each is a variable, or a file of that name in the folder of credentials.
const (
	appID         = "SIGIL_APP_ID"
	privateKey    = "SIGIL_APP_PRIVATE_KEY"
	webhookSecret = "SIGIL_WEBHOOK_SECRET"
	clientID      = "SIGIL_APP_CLIENT_ID"
	clientSecret  = "SIGIL_APP_CLIENT_SECRET"
	// PublicURL, Owners and APIURL are saved too, so that serve needs no flag.
	PublicURL = "SIGIL_PUBLIC_URL"
	Owners    = "SIGIL_OWNERS"
	APIURL    = "GITHUB_API_URL"
	// DatabaseURL keeps a password off the command line.
	DatabaseURL = "SIGIL_DATABASE_URL"
)

// Settings reads the App's settings from the environment, and else from a folder.
type Settings struct {
	Getenv func(string) string
	Dir    string
	// err is the first file that is there and could not be read.
	err error
}

// Get returns a setting without the space around it, or "".
func (s *Settings) Get(name string) string {
	if value := strings.TrimSpace(s.Getenv(name)); value != "" {
		return value
	}
	saved, err := os.ReadFile(filepath.Join(s.Dir, name))
	if s.err == nil && !errors.Is(err, fs.ErrNotExist) {
		s.err = hint.With(err, "run the App as the user who owns "+s.Dir)
	}
	return strings.TrimSpace(textfile.Decode(saved))
}

// Credentials returns the App's secrets. A person's saved identity never stands in for the master key.
func (s *Settings) Credentials() (c app.Credentials, err error) {
	for _, name := range []string{appID, privateKey, keys.Variable} {
		if s.Get(name) == "" && s.err == nil {
			return c, hint.With(fmt.Errorf("%s is neither set nor a file in %s", name, s.Dir),
				"run sigil-ci app setup with the same --data-dir, or set the variable")
		}
	}
	c = app.Credentials{
		PrivateKey: s.Get(privateKey), WebhookSecret: s.Get(webhookSecret),
		ClientID: s.Get(clientID), ClientSecret: s.Get(clientSecret), MasterKey: s.Get(keys.Variable),
	}
	if c.AppID, err = strconv.ParseInt(s.Get(appID), 10, 64); err != nil && s.err == nil {
		return c, hint.With(errors.New(appID+" is not a number"), "use the App ID from the App's settings page, not its client id")
	}
	return c, s.err
}

// Complete gives the App its credentials, and each setting that no flag has set.
func (s *Settings) Complete(o *app.Options) (err error) {
	o.Hidden = []string{s.Dir}
	o.APIURL = cmp.Or(o.APIURL, s.Get(APIURL))
	o.PublicURL = cmp.Or(o.PublicURL, s.Get(PublicURL))
	o.DatabaseURL = cmp.Or(o.DatabaseURL, s.Get(DatabaseURL))
	if len(o.Owners) == 0 {
		o.Owners = strings.Fields(strings.ReplaceAll(s.Get(Owners), ",", " "))
	}
	o.Credentials, err = s.Credentials()
	return err
}
