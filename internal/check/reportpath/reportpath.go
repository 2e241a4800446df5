// Package reportpath finds the file that a tool's report names, however it spells the path.
package reportpath

// Tree is the paths of a side's files.
type Tree struct{}

// NewTree takes the paths that git has.
func NewTree(paths []string) *Tree { return &Tree{} }

// Find returns the one file that a name can mean. near are folders that it may be relative to, the likeliest first.
func (t *Tree) Find(name string, near ...string) (path string, found bool) { return "", false }
