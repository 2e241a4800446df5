package filetree

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"slices"
	"strings"
)

// Type is the type of a git object, numbered as in a pack.
type Type byte

// The types of object that a ledger is made of.
const (
	TypeCommit Type = 1
	TypeTree   Type = 2
	TypeBlob   Type = 3
)

var typeNames = [...]string{TypeCommit: "commit", TypeTree: "tree", TypeBlob: "blob"}

// Object is a git object in memory.
type Object struct {
	Type Type
	Data []byte
}

// child is one entry of a folder.
type child struct {
	name, id string
	folder   bool
}

const (
	folderMode = "40000"
	fileMode   = "100644"
)

func parseFolder(data []byte, hash Hash) ([]child, error) {
	idSize := hash.New().Size()
	var children []child
	for len(data) > 0 {
		head, rest, _ := bytes.Cut(data, []byte{0})
		mode, name, _ := strings.Cut(string(head), " ")
		if len(rest) < idSize {
			return nil, errors.New("malformed git tree")
		}
		children = append(children, child{name, hex.EncodeToString(rest[:idSize]), mode == folderMode})
		data = rest[idSize:]
	}
	return children, nil
}

func encodeFolder(children []child) Object {
	// Git sorts a folder as if its name ended in a slash.
	key := func(c child) string {
		if c.folder {
			return c.name + "/"
		}
		return c.name
	}
	slices.SortFunc(children, func(a, b child) int { return strings.Compare(key(a), key(b)) })
	var data []byte
	for _, c := range children {
		mode := fileMode
		if c.folder {
			mode = folderMode
		}
		data = append(data, mode+" "+c.name+"\x00"...)
		data, _ = hex.AppendDecode(data, []byte(c.id)) // ids come from hex.EncodeToString
	}
	return Object{TypeTree, data}
}

func join(dir, name string) string {
	if dir == "" {
		return name
	}
	return dir + "/" + name
}

func split(path string) (dir, name string) {
	i := strings.LastIndexByte(path, '/')
	return path[:max(i, 0)], path[i+1:]
}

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
