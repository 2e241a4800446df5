package gitrepo

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// Mode is the kind of a tree entry, spelled as git spells it.
type Mode string

// The kinds of entry that a recursive listing holds.
const (
	ModeFile       Mode = "100644"
	ModeExecutable Mode = "100755"
	ModeSymlink    Mode = "120000"
	ModeSubmodule  Mode = "160000"
)

// Entry is one file of a tree.
type Entry struct {
	Path string
	Mode Mode
	ID   string
	Size int64
}

// ListTree lists the files of a commit or tree, or only those at or under paths.
func (r *Repo) ListTree(ctx context.Context, treeish string, paths ...string) ([]Entry, error) {
	if err := r.needFiles(ctx, treeish, paths); err != nil {
		return nil, err
	}
	return r.listTree(ctx, treeish, paths, "--long")
}

// ListFolders lists the paths of all the folders of a commit or tree, submodules among them.
func (r *Repo) ListFolders(ctx context.Context, treeish string) (paths []string, _ error) {
	entries, err := r.listTree(ctx, treeish, nil, "-d")
	for _, e := range entries {
		paths = append(paths, e.Path)
	}
	return paths, err
}

// listTree gives sizes only with --long, for which git opens every object.
func (r *Repo) listTree(ctx context.Context, treeish string, paths []string, flags ...string) ([]Entry, error) {
	if err := r.needTrees(ctx, treeish); err != nil {
		return nil, err
	}
	args := slices.Concat([]string{"ls-tree", "-r", "-z", "--full-tree"}, flags, []string{"--end-of-options", treeish}, paths)
	out, err := r.Run(ctx, args...)
	if err != nil {
		return nil, err
	}
	var entries []Entry
	for _, line := range splitNUL(out) {
		meta, path, _ := strings.Cut(line, "\t")
		fields := strings.Fields(meta)
		if len(fields) < 3 {
			return nil, fmt.Errorf("git ls-tree: unexpected line %q", line)
		}
		entry := Entry{Path: path, Mode: Mode(fields[0]), ID: fields[2]}
		if len(fields) > 3 {
			entry.Size, _ = strconv.ParseInt(fields[3], 10, 64) // a submodule has "-"
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

// ReadBlobs returns the contents of the objects, in order.
func (r *Repo) ReadBlobs(ctx context.Context, ids []string) ([][]byte, error) {
	contents := make([][]byte, len(ids))
	err := r.streamObjects(ctx, ids, func(i int, content *io.LimitedReader) (err error) {
		contents[i], err = io.ReadAll(content)
		return err
	})
	return contents, err
}

// streamObjects hands each object's content to visit, through one git process.
func (r *Repo) streamObjects(ctx context.Context, ids []string, visit func(i int, content *io.LimitedReader) error) error {
	if len(ids) == 0 {
		return nil
	}
	if err := r.needBlobs(ctx, ids); err != nil {
		return err
	}
	var stderr bytes.Buffer
	cmd := r.Command(ctx, "cat-file", "--batch", "--buffer")
	cmd.Stdin, cmd.Stderr = lines(ids), &stderr
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return commandError(ctx, "cat-file", err, "")
	}
	readErr := readBatch(bufio.NewReaderSize(stdout, 1<<16), ids, visit)
	_ = stdout.Close() // ends a git that we stopped reading
	waitErr := commandError(ctx, "cat-file", cmd.Wait(), stderr.String())
	if readErr != nil && stderr.Len() == 0 && ctx.Err() == nil {
		return readErr
	}
	return cmp.Or(waitErr, readErr)
}

func readBatch(out *bufio.Reader, ids []string, visit func(int, *io.LimitedReader) error) error {
	for i, id := range ids {
		header, err := out.ReadString('\n')
		if err != nil {
			return fmt.Errorf("git cat-file: read %s: %w", id, err)
		}
		fields := strings.Fields(header)
		if len(fields) != 3 {
			return fmt.Errorf("git cat-file: object %s is missing", id)
		}
		size, err := strconv.ParseInt(fields[2], 10, 64)
		if err != nil {
			return fmt.Errorf("git cat-file: size of %s: %w", id, err)
		}
		content := &io.LimitedReader{R: out, N: size}
		if err := visit(i, content); err != nil {
			return err
		}
		if _, err := out.Discard(int(content.N) + 1); err != nil {
			return fmt.Errorf("git cat-file: read %s: %w", id, err)
		}
	}
	return nil
}
