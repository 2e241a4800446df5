// Package signed writes and reads the ledger's commits: ordinary git commits with
// an SSH signature, whose trailers say where in which ledger they belong. The
// signature covers the tree, the parents and the trailers, so a commit is valid
// in one place only.
package signed

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sigil-ci/sigil-ci/ledger/internal/filetree"
)

const identity = "sigil-ci <ledger@sigil-ci.invalid>"

// Commit is one commit on the ledger's branch. Keys are spelled as by [Line].
type Commit struct {
	ID      string
	Tree    string
	Parents []string
	// Signer is the key whose valid signature the commit has, trusted or not.
	Signer string
	// Flaw says why this is no ledger commit, as in "is not signed", or is nil.
	Flaw error

	Format int64
	// Ledger is a random name that the first commit gives the ledger.
	Ledger string
	// Repository is GitHub's id of the repository that the ledger is bound to, or 0 before it is.
	Repository int64
	// Sequence counts commits from 1, and Entries the entries in Tree.
	Sequence, Entries int64
	// Retired lists the keys that may sign no later commit.
	Retired []string
	// Successor is the key that this commit's signer hands over to.
	Successor string
	// Vouches lists keys that are trusted for the commits before this one.
	Vouches []string
	// Skips names commits that a repair left out.
	Skips []string
}

// Origin stands for the ledger before its first commit. Its tree, in SHA-1, sets the format of all that follow.
func Origin() Commit { return Commit{Tree: filetree.SHA1.Empty()} }

// hashOf returns the object format of a raw commit, whose first line names its tree.
func hashOf(raw []byte) filetree.Hash {
	first, _, _ := bytes.Cut(raw, []byte("\n"))
	return filetree.HashOf(strings.TrimPrefix(string(first), "tree "))
}

// Next returns the unsigned commit that follows c and changes nothing.
func (c Commit) Next(format int64) Commit {
	next := Commit{
		Tree: c.Tree, Format: format, Ledger: c.Ledger, Repository: c.Repository,
		Sequence: c.Sequence + 1, Entries: c.Entries, Retired: slices.Clone(c.Retired),
	}
	if c.ID == "" {
		next.Ledger = rand.Text()
	} else {
		next.Parents = []string{c.ID}
	}
	return next
}

// Previous returns the id of the commit that c builds on, or "" for the first.
func (c Commit) Previous() string {
	if c.Sequence == 1 || len(c.Parents) == 0 {
		return ""
	}
	return c.Parents[0]
}

// Follows checks all that two commits say about each other, apart from their trees.
func (c Commit) Follows(previous Commit) error {
	switch {
	case previous.Flaw != nil:
		return fmt.Errorf("builds on %s, which %w", previous.ID, previous.Flaw)
	case c.Sequence != previous.Sequence+1:
		return fmt.Errorf("has the sequence number %d after %d", c.Sequence, previous.Sequence)
	case previous.ID != "" && c.Ledger != previous.Ledger:
		return errors.New("belongs to another ledger than its parent")
	case c.Format < previous.Format:
		return errors.New("is in an older format than its parent")
	}
	return c.Respects(previous)
}

// Respects checks that c honours the binding and the handovers that an earlier commit knows of.
func (c Commit) Respects(earlier Commit) error {
	if earlier.Repository != 0 && c.Repository != earlier.Repository {
		return fmt.Errorf("does not keep the ledger's binding to repository %d", earlier.Repository)
	}
	if slices.Contains(earlier.Retired, c.Signer) {
		return fmt.Errorf("is signed by a key that was retired (%s)", c.Signer)
	}
	for _, key := range earlier.Retired {
		if !slices.Contains(c.Retired, key) {
			return fmt.Errorf("forgets that a key was retired (%s)", key)
		}
	}
	return nil
}

// Sign returns c as a git object.
func (c Commit) Sign(key ed25519.PrivateKey, subject string, when time.Time) (filetree.Object, error) {
	text := "tree " + c.Tree + "\n"
	add := func(prefix string, values ...string) {
		for _, value := range values {
			if value != "" {
				text += prefix + " " + value + "\n"
			}
		}
	}
	add("parent", c.Parents...)
	text += fmt.Sprintf("author %[1]s %[2]d +0000\ncommitter %[1]s %[2]d +0000\n\n%[3]s\n\n", identity, max(when.Unix(), 0), subject)
	add("Sigil-Format:", strconv.FormatInt(c.Format, 10))
	add("Sigil-Ledger:", c.Ledger)
	if c.Repository != 0 {
		add("Sigil-Repository:", strconv.FormatInt(c.Repository, 10))
	}
	add("Sigil-Sequence:", strconv.FormatInt(c.Sequence, 10))
	add("Sigil-Entries:", strconv.FormatInt(c.Entries, 10))
	// Without it, two writers with equal batches would make one commit, and both believe it theirs.
	add("Sigil-Nonce:", rand.Text()[:13])
	add("Sigil-Retired:", c.Retired...)
	add("Sigil-Successor:", c.Successor)
	add("Sigil-Vouches:", c.Vouches...)
	add("Sigil-Skips:", c.Skips...)
	raw, err := sign([]byte(text), key)
	return filetree.Object{Type: filetree.TypeCommit, Data: raw}, err
}

// Parse reads any git commit. What is wrong with it is in its Flaw.
func Parse(raw []byte) Commit {
	headers, message, _ := strings.Cut(string(raw), "\n\n")
	c := Commit{
		ID:      hashOf(raw).ID(filetree.Object{Type: filetree.TypeCommit, Data: raw}),
		Tree:    only(headers, "tree"),
		Parents: values(strings.SplitN(headers, "\nauthor ", 2)[0], "parent"),
	}
	if c.Signer, c.Flaw = signerOf(raw); c.Flaw != nil {
		return c
	}
	c.Format, c.Ledger = number(message, "Sigil-Format:"), only(message, "Sigil-Ledger:")
	c.Sequence, c.Entries = number(message, "Sigil-Sequence:"), number(message, "Sigil-Entries:")
	c.Retired, c.Successor = values(message, "Sigil-Retired:"), only(message, "Sigil-Successor:")
	c.Vouches, c.Skips = values(message, "Sigil-Vouches:"), values(message, "Sigil-Skips:")
	if len(values(message, "Sigil-Repository:")) > 0 {
		c.Repository = number(message, "Sigil-Repository:")
	}
	lineal := int(min(c.Sequence-1, 1))
	switch {
	case c.Format < 1 || c.Ledger == "" || c.Sequence < 1 || c.Entries < 0 || c.Repository < 0:
		c.Flaw = errors.New("lacks the trailers of a ledger commit")
	case len(c.Parents) < lineal:
		c.Flaw = fmt.Errorf("has the sequence number %d and no parent", c.Sequence)
	case len(c.Parents) > lineal && len(c.Skips) == 0:
		c.Flaw = errors.New("is a merge and not a repair")
	}
	return c
}

func values(text, prefix string) []string {
	var found []string
	for line := range strings.SplitSeq(text, "\n") {
		if value, ok := strings.CutPrefix(line, prefix+" "); ok {
			found = append(found, value)
		}
	}
	return found
}

func only(text, prefix string) string {
	if found := values(text, prefix); len(found) == 1 {
		return found[0]
	}
	return ""
}

// number returns -1 for a value that is missing, repeated or oddly spelled.
func number(text, prefix string) int64 {
	value := only(text, prefix)
	n, err := strconv.ParseInt(value, 10, 64)
	if err != nil || strconv.FormatInt(n, 10) != value {
		return -1
	}
	return n
}
