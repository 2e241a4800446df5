//go:build linux

package side_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/side"
	"github.com/sigil-ci/sigil-ci/internal/side/docker"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
)

const (
	probeImage = "FROM scratch\nCOPY probe /\n"
	serving    = `CMD ["/probe", "serve"]`
)

var probeProgram = sync.OnceValues(func() ([]byte, error) {
	dir, err := os.MkdirTemp("", "probe")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", dir, "./testdata/probe")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w: %s", err, output)
	}
	return os.ReadFile(filepath.Join(dir, "probe"))
})

// engineSpec is for the compose backend if there is a template.
func engineSpec(t *testing.T, dockerfile, template string) side.Spec {
	t.Helper()
	need.Slow(t)
	if err := docker.Ping(t.Context()); err != nil {
		need.Skip(t, err.Error())
	}
	backend := "backend = 'container'"
	if template != "" {
		if _, err := docker.FindCompose(t.Context(), ""); err != nil {
			need.Skip(t, err.Error())
		}
		backend = "backend = 'compose'\ncompose.compose_template = '.sigil/compose.yml'"
	}
	c, err := config.Parse([]byte("[deploy]\nhealth_check = '/health'\nhealth_timeout = 120\n" + backend))
	must(t, err)
	spec := side.Spec{
		Config: *c.Deploy, Name: "baseline", Tree: filepath.Join(t.TempDir(), "é $x, y"), Scratch: t.TempDir(),
		Files: map[string][]byte{".sigil/compose.yml": []byte(template)},
	}
	program, err := probeProgram()
	must(t, err)
	write(t, spec.Tree, "probe", string(program))
	write(t, spec.Tree, "Dockerfile", dockerfile)
	return spec
}

// onEngine finds a side's things by name, and its nameless images by the ids that the builder printed.
func onEngine(t *testing.T, subject side.Side) (found []string) {
	t.Helper()
	marks := []string{side.EngineName(subject)}
	for _, match := range regexp.MustCompile(`---> (?:Running in )?([0-9a-f]{12})`).FindAllStringSubmatch(subject.Output(), -1) {
		marks = append(marks, match[1])
	}
	things, _ := filepath.Glob("/var/tmp/sigil-side-*")
	for _, list := range []string{"ps --all", "network ls", "volume ls", "images --all"} {
		words, err := docker.Run(context.Background(), strings.Fields(list)...)
		must(t, err)
		things = append(things, words...)
	}
	for _, thing := range things {
		for _, mark := range marks {
			if strings.Contains(thing, mark) {
				found = append(found, thing)
			}
		}
	}
	return found
}

// engineSide makes a side that must leave nothing on the engine.
func engineSide(t *testing.T, spec side.Spec) side.Side {
	t.Helper()
	subject := newSide(t, spec)
	t.Cleanup(func() {
		must(t, subject.Stop(t.Context()))
		equal(t, "left on the engine", fmt.Sprint(onEngine(t, subject)), "[]")
	})
	return subject
}

func engineUp(t *testing.T, spec side.Spec) (side.Side, side.Endpoint) {
	t.Helper()
	subject := engineSide(t, spec)
	endpoint, err := bringUp(t.Context(), subject)
	if err != nil {
		t.Fatalf("%v\n%s", err, subject.Output())
	}
	return subject, endpoint
}

// listenOnHost returns the port of a listener on all of this machine's addresses.
func listenOnHost(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp4", ":0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}

// hostAddress is where the host would be on a side's network.
func hostAddress(t *testing.T, subject side.Side, port string) string {
	t.Helper()
	subnet, err := docker.Run(t.Context(), "network", "inspect", "--format", "{{(index .IPAM.Config 0).Subnet}}", side.EngineName(subject))
	must(t, err)
	return net.JoinHostPort(netip.MustParsePrefix(subnet[0]).Addr().Next().String(), port)
}

