// Package inbox lists the open pull requests that need a person, longest waiting first, each with why and what to read.
// It writes nothing and needs no key. What it cannot tell is listed, and never left out. Start at [Read].
package inbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/judge"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/ledger"
)

// Inbox is what waits for a person in one repository.
type Inbox struct {
	SchemaVersion int       `json:"schema_version"`
	Repository    string    `json:"repository"`
	At            time.Time `json:"at"`
	// Open counts all the open pull requests, drafts included.
	Open  int    `json:"open"`
	Items []Item `json:"items"`
	// Warnings say what could not be read.
	Warnings []string `json:"warnings"`
}

// Item is one pull request under one service.
type Item struct {
	Repository string    `json:"repository"`
	PR         int       `json:"pr"`
	Title      string    `json:"title"`
	Author     string    `json:"author"`
	URL        string    `json:"url"`
	HeadSHA    string    `json:"head_sha"`
	Service    string    `json:"service"`
	Needs      Need      `json:"needs"`
	Since      time.Time `json:"waiting_since"`
	Why        string    `json:"why"`
	// ReportURL is the link of the status.
	ReportURL string `json:"report_url"`
	// The rest comes from the ledger, and is empty or nil where that has nothing on the head.
	EvalID  string          `json:"eval_id"`
	Reasons []decide.Code   `json:"reasons"`
	Reading *report.Reading `json:"reading"`
	Changes []result.Change `json:"response_changes"`

	verdict decide.Verdict
}

// Name is what people call the pull request, as in acme/api#42.
func (i Item) Name() string { return fmt.Sprintf("%s#%d", i.Repository, i.PR) }

// Sort puts the longest wait first.
func Sort(items []Item) {
	slices.SortFunc(items, func(a, b Item) int {
		return cmp.Or(a.Since.Compare(b.Since), cmp.Compare(a.Repository, b.Repository), a.PR-b.PR, cmp.Compare(a.Service, b.Service))
	})
}

// Source is what an inbox is read from.
type Source struct {
	Repository string
	Pulls      []ghclient.Standing
	Judge      *judge.Judge
	Services   []config.Service
	// Context names a service's status on a base branch.
	Context func(service config.Service, base string) string
}

// Read asks nothing of GitHub's API. If the ledger cannot be read it goes by the statuses alone, and warns.
func Read(ctx context.Context, s Source) Inbox {
	box := Inbox{
		SchemaVersion: report.SchemaVersion, Repository: s.Repository, At: s.Judge.Now().UTC().Truncate(time.Second), Open: len(s.Pulls),
		Items: []Item{}, Warnings: []string{},
	}
	view, err := s.ledger(ctx)
	box.warn("only the statuses were read", err)
	for _, service := range s.Services {
		items, err := s.itemsOf(ctx, view, service)
		box.warn("the ledger of "+service.Name+" was not all read", err)
		box.Items = append(box.Items, items...)
	}
	box.Items = withoutIdle(box.Items)
	Sort(box.Items)
	return box
}

// withoutIdle leaves out the items on which nobody should act yet: all of a pull request that waits for its author, and the merge of
// one that another service holds back.
func withoutIdle(items []Item) []Item {
	withAuthor, held := map[int]bool{}, map[int]bool{}
	for _, item := range items {
		withAuthor[item.PR], held[item.PR] = withAuthor[item.PR] || item.Needs == author, held[item.PR] || item.Needs != Merge
	}
	return slices.DeleteFunc(items, func(item Item) bool { return withAuthor[item.PR] || item.Needs == Merge && held[item.PR] })
}

func (box *Inbox) warn(consequence string, err error) {
	if err != nil {
		box.Warnings = append(box.Warnings, strings.TrimSuffix(fmt.Sprintf("%s: %v; %s", consequence, err, hint.Of(err)), "; "))
	}
}

// ledger returns nil if there is nothing to look up, and with an error.
func (s Source) ledger(ctx context.Context) (*ledger.View, error) {
	if s.Judge.Rules.Unconfigured != nil || len(s.Pulls) == 0 {
		return nil, s.Judge.Rules.Unconfigured
	}
	return s.Judge.Ledger.Sync(ctx)
}

// itemsOf also returns those that wait for their author. An error comes with all the items, which then say less.
func (s Source) itemsOf(ctx context.Context, view *ledger.View, service config.Service) (items []Item, _ error) {
	entries, frozen, err := s.entriesOf(ctx, view, service)
	deadline := s.Judge.Deadline(service)
	for _, pull := range s.Pulls {
		f := facts{pull: pull, entries: entries[pull.Number], unread: view == nil || err != nil}
		f.onlyOverrides, f.gateMerges = frozen || !s.Judge.Rules.Config.CI.ApprovalResolvesReview, s.Judge.Rules.Config.CI.AutoMerge
		f.posted, _ = pull.Statuses.Latest(s.Context(service, pull.BaseBranch))
		f.stalled = s.Judge.Now().Sub(f.posted.CreatedAt) > deadline
		need, why := f.need()
		if need == nobody {
			continue
		}
		item := Item{
			Repository: s.Repository, PR: pull.Number, Title: pull.Title, Author: pull.Author.Login, URL: pull.URL, HeadSHA: pull.HeadSHA,
			Service: service.Name, Needs: need, Since: f.since(), Why: why, ReportURL: f.posted.TargetURL,
			Reasons: []decide.Code{}, Changes: []result.Change{},
		}
		if d := f.decision(); d != nil && (need == Approval || need == Override) {
			item.EvalID, item.Reasons, item.verdict = d.EvalID, append(item.Reasons, d.Codes()...), decide.Review
			if d.Verdict == ledger.Block {
				item.verdict = decide.Block
			}
			// A label brings no new decision, and yet asks for all of the change to be read.
			if len(service.DecidePolicy().NeverAutoAmong(pull.Labels...)) > 0 && !slices.Contains(item.Reasons, decide.NeverAuto) {
				item.Reasons = append(item.Reasons, decide.NeverAuto)
			}
		}
		items = append(items, item)
	}
	if view == nil || err != nil {
		return items, err
	}
	return items, addReadings(ctx, view, service.Name, items)
}

func (s Source) entriesOf(ctx context.Context, view *ledger.View, service config.Service) (_ map[int][]ledger.Entry, frozen bool, _ error) {
	if view == nil {
		return nil, false, nil
	}
	var numbers []int
	for _, pull := range s.Pulls {
		numbers = append(numbers, pull.Number)
	}
	state, stateErr := view.State(ctx, service.Name)
	entries, err := view.Pulls(ctx, service.Name, numbers)
	return entries, state.Freeze != nil, errors.Join(stateErr, err)
}

func addReadings(ctx context.Context, view *ledger.View, service string, items []Item) error {
	var ids []string
	for _, item := range items {
		ids = append(ids, item.EvalID)
	}
	results, err := view.Results(ctx, service, ids)
	for i, item := range items {
		// An ALLOW that was withdrawn has no recorded reason, so its result does not say what to read.
		if results[item.EvalID] == nil || len(item.Reasons) == 0 {
			continue
		}
		stored, readErr := result.Unmarshal(results[item.EvalID])
		if err = errors.Join(err, readErr); readErr == nil {
			items[i].Reading = new(report.ReadingOf(stored.Anonymous(), item.verdict, item.Reasons))
			replies, _ := report.SplitExpected(stored.Diff)
			items[i].Changes = append(items[i].Changes, replies.List...)
		}
	}
	return err
}
