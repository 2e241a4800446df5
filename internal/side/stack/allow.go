package stack

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
)

// The keys that a template may use. Compose gains keys over time, so what is not listed is refused.
var (
	topKeys     = []string{"name", "networks", "services", "version", "volumes"}
	serviceKeys = []string{
		"build", "cap_drop", "command", "container_name", "depends_on", "entrypoint", "environment", "expose", "healthcheck",
		"hostname", "image", "init", "mem_limit", "networks", "ports", "read_only", "restart", "shm_size",
		"stop_grace_period", "stop_signal", "tmpfs", "user", "volumes", "working_dir",
	}
	buildKeys   = []string{"args", "context", "dockerfile", "target"}
	networkKeys = []string{"driver", "internal", "name"}
	volumeKeys  = []string{"driver", "name"}
)

// table is a YAML mapping before it has been given a type.
type table = map[string]any

// checkKeys runs before the template is given types, which would read the files that some keys name.
func checkKeys(model table, project string) error {
	if err := onlyKeys("the top level", model, topKeys); err != nil {
		return err
	}
	for _, section := range []struct {
		kind, nameKey, driver string
		keys                  []string
	}{
		{"service", "container_name", "", serviceKeys},
		{"network", "name", "bridge", networkKeys},
		{"volume", "name", "local", volumeKeys},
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
			if fixed, set := entry[section.nameKey].(string); set && !strings.Contains(fixed, project) {
				return hint.With(fmt.Errorf("%s sets a fixed %s, which both sides would share", owner, section.nameKey),
					"remove the key, or put ${PROJECT_NAME} in the name")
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
			return hint.With(fmt.Errorf("%s sets %s, which is not allowed", owner, key),
				"remove it; the keys that keep a side confined are "+strings.Join(allowed, ", "))
		}
	}
	return nil
}
