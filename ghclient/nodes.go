package ghclient

import (
	"encoding/json"
	"strings"
	"time"
)

// The types in this file are GraphQL selections: githubv4 writes the query from their fields.

type actorNode struct {
	Type  string `graphql:"__typename"`
	Login string
}

func (n actorNode) actor() Actor {
	if n.Type == "Bot" {
		// GraphQL drops the suffix, which would let a bot pass for the person of the same name.
		return Actor{Login: strings.TrimSuffix(n.Login, "[bot]") + "[bot]", IsBot: true}
	}
	return Actor{Login: n.Login}
}

type commitNode struct{ Oid string }

type repositoryNode struct {
	DatabaseID       int64
	NameWithOwner    string
	DefaultBranchRef struct{ Name string }
}

func (n repositoryNode) complete() bool { return n.NameWithOwner != "" }

func (n repositoryNode) repository() Repository {
	return Repository{Repo: repoNamed(n.NameWithOwner), ID: n.DatabaseID, DefaultBranch: n.DefaultBranchRef.Name}
}

func repoNamed(nameWithOwner string) Repo {
	owner, name, _ := strings.Cut(nameWithOwner, "/")
	return Repo{Owner: owner, Name: name}
}

type threadNode struct{ IsResolved bool }

// userNode keeps a bot's "[bot]", unlike actorNode.
type userNode struct{ Login string }

type reviewNode struct {
	Author                    actorNode
	State                     ReviewState
	Commit                    commitNode
	SubmittedAt               time.Time
	AuthorCanPushToRepository bool
}

func (n reviewNode) review() Review {
	return Review{
		Author: n.Author.actor(), State: n.State, CommitSHA: n.Commit.Oid, SubmittedAt: n.SubmittedAt,
		ByWriter: n.AuthorCanPushToRepository,
	}
}

type summaryNode struct {
	ID                  string
	Number              int
	Title               string
	Body                string
	URL                 string
	State               PullState
	IsDraft             bool
	Author              actorNode
	HeadRefOid          string
	HeadRefName         string
	BaseRefName         string
	IsCrossRepository   bool
	CreatedAt           time.Time
	UpdatedAt           time.Time
	ClosedAt            time.Time
	MergedAt            time.Time
	MergedBy            actorNode
	MergeCommit         commitNode
	IsMergeQueueEnabled bool
	IsInMergeQueue      bool
	Labels              connection[struct{ Name string }] `graphql:"labels(first: 100, after: $labels)"`
	Reviews             connection[reviewNode]            `graphql:"reviews(first: 100, after: $reviews)"`
}

// summary converts the node, adding its page of labels and reviews to those of earlier pages.
func (n summaryNode) summary(labels []string, reviews []Review) PullSummary {
	for _, label := range n.Labels.Nodes {
		labels = append(labels, label.Name)
	}
	for _, r := range n.Reviews.Nodes {
		// The viewer's own draft review is listed too.
		if r.State != "PENDING" {
			reviews = append(reviews, r.review())
		}
	}
	return PullSummary{
		NodeID: n.ID, Number: n.Number, Title: n.Title, Body: n.Body, URL: n.URL,
		State: n.State, Draft: n.IsDraft, Author: n.Author.actor(),
		HeadSHA: n.HeadRefOid, HeadBranch: n.HeadRefName, BaseBranch: n.BaseRefName, FromFork: n.IsCrossRepository,
		Labels: labels, Reviews: reviews,
		CreatedAt: n.CreatedAt, ClosedAt: n.ClosedAt, MergedAt: n.MergedAt, MergedBy: n.MergedBy.actor(), MergeCommit: n.MergeCommit.Oid,
		QueueEnabled: n.IsMergeQueueEnabled, InQueue: n.IsInMergeQueue,
	}
}

// overflows reports whether the node's page lacks some of its labels or reviews.
func (n summaryNode) overflows() bool {
	return n.Reviews.PageInfo.HasNextPage || n.Labels.PageInfo.HasNextPage
}

// bigInt is GraphQL's BigInt, which arrives as a string.
type bigInt int64

func (b *bigInt) UnmarshalJSON(data []byte) error {
	var number json.Number
	if err := json.Unmarshal(data, &number); err != nil {
		return err
	}
	n, err := number.Int64()
	*b = bigInt(n)
	return err
}

type commentNode struct {
	// Comment ids have outgrown databaseId, which has 32 bits.
	FullDatabaseID  bigInt
	Author          actorNode
	ViewerDidAuthor bool
	Body            string
	CreatedAt       time.Time
	LastEditedAt    time.Time
}

func (n commentNode) comment() Comment {
	return Comment{
		ID: int64(n.FullDatabaseID), Author: n.Author.actor(), Mine: n.ViewerDidAuthor,
		Body: n.Body, CreatedAt: n.CreatedAt, Edited: !n.LastEditedAt.IsZero(),
	}
}

type eventNode struct {
	Actor     actorNode
	CreatedAt time.Time
}

type timelineNode struct {
	Type         string                        `graphql:"__typename"`
	Added        eventNode                     `graphql:"... on AddedToMergeQueueEvent"`
	Removed      eventNode                     `graphql:"... on RemovedFromMergeQueueEvent"`
	Retargeted   struct{ CreatedAt time.Time } `graphql:"... on BaseRefChangedEvent"`
	FollowedBase struct{ CreatedAt time.Time } `graphql:"... on AutomaticBaseChangeSucceededEvent"`
	ForcePushed  eventNode                     `graphql:"... on HeadRefForcePushedEvent"`
}

func (n timelineNode) addTo(pull *Pull) {
	switch n.Type {
	case "AddedToMergeQueueEvent":
		pull.QueueEvents = append(pull.QueueEvents, QueueEvent{QueueAdded, n.Added.Actor.actor(), n.Added.CreatedAt})
	case "BaseRefChangedEvent":
		pull.RetargetedAt = n.Retargeted.CreatedAt
	case "AutomaticBaseChangeSucceededEvent":
		pull.RetargetedAt = n.FollowedBase.CreatedAt
	case "HeadRefForcePushedEvent":
		pull.ForcePushedAt, pull.ForcePushedBy = n.ForcePushed.CreatedAt, n.ForcePushed.Actor.actor()
	default:
		pull.QueueEvents = append(pull.QueueEvents, QueueEvent{QueueRemoved, n.Removed.Actor.actor(), n.Removed.CreatedAt})
	}
}
