package hub

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Ruleset has the shape in which GitHub takes and gives it.
type Ruleset struct {
	ID           int64         `json:"id"`
	Name         string        `json:"name"`
	Target       string        `json:"target"`
	Enforcement  string        `json:"enforcement"`
	BypassActors []BypassActor `json:"bypass_actors"`
	Conditions   struct {
		RefName struct {
			Include []string `json:"include,omitempty"`
			Exclude []string `json:"exclude,omitempty"`
		} `json:"ref_name"`
	} `json:"conditions"`
	Rules []Rule `json:"rules"`
}

// BypassActor is someone whom a ruleset does not bind.
type BypassActor struct {
	ID   int64  `json:"actor_id"`
	Type string `json:"actor_type"`
	Mode string `json:"bypass_mode"`
}

// Rule is one rule of a ruleset. Parameters is nil, or points to the one of
// QueueRule, ChecksRule and ReviewRule that goes with Type.
type Rule struct {
	Type       string `json:"type"`
	Parameters any    `json:"parameters,omitempty"`
}

// QueueRule configures a merge queue.
type QueueRule struct {
	TimeoutMinutes int    `json:"check_response_timeout_minutes"`
	Grouping       string `json:"grouping_strategy"`
	MaxToBuild     int    `json:"max_entries_to_build"`
	MaxToMerge     int    `json:"max_entries_to_merge"`
	Method         string `json:"merge_method"`
	MinToMerge     int    `json:"min_entries_to_merge"`
	WaitMinutes    int    `json:"min_entries_to_merge_wait_minutes"`
}

// ChecksRule lists required checks.
type ChecksRule struct {
	Checks []RequiredCheck `json:"required_status_checks"`
	Strict bool            `json:"strict_required_status_checks_policy"`
}

// RequiredCheck is a status context or check name, perhaps from one App only.
type RequiredCheck struct {
	Context       string `json:"context"`
	IntegrationID int64  `json:"integration_id,omitempty"`
}

// ReviewRule requires a pull request. The twin enforces all but CodeOwners.
type ReviewRule struct {
	Approvals        int           `json:"required_approving_review_count"`
	DismissStale     bool          `json:"dismiss_stale_reviews_on_push"`
	Methods          []MergeMethod `json:"allowed_merge_methods,omitempty"`
	CodeOwners       bool          `json:"require_code_owner_review"`
	LastPushApproval bool          `json:"require_last_push_approval"`
	ResolvedThreads  bool          `json:"required_review_thread_resolution"`
}

// UnmarshalJSON fills in GitHub's defaults, and refuses a rule that the twin
// would not enforce.
func (r *Rule) UnmarshalJSON(data []byte) error {
	var raw struct {
		Type       string
		Parameters json.RawMessage
	}
	if err := json.Unmarshal(data, &raw); err != nil {
		return err
	}
	*r = Rule{Type: raw.Type}
	switch r.Type {
	case "creation", "update", "deletion", "non_fast_forward":
		return nil
	case "merge_queue":
		r.Parameters = &QueueRule{
			TimeoutMinutes: 60, Grouping: "ALLGREEN", MaxToBuild: 5, MaxToMerge: 5, Method: "MERGE", MinToMerge: 1, WaitMinutes: 5,
		}
	case "required_status_checks":
		r.Parameters = &ChecksRule{Checks: []RequiredCheck{}}
	case "pull_request":
		r.Parameters = &ReviewRule{}
	default:
		return Refuse(http.StatusNotImplemented, "The twin has no rule of type %q", r.Type)
	}
	if raw.Parameters == nil {
		return nil
	}
	return json.Unmarshal(raw.Parameters, r.Parameters)
}

func (q *QueueRule) valid() bool {
	return q.TimeoutMinutes >= 1 && q.TimeoutMinutes <= 360 && q.MaxToBuild >= 1 && q.MaxToMerge >= 1 &&
		slices.Contains([]string{"ALLGREEN", "HEADGREEN"}, q.Grouping) && slices.Contains([]string{"MERGE", "SQUASH", "REBASE"}, q.Method)
}

