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
	// starts holds where each block of a script begins, as a span counts. V8 has no fixed blocks, so each token is one.
	starts []int
	// statements are those of a script that have to be seen to begin.
	statements []statement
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
}

func newFile(path string, source []byte) *file {
	sum := sha256.Sum256(append([]byte(path+"\x00"), source...))
	return &file{path: path, source: source, id: hex.EncodeToString(sum[:8]), evidence: evidence{ran: map[int]bool{}}}
}

func (e evidence) clone() evidence {
	e.ran = maps.Clone(e.ran)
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

// takeFlags notes the flags that are set, and clears them. The file keeps its size, since a running program has it mapped.
func (f *file) takeFlags(dir *folder) {
	file, err := openRegular(dir.root, f.flagsName(), os.O_RDWR)
	if err != nil {
		return
	}
	defer file.Close()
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
		for at = max(at, 1); at < end; at++ {
			f.note(at-1, true)
		}
		f.loaded = true
	}
}
