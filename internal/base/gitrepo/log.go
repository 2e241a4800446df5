package gitrepo

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// LogEntry is one commit of a history.
type LogEntry struct {
	ID        string
	Parents   []string
	Committed time.Time
	Message   string
}

// Subject returns the message's first line.
func (e LogEntry) Subject() string {
	subject, _, _ := strings.Cut(e.Message, "\n")
	return subject
}

// Log lists the commits that revisions select, newest first. A revision is one
// line of `git log --stdin`, such as ID or ^ID; one that is missing is ignored.
func (r *Repo) Log(ctx context.Context, revisions []string, flags ...string) ([]LogEntry, error) {
	args := append([]string{"rev-list", "--no-commit-header", "--ignore-missing", "--format=%H %ct %P%n%B%x00"}, flags...)
	if r.promisor() != "" {
		args = append(args, "--missing=allow-any") // or git would ask the remote for each revision that is missing
	}
	out, err := r.RunInput(ctx, lines(revisions), append(args, "--stdin")...)
	if err != nil {
		return nil, err
	}
	var entries []LogEntry
	for record := range strings.SplitSeq(string(out), "\x00\n") {
		if record == "" {
			continue
		}
		header, message, _ := strings.Cut(record, "\n")
		fields := strings.Fields(header)
		if len(fields) < 2 {
			return nil, fmt.Errorf("git rev-list: unexpected line %q", header)
		}
		seconds, _ := strconv.ParseInt(fields[1], 10, 64) // the author chooses the date, so a bad one is no error
		entries = append(entries, LogEntry{fields[0], fields[2:], time.Unix(seconds, 0).UTC(), message})
	}
	return entries, nil
}
