package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/check/holdouts"
	"github.com/sigil-ci/sigil-ci/internal/check/scenarios"
	"github.com/sigil-ci/sigil-ci/internal/cli/workbench"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/eval"
	"github.com/sigil-ci/sigil-ci/internal/record"
	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner"
	"github.com/sigil-ci/sigil-ci/internal/side"
)

func (c *checker) scenarios(ctx context.Context, service config.Service) {
	j := c.target.Judge
	if service.Policy.OPA.Enabled {
		policy, err := j.Rules.Rego(ctx, service)
		if err == nil {
			err = policy.Check(ctx)
		}
		c.must("rego", err, policy.Path+" compiles")
	}
	set, err := j.Rules.Scenarios(ctx, service)
	if !c.must("scenarios", err, "") || !c.enoughEvidence(service, set) {
		return
	}
	job := scenarios.JobFor(c.config, service, set, j.Host.LookupEnv)
	switch lint := workbench.LintOf(service.Name, runner.Inspect(ctx, job), set); {
	case lint.Errors > 0:
		first := lint.Remarks[slices.IndexFunc(lint.Remarks, func(r runner.Remark) bool { return r.Error })]
		c.add("scenarios", Failed, "sigil-ci scenario lint lists them all",
			"%s has %s, such as %s", service.Name, decide.Count(lint.Errors, "error"), first.Message)
	default:
		c.ok("scenarios", "%s has %s, and %s", service.Name,
			decide.Count(len(set.Visible), "visible scenario"), decide.Count(len(set.Holdouts), "holdout"))
	}
	c.holdouts(service, set)
}

func (c *checker) holdouts(service config.Service, set *scenario.Set) {
	switch id := c.target.Judge.Identity; {
	case len(set.Holdouts) == 0:
		c.add("holdouts", Warning, "write one with sigil-ci scenario edit "+service.ScenarioRoots[0]+"/h1.lua.age",
			"an author can see every scenario of %s", service.Name)
	case id == nil:
		c.add("holdouts", Skipped, "run this with a key from [keys] in AGE_KEY", "there is no key to open them with")
	default:
		_, _, err := holdouts.Open(id, set)
		c.must("holdouts", hint.With(err, "ask somebody in [keys] to run: sigil-ci keys add NAME "+id.Recipient()),
			"your key opens those of "+service.Name)
	}
}

func (c *checker) backend(ctx context.Context, service config.Service) {
	d, host := service.Deploy, c.target.Judge.Host
	for _, name := range slices.Concat(d.BuildEnv.Resolve(host.LookupEnv).Missing, c.config.Scenario.Env.Resolve(host.LookupEnv).Missing) {
		c.add("variables", Warning, "set it wherever the gate runs", "the config reads %s, which is not set here", name)
	}
	if d.Backend == config.BackendCompose {
		c.template(ctx, d)
	}
	if d.UsesEngine() {
		c.must("engine", side.ProbeEngine(ctx, d), "Docker answers")
	}
	switch {
	case !eval.RunsCode(service):
	case d.Isolation == config.IsolationNone:
		c.add("sandbox", Warning, `remove isolation = "none", unless you trust every author`,
			"a change to %s can read the gate's token and key", service.Name)
	default:
		c.must("sandbox", host.ProbeSandbox(ctx), "bubblewrap works")
	}
}

func (c *checker) keys() {
	j := c.target.Judge
	switch mixed := c.config.CheckKeyKinds(); {
	case mixed != nil:
		c.must("keys", mixed, "")
	case j.Identity == nil && errors.Is(j.NoIdentity, keys.ErrNoIdentity):
		c.add("keys", Warning, "run sigil-ci keys add-self --signer, or set AGE_KEY",
			"you have no key, so you can neither open holdouts nor overrule the gate")
	case j.Identity == nil:
		c.must("keys", j.NoIdentity, "")
	case !slices.Contains(slices.Collect(maps.Values(c.config.Keys)), config.Recipient(j.Identity.Recipient())):
		c.add("keys", Warning, "run sigil-ci keys add-self", "your key is not in [keys], so sealed reports are closed to you")
	case j.Ledger.SignerName() == "":
		c.add("keys", Warning, fmt.Sprintf("add this to [ledger.signers]: NAME = %q", record.SignerOf(j.Identity)),
			"your key is not in [ledger.signers], so only the gate's own can write the ledger")
	case len(c.config.Keys) == 1:
		c.add("keys", Warning, "add one with sigil-ci keys add", "[keys] has one key, and people and CI should have their own")
	default:
		c.ok("keys", "you are %s, among %s", j.Ledger.SignerName(), decide.Count(len(c.config.Keys), "key"))
	}
}