func TestContainer(t *testing.T) {
	t.Parallel()
	spec := engineSpec(t, "\uFEFFFROM scratch AS first\r\nCOPY probe /\r\nARG TOKEN\r\n"+`RUN ["/probe", "print", "TOKEN"]`+
		"\nfrom \\\n  scratch\nCOPY --from=first /probe /\n"+serving, "")
	spec.BuildEnv = config.ResolvedEnv{Values: map[string]string{"TOKEN": "dummy-secret"}, Secrets: []string{"dummy-secret"}}
	subject, endpoint := engineUp(t, spec)

	contains(t, subject.Output(), "printed ***", "serving")
	equal(t, "the secret is in the output", strings.Contains(subject.Output(), "dummy-secret"), false)
	equal(t, "build_env in the service", ask(t, endpoint, "/env", "TOKEN"), "")
	equal(t, "address", ask(t, endpoint, "/address", ""), "none")
	equal(t, "reaches the host", ask(t, endpoint, "/dial", "127.0.0.1:"+listenOnHost(t)), "false")

	_, err := subject.Start(t.Context())
	refused(t, err, "not restartable")
	must(t, subject.Running(t.Context()))
}

func TestComposeSidesAreApart(t *testing.T) {
	t.Parallel()
	const template = `
services:
  app:
    image: ${ARTIFACT_REF}
    ports: ["${PORT}:3000"]
    environment: {PRICE: "$$5 ${HOME:-unset} ${CURRENCY}", PATH: null}
    volumes: ["../seed:/seed"]
    depends_on: {db: {condition: service_healthy}}
  db:
    build: ..
    environment: [PORT=3000]
    volumes: ["data:/data"]
    healthcheck: {test: [CMD, /probe, print, PORT], interval: 200ms}
volumes:
  data:
`
	bring := func(seed string, network config.Network) (side.Side, side.Endpoint) {
		spec := engineSpec(t, probeImage+serving, template)
		spec.Config.Network = network
		write(t, spec.Tree, "seed/rows", seed)
		write(t, spec.Tree, ".sigil/compose.yml", "the side's own template is not read")
		write(t, spec.Tree, ".sigil/.env", "CURRENCY=EUR")
		return engineUp(t, spec)
	}
	closedSide, closed := bring("one", config.NetworkNone)
	openSide, open := bring("two", config.NetworkHost)

	equal(t, "the first side's files", ask(t, closed, "/read", "/seed/rows"), "one")
	equal(t, "the second side's files", ask(t, open, "/read", "/seed/rows"), "two")
	equal(t, "writes to its files", ask(t, closed, "/write", "/seed/new"), "false")
	equal(t, "variables", ask(t, closed, "/env", "PRICE"), "$5 unset EUR")
	eventually(t, "reaching the companion", func() bool { return ask(t, closed, "/dial", "db:3000") == "true" })

	port := listenOnHost(t)
	equal(t, "an open side reaches the host", ask(t, open, "/dial", hostAddress(t, openSide, port)), "true")
	equal(t, "an open side reaches the host by name", ask(t, open, "/dial", "host.docker.internal:"+port), "true")
	otherService := ask(t, open, "/address", "") + ":3000"
	for _, address := range []string{hostAddress(t, closedSide, port), hostAddress(t, openSide, port), otherService} {
		equal(t, "a closed side reaches "+address, ask(t, closed, "/dial", address), "false")
	}

	// Nothing is routed in either, as the host has no address there. A dial would
	// not show that: with no route, it would leave by the host's default one.
	addresses, err := net.InterfaceAddrs()
	must(t, err)
	hostIsOn := func(subject side.Endpoint) bool {
		ip := net.ParseIP(ask(t, subject, "/address", ""))
		return slices.ContainsFunc(addresses, func(a net.Addr) bool { return a.(*net.IPNet).Contains(ip) })
	}
	equal(t, "the host is on an open network", hostIsOn(open), true)
	equal(t, "the host is on a closed network", hostIsOn(closed), false)
}

func TestAnOrdinaryComposeFileRuns(t *testing.T) {
	t.Parallel()
	spec := engineSpec(t, probeImage+serving, `
services:
  app:
    build: ..
    container_name: shop
    platform: linux/`+runtime.GOARCH+`
    labels: {team: shop}
    stdin_open: true
    tty: true
    env_file: ../.env
    expose: [3000]
    secrets: [password]
    ulimits: {nofile: 4096, stack: {soft: 8388608, hard: 8388608}}
    volumes: ["..:/code", "/code/node_modules", "../data:/data", "../logs:/code/logs"]
  debugger: {image: absent, profiles: [debug]}
secrets:
  password: {file: ../password.txt}
`)
	needSandbox(t)
	spec.Config.Build = "cp .env.example .env"
	write(t, spec.Tree, ".env.example", "GREETING='hello there'\n")
	write(t, spec.Tree, "password.txt", "dummy")
	_, endpoint := engineUp(t, spec)
	equal(t, "a variable", ask(t, endpoint, "/env", "GREETING"), "hello there")
	equal(t, "the secret", ask(t, endpoint, "/read", "/run/secrets/password"), "dummy")
	for file, want := range map[string]string{
		"/code/node_modules/a": "true", "/data/a": "true", "/code/logs/a": "true", "/code/a": "false",
	} {
		equal(t, "writing "+file, ask(t, endpoint, "/write", file), want)
	}
}

