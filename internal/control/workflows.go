package control

import (
	"context"
	"slices"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/control/workflow"
)

// Workflows reads the control ref's workflows, as far as each is valid.
func (s *Snapshot) Workflows(ctx context.Context) (all []workflow.Workflow, _ error) {
	entries, err := s.repo.ListTree(ctx, s.Commit, workflow.Folder)
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(e gitrepo.Entry) bool { return !workflow.IsFile(e.Path) || e.Size > config.MaxSize })
	var ids []string
	for _, entry := range entries {
		ids = append(ids, entry.ID)
	}
	texts, err := s.repo.ReadBlobs(ctx, ids)
	if err != nil {
		return nil, err
	}
	for i, text := range texts {
		w, _ := workflow.Parse(entries[i].Path, text) // GitHub reports a broken one, and doctor does too
		all = append(all, w)
	}
	return all, nil
}
