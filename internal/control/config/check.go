package config

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

// maxStatusContext leaves room within GitHub's 255 for the service and "@BASE".
const maxStatusContext = 100

var (
	serviceName = lazyregexp.New(`^[A-Za-z0-9]([A-Za-z0-9._-]{0,62}[A-Za-z0-9])?$`)
	headerName  = lazyregexp.New("^[A-Za-z0-9!#$%&'*+.^_`|~-]+$")
	regoRef     = lazyregexp.New(`^data(\.[A-Za-z_][A-Za-z0-9_]*)+$`)
	login       = lazyregexp.New(`^[A-Za-z0-9][A-Za-z0-9_-]*$`)
)

// check refuses what is missing or contradictory, and settles the defaults
// that depend on other keys.
func (r *reader) check(root *place, c *Config) {
	r.checkServices(root, c)
	if c.Deploy != nil {
		r.checkDeploy(root.key("deploy"), c.Deploy)
	}
	for _, name := range sortedKeys(c.Services) {
		if deploy := c.Services[name].Deploy; deploy != nil {
			r.checkDeploy(root.key("services", name, "deploy"), deploy)
		}
		r.checkChecks(root.key("services", name, "checks"), c.Services[name].Checks)
	}
	r.checkChecks(root.key("checks"), c.Checks)
	services := c.ServiceNames()
	if len(services) == 0 {
		services = []string{""} // stands for one that --service names
	}
	for _, name := range services {
		r.checkServiceChecks(root, c, name)
	}
	for _, name := range sortedKeys(c.Policies) {
		policy := c.Policies[name]
		r.checkOPA(root.key("policy", name, "opa"), &policy.OPA)
		c.Policies[name] = policy
	}
	r.checkScenarioRoots(root.key("scenarios"), c.Scenarios)
	r.checkVariables(root.key("scenario", "env"))
	for i, hook := range c.Scenario.Reset {
		r.checkResetHook(root.key("scenario", "reset").item(i), hook, c.Eval)
	}
	r.require(c.Eval.ScenarioConcurrency == 1 || len(c.Scenario.Reset) == 0, root.key("eval", "scenario_concurrency"),
		"cannot be above 1 with reset hooks, which would reset the service under a running scenario",
		"set it to 1, or remove [[scenario.reset]]")
	r.require(isWord(c.Ledger.Remote) && !strings.HasPrefix(c.Ledger.Remote, "-"), root.key("ledger", "remote"),
		"must be a remote's name or a URL", `the default is "origin"`)
	r.checkCI(root.key("ci"), c)
}

// require refuses the key at a place unless ok. The complaint follows its name.
func (r *reader) require(ok bool, at *place, complaint, next string) {
	if !ok {
		r.refuse(at, at.String()+" "+complaint, next)
	}
}

func (r *reader) checkServices(root *place, c *Config) {
	spelling := map[string]string{}
	check := func(name string, at *place) {
		other, seen := spelling[fold(name)]
		spelling[fold(name)] = name
		switch {
		case !serviceName.MatchString(name) || strings.Contains(name, ".."):
			r.refuse(at, fmt.Sprintf("%q cannot be a service's name", name),
				`use up to 64 ASCII letters and digits, with "-", "_" or "." between them`)
		case seen && other != name:
			r.refuse(at, fmt.Sprintf("the services %q and %q differ only in letter case", other, name),
				"spell the name the same way everywhere")
		case c.Deploy == nil && c.Services[name].Deploy == nil:
			r.refuse(at, fmt.Sprintf("nothing says how to start the service %q", name),
				fmt.Sprintf("add [deploy] or [services.%s.deploy] with a backend, or correct the name", name))
		}
	}
	if root.has("default_service") {
		check(c.DefaultService, root.key("default_service"))
	}
	for _, table := range []*place{root.key("services"), root.key("policy")} {
		for _, name := range sortedKeys(table.keys) {
			check(name, table.key(name))
		}
	}
	for i, entry := range c.Scenarios {
		if at := root.key("scenarios").item(i); at.has("service") {
			check(entry.Service, at.key("service"))
		}
	}
}

