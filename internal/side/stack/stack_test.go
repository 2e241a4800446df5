package stack_test

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gopkg.in/yaml.v3"

	"github.com/sigil-ci/sigil-ci/internal/side/stack"
)

const app = "services:\n  app:\n    image: ${ARTIFACT_REF}\n"

func load(t *testing.T, text string) (*stack.Stack, error) { return loadWith(t, text, nil) }

func loadWith(t *testing.T, text string, files map[string]string) (*stack.Stack, error) {
	return stack.Load(t.Context(), stack.Template{
		Path: ".sigil/compose.yml", Text: []byte(text), Project: "side", Artifact: "side:artifact", DefaultPort: 8080,
		ReadFile: func(name string) ([]byte, error) {
			if content, found := files[name]; found {
				return []byte(content), nil
			}
			return nil, fs.ErrNotExist
		},
	})
}

func TestRefusals(t *testing.T) {
	t.Setenv("DUMMY_TOKEN", "dummy")
	rows := map[string]string{
		app + "    secrets: [key]\nsecrets: {key: {file: /dummy}}":             `service "app" sets secrets to "/dummy"`,
		app + "    secrets: [key]\nsecrets: {key: {environment: DUMMY_TOKEN}}": "${DUMMY_TOKEN} is not set",
		app + "secrets: {key: {external: true}}":                               `secret "key" sets external`,
		app + "    env_file: ../.env":                                          ".env is not among the side's files",
		app + "    extends: {file: ../other.yml, service: app}":                `the extends of service "app" sets file`,
		app + "    secrets: [key]\nsecrets: {key: {file: key}}":                ".sigil/key is not among the side's files",
		app + "    extends: base\n  base: {image: a, pid: host}":               `service "app" sets pid`,
		app + "    ports: ['${UNSET}:80']":                                     "${UNSET} is not set",
		app + "    user: ${UNSET:?set it}":                                     "${UNSET} is not set",
		app + "include: [other.yml]":                                           "the top level sets include",
		app + "networks: {out: {external: true}}":                              `network "out" sets external`,
		app + "networks: {out: {driver: macvlan}}":                             `network "out" sets driver`,
		app + "volumes: {data: {external: true}}":                              `volume "data" sets external`,
		app + "volumes: {data: {driver_opts: {o: bind}}}":                      `volume "data" sets driver_opts`,
		app + "    build: {context: .., network: host}":                        `the build of service "app" sets network`,
		app + "    build: ../..":                                               `service "app" sets build to "../.."`,
		app + "    build: {context: .., dockerfile: /dummy}":                   `service "app" sets build to "/dummy"`,
		app + "    volumes: ['/dummy:/in']":                                    `service "app" sets volumes to "/dummy"`,
		app + "    volumes: ['~/dummy:/in']":                                   `service "app" sets volumes to "~/dummy"`,
		app + "    volumes: ['../a/../../b:/in']":                              "outside the side's files",
		app + "    environment: {TOKEN: '${DUMMY_TOKEN}'}":                     "${DUMMY_TOKEN} is not set",
		app + "    <<: *power":                                                 "power",
		"x-power: &power {privileged: true}\n" + app + "    <<: *power":        `service "app" sets privileged`,
		app + "---\nservices: {app: {privileged: true}}":                       `service "app" sets privileged`,
		"services: {app: {image: stock}}":                                      "both sides would be the same",
		"services: {a: {build: ..}, b: {build: ..}}":                           "not clear which service",
		"": "empty",
	}
	for _, line := range []string{
		"privileged: true", "cap_add: [SYS_ADMIN]", "devices: ['/dev/dummy']", "network_mode: host", "pid: host", "ipc: host", "uts: host",
		"userns_mode: host", "cgroup: host", "security_opt: ['seccomp=unconfined']", "volumes_from: ['container:other']",
		"env_file: ../../.env", "label_file: /dummy", "use_api_socket: true", "sysctls: {kernel.shmmax: 1}", "ulimits: {rtprio: 99}",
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
	if s.Service != "app" || s.Port != 3000 || fmt.Sprint(s.Pulls) != "[{postgres:17 }]" {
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

// rendered is a part of what Compose is given.
type rendered struct {
	Services map[string]struct {
		Environment map[string]string
		MemLimit    int `yaml:"mem_limit"`
		Logging     struct{ Driver string }
		Labels      []string
		Volumes     []struct{ Source, Target string }
		Networks    map[string]struct{ Aliases []string }
	}
}

func TestAnOrdinaryFileIsReadAsComposeReadsIt(t *testing.T) {
	t.Setenv("FROM_THE_GATE", "dummy")
	s, err := loadWith(t, `
services:
  base: {image: "${ARTIFACT_REF}", profiles: [never], environment: {KIND: base}}
  app:
    extends: base
    profiles: !reset []
    ports: ["${PORT}:${PORT}"]
    env_file: [../first.env, {path: ../absent.env, required: false}, ../last.env]
    environment: {OWN: "${TAG:+own}${UNSET:+$UNSET}", TAG: , FROM_THE_GATE: , SINCE: 2024-03-04, QUOTED: "2024-03-04"}
    links: ["db:database"]
    secrets: [key, {source: token, target: api}]
    configs: [{source: settings, target: /etc/app.ini}]
    labels: {sigil-ci.other: ""}
    logging: {driver: syslog}
    deploy: {resources: {limits: {memory: 64M}}}
  db: {image: "postgres:${TAG:-${UNSET}}", container_name: shop-db, mem_limit: 8g}
  admin: {image: "adminer:${UNSET}", profiles: [tools], network_mode: host}
  mail: {image: mail, profiles: [mail]}
secrets: {key: {file: ../key.txt}, token: {environment: TAG}}
configs: {settings: {content: "tag=${TAG}"}}
networks: {default: {name: shared}}
`, map[string]string{
		".sigil/.env": "\xff\xfeT\x00A\x00G\x00=\x001\x007\x00\r\x00\n\x00" +
			strings.Join(strings.Split("PORT=3000\nARTIFACT_REF=other\nCOMPOSE_PROFILES=mail\n", ""), "\x00") + "\x00",
		"key.txt": "dummy", "first.env": "\ufeff# ours\r\nA=first\r\nB=first\r\nOWN=file\r\n",
		"last.env": "# later\rexport B=\"last ${TAG}\"\r",
	})
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(s.Service, s.Port, s.Pulls); got != "app3000 [{postgres:17 } {mail }]" {
		t.Errorf("got %s", got)
	}
	text, err := s.Render(stack.Placement{
		Label: "ours", Memory: 1 << 30,
		Locate: func(name string) (string, error) { return "/tree/" + name, nil },
		Save:   func(content string) (string, error) { return "saved " + content, nil },
	})
	var file rendered
	if err = errors.Join(err, yaml.Unmarshal(text, &file)); err != nil {
		t.Fatal(err)
	}
	app, db := file.Services["app"], file.Services["db"]
	// Compose itself takes a date with no quotes for a time, and prints it so.
	if diff := cmp.Diff(map[string]string{
		"KIND": "base", "A": "first", "B": "last 17", "OWN": "own", "TAG": "17", "PORT": "3000",
		"SINCE": "2024-03-04 00:00:00 +0000 UTC", "QUOTED": "2024-03-04",
	}, app.Environment); diff != "" {
		t.Error(diff)
	}
	const want = "64 1024 json-file [ours] [database shop-db] " +
		"[{/tree/key.txt /run/secrets/key} {saved 17 /run/secrets/api} {saved tag=17 /etc/app.ini}]"
	got := fmt.Sprintln(app.MemLimit>>20, db.MemLimit>>20, app.Logging.Driver, app.Labels, db.Networks["default"].Aliases, app.Volumes)
	if got != want+"\n" {
		t.Errorf("got %swant %s", got, want)
	}
}

func TestThePortOfDotEnvCountsAndAClosedNetworkHasNoIPv6(t *testing.T) {
	const sysctls = "    sysctls: {net.core.somaxconn: 9, net.ipv6.conf.all.disable_ipv6: 0}"
	s, err := loadWith(t, app+sysctls, map[string]string{".sigil/.env": "PORT=3000"})
	if err != nil {
		t.Fatal(err)
	}
	text, err := s.Render(stack.Placement{Closed: true})
	if err != nil || s.Port != 3000 || !strings.Contains(string(text), "somaxconn") || strings.Contains(string(text), "ipv6") {
		t.Errorf("got the port %d, %v and\n%s", s.Port, err, text)
	}
}
