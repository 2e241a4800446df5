package hub

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/twins/internal/gitstore"
)

var (
	accountAddress = regexp.MustCompile(`(?i)^(?:([^@]+)@example\.com|(?:\d+\+)?([^@]+)@users\.noreply\.github\.com)$`)
	coAuthor       = regexp.MustCompile(`(?im)^co-authored-by:[ \t]*(.*?)[ \t]*<([^<>\n]+)>\s*$`)
)

// AccountByEmail returns the account that has the address, or nil.
func (h *Hub) AccountByEmail(email string) *Account {
	match := accountAddress.FindStringSubmatch(email)
	if match == nil {
		return nil
	}
	account, _ := h.Account(match[1]+match[2], User) // what is no login has no account
	return account
}

// Authors lists a commit's author, and then the co-authors that the last paragraph of its message names.
func Authors(c *gitstore.Commit) []gitstore.Signature {
	authors := []gitstore.Signature{c.Author}
	paragraphs := strings.Split(strings.TrimSpace(c.Message), "\n\n")
	if len(paragraphs) == 1 {
		return authors
	}
	for _, match := range coAuthor.FindAllStringSubmatch(paragraphs[len(paragraphs)-1], -1) {
		if !slices.ContainsFunc(authors, func(s gitstore.Signature) bool { return strings.EqualFold(s.Email, match[2]) }) {
			authors = append(authors, gitstore.Signature{Name: match[1], Email: match[2]})
		}
	}
	return authors
}
