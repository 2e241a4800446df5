package probe

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"os"
)

// A file is a watched file.
type file struct {
	path   string
	source []byte
	// id names the file in records. It depends on the text, so that a program built from another version records nothing.
	id string
	// blocks holds the lines of each block. A block is code that runs as one, and lines may have several.
	blocks [][]int
	// alsoReached holds, by block, lines that it reaches although it says nothing about their coverage, such as a switch's cases.
	alsoReached map[int][]int
	// starts holds where each block of a script begins, as a span counts. V8 has no fixed blocks, so each token is one.
	starts []int
	// statements are those of a script that have to be seen to begin.
	statements []statement
	// confirmed is true for a script that was given to [Probe.Confirm], even with no statement.
	confirmed bool
	// unfit is true if the file was left alone, as one that does not parse is.
	unfit bool
	// compiled is true if the file usually runs as other text, under another name.
	compiled bool
	evidence
}

// evidence is what has been collected about a file.
type evidence struct {
	loaded bool
	// obscured is true if the file may have run in a form that could not be measured.
	obscured bool
	// ran says whether each block ran, by its index. It lacks those that are not known to be executable.
	ran map[int]bool
	// reached holds the lines for the next trace.
	reached map[Test]map[int]bool
}

func newFile(path string, source []byte) *file {
	sum := sha256.Sum256(append([]byte(path+"\x00"), source...))
	none := evidence{ran: map[int]bool{}, reached: map[Test]map[int]bool{}}
	return &file{path: path, source: source, id: hex.EncodeToString(sum[:8]), evidence: none}
}

func (e evidence) clone() evidence {
	e.ran, e.reached = maps.Clone(e.ran), maps.Clone(e.reached)
	for test, lines := range e.reached {
		e.reached[test] = maps.Clone(lines)
	}
	return e
}

func (e evidence) note(block int, ran bool) { e.ran[block] = e.ran[block] || ran }

func (f *file) lines() map[int]bool {
	lines := map[int]bool{}
	for block, blockLines := range f.blocks {
		ran, executable := f.ran[block]
		if !executable {
			continue
		}
		for _, line := range blockLines {
			othersRan, listed := lines[line]
			lines[line] = ran && (othersRan || !listed)
		}
	}
	return lines
}

// Go and Python programs map a file of flags into memory, so a record costs one store and survives any end of the
// program. The first byte is set when the watched file loads, and byte n+1 each time that block n begins.
func (f *file) flagsName() string { return f.id + ".flags" }

// takeSharedFlags takes the flags of the programs that no test has started.
func (f *file) takeSharedFlags(dir *folder) {
	if file, err := openRegular(dir.root, f.flagsName(), os.O_RDWR); err == nil {
		f.takeFlags(file, Test{})
		_ = file.Close()
	}
}

// takeFlags notes the flags that are set, and clears them. The file keeps its size, since a running program has it mapped.
func (f *file) takeFlags(file *os.File, test Test) {
	flags := make([]byte, len(f.blocks)+1)
	n, _ := file.ReadAt(flags, 0)
	for at := 0; at < n; at++ {
		if flags[at] == 0 {
			continue
		}
		// Only flags that were read as set are cleared, or one that is set meanwhile would be lost.
		end := n
		if length := bytes.IndexByte(flags[at:n], 0); length >= 0 {
			end = at + length
		}
		_, _ = file.WriteAt(make([]byte, end-at), int64(at))
		for ; at < end; at++ {
			f.noteFlag(at, test)
		}
	}
}

func (f *file) noteFlag(flag int, test Test) {
	if f.loaded = true; flag == 0 {
		f.reach(test)
		return
	}
	f.note(flag-1, true)
	f.reach(test, flag-1)
}
