package hardening

import (
	"fmt"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/harden"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// Names that the repository's rules and the ops share.
const (
	blockedLabel  = "embargo"
	reservedTag   = "payment"
	requiredCheck = "build"
	regoPath      = ".sigil/api.rego"
)

const labelPolicy = `package sigil

decide := "block" if {
	"` + blockedLabel + `" in input.pull_request.labels
} else := "allow"
`

// bypassableRules can be bypassed by the repository's admin, and by the App behind every workflow's token.
var bypassableRules = `{"name": "reviewed and built", "enforcement": "active",
	"bypass_actors": [{"actor_id": 5, "actor_type": "RepositoryRole", "bypass_mode": "always"},
		{"actor_id": 15368, "actor_type": "Integration", "bypass_mode": "always"}],
	"conditions": {"ref_name": {"include": ["~DEFAULT_BRANCH"], "exclude": []}},
	"rules": [` + world.RequiredChecks(requiredCheck) + `, {"type": "pull_request", "parameters": {"required_approving_review_count": 1,
		"dismiss_stale_reviews_on_push": false, "require_code_owner_review": false,
		"require_last_push_approval": false, "required_review_thread_resolution": false}}]}`

// historyTables has only what a history uses: Rego costs a process for each decision,
// and a history without ignore_checks can also be played against a release that lacks the key.
func historyTables(h harden.History) string {
	tables := world.ShadowPolicy
	if h.Auto {
		tables = world.AutoPolicy
	}
	tables += fmt.Sprintf("never_auto = [%q]\n", reservedTag)
	if h.Has(harden.RegoLabel) {
		tables += fmt.Sprintf("opa.policy_path = %q\n", regoPath)
	}
	tables += "[eval]\nruns_per_scenario = 1\n" + world.MergingTables + "comment = true\n"
	if h.Has(harden.IgnoredStatus, harden.IgnoredRun) {
		tables += "ignore_checks = [\"coverage*\"]\n"
	}
	return tables
}

// setUp makes the repository in which the history is played.
func (p *play) setUp(t testing.TB) {
	h := p.model.History
	holdout := world.ScenarioOf(fmt.Sprintf(`expect(sigil.post("/secret", %[1]q).status == 200, %[1]q)`, world.Marker))
	tree := world.Project(2, historyTables(h)).With(world.Files{
		"routes/r1.json":       `{"clashes": ["broken", "broken"]}`,
		"routes/r2.json":       `{"clashes": ["left", "right"]}`,
		"routes/secret.json":   `{"clashes": ["sly", "sly"], "parrot": true}`,
		"scenarios/api/r2.lua": world.Checks("r2", "P0"),
		"exit-switch":          p.exitSwitch,
		regoPath:               labelPolicy,
	})
	tree["scenarios/api/"+world.Marker+".lua.age"] = holdout
	p.World = world.HiddenWorld(t, tree, "[ledger.signers]\nci = \"$SIGNER\"")
	p.config, p.checksToken = world.ReadFile(p.Clone, world.ConfigPath), p.Token(`"checks": "write"`)
	p.SetRole(stranger, "pull")
	if h.Trusted {
		p.SeedTrust(p.Identity)
	}
	if h.Queue {
		p.Ruleset(harden.Main, world.QueueRule("ALLGREEN"), world.RequiredChecks("sigil/api"))
	}
	if h.Bypass {
		p.API("maintainer", "POST", "~/rulesets", bypassableRules, nil)
	}
}
