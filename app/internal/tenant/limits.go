package tenant

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/control"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/side"
)

// The settings that reach beyond a sandbox, as the operator names them.
const (
	exec        = "exec"
	origins     = "origins"
	external    = "external"
	hostNetwork = "host-network"
	noIsolation = "no-isolation"
	toolchains  = "toolchains"
	buildHosts  = "build-hosts"
	imageBuilds = "image-builds"
	memory      = "memory"
	submodules  = "submodules"
)

// Allowances lists all that an operator can allow.
var Allowances = []string{exec, origins, external, hostNetwork, noIsolation, toolchains, buildHosts, imageBuilds, memory, submodules}

// Limits is what the operator allows every repository.
type Limits struct {
	Allowed []string
	// Env holds the only variables that `from =` can read.
	Env map[string]string
}

func (l Limits) lookupEnv(name string) (string, bool) {
	value, ok := l.Env[name]
	return value, ok
}

// restrict refuses a config that asks for more than is allowed. A test makes sure that no key of the config is overlooked.
func (l Limits) restrict(c *config.Config) (refusal error) {
	refuse := func(setting, flag string) {
		if refusal == nil {
			refusal = hint.With(fmt.Errorf("this App does not allow %s", setting),
				"remove it from "+config.Path+", or ask the App's operator for "+flag)
		}
	}
	check := func(asked bool, allowance, setting string) {
		if asked && !slices.Contains(l.Allowed, allowance) {
			refuse(setting, "--allow "+allowance)
		}
	}
	checkEnv := func(env config.Env) {
		for _, name := range env.Resolve(l.lookupEnv).Missing {
			refuse(fmt.Sprintf("from = %q", name), "--allow-env "+name)
		}
	}
	if c.Ledger.Remote != control.Origin {
		// It could be a path on this machine, and the token is good for no other repository.
		return hint.With(fmt.Errorf("the App keeps a ledger only in its own repository, not at %q", c.Ledger.Remote),
			"remove remote from [ledger]")
	}
	if !slices.Contains(l.Allowed, exec) {
		c.Eval.DeniedCapabilities = append(slices.Clone(c.Eval.DeniedCapabilities), exec)
	}
	check(len(c.Eval.AllowedOrigins)+len(c.Eval.Services) > 0, origins, "allowed_origins or services in [eval]")
	checkEnv(c.Scenario.Env)
	for _, service := range c.AllServices() {
		d := service.Deploy
		checkEnv(d.BuildEnv)
		check(d.Backend == config.BackendExternal, external, `backend = "external"`)
		check(d.Isolation == config.IsolationNone, noIsolation, `isolation = "none"`)
		check(d.Network == config.NetworkHost && d.Isolation != config.IsolationNone, hostNetwork, `network = "host"`)
		// compose_command runs on the host, and toolchains can show any of the host's folders.
		ownCompose := !slices.Contains([]string{"", "docker compose", "docker-compose"}, d.Compose.Command)
		check(ownCompose, noIsolation, "a compose_command of its own")
		check(len(d.Toolchains) > 0, toolchains, "toolchains")
		check(d.BuildNetwork == config.BuildNetworkHost && d.Isolation != config.IsolationNone, hostNetwork, `build_network = "host"`)
		check(len(d.BuildHosts) > 0, buildHosts, "build_hosts")
		// The engine fetches for FROM and ADD from the machine's own network, whatever a build's steps are given.
		check(d.UsesEngine(), imageBuilds, fmt.Sprintf("backend = %q, whose image builds reach this machine's network", d.Backend))
		check(d.Memory > side.DefaultMemory(), memory, "more memory than "+humanize.IBytes(uint64(side.DefaultMemory())))
		check(d.Submodules, submodules, "submodules, which it would fetch from any address")
	}
	return refusal
}
