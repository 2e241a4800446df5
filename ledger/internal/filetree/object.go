package filetree

import (
	"bytes"
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Empty is the id of the tree that holds nothing.
const Empty = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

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

// ID returns the name that git gives the object.
func (o Object) ID() string {
	hash := sha1.New()
	_, _ = fmt.Fprintf(hash, "%s %d\x00", typeNames[o.Type], len(o.Data))
	_, _ = hash.Write(o.Data)
	return hex.EncodeToString(hash.Sum(nil))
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

func parseFolder(data []byte) ([]child, error) {
	var children []child
	for len(data) > 0 {
		head, rest, _ := bytes.Cut(data, []byte{0})
		mode, name, _ := strings.Cut(string(head), " ")
		if len(rest) < sha1.Size {
			return nil, errors.New("malformed git tree")
		}
		children = append(children, child{name, hex.EncodeToString(rest[:sha1.Size]), mode == folderMode})
		data = rest[sha1.Size:]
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