func (r *reader) checkScenarioRoots(at *place, roots []ScenarioRoot) {
	const most = 1000
	if len(roots) > most {
		r.require(false, at.item(most), fmt.Sprintf("has more than %d entries", most),
			"one entry without a service covers a folder for each service")
		return
	}
	for i, entry := range roots {
		r.require(entry.Path != ".", at.item(i).key("path"), "cannot be the repository's root, as every change would then need review",
			`keep scenarios in a folder, such as "scenarios"`)
		if j := slices.IndexFunc(roots[:i], entry.overlaps); j >= 0 {
			complaint := fmt.Sprintf("%q overlaps %q, so scenarios would be found twice", entry.Path, roots[j].Path)
			r.require(false, at.item(i).key("path"), complaint, "remove one of the two entries")
		}
	}
}

func (r *reader) checkOPA(at *place, opa *OPA) {
	if !at.has("enabled") {
		opa.Enabled = opa.PolicyPath != ""
	}
	const next = `name a Rego file, such as ".sigil/policy.rego"`
	r.require(!opa.Enabled || opa.PolicyPath != "", at.key("policy_path"), "is required when the policy is enabled", next)
	r.require(opa.PolicyPath != ".", at.key("policy_path"), "cannot be the repository's root", next)
	r.require(regoRef.MatchString(opa.Entrypoint), at.key("entrypoint"),
		"must name a rule under data", `the default is "data.sigil.decide"`)
}

func (r *reader) checkResetHook(at *place, hook ResetHook, eval Eval) {
	r.require(isRequestPath(hook.Path), at.key("path"), `must be a URL path that starts with one "/"`, `write it like "/test/reset"`)
	_, named := eval.Services[hook.Service]
	r.require(hook.Service == "" || named, at.key("service"), fmt.Sprintf("%q is not in [eval] services", hook.Service),
		"give its origin there, or remove the key to reset the service under test")
	r.checkHeaders(at.key("headers"), hook.Headers)
}

func (r *reader) checkHeaders(table *place, headers map[string]string) {
	for _, name := range sortedKeys(headers) {
		r.require(headerName.MatchString(name) && !strings.ContainsAny(headers[name], "\r\n"), table.key(name),
			"is not a valid HTTP header", "a name has no spaces or colon, and a value no line break")
	}
}

func (r *reader) checkVariables(table *place) {
	for _, name := range sortedKeys(table.keys) {
		r.require(variableName.MatchString(name), table.key(name),
			"is not a variable's name", `use letters, digits and "_", with no digit first`)
	}
}

func (r *reader) checkCI(at *place, c *Config) {
	context := at.key("status_context")
	fixed := strings.ReplaceAll(c.CI.StatusContext, servicePlaceholder, "x")
	r.require(isWord(fixed) && len(fixed) <= maxStatusContext && !strings.ContainsAny(fixed, "@{}"), context,
		fmt.Sprintf(`must be one line of up to %d bytes, with no "@" and no placeholder but {service}`, maxStatusContext),
		`the default is "sigil/{service}"`)
	if names := c.ServiceNames(); len(names) > 1 {
		r.require(strings.Contains(c.CI.StatusContext, servicePlaceholder), context,
			fmt.Sprintf("must contain {service}, or %s and %s would overwrite each other's status", names[0], names[1]),
			`write it like "sigil/{service}"`)
	}
	for i, approver := range c.CI.Approvers {
		r.require(login.MatchString(approver), at.key("approvers").item(i),
			fmt.Sprintf("lists %q, which is not a person's login", approver), `write each login without "@"; teams and bots cannot approve`)
	}
	r.require(!slices.Contains(c.CI.BaseBranches, c.Ledger.Branch), at.key("base_branches"),
		"lists the ledger's branch", "remove it: only the gate writes there")
}

// isWord reports whether text is one line with no space around it.
func isWord(text string) bool {
	return text != "" && text == strings.TrimSpace(text) && !strings.ContainsFunc(text, unicode.IsControl)
}

func isRequestPath(text string) bool {
	_, err := url.ParseRequestURI(text)
	return err == nil && strings.HasPrefix(text, "/") && !strings.HasPrefix(text, "//")
}
