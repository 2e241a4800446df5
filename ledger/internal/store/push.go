package store

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

// Git reports why a transfer failed in words alone.
var (
	noBranch = lazyregexp.New(`fatal: couldn't find remote ref refs/heads/`)
	onlyRefs = lazyregexp.New(`does not allow request for unadvertised object`)
	gone     = lazyregexp.New(`not our ref`)
	denied   = lazyregexp.New(`(returned error:|HTTP) 40[134]|Authentication failed|could not read (Username|Password)|` +
		`Permission (to \S+ )?denied|access denied|not granted|[Rr]epository (\S+ )?not found|marked as read only|insufficient permission`)
	declined = lazyregexp.New(`^\[remote rejected\].*(declined|denied|deny|refus|prohibited|protected|permission)`)
	overtook = lazyregexp.New(`^\[rejected\]|cannot lock ref|failed to update ref|incorrect old value|already exists`)
)

func says(err error, words *lazyregexp.Regexp) bool {
	gitErr, ok := errors.AsType[*gitrepo.Error](err)
	return ok && words.MatchString(gitErr.Stderr)
}

// Result is what became of a push.
type Result int

// The results of a push.
const (
	// Unknown means that the push may have landed, or may still land.
	Unknown Result = iota
	Landed
	// Overtaken means that the branch was not where we believed, or was locked.
	Overtaken
	// Refused means that a permission or a rule forbids the push.
	Refused
	// Reformatted means that the remote has another object format. The cache now has it too, and has lost the commit.
	Reformatted
)

// Push moves the remote branch forward to commit, never by force. The error
// explains any result but Landed.
func (s *Store) Push(ctx context.Context, commit string) (Result, error) {
	out, err := s.pusher.Run(ctx, "push", "--porcelain", "--no-follow-tags", "--no-signed", "--no-recurse-submodules",
		remoteName, commit+":"+s.ref)
	if err == nil {
		return Landed, nil
	}
	_, summary, rejected := strings.Cut(out, s.ref+"\t")
	summary, _, _ = strings.Cut(summary, "\n")
	if rejected {
		err = fmt.Errorf("%s: %w", summary, err)
	}
	switch {
	case s.switchedFormat(ctx, err):
		return Reformatted, err
	case declined.MatchString(summary) || says(err, denied):
		return Refused, err
	case overtook.MatchString(summary):
		return Overtaken, err
	}
	return Unknown, err
}
