package cli

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/sigil-ci/sigil-ci/app"
	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/base/shell"
	"github.com/sigil-ci/sigil-ci/internal/cli/setup"
	"github.com/sigil-ci/sigil-ci/internal/record"
)

func appCommand(env environment, out *console) *cobra.Command {
	return group("app", "Set up the GitHub App", appSetupCommand(env, out), appKeysCommand(env, out))
}

func appSetupCommand(env environment, out *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "setup --owner LOGIN --public-url URL --data-dir DIR",
		Short:   "Create the App on GitHub, and save its credentials",
		Long:    "Create the App through GitHub's manifest flow, with the least permissions that it needs. It takes a browser.",
		Example: "  sigil-ci app setup --owner acme --public-url https://sigil.example.com --data-dir /var/lib/sigil",
		Args:    takes(),
	}
	folders, apiURL := appFolderFlags(cmd), apiURLFlag(cmd)
	var wanted setup.NewApp
	cmd.Flags().StringVar(&wanted.Owner, "owner", "", "the organisation that will own the App (required)")
	cmd.Flags().BoolVar(&wanted.Personal, "personal", false, "the owner is you, and not an organisation")
	cmd.Flags().StringVar(&wanted.Name, "name", "", "the App's name, which must be new on GitHub (default: sigil-ci-OWNER)")
	cmd.Flags().StringVar(&wanted.PublicURL, "public-url", "", "where GitHub and people will reach serve (required)")
	address := cmd.Flags().String("listen", "127.0.0.1:0", "the address for your browser to open")
	return withRun(cmd, func(ctx context.Context, _ []string) error {
		settings, err := folders.settings(cmd, env)
		if err != nil {
			return err
		}
		if _, err := ghclient.ParseRepo(wanted.Owner + "/x"); err != nil {
			return usagef(cmd, "--owner needs a login, such as acme")
		}
		if wanted.PublicURL, err = app.ParsePublicURL(wanted.PublicURL); err != nil {
			return fmt.Errorf("--public-url: %w", err)
		}
		wanted.Dir, wanted.APIURL = settings.Dir, cmp.Or(*apiURL, env.get(setup.APIURL))
		wanted.Name = cmp.Or(wanted.Name, fmt.Sprintf("sigil-ci-%.25s", wanted.Owner))
		listener, err := listen("--listen", *address)
		if err != nil {
			return err
		}
		defer listener.Close()
		install, err := wanted.Create(ctx, listener, func(page string) {
			fmt.Fprintln(out.stdout, "Open this in a browser that is signed in to GitHub:\n ", page)
		})
		if err != nil {
			return err
		}
		fmt.Fprintf(out.stdout, "\nThe credentials are in %s. Back up %s there: every repository's keys come from it.\n\n"+
			"1. Install the App: %s\n2. Start it: sigil-ci serve --data-dir %s\n",
			settings.Dir, keys.Variable, install, shell.Word(folders.data))
		return nil
	})
}

func appKeysCommand(env environment, out *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "keys OWNER/REPO",
		Short:   "Print the App's public keys for a repository, as lines for its config",
		Example: "  sigil-ci app keys acme/api --data-dir /var/lib/sigil",
		Args:    takes("a repository, such as acme/api"),
	}
	folders, apiURL := appFolderFlags(cmd), apiURLFlag(cmd)
	return withRun(cmd, func(ctx context.Context, args []string) error {
		settings, err := folders.settings(cmd, env)
		if err != nil {
			return err
		}
		name, nameErr := ghclient.ParseRepo(args[0])
		credentials, err := settings.Credentials()
		if err = cmp.Or(nameErr, err); err != nil {
			return err
		}
		master, keyErr := keys.Parse(credentials.MasterKey)
		github, err := ghclient.New(ghclient.Options{
			APIURL: cmp.Or(*apiURL, settings.Get(setup.APIURL)), AppID: credentials.AppID, PrivateKey: []byte(credentials.PrivateKey),
		})
		if err = cmp.Or(keyErr, err); err != nil {
			return err
		}
		repo, err := github.Repository(ctx, name)
		if err != nil {
			return err
		}
		id, err := master.ForRepository(repo.ID)
		if err == nil {
			fmt.Fprintf(out.stdout, "[keys]\napp = %q\n\n[ledger.signers]\napp = %q\n", id.Recipient(), record.SignerOf(id))
		}
		return err
	})
}

// appFolders are the flags that say where the App's files are.
type appFolders struct{ data, credentials string }

func appFolderFlags(cmd *cobra.Command) *appFolders {
	var f appFolders
	cmd.Flags().StringVar(&f.data, "data-dir", "", "the App's own folder (required)")
	cmd.Flags().StringVar(&f.credentials, "credentials", "",
		"the folder of the App's credentials (default: credentials in the data folder)")
	return &f
}

func (f *appFolders) settings(cmd *cobra.Command, env environment) (*setup.Settings, error) {
	if f.data == "" {
		return nil, usagef(cmd, "--data-dir is needed")
	}
	dir, err := filepath.Abs(env.path(cmp.Or(f.credentials, filepath.Join(f.data, "credentials"))))
	return &setup.Settings{Getenv: env.get, Dir: dir}, err
}

func listen(flag, address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	return listener, hint.With(err, "give "+flag+" a free address, such as 127.0.0.1:8080")
}
