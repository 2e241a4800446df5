package ledger

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sigil-ci/sigil-ci/ledger/internal/filetree"
	"github.com/sigil-ci/sigil-ci/ledger/internal/signed"
)

func treeOf(c signed.Commit, source filetree.Source) filetree.Tree {
	return filetree.Tree{Source: source, Root: c.Tree}
}

// addition is what one commit adds to the record.
type addition struct {
	// records are in order within each service.
	records []record
	// reports holds contents by path.
	reports map[string][]byte
}

// appendBatch checks a batch, dates it, and returns the tree with it appended.
func appendBatch(ctx context.Context, tree filetree.Tree, batch Batch, now time.Time) (filetree.Tree, error) {
	reports := map[string][]byte{}
	for _, r := range batch.Reports {
		if err := cmp.Or(checkService(r.Service), checkEvalID(r.EvalID)); err != nil {
			return filetree.Tree{}, fmt.Errorf("invalid report: %w", err)
		}
		for ext, content := range map[string][]byte{markdownExt: r.Markdown, resultExt: r.Result, sealedExt: r.Sealed} {
			path := evalPath(r.Service, r.EvalID, ext)
			if len(content) > maxReportSize {
				return filetree.Tree{}, fmt.Errorf("the report %s has %d bytes, and the limit is %d", path, len(content), maxReportSize)
			}
			if err := writeOnce(reports, path, bytes.Clone(content)); err != nil {
				return filetree.Tree{}, err
			}
		}
	}
	entries := slices.Clone(batch.Entries)
	for i := range entries {
		entries[i].Time = now.UTC()
	}
	return appendDated(ctx, tree, entries, reports)
}

func writeOnce(files map[string][]byte, path string, content []byte) error {
	if len(content) == 0 {
		return nil
	}
	if old := files[path]; old != nil && !bytes.Equal(old, content) {
		return fmt.Errorf("the report %s is already written, and cannot change", path)
	}
	files[path] = content
	return nil
}

// appendDated gives dated entries the sequence numbers that come next, and returns the tree with them and the reports.
func appendDated(ctx context.Context, tree filetree.Tree, entries []Entry, reports map[string][]byte) (filetree.Tree, error) {
	var paths []string
	for _, e := range entries {
		paths = append(paths, seqPath(e.Service))
	}
	part, err := tree.Walk(ctx, filetree.Paths(paths...))
	if err != nil {
		return filetree.Tree{}, err
	}
	records := make([]record, len(entries))
	for i, e := range entries {
		e.Version = FormatVersion
		if e.Seq, err = nextSeq(part.Files, e.Service); err != nil {
			return filetree.Tree{}, err
		}
		if records[i], err = newRecord(e); err != nil {
			return filetree.Tree{}, err
		}
	}
	return addition{records, reports}.applyTo(ctx, tree)
}

// nextSeq advances a service's counter in files.
func nextSeq(files map[string][]byte, service string) (int64, error) {
	path := seqPath(service)
	last, err := strconv.ParseInt(cmp.Or(strings.TrimSpace(string(files[path])), "0"), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%w: %s holds no number", ErrUntrusted, path)
	}
	files[path] = fmt.Appendf(nil, "%d\n", last+1)
	return last + 1, nil
}

// applyTo returns the tree with the addition in its logs, reports and indexes.
// Writing and verifying both go through it, so it defines the stored format.
func (a addition) applyTo(ctx context.Context, tree filetree.Tree) (filetree.Tree, error) {
	paths := slices.Collect(maps.Keys(a.reports))
	for _, r := range a.records {
		paths = append(paths, pathsOf(r.Entry)...)
	}
	part, err := tree.Walk(ctx, filetree.Paths(paths...))
	if err != nil {
		return filetree.Tree{}, err
	}
	d := draft{files: part.Files, pulls: map[string]pullChange{}}
	for path, content := range a.reports {
		if err := writeOnce(d.files, path, content); err != nil {
			return filetree.Tree{}, err
		}
	}
	for _, r := range a.records {
		if err := d.add(r); err != nil {
			return filetree.Tree{}, err
		}
	}
	if err := d.moveEndings(ctx, tree); err != nil {
		return filetree.Tree{}, err
	}
	return tree.Edit(ctx, d.files)
}
