// Package scripts finds the shell scripts that command lines run, and those that these run in turn.
//
// Nothing is executed. Each branch of a script is followed, with the variables and the working
// folder that it would have, and whatever only a real run could tell stands for any text.
package scripts

import (
	"maps"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Command is a shell line.
type Command struct {
	Line string
	// Args are added to Line, one word each.
	Args []string
	// Dir is where it runs, from the repository's root.
	Dir string
	Env map[string]string
}

// File is a file or a link in a Tree.
type File struct {
	Link, Executable bool
	Size             int64
}

// Tree is one commit's files.
type Tree interface {
	// List returns the files at or below a name in the root, or all for ".", by path.
	List(top string) (map[string]File, error)
	// Read returns a listed file's content, or a link's target.
	Read(path string) ([]byte, error)
}

// finder holds what is learnt as the commands are followed.
type finder struct {
	files files
	// found holds globs.
	found     map[string]bool
	functions map[string]*syntax.Stmt
	// tested holds the paths that a script has asked about, and so does not count on.
	tested map[string]bool
	// mayHaveBuilt is true once a program has run that could write another.
	mayHaveBuilt bool
	// guessing is true within words that only look like a command.
	guessing bool
	// printed is the output of the latest command.
	printed string

	// active and visited hold scripts and functions.
	active, visited map[string]bool
	steps, nesting  int
}

// Find returns globs for the scripts, in order, given the commands in the order in which they run.
// They cover links to a script, and scripts that are named but absent. The tree is asked only about
// words that could name a script.
func Find(tree Tree, commands ...Command) ([]string, error) {
	f := &finder{
		files: files{tree: tree, listed: map[string]map[string]File{}, read: map[string]string{}},
		found: map[string]bool{}, tested: map[string]bool{}, active: map[string]bool{}, visited: map[string]bool{},
	}
	for _, c := range commands {
		s := newScope(path.Join(root, c.Dir))
		for name, value := range c.Env {
			s.set(name, value)
		}
		line := strings.TrimSpace(c.Line)
		s.setArgs(c.Args)
		if len(c.Args) > 0 {
			line += ` "$@"`
		}
		f.functions = map[string]*syntax.Stmt{}
		f.text(line, s)
	}
	return slices.Sorted(maps.Keys(f.found)), f.files.err
}
