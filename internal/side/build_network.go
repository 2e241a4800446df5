package side

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"github.com/sigil-ci/sigil-ci/internal/base/sandbox"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/side/egress"
)

// proxyPort is where a build finds the gate's proxy. It is above the ports that Linux hands out.
const proxyPort = 61080

// openProxy makes the gate's proxy the way out of a confined build, until shut is called.
func (s *processSide) openProxy(ctx context.Context, build *sandbox.Command) (_ *egress.Proxy, shut func(), err error) {
	proxy := &egress.Proxy{Upstream: httpproxy.FromEnvironment().ProxyFunc()}
	for _, host := range s.spec.Config.BuildHosts {
		proxy.Hosts = append(proxy.Hosts, string(host))
	}
	for _, word := range s.view.Registries() {
		if registry, err := url.Parse(word); err == nil && registry.Hostname() != "" {
			proxy.Hosts = append(proxy.Hosts, egress.HostOf(registry))
		}
	}
	folder, err := newSocketFolder()
	if err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	shut = func() {
		cancel()
		_ = folder.Remove() // the next run removes what stays
	}
	// Tools use no proxy for loopback, so a registry there is given the same port inside.
	ports := loopbackPorts(proxy.Hosts)
	ports[proxyPort] = ""
	for port, address := range ports {
		listener, err := addOutlet(build.Confinement, folder, port)
		if err != nil {
			shut()
			return nil, nil, err
		}
		context.AfterFunc(ctx, func() { _ = listener.Close() })
		if port == proxyPort {
			go proxy.Serve(ctx, listener)
		} else {
			go carry(ctx, listener, Endpoint{}, address)
		}
	}
	build.Env = override(build.Env, proxySettings(s.spec.BuildEnv.Values))
	return proxy, shut, nil
}

// loopbackPorts returns those of the hosts that are on this machine's loopback, by port.
func loopbackPorts(hosts []string) map[int]string {
	ports := map[int]string{}
	for _, host := range hosts {
		name, portText, _ := net.SplitHostPort(host)
		if port, _ := strconv.Atoi(portText); port >= config.LowestPort && (name == "localhost" || net.ParseIP(name).IsLoopback()) {
			ports[port] = host
		}
	}
	return ports
}

// proxySettings returns the variables that send the usual tools to the proxy. given is the build's own.
func proxySettings(given map[string]string) map[string]string {
	address := fmt.Sprint("http://127.0.0.1:", proxyPort)
	// Java reads no proxy variable, and Maven from 3.9 on reads Java's settings only when asked to.
	java := fmt.Sprintf("-Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort=%d -Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort=%[1]d "+
		"-Daether.connector.http.useSystemProperties=true -Daether.transport.apache.useSystemProperties=true", proxyPort)
	settings := map[string]string{
		"JAVA_TOOL_OPTIONS": strings.TrimSpace(given["JAVA_TOOL_OPTIONS"] + " " + java), "NODE_USE_ENV_PROXY": "1",
		"YARN_HTTP_PROXY": address, "YARN_HTTPS_PROXY": address,
	}
	for name, value := range map[string]string{"HTTP_PROXY": address, "HTTPS_PROXY": address, "NO_PROXY": "localhost,127.0.0.1,::1"} {
		settings[name], settings[strings.ToLower(name)] = value, value
	}
	return settings
}
