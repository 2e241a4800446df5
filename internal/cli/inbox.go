package cli

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/control"
	"github.com/sigil-ci/sigil-ci/internal/gate"
	"github.com/sigil-ci/sigil-ci/internal/judge"
)

func inboxCommand(out *console, open *wiring) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "inbox [OWNER/REPO]",
		Short: "List the open pull requests that need a person, longest waiting first",
		Long: `List the open pull requests that need a person, each with why and what to read.
The repository defaults to origin's. It needs only a token that can read, and posts nothing.

A pipe gets one row for each, with tabs between: pull request, service, waiting since,
what it needs, why, what to read, link, title. Exit codes: 0 listed, 3 it could not be.`,
		Example: "  sigil-ci inbox\n  sigil-ci inbox acme/api --service api --format json",
		Args:    cobra.MaximumNArgs(1),
	}
	formatFlag(cmd, out)
	service := cmd.Flags().String("service", "", "only this service")
	controlRef, apiURL := controlRefFlag(cmd), apiURLFlag(cmd)
	return withRun(cmd, func(ctx context.Context, args []string) error {
		github, err := open.github(*apiURL)
		if err != nil {
			return err
		}
		here, origin, hereErr := open.cloneHere(ctx)
		if len(args) == 0 && hereErr != nil {
			return hint.With(hereErr, "run this inside a clone, or name the repository as OWNER/REPO")
		}
		repo, err := ghclient.ParseRepo(argumentOr(args, origin))
		if err != nil {
			return err
		}
		repository, pulls, err := github.Standings(ctx, repo)
		if err != nil {
			return err
		}
		if !strings.EqualFold(origin, repo.String()) {
			if here, err = open.cachedClone(ctx, github.Endpoints().Web+"/"+repository.Repo.String()+".git"); err != nil {
				return err
			}
		}
		box, err := gate.New(*here, github, repo, gate.Options{Service: *service, ControlRef: *controlRef}).Inbox(ctx, repository, pulls)
		if err != nil {
			return err
		}
		for _, warning := range box.Warnings {
			out.progress("warning: " + warning)
		}
		if out.format == formatText && !out.isTerminal() {
			return box.WriteRows(out.stdout)
		}
		return out.print(box)
	})
}

// cloneHere opens the clone that the command runs in, and names its origin.
func (w *wiring) cloneHere(ctx context.Context) (_ *judge.Workspace, origin string, _ error) {
	ws, err := w.workspace(ctx, evalOptions{})
	if err == nil {
		origin, err = ws.Clone.OriginName(ctx)
	}
	return ws, origin, err
}

// cachedClone opens a bare clone in the user's cache folder, for a reader who has no clone at hand.
func (w *wiring) cachedClone(ctx context.Context, url string) (*judge.Workspace, error) {
	root := w.env.get("XDG_CACHE_HOME")
	if home := w.env.get("HOME"); root == "" && home != "" {
		root = filepath.Join(home, ".cache")
	}
	if root == "" {
		return nil, hint.With(errors.New("there is no folder to keep a clone in"), "run this inside a clone of the repository, or set HOME")
	}
	repo, err := control.OwnClone(ctx, filepath.Join(root, "sigil-ci", "clones", fmt.Sprintf("%.8x.git", sha256.Sum256([]byte(url)))), url)
	if err != nil {
		return nil, fmt.Errorf("keep a clone of the repository: %w", err)
	}
	ws, err := w.workspaceIn(ctx, repo, evalOptions{})
	if err == nil {
		ws.Clone.Own = true
	}
	return ws, err
}