// SaveRuleset adds s, or replaces the ruleset that has its id.
func (r *Repo) SaveRuleset(s *Ruleset) error {
	s.Target = cmp.Or(s.Target, "branch")
	switch {
	case s.Name == "":
		return Invalid("Ruleset", "name", "")
	case s.Target != "branch" && s.Target != "tag":
		return Invalid("Ruleset", "target", "")
	case !slices.Contains([]string{"active", "evaluate", "disabled"}, s.Enforcement):
		return Invalid("Ruleset", "enforcement", "")
	case slices.ContainsFunc(r.Rulesets, func(other *Ruleset) bool { return other.Name == s.Name && other.ID != s.ID }):
		return unprocessableNote("Name must be unique")
	case slices.ContainsFunc(parameters[QueueRule](s.Rules), func(q *QueueRule) bool { return !q.valid() }):
		return unprocessableNote("Invalid rule 'merge_queue'")
	}
	for i := range s.BypassActors {
		s.BypassActors[i].Mode = cmp.Or(s.BypassActors[i].Mode, "always")
	}
	if s.ID == 0 {
		s.ID = r.hub.nextID()
	}
	r.DeleteRuleset(s.ID)
	r.Rulesets = append(r.Rulesets, s)
	return nil
}

// DeleteRuleset removes a ruleset, if it is there.
func (r *Repo) DeleteRuleset(id int64) {
	r.Rulesets = slices.DeleteFunc(r.Rulesets, func(s *Ruleset) bool { return s.ID == id })
}

// CheckPlan returns GitHub's refusal if r's plan has no rulesets or protection.
func (r *Repo) CheckPlan() error {
	if r.Private && r.Owner.FreePlan.Load() {
		return Refuse(http.StatusForbidden, "Upgrade to GitHub Pro or make this repository public to enable this feature.")
	}
	return nil
}

// RulesetsOn lists the active rulesets that cover a full ref name.
func (r *Repo) RulesetsOn(ref string) []*Ruleset {
	if r.CheckPlan() != nil {
		return nil
	}
	matches := func(pattern string) bool {
		matched, _ := doublestar.Match(pattern, ref) // a malformed pattern matches nothing
		return matched || pattern == "~ALL" || pattern == "~DEFAULT_BRANCH" && ref == "refs/heads/"+r.DefaultBranch
	}
	prefixes := map[string]string{"branch": "refs/heads/", "tag": "refs/tags/"}
	return slices.DeleteFunc(slices.Clone(r.Rulesets), func(s *Ruleset) bool {
		names := s.Conditions.RefName
		return s.Enforcement != "active" || !strings.HasPrefix(ref, prefixes[s.Target]) ||
			!slices.ContainsFunc(names.Include, matches) || slices.ContainsFunc(names.Exclude, matches)
	})
}

// repositoryRoles maps the actor_id of a RepositoryRole bypass.
var repositoryRoles = map[int64]Role{2: RoleMaintain, 4: RoleWrite, 5: RoleAdmin}

// Bypass says when a may ignore s: "always", "pull_request", "exempt" or "".
func (r *Repo) Bypass(s *Ruleset, a Actor) string {
	for _, b := range s.BypassActors {
		person := a.Account != nil && a.App == nil
		switch {
		case b.Type == "Integration" && a.App != nil && a.App.ID == b.ID,
			b.Type == "User" && person && a.Account.ID == b.ID,
			b.Type == "OrganizationAdmin" && person && r.RoleOf(a.Account) == RoleAdmin,
			b.Type == "RepositoryRole" && person && repositoryRoles[b.ID] != RoleNone && r.RoleOf(a.Account) >= repositoryRoles[b.ID]:
			return b.Mode
		}
	}
	return ""
}

// rulesBinding lists the rules on ref that a cannot bypass.
func (r *Repo) rulesBinding(a Actor, ref string, byPull bool) []Rule {
	var rules []Rule
	for _, s := range r.RulesetsOn(ref) {
		if mode := r.Bypass(s, a); mode == "" || mode == "pull_request" && !byPull {
			rules = append(rules, s.Rules...)
		}
	}
	return rules
}

func (r *Repo) branchRules(branch string) []Rule {
	return r.rulesBinding(Actor{}, "refs/heads/"+branch, true)
}

// parameters returns those of every rule of one type.
func parameters[T any](rules []Rule) []*T {
	var all []*T
	for _, rule := range rules {
		if p, ok := rule.Parameters.(*T); ok {
			all = append(all, p)
		}
	}
	return all
}

// QueueRule returns the settings of a branch's merge queue, or nil.
func (r *Repo) QueueRule(branch string) *QueueRule {
	if all := parameters[QueueRule](r.branchRules(branch)); len(all) > 0 {
		return all[0]
	}
	return nil
}

// RequiredChecks lists what must pass for a branch to move.
func (r *Repo) RequiredChecks(branch string) []RequiredCheck {
	return requiredChecks(r.branchRules(branch))
}

func requiredChecks(rules []Rule) []RequiredCheck {
	var checks []RequiredCheck
	for _, rule := range parameters[ChecksRule](rules) {
		checks = append(checks, rule.Checks...)
	}
	return checks
}
