package stack

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
	"gopkg.in/yaml.v3"
)

// Placement says where a stack runs.
type Placement struct {
	// Network exists already, and every service joins it. Closed says that it has no way out.
	Network string
	Closed  bool
	// Label marks all that Compose makes.
	Label string
	// Locate returns where one of the side's files really is, unless that is outside them.
	Locate func(name string) (string, error)
	// MakeFolder makes a folder among the side's files, and Save a file outside them, whose path it returns.
	MakeFolder func(name string) error
	Save       func(content string) (string, error)
	// Memory is the most bytes that a container may hold.
	Memory int64
}

// The types below are all that reaches Compose, in a form that versions 1 and 2 both read.
type (
	file struct {
		Services map[string]service  `yaml:"services"`
		Networks map[string]resource `yaml:"networks"`
		Volumes  map[string]resource `yaml:"volumes,omitempty"`
	}
	resource struct {
		Name     string   `yaml:"name,omitempty"`
		External bool     `yaml:"external,omitempty"`
		Labels   []string `yaml:"labels,omitempty"`
	}
	service struct {
		Image       string                          `yaml:"image"`
		Command     types.ShellCommand              `yaml:"command,omitempty"`
		Entrypoint  types.ShellCommand              `yaml:"entrypoint,omitempty"`
		Environment map[string]string               `yaml:"environment,omitempty"`
		DependsOn   map[string]dependency           `yaml:"depends_on,omitempty"`
		HealthCheck *types.HealthCheckConfig        `yaml:"healthcheck,omitempty"`
		Hostname    string                          `yaml:"hostname,omitempty"`
		User        string                          `yaml:"user,omitempty"`
		WorkingDir  string                          `yaml:"working_dir,omitempty"`
		Init        *bool                           `yaml:"init,omitempty"`
		ReadOnly    bool                            `yaml:"read_only,omitempty"`
		MemLimit    int64                           `yaml:"mem_limit,omitempty"`
		SwapLimit   int64                           `yaml:"memswap_limit,omitempty"`
		CPUs        float32                         `yaml:"cpus,omitempty"`
		PidsLimit   int64                           `yaml:"pids_limit,omitempty"`
		Ulimits     map[string]*types.UlimitsConfig `yaml:"ulimits,omitempty"`
		Sysctls     map[string]string               `yaml:"sysctls,omitempty"`
		Platform    string                          `yaml:"platform,omitempty"`
		StdinOpen   bool                            `yaml:"stdin_open,omitempty"`
		TTY         bool                            `yaml:"tty,omitempty"`
		DomainName  string                          `yaml:"domainname,omitempty"`
		GroupAdd    []string                        `yaml:"group_add,omitempty"`
		CapAdd      []string                        `yaml:"cap_add,omitempty"`
		ShmSize     int64                           `yaml:"shm_size,omitempty"`
		Tmpfs       []string                        `yaml:"tmpfs,omitempty"`
		Volumes     []mount                         `yaml:"volumes,omitempty"`
		Networks    map[string]attachment           `yaml:"networks"`
		DNS         []string                        `yaml:"dns,omitempty"`
		ExtraHosts  []string                        `yaml:"extra_hosts,omitempty"`
		CapDrop     []string                        `yaml:"cap_drop"`
		SecurityOpt []string                        `yaml:"security_opt"`
		Logging     types.LoggingConfig             `yaml:"logging"`
		Labels      []string                        `yaml:"labels"`
	}
	dependency struct {
		Condition string `yaml:"condition"`
	}
	attachment struct {
		Aliases []string `yaml:"aliases,omitempty"`
	}
	mount struct {
		Type     string `yaml:"type"`
		Source   string `yaml:"source,omitempty"`
		Target   string `yaml:"target"`
		ReadOnly bool   `yaml:"read_only,omitempty"`
	}
)

