package hub

import (
	"cmp"
	"fmt"
	"net/http"
)

// Ruleset is a set of rules for one branch. [Admin] can bypass it, so that a test can still commit there.
type Ruleset struct {
	// Branch is the default branch if empty.
	Branch         string
	RequiredChecks []string
	// ChecksAppID, if set, is the App that must report the required checks.
	ChecksAppID int64
	// Strict requires a pull request to be up to date with its base.
	Strict          bool
	Reviews         *Reviews
	Queue           *Queue
	ForbidForcePush bool
	ForbidDeletion  bool
	RestrictUpdates bool
	// BypassAppID, if set, is an App that the rules do not bind.
	BypassAppID int64
}

// Reviews configures a pull_request rule.
type Reviews struct {
	Approvals        int  `json:"required_approving_review_count"`
	DismissStale     bool `json:"dismiss_stale_reviews_on_push"`
	CodeOwners       bool `json:"require_code_owner_review"`
	LastPushApproval bool `json:"require_last_push_approval"`
	ResolvedThreads  bool `json:"required_review_thread_resolution"`
}

// Queue configures a merge queue.
type Queue struct {
	// Method is MERGE, SQUASH (the default) or REBASE.
	Method string
	// OnlyLast makes a batch land when its last commit passes, whatever the others say.
	OnlyLast bool
}

// adminRoleID is how rulesets name a repository's administrators.
const adminRoleID = 5

// AddRuleset adds an active ruleset.
func (r *Repo) AddRuleset(set Ruleset) {
	r.t.Helper()
	rules := []object{}
	if len(set.RequiredChecks) > 0 {
		rules = append(rules, set.checksRule())
	}
	if set.Reviews != nil {
		rules = append(rules, object{"type": "pull_request", "parameters": set.Reviews})
	}
	if set.Queue != nil {
		rules = append(rules, set.Queue.rule())
	}
	for kind, wanted := range map[string]bool{
		"non_fast_forward": set.ForbidForcePush, "deletion": set.ForbidDeletion, "update": set.RestrictUpdates,
	} {
		if wanted {
			rules = append(rules, object{"type": kind})
		}
	}
	bypass := []object{{"actor_id": adminRoleID, "actor_type": "RepositoryRole", "bypass_mode": "always"}}
	if set.BypassAppID != 0 {
		bypass = append(bypass, object{"actor_id": set.BypassAppID, "actor_type": "Integration", "bypass_mode": "always"})
	}
	existing := list[struct{}](r.hub, r.Path("/rulesets"))
	r.hub.Call(Admin, http.MethodPost, r.Path("/rulesets"), object{
		"name": fmt.Sprintf("Ruleset %d", len(existing)+1), "target": "branch", "enforcement": "active",
		"conditions":    object{"ref_name": object{"include": []string{"refs/heads/" + cmp.Or(set.Branch, r.DefaultBranch)}, "exclude": []string{}}},
		"bypass_actors": bypass, "rules": rules,
	}, nil)
}

func (set Ruleset) checksRule() object {
	var checks []object
	for _, context := range set.RequiredChecks {
		check := object{"context": context}
		if set.ChecksAppID != 0 {
			check["integration_id"] = set.ChecksAppID
		}
		checks = append(checks, check)
	}
	return object{"type": "required_status_checks", "parameters": object{
		"required_status_checks": checks, "strict_required_status_checks_policy": set.Strict,
	}}
}

func (q Queue) rule() object {
	strategy := "ALLGREEN"
	if q.OnlyLast {
		strategy = "HEADGREEN"
	}
	return object{"type": "merge_queue", "parameters": object{
		"merge_method": cmp.Or(q.Method, "SQUASH"), "grouping_strategy": strategy, "check_response_timeout_minutes": 60,
		"max_entries_to_build": 5, "max_entries_to_merge": 5, "min_entries_to_merge": 1, "min_entries_to_merge_wait_minutes": 0,
	}}
}

// QueueEntry is a pull request in a merge queue.
type QueueEntry struct {
	Number int
	// GroupSHA is the commit that needs the required checks, and BaseSHA the one it was built on.
	GroupSHA, BaseSHA string
}

// Queue returns a branch's merge queue, the next to land first.
func (r *Repo) Queue(branch string) []QueueEntry {
	r.t.Helper()
	const query = `query($owner: String!, $name: String!, $branch: String!) {
		repository(owner: $owner, name: $name) { mergeQueue(branch: $branch) {
			entries(first: 100) { nodes { pullRequest { number } headCommit { oid } baseCommit { oid } } } } } }`
	type node struct {
		PullRequest            struct{ Number int }
		HeadCommit, BaseCommit struct{ Oid string }
	}
	var data struct {
		Repository struct {
			MergeQueue struct{ Entries struct{ Nodes []node } }
		}
	}
	r.hub.graphQL(Admin, query, object{"owner": r.Owner, "name": r.Name, "branch": branch}, &data)
	var entries []QueueEntry
	for _, n := range data.Repository.MergeQueue.Entries.Nodes {
		entries = append(entries, QueueEntry{Number: n.PullRequest.Number, GroupSHA: n.HeadCommit.Oid, BaseSHA: n.BaseCommit.Oid})
	}
	return entries
}
