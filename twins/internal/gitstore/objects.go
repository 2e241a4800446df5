// Package gitstore keeps the twin's bare repositories. It holds refs and the
// commit graph in memory, so that most requests start no git process.
package gitstore

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
)

// Objects is the object store of a repository and its forks. It is safe for
// concurrent use, and holds no lock while git runs.
type Objects struct {
	ctx context.Context
	git *gitrepo.Repo

	mu      sync.Mutex
	commits map[string]*Commit // with a commit, all of its ancestors
	tips    map[string]bool    // the known commits that have no known child
}

// Commit is an immutable node of the commit graph.
type Commit struct {
	SHA, Tree, Message string
	Author, Committer  Signature
	Parents            []*Commit
	depth              int // greater than that of every parent
}

// Signature says who wrote or made a commit, and when.
type Signature struct {
	Name, Email string
	When        time.Time
}

// Commit returns a commit that was pushed or made here, or nil.
func (o *Objects) Commit(sha string) *Commit {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.commits[sha]
}

// Receive stores a pushed pack, which may be absent, and learns the commits
// that lead to tips. It fails if an object is malformed or missing.
func (o *Objects) Receive(pack []byte, tips []string) error {
	const headerSize, unpackLimit = 12, 100
	if len(pack) > headerSize {
		args := []string{"unpack-objects", "-q", "--strict"}
		count := binary.BigEndian.Uint32(pack[8:])
		if count >= unpackLimit {
			args = []string{"index-pack", "--stdin", "--fix-thin", "--strict"}
		}
		if count > 0 {
			if _, err := o.git.RunInput(o.ctx, bytes.NewReader(pack), args...); err != nil {
				return err
			}
		}
	}
	return o.learn(tips)
}

func (o *Objects) learn(tips []string) error {
	o.mu.Lock()
	revisions := slices.DeleteFunc(slices.Clone(tips), func(sha string) bool { return o.commits[sha] != nil })
	unknown := len(revisions)
	for tip := range o.tips {
		revisions = append(revisions, "^"+tip)
	}
	o.mu.Unlock()
	if unknown == 0 {
		return nil
	}
	const fieldCount = 10
	out, err := o.git.RunInput(o.ctx, strings.NewReader(strings.Join(revisions, "\n")+"\n"),
		"log", "--stdin", "-z", "--topo-order", "--reverse", "--format=%H%n%T%n%P%n%an%n%ae%n%at%n%cn%n%ce%n%ct%n%B")
	if err != nil {
		return err
	}
	for record := range strings.SplitSeq(string(out), "\x00") {
		if f := strings.SplitN(record, "\n", fieldCount); len(f) == fieldCount {
			c := &Commit{SHA: f[0], Tree: f[1], Author: signature(f[3:6]), Committer: signature(f[6:9]), Message: f[9]}
			o.add(c, strings.Fields(f[2]))
		}
	}
	return nil
}

func signature(fields []string) Signature {
	seconds, _ := strconv.ParseInt(fields[2], 10, 64) // git checked it on receipt
	return Signature{Name: fields[0], Email: fields[1], When: time.Unix(seconds, 0)}
}

// add reports whether the commit was new.
func (o *Objects) add(c *Commit, parents []string) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.commits[c.SHA] != nil {
		return false
	}
	c.Message = strings.TrimRight(c.Message, "\n")
	for _, sha := range parents {
		parent := o.commits[sha]
		c.Parents = append(c.Parents, parent)
		c.depth = max(c.depth, parent.depth+1)
		delete(o.tips, sha)
	}
	o.commits[c.SHA], o.tips[c.SHA] = c, true
	return true
}

// NewCommit writes a commit that did not exist before. If it must, it moves the
// time on: a merge group that is built twice in one second must not inherit the
// first one's statuses.
func (o *Objects) NewCommit(tree, message string, by Signature, parents ...*Commit) (*Commit, error) {
	var ids []string
	for _, parent := range parents {
		ids = append(ids, parent.SHA)
	}
	for ; ; by.When = by.When.Add(time.Second) {
		commit := gitrepo.Commit{Tree: tree, Parents: ids, Message: message + "\n", Name: by.Name, Email: by.Email, When: by.When}
		sha, err := o.git.CommitTree(o.ctx, commit)
		if err != nil {
			return nil, err
		}
		if c := (&Commit{SHA: sha, Tree: tree, Message: message, Author: by, Committer: by}); o.add(c, ids) {
			return c, nil
		}
	}
}

// ErrConflict means that two commits cannot be merged.
var ErrConflict = gitrepo.ErrConflict

// MergeTree returns the tree of merging head into base.
func (o *Objects) MergeTree(base, head *Commit) (string, error) {
	if head.Contains(base) {
		return head.Tree, nil
	}
	if !Related(base, head) {
		return "", ErrConflict
	}
	return o.git.MergeTree(o.ctx, base.SHA, head.SHA)
}

// ApplyTree returns the tree of onto after the change that leads from one
// commit to another: a cherry-pick, or backwards a revert.
func (o *Objects) ApplyTree(onto, from, to *Commit) (string, error) {
	if onto.Tree == from.Tree {
		return to.Tree, nil
	}
	// merge-tree takes no explicit base before git 2.40, so give both sides one.
	ours, ourErr := o.NewCommit(onto.Tree, "ours", from.Committer, from)
	theirs, theirErr := o.NewCommit(to.Tree, "theirs", from.Committer, from)
	if err := errors.Join(ourErr, theirErr); err != nil {
		return "", fmt.Errorf("apply %s: %w", to.SHA, err)
	}
	return o.git.MergeTree(o.ctx, ours.SHA, theirs.SHA)
}
