package profile

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/check/reportfile"
	"github.com/sigil-ci/sigil-ci/internal/check/reportpath"
)

// maxLines bounds the work for a Go profile, where a few bytes can name any number of lines.
const maxLines = 10_000_000

// block is some code that runs as one. In the formats that know only lines, it is a line. A report may have millions.
type block struct{ line, column, endLine, endColumn int32 }

func wholeLine(number int) block { return block{line: int32(number), endLine: int32(number)} }

// blocks says which of a file's blocks ran.
type blocks map[block]bool

// report is one file's content, under the names that it uses.
type report struct {
	files map[string]blocks
	// begun has the files of which a line ran in part.
	begun map[string]bool
	// sources are the folders that Cobertura's names are relative to.
	sources []string
}

func (r *report) file(name string) blocks {
	if r.files[name] == nil {
		r.files[name] = blocks{}
	}
	return r.files[name]
}

func (b blocks) add(which block, ran bool) { b[which] = b[which] || ran }

// lines says of each line whether all its blocks ran.
func (b blocks) lines() map[int]bool {
	lines := make(map[int]bool, len(b))
	for which, ran := range b {
		for line := int(which.line); line <= int(which.endLine); line++ {
			others, shared := lines[line]
			lines[line] = ran && (others || !shared)
		}
	}
	return lines
}

// Read reads LCOV, Cobertura, JaCoCo and Go profiles, by their paths in the tree. The format is told from the content.
//
// A block has run if any record says so, and a line if all its blocks have. A branch that was not taken does not count against its line.
// Files that are not in the tree are left out.
func Read(reports map[string][]byte, tree *reportpath.Tree) (Profile, error) {
	merged, begun := map[string]blocks{}, map[string]bool{}
	err := reportfile.Each(reports, func(name string, text []byte) error {
		r, paths, err := readOne(text, tree, reportpath.Around(name))
		for named, path := range paths {
			if into, known := merged[path]; known {
				for b, ran := range r.files[named] {
					into.add(b, ran)
				}
			} else {
				merged[path] = r.files[named]
			}
			begun[path] = begun[path] || r.begun[named]
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	profile, left := make(Profile, len(merged)), maxLines
	for path, file := range merged {
		loaded := begun[path]
		for b, ran := range file {
			if left -= int(b.endLine-b.line) + 1; left < 0 {
				return nil, hint.With(fmt.Errorf("the coverage reports describe more than %d lines", maxLines), "measure fewer packages")
			}
			loaded = loaded || ran
		}
		profile[path] = File{Loaded: loaded, Lines: file.lines()}
		delete(merged, path) // so that its blocks can be freed
	}
	return profile, nil
}

// readOne returns a report, and the path in the tree of each of its names that has one.
func readOne(text []byte, tree *reportpath.Tree, near []string) (r report, paths map[string]string, err error) {
	r = report{files: map[string]blocks{}, begun: map[string]bool{}}
	format := reportfile.FormatOf(text)
	switch format {
	case reportfile.LCOV:
		err = r.readLCOV(text)
	case reportfile.GoProfile:
		err = r.readGo(text)
	case reportfile.Cobertura:
		err = r.readCobertura(text)
	case reportfile.JaCoCo:
		err = r.readJaCoCo(text)
	default:
		err = hint.With(fmt.Errorf("it is not a coverage report that the gate reads: it looks like %s", format),
			"have the tool write LCOV, Cobertura XML, JaCoCo XML or a Go profile, and name only that in the check's coverage key")
	}
	if err != nil {
		return r, nil, err
	}
	if len(r.files) == 0 {
		return r, nil, hint.With(errors.New("it describes no file"),
			"check that the tests ran, and that the tool measures the project's code")
	}
	names := slices.Sorted(maps.Keys(r.files))
	if format == reportfile.JaCoCo {
		paths = findJava(tree, names, near)
	} else {
		paths = tree.FindUnder(r.sources, names, near...)
	}
	if len(paths) == 0 {
		err = hint.With(fmt.Errorf("none of its files is in the repository, or could be told from another; one is %.200q", names[0]),
			"have the tool measure the committed sources, not a built or installed copy, and write paths from the repository's root")
	}
	return r, paths, err
}
