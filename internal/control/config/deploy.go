package config

import (
	"slices"
	"time"
)

// Backend is a way to run a side.
type Backend string

// The backends.
const (
	BackendProcess   Backend = "process"
	BackendContainer Backend = "container"
	BackendCompose   Backend = "compose"
	BackendExternal  Backend = "external"
	// BackendNone is for a library or a command: it is built and checked, and never started.
	BackendNone Backend = "none"
)

// Isolation says whether a side's code is confined.
type Isolation string

// The kinds of isolation.
const (
	IsolationSandbox Isolation = "sandbox"
	IsolationNone    Isolation = "none"
)

// Network is what a running service can reach.
type Network string

// The networks.
const (
	NetworkNone Network = "none"
	NetworkHost Network = "host"
)

// BuildNetwork is what a build can reach.
type BuildNetwork string

// The networks of a build.
const (
	// BuildNetworkPublic reaches public addresses and Deploy.BuildHosts, through the gate's proxy.
	BuildNetworkPublic BuildNetwork = "public"
	BuildNetworkHost   BuildNetwork = "host"
	BuildNetworkNone   BuildNetwork = "none"
)

// Deploy says how to build and start one side.
type Deploy struct {
	Backend Backend `toml:"backend" oneof:"process container compose external none"`
	// Build is a shell line, or "".
	Build        string        `toml:"build"`
	BuildEnv     Env           `toml:"build_env"`
	BuildTimeout time.Duration `toml:"build_timeout" unit:"seconds"`
	BuildNetwork BuildNetwork  `toml:"build_network" oneof:"public host none"`
	// BuildHosts are the private hosts that a public build may reach.
	BuildHosts []Host     `toml:"build_hosts"`
	Cache      []HomePath `toml:"cache"`
	// Memory is the most that a side may hold, or 0 for a share of the machine's.
	Memory Size `toml:"memory"`
	// Submodules and LFS fetch what a tree only points to.
	Submodules bool `toml:"submodules"`
	LFS        bool `toml:"lfs"`
	// Harness matches start scripts and the settings of tools.
	Harness []Glob `toml:"harness" json:"-"`
	// Scripts matches the shell scripts that the command lines name. Parse leaves it empty, as it takes the files to tell.
	Scripts []Glob `json:"-"`
	// Toolchains are absolute, or start with "~/".
	Toolchains []string `toml:"toolchains"`
	// HealthCheck is a URL path, or "" if an open port is enough.
	HealthCheck string `toml:"health_check"`
	// HealthHeaders go with each request that asks whether the service is up.
	HealthHeaders map[string]string `toml:"health_headers"`
	// StartupTimeout runs from the start until the service is healthy.
	StartupTimeout time.Duration `toml:"startup_timeout" unit:"seconds"`
	// HealthTimeout runs from the port's opening until the service is healthy.
	HealthTimeout   time.Duration `toml:"health_timeout" unit:"seconds"`
	TeardownTimeout time.Duration `toml:"teardown_timeout" unit:"seconds"`
	Isolation       Isolation     `toml:"isolation" oneof:"sandbox none"`
	Network         Network       `toml:"network" oneof:"none host"`
	// Stubs stand in for what the service calls.
	Stubs     []StubName `toml:"stubs"`
	Process   Process    `toml:"process"`
	Container Container  `toml:"container"`
	Compose   Compose    `toml:"compose"`
}

// Process is the process backend's table.
type Process struct {
	// Command is a shell line. Args are added to it as they are, one word each.
	Command    string            `toml:"command"`
	Args       []string          `toml:"args"`
	Env        map[string]string `toml:"env"`
	WorkingDir RepoPath          `toml:"working_dir"`
	// Port is 0 if the gate chooses.
	Port int `toml:"port" min:"0" max:"65535"`
}

// Container is the container backend's table.
type Container struct {
	Dockerfile RepoPath `toml:"dockerfile"`
	Context    RepoPath `toml:"context"`
	Port       int      `toml:"port" min:"0" max:"65535"`
}

// Compose is the compose backend's table.
type Compose struct {
	Template RepoPath `toml:"compose_template"`
	Command  string   `toml:"compose_command"`
	Service  string   `toml:"service"`
	Port     int      `toml:"port" min:"0" max:"65535"`
}

// Templates lists the files that a backend must be given from the control ref.
func (d Deploy) Templates() []string {
	if d.Compose.Template == "" {
		return nil
	}
	return []string{string(d.Compose.Template)}
}

// UsesEngine reports whether the sides are built and run by Docker.
func (d Deploy) UsesEngine() bool {
	return d.Backend == BackendContainer || d.Backend == BackendCompose
}

// InHarness reports whether a path is in Harness or Scripts.
func (d Deploy) InHarness(name string) bool {
	return anyMatches(patternsOf(d.Harness, true), name) || MatchAny(d.Scripts, name)
}

// Deploys lists [deploy] and each service's own table.
func (c *Config) Deploys() []*Deploy {
	all := []*Deploy{c.Deploy}
	for _, name := range sortedKeys(c.Services) {
		all = append(all, c.Services[name].Deploy)
	}
	return slices.DeleteFunc(all, func(d *Deploy) bool { return d == nil })
}
