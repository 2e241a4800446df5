package stack

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"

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
		Image       string                   `yaml:"image"`
		Command     types.ShellCommand       `yaml:"command,omitempty"`
		Entrypoint  types.ShellCommand       `yaml:"entrypoint,omitempty"`
		Environment map[string]string        `yaml:"environment,omitempty"`
		DependsOn   map[string]dependency    `yaml:"depends_on,omitempty"`
		HealthCheck *types.HealthCheckConfig `yaml:"healthcheck,omitempty"`
		Hostname    string                   `yaml:"hostname,omitempty"`
		User        string                   `yaml:"user,omitempty"`
		WorkingDir  string                   `yaml:"working_dir,omitempty"`
		Init        *bool                    `yaml:"init,omitempty"`
		ReadOnly    bool                     `yaml:"read_only,omitempty"`
		MemLimit    int64                    `yaml:"mem_limit,omitempty"`
		ShmSize     int64                    `yaml:"shm_size,omitempty"`
		Tmpfs       []string                 `yaml:"tmpfs,omitempty"`
		Volumes     []mount                  `yaml:"volumes,omitempty"`
		Networks    map[string]attachment    `yaml:"networks"`
		DNS         []string                 `yaml:"dns,omitempty"`
		ExtraHosts  []string                 `yaml:"extra_hosts,omitempty"`
		CapDrop     []string                 `yaml:"cap_drop"`
		SecurityOpt []string                 `yaml:"security_opt"`
		Logging     types.LoggingConfig      `yaml:"logging"`
		Labels      []string                 `yaml:"labels"`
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
	for name := range s.project.Volumes {
		f.Volumes[name] = resource{Labels: []string{at.Label}}
	}
	for _, name := range s.project.ServiceNames() {
		from := s.project.Services[name]
		to := confined(from, at)
		if name == s.Service {
			to.Environment["PORT"] = cmp.Or(to.Environment["PORT"], strconv.Itoa(s.Port))
		}
		for _, volume := range from.Volumes {
			m := mount{Type: volume.Type, Source: volume.Source, Target: volume.Target, ReadOnly: volume.ReadOnly}
			if m.Type == types.VolumeTypeBind {
				var err error
				if m.Source, err = at.Locate(m.Source); err != nil {
					return nil, fmt.Errorf("the volumes of service %q: %w", name, err)
				}
				// A service that could write here could swap a later service's mount for a link.
				m.ReadOnly = true
			}
			to.Volumes = append(to.Volumes, m)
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
		MemLimit: int64(from.MemLimit), ShmSize: int64(from.ShmSize), Tmpfs: from.Tmpfs,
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
	var aliases []string
	if from.ContainerName != "" {
		aliases = append(aliases, from.ContainerName)
	}
	for _, network := range from.Networks {
		if network != nil {
			aliases = append(aliases, network.Aliases...)
		}
	}
	slices.Sort(aliases)
	to.Networks = map[string]attachment{"default": {slices.Compact(aliases)}}
	if at.Closed {
		// Older engines pass unknown names to the host's resolver, even from an internal network.
		to.DNS = []string{"127.0.0.1"}
	} else {
		to.ExtraHosts = []string{"host.docker.internal:host-gateway"}
	}
	return to
}
