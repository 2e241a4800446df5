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
	"github.com/sigil-ci/sigil-ci/internal/record"
	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner"
	"github.com/sigil-ci/sigil-ci/internal/side"
)

func (e *exam) scenarios(ctx context.Context, service config.Service) {
	j := e.Judge
	if service.Policy.OPA.Enabled {
		policy, err := j.Rules.Rego(ctx, service)
		if err == nil {
			err = policy.Check(ctx)
		}
		e.must("rego", err, policy.Path+" compiles")
	}
	set, err := j.Rules.Scenarios(ctx, service)
	if !e.must("scenarios", err, "") {
		return
	}
	switch lint := workbench.LintOf(service.Name, runner.Inspect(ctx, scenarios.JobFor(j.Rules.Config, service, set, j.Host.LookupEnv))); {
	case len(set.Visible)+len(set.Holdouts) == 0:
		e.add("scenarios", Failed, "write one under "+service.ScenarioRoots[0]+"/", "%s has none", service.Name)
	case lint.Errors > 0:
		first := lint.Remarks[slices.IndexFunc(lint.Remarks, func(r runner.Remark) bool { return r.Error })]
		e.add("scenarios", Failed, "sigil-ci scenario lint lists them all", "%s has %s, such as %s", service.Name, decide.Count(lint.Errors, "error"), first.Message)
	default:
		e.add("scenarios", OK, "", "%s has %s, and %s", service.Name, decide.Count(len(set.Visible), "visible scenario"), decide.Count(len(set.Holdouts), "holdout"))
	}
	e.holdouts(service, set)
}

func (e *exam) holdouts(service config.Service, set *scenario.Set) {
	switch id := e.Judge.Identity; {
	case len(set.Holdouts) == 0:
		e.add("holdouts", Warning, "write one with sigil-ci scenario edit "+service.ScenarioRoots[0]+"/h1.lua.age", "an author can see every scenario of %s", service.Name)
	case id == nil:
		e.add("holdouts", Skipped, "run this with a key from [keys] in AGE_KEY", "there is no key to open them with")
	default:
		_, _, err := holdouts.Open(id, set)
		e.must("holdouts", hint.With(err, "ask somebody in [keys] to run: sigil-ci keys add NAME "+id.Recipient()), "your key opens those of "+service.Name)
	}
}

func (e *exam) backend(ctx context.Context, service config.Service) {
	d, host := service.Deploy, e.Judge.Host
	for _, name := range slices.Concat(d.BuildEnv.Resolve(host.LookupEnv).Missing, e.Judge.Rules.Config.Scenario.Env.Resolve(host.LookupEnv).Missing) {
		e.add("variables", Warning, "set it wherever the gate runs", "the config reads %s, which is not set here", name)
	}
	for _, path := range d.Templates() {
		_, err := e.Judge.Rules.ReadFile(ctx, path, config.MaxSize)
		e.must("engine", hint.With(err, "add the file, or correct compose_template"), "")
	}
	if d.Backend == config.BackendContainer || d.Backend == config.BackendCompose {
		e.must("engine", side.ProbeEngine(ctx, d), "Docker answers")
	}
	switch {
	case d.Backend == config.BackendExternal, d.Backend != config.BackendProcess && d.Build == "":
	case d.Isolation == config.IsolationNone:
		e.add("sandbox", Warning, `remove isolation = "none", unless you trust every author`, "a change to %s can read the gate's token and key", service.Name)
	default:
		e.must("sandbox", host.ProbeSandbox(ctx), "bubblewrap works")
	}
}

func (e *exam) keys() {
	j := e.Judge
	switch mixed := j.Rules.Config.CheckKeyKinds(); {
	case mixed != nil:
		e.must("keys", mixed, "")
	case j.Identity == nil && errors.Is(j.NoIdentity, keys.ErrNoIdentity):
		e.add("keys", Warning, "run sigil-ci keys add-self --signer, or set AGE_KEY", "you have no key, so you can neither open holdouts nor overrule the gate")
	case j.Identity == nil:
		e.must("keys", j.NoIdentity, "")
	case !slices.Contains(slices.Collect(maps.Values(j.Rules.Config.Keys)), config.Recipient(j.Identity.Recipient())):
		e.add("keys", Warning, "run sigil-ci keys add-self", "your key is not in [keys], so sealed reports are closed to you")
	case j.Ledger.SignerName() == "":
		e.add("keys", Warning, fmt.Sprintf("add this to [ledger.signers]: NAME = %q", record.SignerOf(j.Identity)), "your key is not in [ledger.signers], so only the gate's own can write the ledger")
	case len(j.Rules.Config.Keys) == 1:
		e.add("keys", Warning, "add one with sigil-ci keys add", "[keys] has one key, and people and CI should have their own")
	default:
		e.add("keys", OK, "", "you are %s, among %s", j.Ledger.SignerName(), decide.Count(len(j.Rules.Config.Keys), "key"))
	}
}
