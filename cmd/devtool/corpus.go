package main

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"
)

const corpusBranch = "refs/heads/fuzz-corpus"

// corpus is the module's folder in Go's fuzz cache. Git works on it through an index of its own.
type corpus struct {
	tree
	remote string
	// tip is the branch's commit, or "" if there is no branch yet.
	tip string
}

func corpusCommand() *cobra.Command {
	var remote string
	command := func(use, short string, run func(corpus) error) *cobra.Command {
		return leaf(use, short, func(t tree) error { return withCorpus(t, remote, run) })
	}
	cmd := group("corpus", "Share inputs through the branch fuzz-corpus",
		command("pull", "Add the branch's inputs to Go's cache", corpus.pull),
		command("push", "Add the inputs in Go's cache to the branch", corpus.push))
	cmd.PersistentFlags().StringVar(&remote, "remote", "origin", "where the branch is")
	return cmd
}

func withCorpus(t tree, remote string, use func(corpus) error) error {
	var cache, module, gitDir, listed string
	for into, line := range map[*string][]string{
		&cache: {"go", "env", "GOCACHE"}, &module: {"go", "list", "-m"},
		&gitDir: {"git", "rev-parse", "--absolute-git-dir"}, &listed: {"git", "ls-remote", remote, corpusBranch},
	} {
		var err error
		if *into, err = t.output(line[0], line[1:]...); err != nil {
			return err
		}
	}
	inputs, err := t.folder(filepath.Join(cache, "fuzz", module))
	if err != nil {
		return err
	}
	index := filepath.Join(t.scratch, "index")
	c := corpus{tree: t.with("GIT_DIR="+gitDir, "GIT_WORK_TREE="+inputs, "GIT_INDEX_FILE="+index), remote: remote}
	if _, none := fmt.Sscan(listed, &c.tip); none == nil {
		if err := t.run("git", "fetch", "--quiet", "--no-write-fetch-head", remote, c.tip); err != nil {
			return err
		}
		if err := c.run("git", "read-tree", c.tip); err != nil {
			return err
		}
	}
	return use(c)
}

func (c corpus) pull() error { return c.run("git", "checkout-index", "--all", "--force") }

func (c corpus) push() error {
	if err := c.run("git", "add", "--force", "--ignore-removal", ":/"); err != nil {
		return err
	}
	files, err := c.output("git", "write-tree")
	if before, _ := c.output("git", "rev-parse", "--verify", c.tip+"^{tree}"); err != nil || before == files {
		return err
	}
	args := []string{"-c", "user.name=devtool", "-c", "user.email=devtool@sigil-ci.invalid", "commit-tree", "-m", "Add fuzz inputs", files}
	if c.tip != "" {
		args = append(args, "-p", c.tip)
	}
	commit, err := c.output("git", args...)
	if err != nil {
		return err
	}
	return c.run("git", "push", "--quiet", c.remote, commit+":"+corpusBranch)
}
