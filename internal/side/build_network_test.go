package side_test

import (
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/elazarl/goproxy"

	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/side"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
)

func buildFailure(t *testing.T, spec side.Spec) *side.Failure {
	t.Helper()
	err := newSide(t, spec).Build(t.Context())
	failure, own := errors.AsType[*side.Failure](err)
	if !own {
		t.Fatalf("got %v, want a Failure", err)
	}
	return failure
}

func TestABuildReachesOnlyTheListedPortsOfThisMachine(t *testing.T) {
	needSandbox(t)
	need.Program(t, "curl")
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	host := server.Listener.Addr().String()
	direct, proxied := "curl -sSf --noproxy '*' "+server.URL, "curl -sSf --noproxy '' "+server.URL
	building := func(line string, network config.BuildNetwork, hosts ...config.Host) side.Spec {
		spec := newSpec(t)
		spec.Config.Build, spec.Config.BuildNetwork, spec.Config.BuildHosts = line, network, hosts
		return spec
	}

	contains(t, buildFailure(t, building(direct, config.BuildNetworkPublic)).Hint(), "$HTTPS_PROXY", "build_hosts")
	for _, line := range []string{proxied, proxied + " --proxytunnel"} {
		failure := buildFailure(t, building(line, config.BuildNetworkPublic))
		contains(t, failure.Cause+failure.Hint(), "the gate refused it "+host, "list it in build_hosts")
	}
	contains(t, buildFailure(t, building(proxied, config.BuildNetworkNone)).Hint(), `build_network = "none"`)
	equal(t, "requests that arrived", requests.Load(), 0)

	built(t, building(direct+"; "+proxied, config.BuildNetworkPublic, config.Host(host)))
	t.Setenv("PIP_INDEX_URL", server.URL+"/simple")
	subject := built(t, building(`curl -sSf "$PIP_INDEX_URL"`, config.BuildNetworkPublic))
	equal(t, "requests that arrived once it was named", requests.Load(), 3)
	if ended := run(t, subject, direct+" || "+proxied); ended.Status == 0 {
		t.Error("a command has the build's network")
	}
}

// Each tool is told only where its registry is. That name leads to the test's own server, by way of the gate's own proxy setting.
func TestTheUsualToolsFindTheProxyByThemselves(t *testing.T) {
	need.Slow(t)
	needSandbox(t)
	var asked sync.Map
	registry := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked.Store(strings.Split(r.URL.Path, "/")[1], true)
		http.NotFound(w, r)
	}))
	defer registry.Close()
	onward := goproxy.NewProxyHttpServer()
	onward.ConnectDial = func(string, string) (net.Conn, error) { return net.Dial("tcp", registry.Listener.Addr().String()) }
	company := httptest.NewServer(onward)
	defer company.Close()
	t.Setenv("HTTPS_PROXY", company.URL)
	encoded := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: registry.Certificate().Raw})
	certificate := write(t, t.TempDir(), "ca.pem", string(encoded))
	for name := range strings.FieldsSeq("SSL_CERT_FILE GIT_SSL_CAINFO NODE_EXTRA_CA_CERTS PIP_CERT REQUESTS_CA_BUNDLE CARGO_HTTP_CAINFO") {
		t.Setenv(name, certificate)
	}
	for tool, line := range map[string]string{
		"go":   "GOPROXY=URL go mod download example.com/a@v1.0.0",
		"npm":  "npm view --no-update-notifier --registry URL a",
		"pip3": "pip3 download --disable-pip-version-check --retries 0 --index-url URL a",
		"git":  "git ls-remote URL",
		"cargo": `cargo init --vcs none --name a; echo 'b = { version = "1", registry = "own" }' >>Cargo.toml
			CARGO_REGISTRIES_OWN_INDEX=sparse+URL/ cargo fetch || CARGO_REGISTRIES_OWN_INDEX=URL cargo fetch # before 1.68`,
		"mvn": `echo '<settings><mirrors><mirror><id>own</id><mirrorOf>*</mirrorOf><url>URL</url></mirror></mirrors></settings>' >s.xml
			keytool -importcert -noprompt -file "$SSL_CERT_FILE" -keystore trusted -storepass public
			mvn -B -s s.xml -Djavax.net.ssl.trustStore=trusted -Djavax.net.ssl.trustStorePassword=public a:b:1:c`,
	} {
		t.Run(tool, func(t *testing.T) {
			need.Program(t, tool)
			spec := newSpec(t)
			spec.Config.Build = strings.ReplaceAll(line, "URL", "https://example.com/"+tool)
			spec.Config.BuildHosts = []config.Host{"example.com"}
			failure := buildFailure(t, spec)
			if _, arrived := asked.Load(tool); !arrived {
				t.Errorf("no request arrived:\n%s", failure.Output)
			}
		})
	}
}

func TestABuildIsToldItsRevisionAndThatThereIsNoGit(t *testing.T) {
	needSandbox(t)
	spec := newSpec(t)
	spec.Revision, spec.Config.Build = side.Revision{Commit: "abc", Version: "v1.2.0"}, "echo $SIGIL_COMMIT $SIGIL_VERSION >version"
	equal(t, "what it was told", run(t, built(t, spec), "cat version; echo $SIGIL_VERSION").Output, "abc v1.2.0\nv1.2.0\n")
	spec = newSpec(t)
	spec.Config.Build = "git describe"
	contains(t, buildFailure(t, spec).Hint(), "a side has no .git", "$SIGIL_VERSION")
}

func TestTheHealthCheckSendsItsHeaders(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Host != "shop.example" || r.Header.Get("X-Forwarded-Proto") != "https" {
			w.WriteHeader(http.StatusBadRequest)
		}
	}))
	defer server.Close()
	const deploy = "[deploy]\nbackend = 'external'\nhealth_check = '/'\nhealth_headers = { host = %q, x-forwarded-proto = 'https' }"
	c, err := config.Parse(fmt.Appendf(nil, deploy, "shop.example"))
	must(t, err)
	subject, _ := up(t, side.Spec{Config: *c.Deploy, Endpoint: server.URL})
	_, err = subject.Answering(t.Context())
	must(t, err)
}
