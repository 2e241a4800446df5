package stack

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
)

// The keys that a template may use. Compose gains keys over time, so what is not listed is refused.
var (
	topKeys     = strings.Fields(`configs name networks secrets services version volumes`)
	serviceKeys = strings.Fields(`annotations attach build cap_add cap_drop command configs container_name cpu_shares cpus depends_on
		deploy develop dns dns_opt dns_search domainname entrypoint env_file environment expose extends extra_hosts group_add
		healthcheck hostname image init labels links logging mem_limit mem_reservation memswap_limit networks pids_limit platform
		ports privileged profiles pull_policy read_only restart secrets security_opt shm_size stdin_open stop_grace_period
		stop_signal sysctls tmpfs tty ulimits user volumes working_dir`)
	buildKeys   = strings.Fields(`args cache_from cache_to context dockerfile labels no_cache platforms pull tags target`)
	networkKeys = strings.Fields(`attachable driver enable_ipv6 internal labels name`)
	volumeKeys  = strings.Fields(`driver labels name`)
	fileKeys    = strings.Fields(`content environment file labels name`)
)

// usualCapabilities are those that a container has anyway, so that adding one only undoes a cap_drop.
var usualCapabilities = strings.Fields(
	`AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID SYS_CHROOT`)

// table is a YAML mapping before it has been given a type.
type table = map[string]any

// checkSources refuses the keys for which the loader would read another file.
func checkSources(model table) error {
	services, _ := model["services"].(table)
	for _, name := range slices.Sorted(maps.Keys(services)) {
		service, _ := services[name].(table)
		extends, _ := service["extends"].(table)
		if err := onlyKeys(fmt.Sprintf("the extends of service %q", name), extends, []string{"service"}); err != nil {
			return err
		}
	}
	return onlyKeys("the top level", model, topKeys)
}

func checkKeys(model table) error {
	for _, section := range []struct {
		kind, driver string
		keys         []string
	}{
		{"service", "", serviceKeys}, {"network", "bridge", networkKeys}, {"volume", "local", volumeKeys},
		{"secret", "", fileKeys}, {"config", "", fileKeys},
	} {
		entries, _ := model[section.kind+"s"].(table)
		for _, name := range slices.Sorted(maps.Keys(entries)) {
			owner := fmt.Sprintf("%s %q", section.kind, name)
			entry, _ := entries[name].(table)
			if err := onlyKeys(owner, entry, section.keys); err != nil {
				return err
			}
			build, _ := entry["build"].(table)
			if err := onlyKeys("the build of "+owner, build, buildKeys); err != nil {
				return err
			}
			if driver, set := entry["driver"]; set && driver != section.driver {
				return hint.With(fmt.Errorf("%s sets driver to %q, which is not allowed", owner, driver), "remove the key")
			}
		}
	}
	return nil
}

func onlyKeys(owner string, entry table, allowed []string) error {
	for _, key := range slices.Sorted(maps.Keys(entry)) {
		if !slices.Contains(allowed, key) && !strings.HasPrefix(key, "x-") {
			return notAllowed(owner, key)
		}
	}
	return nil
}

func notAllowed(owner, setting string) error {
	return hint.With(fmt.Errorf("%s sets %s, which is not allowed", owner, setting),
		"it could let a side out of its confinement: remove it, or point compose_template to a copy without it")
}

// checkValues refuses the values that give a container more than it would have without their key.
func checkValues(s types.ServiceConfig) error {
	var refused []string
	each := func(key string, values []string, allowed func(string) bool) {
		for _, value := range slices.DeleteFunc(slices.Clone(values), allowed) {
			refused = append(refused, fmt.Sprintf("%s to %q", key, value))
		}
	}
	if s.Privileged {
		refused = append(refused, "privileged")
	}
	each("cap_add", s.CapAdd, func(name string) bool {
		return slices.Contains(usualCapabilities, strings.TrimPrefix(strings.ToUpper(name), "CAP_"))
	})
	each("security_opt", s.SecurityOpt, func(option string) bool { return strings.HasPrefix(option, "no-new-privileges") })
	// Only the network's settings, and these limits, end at the container.
	each("sysctls", slices.Sorted(maps.Keys(s.Sysctls)), func(name string) bool { return strings.HasPrefix(name, "net.") })
	each("ulimits", slices.Sorted(maps.Keys(s.Ulimits)), func(name string) bool {
		return slices.Contains([]string{"memlock", "nofile", "nproc", "stack"}, name)
	})
	if len(refused) > 0 {
		return notAllowed(fmt.Sprintf("service %q", s.Name), refused[0])
	}
	return nil
}
