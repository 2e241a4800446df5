// Package profile says which lines of a side's files have run, and reads that from coverage reports.
package profile

// Profile describes files, by their paths in the tree. Nothing is known of one that it lacks.
type Profile map[string]File

// File is what ran of one file.
type File struct {
	// Loaded is true if its module, or for Go its package, was part of a program that ran.
	Loaded bool
	// Lines says of each executable line whether all its blocks ran. A tool may list only
	// the first line of a statement, and none of a file that never loaded.
	Lines map[int]bool
}

// Add takes in what other runs have shown. A line has run if any of them ran it.
func (p Profile) Add(other Profile) {
	for path, theirs := range other {
		mine := p[path]
		if mine.Lines == nil {
			mine.Lines = make(map[int]bool, len(theirs.Lines))
		}
		for line, ran := range theirs.Lines {
			mine.Lines[line] = mine.Lines[line] || ran
		}
		mine.Loaded = mine.Loaded || theirs.Loaded
		p[path] = mine
	}
}
