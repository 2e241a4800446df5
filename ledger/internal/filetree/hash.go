package filetree

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
)

// Hash is a repository's object format, as git spells it.
type Hash string

// The formats that git has.
const (
	SHA1   Hash = "sha1"
	SHA256 Hash = "sha256"
)

// HashOf returns the format that an id is in.
func HashOf(id string) Hash {
	if len(id) == hex.EncodedLen(sha256.Size) {
		return SHA256
	}
	return SHA1
}

// New starts a sum.
func (h Hash) New() hash.Hash {
	if h == SHA256 {
		return sha256.New()
	}
	return sha1.New()
}

// ID returns the name that git gives an object.
func (h Hash) ID(o Object) string {
	sum := h.New()
	_, _ = fmt.Fprintf(sum, "%s %d\x00", typeNames[o.Type], len(o.Data))
	_, _ = sum.Write(o.Data)
	return hex.EncodeToString(sum.Sum(nil))
}

var emptyTrees = map[Hash]string{SHA1: SHA1.ID(Object{Type: TypeTree}), SHA256: SHA256.ID(Object{Type: TypeTree})}

// Empty returns the id of the tree that holds nothing.
func (h Hash) Empty() string { return emptyTrees[h] }
