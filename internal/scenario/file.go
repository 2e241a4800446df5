// Package scenario finds a service's scenario files in a listing and gives
// each an id and a digest. Start at Find. No error from this package names a
// sealed file, because errors are shown to the author.
package scenario

import (
	"bytes"
	"crypto/sha256"
	"fmt"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
)

// Limits on what a service may hold.
const (
	MaxFileSize  = 1 << 20
	MaxScenarios = 20_000

	// maxSealedSize leaves room for age's header and armor around MaxFileSize.
	maxSealedSize = 2 * MaxFileSize
)

// File is a scenario or a helper.
type File struct {
	// ID is "orders/refund" for a scenario and "lib.name" for a helper.
	ID string `json:"id"`
	// Path is the file's path in the repository, with forward slashes.
	Path string `json:"path"`
	// Source is Lua text with no byte-order mark and LF line ends or, in the
	// sealed parts of a Set, the bytes as committed.
	Source []byte `json:"source"`
	// Digest is Digest(Source).
	Digest string `json:"digest"`
	// Unbuilt is set by an eval on a scenario that awaits a feature, once it has failed on a fresh baseline.
	Unbuilt bool `json:"unbuilt,omitempty"`
}

// NewFile returns the file that holds the given Lua text.
func NewFile(id, path string, text []byte) File {
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	return File{ID: id, Path: path, Source: text, Digest: Digest(text)}
}

// Opened returns the sealed file f with its decrypted text in place.
func (f File) Opened(plain []byte) (File, error) {
	if len(plain) > MaxFileSize {
		return File{}, TooLarge(aSealedFile)
	}
	return NewFile(f.ID, f.Path, plain), nil
}

// Digest returns "sha256:" and the hash of content in hex.
func Digest(content []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(content)) }

// Set is one service's files, each part sorted by id.
type Set struct {
	Visible []File
	Helpers []File
	// Holdouts and SealedHelpers are still encrypted.
	Holdouts      []File
	SealedHelpers []File
}

// Hash changes when any scenario or helper is added, removed, renamed, edited
// or sealed again. It can be computed without a key.
func (s *Set) Hash() string {
	var listing []byte
	for part, files := range [][]File{s.Visible, s.Helpers, s.Holdouts, s.SealedHelpers} {
		for _, f := range files {
			listing = fmt.Appendf(listing, "%d %s\x00%s\n", part, f.ID, f.Digest)
		}
	}
	return Digest(listing)
}

// TooLarge is the error for a file of more than MaxFileSize bytes.
func TooLarge(name string) error {
	return hint.With(fmt.Errorf("%s is larger than 1 MiB", name), "split it, or build large request bodies in Lua")
}
