package rest

import (
	"slices"

	"github.com/sigil-ci/sigil-ci/twins/internal/hub"
	"github.com/sigil-ci/sigil-ci/twins/internal/wire"
)

func namedRuleset(c *call) (*hub.Ruleset, error) {
	return hub.Lookup(c.repo.Rulesets, func(s *hub.Ruleset) bool { return s.ID == c.id("id") })
}

func (c *call) rulesetSummary(s *hub.Ruleset) wire.Object {
	return wire.Object{
		"id": s.ID, "name": s.Name, "target": s.Target, "enforcement": s.Enforcement,
		"source_type": "Repository", "source": c.repo.FullName(),
	}
}

func getRuleset(c *call, s *hub.Ruleset) (any, error) {
	bypass := map[string]string{"": "never", "always": "always", "pull_request": "pull_requests_only", "exempt": "exempt"}
	o := c.rulesetSummary(s).With(wire.Object{
		"conditions": s.Conditions, "rules": append([]hub.Rule{}, s.Rules...), "current_user_can_bypass": bypass[c.repo.Bypass(s, c.actor)],
	})
	if c.repo.Authorize(c.actor, hub.Administering) == nil {
		o["bypass_actors"] = append([]hub.BypassActor{}, s.BypassActors...)
	}
	return o, nil
}

func listRulesets(c *call) (any, error) { return page(c, c.repo.Rulesets, c.rulesetSummary), nil }

func createRuleset(c *call) (any, error) { return updateRuleset(c, &hub.Ruleset{}) }

func updateRuleset(c *call, old *hub.Ruleset) (any, error) {
	// The lists are copied, since decoding writes into them.
	s := *old
	names := &s.Conditions.RefName
	s.Rules, s.BypassActors = slices.Clone(s.Rules), slices.Clone(s.BypassActors)
	names.Include, names.Exclude = slices.Clone(names.Include), slices.Clone(names.Exclude)
	if err := c.decode(&s); err != nil {
		return nil, err
	}
	s.ID = old.ID
	if err := c.repo.SaveRuleset(&s); err != nil {
		return nil, err
	}
	return getRuleset(c, &s)
}

func deleteRuleset(c *call, s *hub.Ruleset) (any, error) {
	c.repo.DeleteRuleset(s.ID)
	return nil, nil
}

func listBranchRules(c *call) (any, error) {
	type activeRule struct {
		hub.Rule
		SourceType string `json:"ruleset_source_type"`
		Source     string `json:"ruleset_source"`
		RulesetID  int64  `json:"ruleset_id"`
	}
	var rules []activeRule
	for _, s := range c.repo.RulesetsOn("refs/heads/" + c.params["branch"]) {
		for _, rule := range s.Rules {
			rules = append(rules, activeRule{rule, "Repository", c.repo.FullName(), s.ID})
		}
	}
	return page(c, rules, func(r activeRule) activeRule { return r }), nil
}

// paid is a route that private repositories lack on the Free plan.
func paid(serve handler) handler {
	return func(c *call) (any, error) {
		if err := c.repo.CheckPlan(); err != nil {
			return nil, err
		}
		return serve(c)
	}
}

func setPlan(c *call, body struct{ Owner, Plan string }) (any, error) {
	owner, err := c.hub.Account(body.Owner, hub.Organization)
	if err != nil || body.Plan != "free" && body.Plan != "enterprise" {
		return nil, hub.Unprocessable(`Give an owner's login, and the plan "free" or "enterprise"`)
	}
	owner.FreePlan.Store(body.Plan == "free")
	return nil, nil
}
