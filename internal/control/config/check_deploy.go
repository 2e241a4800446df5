package config

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

const maxCaches = 64

func (r *reader) checkDeploy(at *place, d *Deploy) {
	if d.Backend == "" {
		r.require(false, at.key("backend"), "is required",
			`set it to "process", "container", "compose" or "external", or "none" for a library`)
		return
	}
	for _, other := range []Backend{BackendProcess, BackendContainer, BackendCompose} {
		r.require(other == d.Backend || !at.has(string(other)), at.key(string(other)),
			fmt.Sprintf("has no effect with backend = %q", d.Backend), "remove the table, or change the backend")
	}
	r.require(d.HealthCheck == "" || isRequestPath(d.HealthCheck), at.key("health_check"),
		`must be a URL path that starts with one "/"`, `write it like "/health": the gate supplies each side's host and port`)
	r.checkHeaders(at.key("health_headers"), d.HealthHeaders)
	r.checkVariables(at.key("build_env"))
	r.checkBuildNetwork(at, d)
	r.checkCaches(at.key("cache"), d.Cache)
	r.checkStubs(at, d)
	for i, folder := range d.Toolchains {
		r.require(path.IsAbs(folder) || strings.HasPrefix(folder, "~/"), at.key("toolchains").item(i),
			fmt.Sprintf("lists %q, which is not an absolute path", folder), `write it like "/opt/tool" or "~/.tool"`)
	}

	switch d.Backend {
	case BackendProcess:
		r.checkProcess(at, d)
	case BackendCompose:
		r.require(d.Compose.Template != "" && d.Compose.Template != ".", at.key("compose", "compose_template"),
			"is required", `name the compose file, such as ".sigil/compose.yml"`)
	case BackendNone:
		for _, key := range []string{"health_check", "health_headers", "network"} {
			r.require(!at.has(key), at.key(key), `has no effect with backend = "none"`, "remove it: no service is started")
		}
	case BackendContainer, BackendExternal:
	}
}

func (r *reader) checkBuildNetwork(deploy *place, d *Deploy) {
	if d.Isolation == IsolationNone {
		r.require(!deploy.has("build_network") || d.BuildNetwork == BuildNetworkHost, deploy.key("build_network"),
			fmt.Sprintf(`cannot be %q with isolation = "none": only the sandbox can cut a build off`, d.BuildNetwork),
			"remove one of the two keys")
		d.BuildNetwork = BuildNetworkHost
	}
	r.require(len(d.BuildHosts) == 0 || d.BuildNetwork == BuildNetworkPublic, deploy.key("build_hosts"),
		fmt.Sprintf("has no effect where the build's network is %q", d.BuildNetwork), `remove it, or use the sandbox's "public" network`)
}

func (r *reader) checkProcess(deploy *place, d *Deploy) {
	if d.Isolation == IsolationNone {
		r.require(!deploy.has("network") || d.Network == NetworkHost, deploy.key("network"),
			`cannot be "none" with isolation = "none": only the sandbox can cut a service off`, "remove one of the two keys")
		d.Network = NetworkHost
	}
	at := deploy.key("process")
	r.require(strings.TrimSpace(d.Process.Command) != "", at.key("command"), "is required",
		fmt.Sprintf(`under [%s], give the line that starts the service, such as command = "./server"`, at))
	r.checkVariables(at.key("env"))
	if d.Process.Port != 0 {
		const next = "remove the key, and have the service listen on $PORT"
		r.require(d.Network == NetworkNone, at.key("port"), "cannot be fixed when both sides share the host's network", next)
		r.require(d.Process.Port >= LowestPort, at.key("port"),
			fmt.Sprintf("cannot be below %d, as the service runs without privileges", LowestPort), next)
	}
	if port, set := d.Process.Env["PORT"]; set {
		r.require(port == "${PORT}" || d.Process.Port != 0 && port == fmt.Sprint(d.Process.Port), at.key("env", "PORT"),
			"is set by the gate", fmt.Sprintf("remove it; to fix the port, set port under [%s]", at))
	}
}

func (r *reader) checkCaches(at *place, caches []HomePath) {
	if len(caches) > maxCaches {
		r.require(false, at, fmt.Sprintf("lists more than %d folders", maxCaches), "name a folder that holds several of them")
		return
	}
	for i, cache := range caches {
		overlaps := func(earlier HomePath) bool { return nested(string(cache), string(earlier)) }
		r.require(!slices.ContainsFunc(caches[:i], overlaps), at.item(i),
			fmt.Sprintf("lists %q, which overlaps an earlier folder", "~/"+cache), "keep only the outer one")
	}
}

func nested(a, b string) bool { return within(a, b) || within(b, a) }
