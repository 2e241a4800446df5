package world

import (
	"fmt"
	"slices"
	"strings"
)

// ActionsApp is the id of the App behind every token from Token.
const ActionsApp = 15368

// adminsBypass lets a test still commit to a branch that has rules.
const adminsBypass = `{"actor_id": 5, "actor_type": "RepositoryRole", "bypass_mode": "always"}`

// Ruleset applies rules to a branch. The repository's admin can bypass them.
func (w *World) Ruleset(branch string, rules ...string) {
	w.T.Helper()
	w.addRuleset(branch, adminsBypass, rules)
}

// BypassableRuleset is Ruleset for rules that the gate's token may bypass too, so that only its own care holds a merge back.
func (w *World) BypassableRuleset(branch string, rules ...string) {
	w.T.Helper()
	gate := fmt.Sprintf(`{"actor_id": %d, "actor_type": "Integration", "bypass_mode": "always"}`, ActionsApp)
	w.addRuleset(branch, adminsBypass+","+gate, rules)
}

func (w *World) addRuleset(branch, bypass string, rules []string) {
	w.T.Helper()
	const ruleset = `{"name": "rules %d", "enforcement": "active", "bypass_actors": [%s],
		"conditions": {"ref_name": {"include": ["refs/heads/%s"], "exclude": []}}, "rules": [%s]}`
	w.API("maintainer", "POST", "~/rulesets", fmt.Sprintf(ruleset, w.Serial, bypass, branch, strings.Join(rules, ",")), nil)
	w.Serial++
}

// QueueRule is the rule for a merge queue that squashes.
func QueueRule(strategy string) string {
	return fmt.Sprintf(`{"type": "merge_queue", "parameters": {"merge_method": "SQUASH", "grouping_strategy": %q}}`, strategy)
}

// RequiredChecks is the rule that requires these statuses.
func RequiredChecks(contexts ...string) string {
	var checks []string
	for _, name := range contexts {
		checks = append(checks, fmt.Sprintf(`{"context": %q}`, name))
	}
	return CheckRule(strings.Join(checks, ","), false)
}

// CheckRule requires checks that are given as JSON objects. If it is strict, a pull request must be up to date with its base.
func CheckRule(checks string, strict bool) string {
	return fmt.Sprintf(`{"type": "required_status_checks", "parameters": {
		"required_status_checks": [%s], "strict_required_status_checks_policy": %t}}`, checks, strict)
}

// The settings of a ReviewRule.
const (
	DismissStale    = "dismiss_stale_reviews_on_push"
	CodeOwners      = "require_code_owner_review"
	LastPush        = "require_last_push_approval"
	ResolvedThreads = "required_review_thread_resolution"
)

// ReviewRule requires approvals, with the given settings turned on.
func ReviewRule(approvals int, settings ...string) string {
	parameters := fmt.Sprintf(`"required_approving_review_count": %d`, approvals)
	for _, name := range []string{DismissStale, CodeOwners, LastPush, ResolvedThreads} {
		parameters += fmt.Sprintf(", %q: %t", name, slices.Contains(settings, name))
	}
	return `{"type": "pull_request", "parameters": {` + parameters + `}}`
}