func TestARegistryThatIsDownIsNotTheSidesFault(t *testing.T) {
	t.Parallel()
	for status, own := range map[int]bool{http.StatusServiceUnavailable: false, http.StatusNotFound: true} {
		registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/v2/" {
				w.Header().Set("Content-Type", "application/json")
				w.WriteHeader(status)
				fmt.Fprint(w, `{"errors": [{"code": "MANIFEST_UNKNOWN", "message": "manifest unknown"}]}`)
			}
		}))
		err := engineSide(t, engineSpec(t, "FROM "+registry.Listener.Addr().String()+"/base\n", "")).Build(t.Context())
		registry.Close()
		if err == nil || errors.As(err, new(*side.Failure)) != own {
			t.Errorf("%d gave %v", status, err)
		}
	}
}

func TestContainersStartAfreshAndRunCommands(t *testing.T) {
	t.Parallel()
	const template = `
services:
  app:
    image: ${ARTIFACT_REF}
    volumes: ["../seed:/seed", "data:/data", "/anonymous"]
  db:
    build: ..
    environment: [PORT=3000]
volumes:
  data:
`
	for name, row := range map[string]struct {
		template   string
		writable   []string
		containers int
	}{
		"container": {"", []string{"/note"}, 2},
		"compose":   {template, []string{"/note", "/data/note", "/anonymous/note"}, 3},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			spec := engineSpec(t, probeImage+"COPY seed /seed\n"+serving, row.template)
			needSandbox(t)
			spec.Restartable, spec.Config.Build = true, "mkdir seed; echo built >seed/rows"
			subject, endpoint := engineUp(t, spec)
			containers := func() []string {
				ids, err := docker.Client{Name: side.EngineName(subject)}.Containers(t.Context())
				must(t, err)
				equal(t, "containers", len(ids), row.containers)
				return ids
			}
			// The first restart ends a live service, and the second follows its exit.
			for _, exit := range []bool{false, true} {
				for _, file := range row.writable {
					equal(t, "writing "+file, ask(t, endpoint, "/write", file), "true")
					equal(t, file, ask(t, endpoint, "/read", file), "written")
				}
				result := run(t, subject, "cat seed/rows; echo spoilt >seed/rows; exit 3")
				equal(t, "the command", fmt.Sprint(result.Status, " ", string(result.Stdout)), "3 built\n")
				equal(t, "what it wrote", files(t, subject, "seed/*"), "seed/rows=spoilt")
				earlier := containers()
				if exit {
					_, _ = request(endpoint, "/exit", "")
					equal(t, "cause", awaitExit(t, subject).Cause, "the service exited with status 9")
				}

				endpoint = start(t, subject)
				must(t, subject.Running(t.Context()))
				_, err := subject.Answering(t.Context())
				must(t, err)
				equal(t, "the built file", ask(t, endpoint, "/read", "/seed/rows"), "built")
				for _, file := range row.writable {
					equal(t, file+" after a fresh start", ask(t, endpoint, "/read", file), "")
				}
				for _, id := range containers() {
					equal(t, "an earlier container is left", slices.Contains(earlier, id), false)
				}
			}
			must(t, subject.Stop(t.Context()))
			refused(t, subject.Running(t.Context()), "not started")
		})
	}
}

