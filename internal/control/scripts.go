package control

import (
	"context"
	"fmt"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/control/scripts"
)

// findScripts completes each harness in the config with the shell scripts that its command lines name at the snapshot.
func (s *Snapshot) findScripts(ctx context.Context) error {
	tree := &scriptTree{ctx: ctx, snapshot: s, ids: map[string]string{}}
	for _, d := range s.Config.Deploys() {
		buildEnv := d.BuildEnv.Resolve(func(string) (string, bool) { return "", false })
		commands := []scripts.Command{
			{Line: d.Build, Env: buildEnv.Values},
			{Line: d.Process.Command, Args: d.Process.Args, Dir: string(d.Process.WorkingDir), Env: d.Process.Env},
		}
		for _, check := range s.Config.ChecksOn(d) {
			commands = append(commands, scripts.Command{Line: check.Command})
		}
		globs, err := scripts.Find(tree, commands...)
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
			link, executable := e.Mode == gitrepo.ModeSymlink, e.Mode == gitrepo.ModeExecutable
			files[e.Path] = scripts.File{Link: link, Executable: executable, Size: e.Size}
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
