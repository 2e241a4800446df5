package diff

import (
	"strconv"
	"strings"
)

// maxPieceHashes bounds the hashes of a shortened value. The pieces of a longer one share them.
const maxPieceHashes = 1024

// shortened returns a value that is longer than limit as its start, and then hashes of all its pieces. There are many, so that noise
// in one piece leaves the rest to be compared.
func (e *Exchange) shortened(value string, limit int) string {
	if len(value) <= limit {
		return value
	}
	if e.Hide != nil {
		value = e.Hide(value) // half a secret would not be recognised later
	}
	value = e.withoutHost(value)
	var hashes []uint64
	for piece, rest := 0, value; rest != ""; piece++ {
		end := strings.IndexAny(rest, "\n ,;&<>\"") + 1
		if end == 0 {
			end = len(rest)
		}
		if piece < maxPieceHashes {
			hashes = append(hashes, 0)
		}
		shared := &hashes[piece%maxPieceHashes]
		*shared, rest = mix(*shared^stableHash([]byte(rest[:end]))), rest[end:]
	}
	short := []byte(value[:min(len(value), limit)] + " …")
	for _, h := range hashes {
		short = strconv.AppendUint(append(short, ' '), h>>32, 36)
	}
	return string(short)
}
