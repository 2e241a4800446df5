package judge

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/control/scripts"
)

// findScripts completes each harness in the config with the shell scripts that its command lines name at the snapshot.
func (s *Snapshot) findScripts(ctx context.Context) error {
	tree := &scriptTree{ctx: ctx, snapshot: s, ids: map[string]string{}}
	for _, d := range s.Config.Deploys() {
		buildEnv := d.BuildEnv.Resolve(func(string) (string, bool) { return "", false })
		globs, err := scripts.Find(tree,
			scripts.Command{Line: d.Build, Env: buildEnv.Values},
			scripts.Command{Line: d.Process.Command, Args: d.Process.Args, Dir: string(d.Process.WorkingDir), Env: d.Process.Env})
		if err != nil {
			return fmt.Errorf("find the scripts that the config names: %w", err)
		}
		for _, glob := range globs {
			d.Scripts = append(d.Scripts, config.Glob(glob))
		}
	}
	return nil
}

// scriptTree is a snapshot's files, for one search.
type scriptTree struct {
	ctx      context.Context
	snapshot *Snapshot
	ids      map[string]string
}

func (t *scriptTree) List(top string) (map[string]scripts.File, error) {
	var paths []string
	if top != "." {
		paths = []string{top}
	}
	entries, err := t.snapshot.repo.ListTree(t.ctx, t.snapshot.Commit, paths...)
	files := map[string]scripts.File{}
	for _, e := range entries {
		if e.Mode != gitrepo.ModeSubmodule {
			t.ids[e.Path] = e.ID
			files[e.Path] = scripts.File{Link: e.Mode == gitrepo.ModeSymlink, Executable: e.Mode == gitrepo.ModeExecutable, Size: e.Size}
		}
	}
	return files, err
}

func (t *scriptTree) Read(path string) ([]byte, error) {
	blobs, err := t.snapshot.repo.ReadBlobs(t.ctx, []string{t.ids[path]})
	if err != nil {
		return nil, err
	}
	return blobs[0], nil
}

// useControlHarness gives both sides of a past change the harness of the control ref, which today's
// command lines are written for. The trees are part of the exam, so a changed harness is a new one.
func (c *Case) useControlHarness(ctx context.Context) error {
	if d := c.Service.Deploy; len(d.Harness)+len(d.Scripts) == 0 {
		return nil
	}
	wanted, err := c.harnessIn(ctx, c.Commit)
	if err != nil {
		return err
	}
	for _, tree := range []*string{&c.provenance.SubjectTree, &c.provenance.BaselineTree} {
		if *tree, err = c.withHarness(ctx, *tree, wanted); err != nil {
			return err
		}
	}
	c.exam, err = c.examHash()
	return err
}

func (c *Case) harnessIn(ctx context.Context, tree string) ([]gitrepo.Entry, error) {
	entries, err := c.Repo.ListTree(ctx, tree)
	return slices.DeleteFunc(entries, func(e gitrepo.Entry) bool { return !c.Service.Deploy.InHarness(e.Path) }), err
}

// withHarness returns a tree whose harness is exactly wanted.
func (c *Case) withHarness(ctx context.Context, tree string, wanted []gitrepo.Entry) (string, error) {
	present, err := c.harnessIn(ctx, tree)
	if err != nil || slices.Equal(present, wanted) {
		return tree, err
	}
	var edits strings.Builder
	for _, e := range present {
		fmt.Fprintf(&edits, "0 %s\t%s\x00", e.ID, e.Path) // mode 0 removes it
	}
	for _, e := range wanted {
		fmt.Fprintf(&edits, "%s %s\t%s\x00", e.Mode, e.ID, e.Path)
	}
	folder, err := os.MkdirTemp("", "sigil-index-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(folder)
	staging := c.Repo.With()
	staging.Env = append(slices.Clone(staging.Env), "GIT_INDEX_FILE="+filepath.Join(folder, "index"))
	if _, err := staging.Run(ctx, "read-tree", tree); err != nil {
		return "", err
	}
	if _, err := staging.RunInput(ctx, strings.NewReader(edits.String()), "update-index", "-z", "--index-info"); err != nil {
		return "", err
	}
	return staging.Run(ctx, "write-tree")
}
