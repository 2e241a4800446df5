package stack_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sigil-ci/sigil-ci/internal/side/stack"
)

const app = "services:\n  app:\n    image: ${ARTIFACT_REF}\n"

func load(t *testing.T, text string) (*stack.Stack, error) {
	return stack.Load(t.Context(), stack.Template{
		Path: ".sigil/compose.yml", Text: []byte(text), Project: "side", Artifact: "side:artifact", DefaultPort: 8080,
	})
}

func TestRefusals(t *testing.T) {
	t.Setenv("DUMMY_TOKEN", "dummy")
	rows := map[string]string{
		app + "include: [other.yml]":                                    "the top level sets include",
		app + "secrets: {key: {file: key}}":                             "the top level sets secrets",
		app + "networks: {out: {external: true}}":                       `network "out" sets external`,
		app + "networks: {out: {driver: macvlan}}":                      `network "out" sets driver`,
		app + "networks: {default: {name: shared}}":                     `network "default" sets a fixed name`,
		app + "volumes: {data: {external: true}}":                       `volume "data" sets external`,
		app + "volumes: {data: {driver_opts: {o: bind}}}":               `volume "data" sets driver_opts`,
		app + "    container_name: app":                                 `service "app" sets a fixed container_name`,
		app + "    build: {context: .., network: host}":                 `the build of service "app" sets network`,
		app + "    build: ../..":                                        `service "app" sets build to "../.."`,
		app + "    build: {context: .., dockerfile: /dummy}":            `service "app" sets build to "/dummy"`,
		app + "    volumes: ['/dummy:/in']":                             `service "app" sets volumes to "/dummy"`,
		app + "    volumes: ['~/dummy:/in']":                            `service "app" sets volumes to "~/dummy"`,
		app + "    volumes: ['../a/../../b:/in']":                       "outside the side's files",
		app + "    environment: {TOKEN: '${DUMMY_TOKEN}'}":              "${DUMMY_TOKEN} is not set",
		app + "    <<: *power":                                          "power",
		"x-power: &power {privileged: true}\n" + app + "    <<: *power": `service "app" sets privileged`,
		app + "---\nservices: {app: {privileged: true}}":                `service "app" sets privileged`,
		"services: {app: {image: stock}}":                               "both sides would be the same",
		"services: {a: {build: ..}, b: {build: ..}}":                    "not clear which service",
		"": "empty",
	}
	for _, line := range []string{
		"privileged: true", "cap_add: [SYS_ADMIN]", "devices: ['/dev/dummy']", "network_mode: host", "pid: host", "ipc: host", "uts: host",
		"userns_mode: host", "cgroup: host", "security_opt: ['seccomp=unconfined']", "volumes_from: ['container:other']",
		"env_file: ../.env", "extends: {file: ../other.yml, service: app}", "logging: {driver: syslog}", "use_api_socket: true",
	} {
		key, _, _ := strings.Cut(line, ":")
		rows[app+"    "+line] = `.sigil/compose.yml: service "app" sets ` + key
	}
	for text, want := range rows {
		if _, err := load(t, text); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s\ngot %v, want %s", text, err, want)
		}
	}
}

func TestPlan(t *testing.T) {
	s, err := load(t, "\uFEFF"+strings.ReplaceAll(app+`    ports: ["${PORT}:3000"]
    container_name: ${PROJECT_NAME}-app
  db: {image: "postgres:17"}
  mail: {image: shared-name, build: {context: ../mail, args: {A: b, FROM_THE_GATE: null}}}
  worker: {image: shared-name}
`, "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	if s.Service != "app" || s.Port != 3000 || fmt.Sprint(s.Pulls) != "[postgres:17]" {
		t.Errorf("got service %q, port %d and pulls %v", s.Service, s.Port, s.Pulls)
	}
	if diff := cmp.Diff([]stack.Image{
		{Tag: "side:2", Context: "mail", Dockerfile: "mail/Dockerfile", Args: map[string]string{"A": "b"}},
		{Tag: "side:artifact", Context: ".", Dockerfile: "Dockerfile"},
	}, s.Builds); diff != "" {
		t.Error(diff)
	}
	text, err := s.Render(stack.Placement{Network: "side", Closed: true, Label: "ours"})
	if err != nil {
		t.Fatal(err)
	}
	for part, want := range map[string]int{
		"shared-name": 0, "ports": 0, "side:2": 2, "- ours": 4, "- 127.0.0.1": 4, "- NET_RAW": 4, "- side-app": 1,
	} {
		if got := strings.Count(string(text), part); got != want {
			t.Errorf("%q appears %d times, want %d, in:\n%s", part, got, want, text)
		}
	}
}
