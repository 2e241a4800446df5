package gitrepo

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

// A partial clone lacks blobs, and perhaps trees. Left alone, git fetches them one
// at a time, so each method that reads many first fetches them together.

// FetchMissingThrough names the source of the credentials with which a partial clone
// fetches the objects that it lacks. It applies to every copy of a repository from [Open].
func (r *Repo) FetchMissingThrough(online func(context.Context) (*Repo, error)) {
	if r.shared != nil {
		r.shared.online.Store(&online)
	}
}

// promisor returns the remote that a partial clone fetches from, or "" for any other repository.
func (r *Repo) promisor() string {
	if r.shared == nil {
		return ""
	}
	return r.shared.promisor
}

var mentionsPromisor = lazyregexp.New(`(?i)promisor|partialclone`)

func (r *Repo) findPromisor(ctx context.Context) (string, error) {
	// Most clones are whole, and are spared a git process.
	if config, err := os.ReadFile(filepath.Join(r.Dir, "config")); err == nil && !mentionsPromisor.Match(config) {
		return "", nil
	}
	out, err := r.Run(ctx, "config", "-z", "--get-regexp", `^(remote\..*\.promisor|extensions\.partialclone)$`)
	if err != nil && !answeredNo(err) {
		return "", err
	}
	for _, record := range splitNUL(out) {
		key, value, _ := strings.Cut(record, "\n")
		if remote, ok := strings.CutPrefix(key, "remote."); !ok {
			return value, nil
		} else if value != "false" {
			return strings.TrimSuffix(remote, ".promisor"), nil
		}
	}
	return "", nil
}

// withPromisorCredentials returns r, able to reach its promisor, since in a partial clone any command may fetch.
func (r *Repo) withPromisorCredentials(ctx context.Context) (*Repo, error) {
	if r.promisor() == "" || r.shared.online.Load() == nil {
		return r, nil
	}
	online, err := (*r.shared.online.Load())(ctx)
	if err != nil {
		return nil, err
	}
	able := r.With(online.Config...)
	able.TokenIsYoung = online.TokenIsYoung
	return able, nil
}

// fetchObjects fetches blobs, and trees with all the trees beneath them.
func (r *Repo) fetchObjects(ctx context.Context, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	// Naming commits that we have would make the remote leave out all they reach.
	repo := r.With(Setting{"fetch.negotiationAlgorithm", "noop"})
	if err := repo.runFetch(ctx, r.promisor(), ids, "--filter=blob:none"); err != nil {
		return fmt.Errorf("fetch what this partial clone lacks: %w", err)
	}
	return nil
}

// findMissing sorts the objects that ids reach, short of any commit's parents, and fetches none.
func (r *Repo) findMissing(ctx context.Context, ids []string, flags ...string) (present map[string]bool, missing []string, err error) {
	args := []string{"rev-list", "--objects", "--no-object-names", "--no-walk", "--ignore-missing", "--missing=print"}
	out, err := r.RunInput(ctx, lines(ids), slices.Concat(args, flags, []string{"--stdin"})...)
	present = map[string]bool{}
	for line := range strings.FieldsSeq(string(out)) {
		if id, lacking := strings.CutPrefix(line, "?"); lacking {
			missing = append(missing, id)
		} else {
			present[id] = true
		}
	}
	return present, missing, err
}

// needTrees makes every tree of the commits or trees present.
func (r *Repo) needTrees(ctx context.Context, treeishes ...string) error {
	if r.promisor() == "" || len(treeishes) == 0 {
		return nil
	}
	_, missing, err := r.findMissing(ctx, treeishes, "--filter=blob:none")
	if err != nil {
		return err
	}
	return r.fetchObjects(ctx, missing)
}

// needBlobs makes the blobs present.
func (r *Repo) needBlobs(ctx context.Context, ids []string) error {
	if r.promisor() == "" || len(ids) == 0 {
		return nil
	}
	present, _, err := r.findMissing(ctx, ids)
	if err != nil {
		return err
	}
	return r.fetchObjects(ctx, slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return present[id] }))
}

// needFiles makes what [Repo.ListTree] would list present.
func (r *Repo) needFiles(ctx context.Context, treeish string, paths []string) error {
	if r.promisor() == "" {
		return nil
	}
	entries, err := r.listTree(ctx, treeish, paths)
	if err != nil {
		return err
	}
	var ids []string
	for _, e := range entries {
		if e.Mode != ModeSubmodule {
			ids = append(ids, e.ID)
		}
	}
	return r.needBlobs(ctx, ids)
}

// needChanges makes both versions of each file that a span changes present.
func (r *Repo) needChanges(ctx context.Context, spans []Span) error {
	if r.promisor() == "" {
		return nil
	}
	var ends, ids []string
	for _, s := range spans {
		ends = append(ends, s.From, s.To)
	}
	if err := r.needTrees(ctx, ends...); err != nil {
		return err
	}
	out, err := r.diffSpans(ctx, spans, "--raw", "--no-commit-id")
	if err != nil {
		return err
	}
	for line := range strings.Lines(string(out)) {
		// The line is ":MODE MODE ID ID STATUS\tPATH".
		fields := strings.Fields(strings.TrimPrefix(line, ":"))
		for side, mode := range fields[:2] {
			if mode != "000000" && Mode(mode) != ModeSubmodule {
				ids = append(ids, fields[2+side])
			}
		}
	}
	return r.needBlobs(ctx, ids)
}

// needMerge makes what merging two commits compares present.
func (r *Repo) needMerge(ctx context.Context, a, b string) error {
	if r.promisor() == "" {
		return nil
	}
	bases, err := r.Run(ctx, "merge-base", "--all", "--end-of-options", a, b)
	if err != nil && !answeredNo(err) {
		return err
	}
	var spans []Span
	for base := range strings.FieldsSeq(bases) {
		spans = append(spans, Span{base, a}, Span{base, b})
	}
	return r.needChanges(ctx, spans)
}