func TestContainerFailures(t *testing.T) {
	t.Parallel()
	link := func(name string) func(*testing.T, *side.Spec) {
		return func(t *testing.T, spec *side.Spec) {
			must(t, os.RemoveAll(filepath.Join(spec.Tree, name)))
			must(t, os.Symlink(write(t, t.TempDir(), "dummy", "dummy"), filepath.Join(spec.Tree, name)))
		}
	}
	for name, row := range map[string]struct {
		steps, template string
		change          func(*testing.T, *side.Spec)
		want, output    string
	}{
		"a step fails":             {steps: `RUN ["/probe", "fail"]`, want: "did not build: docker build failed", output: "giving up"},
		"the service exits":        {steps: `CMD ["/probe", "fail"]`, want: "exited with status 7", output: "giving up"},
		"there is no such command": {steps: `CMD ["/absent"]`, want: "could not be started", output: "/absent"},
		"the build hangs": {steps: `RUN ["/probe", "hang"]`, want: "not built within 5s",
			change: func(_ *testing.T, s *side.Spec) { s.Config.BuildTimeout = 5 * time.Second }},
		"nothing listens": {steps: `CMD ["/probe", "hang"]`, want: "within 3s",
			change: func(_ *testing.T, s *side.Spec) { s.Config.StartupTimeout = 3 * time.Second }},
		"it passes its memory": {steps: `CMD ["/probe", "grow"]`, want: "was stopped at its limit of memory",
			change: func(_ *testing.T, s *side.Spec) { s.Config.Memory = 64 << 20 }},
		"a service of Compose passes its memory": {steps: `CMD ["/probe", "grow"]`, want: "was stopped at its limit of memory",
			template: "services: {app: {image: '${ARTIFACT_REF}', mem_limit: 1g}}",
			change:   func(_ *testing.T, s *side.Spec) { s.Config.Memory = 64 << 20 }},
		"a build with no network": {steps: `RUN ["/probe", "online"]`, want: "docker build failed", output: "beyond loopback: false",
			change: func(_ *testing.T, s *side.Spec) { s.Config.BuildNetwork = config.BuildNetworkNone }},
		"the version is an argument": {steps: "ARG SIGIL_VERSION\n" + `RUN ["/probe", "print", "SIGIL_VERSION"]` + "\nCOPY absent /",
			want: "docker build failed", output: "printed v1.2.0",
			change: func(_ *testing.T, s *side.Spec) { s.Revision.Version = "v1.2.0" }},
		"an env_file is a link": {template: "services: {app: {image: '${ARTIFACT_REF}', env_file: ../vars}}",
			change: link("vars"), want: "vars does not lead to one of the side's own files"},
		"the Dockerfile is a link":  {change: link("Dockerfile"), want: "Dockerfile does not lead to one of the side's own files"},
		"the ignore file is a link": {change: link(".dockerignore"), want: ".dockerignore is not an ordinary file"},
		"a mount is a link": {steps: serving, template: "services: {app: {image: '${ARTIFACT_REF}', volumes: ['../seed:/seed']}}",
			change: link("seed"), want: `the volumes of service "app": seed does not lead`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			spec := engineSpec(t, probeImage+row.steps, row.template)
			if row.change != nil {
				row.change(t, &spec)
			}
			_, err := bringUp(t.Context(), engineSide(t, spec))
			failure, own := errors.AsType[*side.Failure](err)
			if !own {
				t.Fatalf("want a failure of the side's own, got %v", err)
			}
			contains(t, failure.Error(), row.want)
			contains(t, failure.Output, row.output)
		})
	}
}

func TestAbsentEngineIsNotTheSidesFault(t *testing.T) {
	spec := engineSpec(t, probeImage+serving, "")
	t.Setenv("DOCKER_HOST", "unix://"+filepath.Join(t.TempDir(), "absent"))
	err := newSide(t, spec).Build(t.Context())
	_, own := errors.AsType[*side.Failure](err)
	equal(t, "the side's own", own, false)
	contains(t, fmt.Sprint(err, hint.Of(err)), "engine does not answer", "docker version")
}

func TestCancelledImageBuild(t *testing.T) {
	t.Parallel()
	subject := engineSide(t, engineSpec(t, probeImage+`RUN ["/probe", "hang"]`, ""))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	done := make(chan error, 1)
	go func() { done <- subject.Build(ctx) }()
	eventually(t, "the step", func() bool { return strings.Contains(subject.Output(), "now hanging") })
	cancel()
	equal(t, "error", <-done, context.Canceled)
}

func TestOnlyAbandonedSidesAreReclaimed(t *testing.T) {
	t.Parallel()
	killed, _ := engineUp(t, engineSpec(t, probeImage+serving, ""))
	_, live := engineUp(t, engineSpec(t, probeImage+serving, ""))
	equal(t, "there is something to reclaim", len(onEngine(t, killed)) > 0, true)
	side.Abandon(killed)

	must(t, engineSide(t, engineSpec(t, probeImage, "")).Build(t.Context()))
	// A side of another test may have got there first, and still be at it.
	eventually(t, "the reclaiming", func() bool { return len(onEngine(t, killed)) == 0 })
	equal(t, "the live side", ask(t, live, "/health", ""), "ok")
}