// Render returns the file to give to Compose.
func (s *Stack) Render(at Placement) ([]byte, error) {
	f := file{
		Services: map[string]service{},
		Networks: map[string]resource{"default": {Name: at.Network, External: true}},
		Volumes:  map[string]resource{},
	}
	for _, name := range s.project.ServiceNames() {
		from := s.project.Services[name]
		to := confined(from, at)
		to.Networks = map[string]attachment{"default": {s.aliasesOf(from)}}
		if name == s.Service {
			to.Environment["PORT"] = cmp.Or(to.Environment["PORT"], strconv.Itoa(s.Port))
			maps.Copy(to.Environment, s.stubs)
		}
		var err error
		if to.Volumes, err = s.mountsOf(from, at); err != nil {
			return nil, fmt.Errorf("the volumes of service %q: %w", name, err)
		}
		for _, m := range to.Volumes {
			if m.Type == types.VolumeTypeVolume && m.Source != "" {
				f.Volumes[m.Source] = resource{Labels: []string{at.Label}}
			}
		}
		f.Services[name] = to
	}
	text, err := yaml.Marshal(f)
	// Compose would expand variables a second time.
	return bytes.ReplaceAll(text, []byte("$"), []byte("$$")), err
}

func confined(from types.ServiceConfig, at Placement) service {
	to := service{
		// ToMapping leaves out names with no value, which Compose would fill from its own environment.
		Image: from.Image, Command: from.Command, Entrypoint: from.Entrypoint, Environment: from.Environment.ToMapping(),
		DependsOn: map[string]dependency{}, HealthCheck: from.HealthCheck,
		Hostname: from.Hostname, User: from.User, WorkingDir: from.WorkingDir, Init: from.Init, ReadOnly: from.ReadOnly,
		ShmSize: int64(from.ShmSize), Tmpfs: from.Tmpfs, CPUs: from.CPUS, PidsLimit: from.PidsLimit, Ulimits: from.Ulimits,
		Sysctls: from.Sysctls, Platform: from.Platform, StdinOpen: from.StdinOpen, TTY: from.Tty, DomainName: from.DomainName,
		GroupAdd: from.GroupAdd, ExtraHosts: from.ExtraHosts.AsList(":"), CapAdd: from.CapAdd,
		CapDrop: from.CapDrop, SecurityOpt: []string{"no-new-privileges"}, Labels: []string{at.Label},
		// The engine's own choice of log may outlive the side, or leave the machine.
		Logging: types.LoggingConfig{Driver: "json-file", Options: types.Options{"max-size": "1m", "max-file": "2"}},
	}
	if !slices.Contains(to.CapDrop, "NET_RAW") {
		to.CapDrop = append(to.CapDrop, "NET_RAW")
	}
	for name, on := range from.DependsOn {
		to.DependsOn[name] = dependency{on.Condition}
	}
	asked := from.MemLimit
	if from.Deploy != nil && from.Deploy.Resources.Limits != nil {
		asked = cmp.Or(asked, from.Deploy.Resources.Limits.MemoryBytes)
	}
	if to.MemLimit = at.Memory; asked > 0 {
		to.MemLimit = min(int64(asked), at.Memory)
	}
	to.SwapLimit = to.MemLimit
	if at.Closed {
		// Older engines pass unknown names to the host's resolver, even from an internal network.
		to.DNS = []string{"127.0.0.1"}
		// With IPv6, the machine has a link-local address on the network after all.
		to.Sysctls = maps.Clone(to.Sysctls)
		maps.DeleteFunc(to.Sysctls, func(name, _ string) bool { return strings.Contains(name, "ipv6") })
	} else if from.ExtraHosts["host.docker.internal"] == nil {
		to.ExtraHosts = append(to.ExtraHosts, "host.docker.internal:host-gateway")
	}
	return to
}

// aliasesOf returns the other names by which a service is known.
func (s *Stack) aliasesOf(service types.ServiceConfig) (aliases []string) {
	if service.ContainerName != "" {
		aliases = append(aliases, service.ContainerName)
	}
	for _, network := range service.Networks {
		if network != nil {
			aliases = append(aliases, network.Aliases...)
		}
	}
	for _, other := range s.project.Services {
		for _, link := range other.Links {
			if alias, found := strings.CutPrefix(link, service.Name+":"); found {
				aliases = append(aliases, alias)
			}
		}
	}
	slices.Sort(aliases)
	return slices.Compact(aliases)
}
