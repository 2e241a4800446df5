package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sigil-ci/sigil-ci/app"
	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/cli/setup"
	"github.com/sigil-ci/sigil-ci/internal/record"
)

func (in *invocation) appCommand() *cobra.Command {
	return group("app", "Set up the GitHub App", in.appSetupCommand(), in.appKeysCommand())
}

func (in *invocation) appSetupCommand() *cobra.Command {
	var (
		folders appFolders
		wanted  setup.NewApp
		address string
	)
	cmd := &cobra.Command{
		Use:     "setup --owner LOGIN --public-url URL --data-dir DIR",
		Short:   "Create the App on GitHub, and save its credentials",
		Long:    "Create the App through GitHub's manifest flow, with the least permissions that it needs. It takes a browser.",
		Example: "  sigil-ci app setup --owner acme --public-url https://sigil.example.com --data-dir /var/lib/sigil",
		Args:    takes(),
	}
	folders.register(cmd)
	apiURL := apiURLFlag(cmd)
	cmd.Flags().StringVar(&wanted.Owner, "owner", "", "the organisation that will own the App (required)")
	cmd.Flags().BoolVar(&wanted.Personal, "personal", false, "the owner is you, and not an organisation")
	cmd.Flags().StringVar(&wanted.Name, "name", "", "the App's name, which must be new on GitHub (default: sigil-ci-OWNER)")
	cmd.Flags().StringVar(&wanted.PublicURL, "public-url", "", "where GitHub and people will reach serve (required)")
	cmd.Flags().StringVar(&address, "listen", "127.0.0.1:0", "the address for your browser to open")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		settings, err := in.appSettings(cmd, folders)
		if err != nil {
			return err
		}
		if _, err := ghclient.ParseRepo(wanted.Owner + "/x"); err != nil {
			return usageError(cmd, errors.New("--owner needs a login, such as acme"))
		}
		if wanted.PublicURL, err = app.ParsePublicURL(wanted.PublicURL); err != nil {
			return fmt.Errorf("--public-url: %w", err)
		}
		wanted.Dir, wanted.APIURL, wanted.Name = settings.Dir, cmp.Or(*apiURL, in.getenv(setup.APIURL)), cmp.Or(wanted.Name, fmt.Sprintf("sigil-ci-%.25s", wanted.Owner))
		listener, err := listen("--listen", address)
		if err != nil {
			return err
		}
		defer listener.Close()
		install, err := wanted.Create(cmd.Context(), listener, func(page string) {
			fmt.Fprintln(in.Stdout, "Open this in a browser that is signed in to GitHub:\n ", page)
		})
		if err != nil {
			return err
		}
		fmt.Fprintf(in.Stdout, "\nThe credentials are in %s. Back up %s there: every repository's keys come from it.\n\n1. Install the App: %s\n2. Start it: sigil-ci serve --data-dir %s\n",
			settings.Dir, keys.Variable, install, setup.ShellWord(folders.data))
		return nil
	}
	return cmd
}

func (in *invocation) appKeysCommand() *cobra.Command {
	var folders appFolders
	cmd := &cobra.Command{
		Use:     "keys OWNER/REPO",
		Short:   "Print the App's public keys for a repository, as lines for its config",
		Example: "  sigil-ci app keys acme/api --data-dir /var/lib/sigil",
		Args:    takes("a repository, such as acme/api"),
	}
	folders.register(cmd)
	apiURL := apiURLFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		settings, err := in.appSettings(cmd, folders)
		if err != nil {
			return err
		}
		name, nameErr := ghclient.ParseRepo(args[0])
		credentials, err := settings.Credentials()
		if err = cmp.Or(nameErr, err); err != nil {
			return err
		}
		master, keyErr := keys.Parse(credentials.MasterKey)
		github, err := ghclient.New(ghclient.Options{APIURL: cmp.Or(*apiURL, settings.Get(setup.APIURL)), AppID: credentials.AppID, PrivateKey: []byte(credentials.PrivateKey)})
		if err = cmp.Or(keyErr, err); err != nil {
			return err
		}
		repo, err := github.Repository(cmd.Context(), name)
		if err != nil {
			return err
		}
		id, err := master.ForRepository(repo.ID)
		if err == nil {
			fmt.Fprintf(in.Stdout, "[keys]\napp = %q\n\n[ledger.signers]\napp = %q\n", id.Recipient(), record.SignerOf(id))
		}
		return err
	}
	return cmd
}
