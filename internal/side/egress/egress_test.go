package egress

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
)

func TestWhichAddressesArePublic(t *testing.T) {
	own := []net.Addr{&net.IPNet{IP: net.ParseIP("93.184.216.7"), Mask: net.CIDRMask(24, 32)}}
	for want, addresses := range map[bool]string{
		true: "93.184.216.8 ::ffff:93.184.216.8 64:ff9b::93.184.216.8 2606:2800::1",
		false: `127.0.0.1 127.9.9.9 0.0.0.0 :: ::1 ::ffff:127.0.0.1 10.1.2.3 172.17.0.1 192.168.0.1 100.100.100.200 169.254.169.254
			168.63.129.16 fd00:ec2::254 fe80::1%eth0 64:ff9b::10.0.0.1 2002:7f00:1:: 224.0.0.1 93.184.216.7 ::ffff:93.184.216.7`,
	} {
		for address := range strings.FieldsSeq(addresses) {
			if isPublic(netip.MustParseAddr(address), own) != want {
				t.Errorf("%s: want %v", address, want)
			}
		}
	}
}

func TestWhichUnresolvedNamesAreLeftToAnotherProxy(t *testing.T) {
	for name, want := range map[string]bool{
		"packages.example.org": true, "Example.ORG.": true,
		"2130706433": false, "0x7f.1": false, "127.0x1": false, "db": false, "a.localhost": false, "metadata.cloud.internal.": false,
	} {
		if looksPublic(name) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}

func TestWhatAListedHostCovers(t *testing.T) {
	hosts := []string{"npm.corp.example", "*.dev.example:8443", "[fd00::1]:80", "fd00::2"}
	for target, want := range map[string]bool{
		"NPM.corp.example.:443": true, "a.b.dev.example:8443": true, "[fd00::1]:80": true, "[fd00::2]:1": true,
		"x.npm.corp.example:443": false, "a.dev.example:443": false, "mydev.example:8443": false, "[fd00::1]:81": false,
		"[::ffff:127.0.0.1%.dev.example]:8443": false,
	} {
		if lists(hosts, target) != want {
			t.Errorf("%s: want %v", target, want)
		}
	}
}

// through returns a function that gets a URL through the proxy, and gives the reply or the error as text.
func through(t *testing.T, p *Proxy, upstream *url.URL) func(address string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	p.Upstream = func(*url.URL) (*url.URL, error) { return upstream, nil }
	go p.Serve(t.Context(), listener)
	client := &http.Client{Transport: &http.Transport{
		Proxy:           http.ProxyURL(&url.URL{Scheme: "http", Host: listener.Addr().String()}),
		TLSClientConfig: &tls.Config{InsecureSkipVerify: true},
	}}
	return func(address string) string {
		reply, err := client.Get(address)
		if err != nil {
			return err.Error()
		}
		defer reply.Body.Close()
		body, _ := io.ReadAll(reply.Body)
		return fmt.Sprint(reply.StatusCode, " ", string(body))
	}
}

// site counts the connections that it gets.
func site(t *testing.T, secure bool) (_ *httptest.Server, connections *atomic.Int64) {
	connections = new(atomic.Int64)
	s := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "a package") }))
	s.Config.ConnState = func(net.Conn, http.ConnState) { connections.Add(1) }
	if secure {
		s.StartTLS()
	} else {
		s.Start()
	}
	t.Cleanup(s.Close)
	return s, connections
}

func TestOnlyAListedPortOfThisMachineIsReached(t *testing.T) {
	for _, secure := range []bool{false, true} {
		listed, _ := site(t, secure)
		other, connections := site(t, secure)
		p := &Proxy{Hosts: []string{listed.Listener.Addr().String()}}
		get := through(t, p, nil)
		if got := get(listed.URL); got != "200 a package" {
			t.Errorf("the listed host gave %s", got)
		}
		for _, address := range []string{other.URL, strings.Replace(other.URL, "127.0.0.1", "localhost", 1)} {
			_, host, _ := strings.Cut(address, "//")
			if got := get(address); !strings.Contains(got, "refused "+host+", which is not public: list it in build_hosts") {
				t.Errorf("%s gave %s", address, got)
			}
		}
		if connections.Load() != 0 || len(p.Refused()) != 2 {
			t.Errorf("%d connections arrived, and the refusals are %q", connections.Load(), p.Refused())
		}
	}
}

func TestTheGatesOwnProxyGetsItsPasswordAndNoPrivateTarget(t *testing.T) {
	for _, secure := range []bool{false, true} {
		var asked atomic.Value
		company := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			asked.Store(r.Host + " " + r.Header.Get("Proxy-Authorization"))
			w.WriteHeader(http.StatusTeapot)
		}))
		t.Cleanup(company.Close)
		listed, _ := site(t, secure)
		other, _ := site(t, secure)
		upstream := &url.URL{Scheme: "http", Host: company.Listener.Addr().String(), User: url.UserPassword("gate", "dummy")}
		get := through(t, &Proxy{Hosts: []string{listed.Listener.Addr().String()}}, upstream)
		if got := get(other.URL) + get(company.URL); strings.Count(got, "list it in build_hosts") != 2 || asked.Load() != nil {
			t.Errorf("got %s, and it was asked for %v", got, asked.Load())
		}
		get(listed.URL)
		if want := listed.Listener.Addr().String() + " Basic Z2F0ZTpkdW1teQ=="; asked.Load() != want {
			t.Errorf("it was asked for %v, want %s", asked.Load(), want)
		}
		company.Close()
		if got := get(listed.URL); strings.Contains(got, upstream.Host) {
			t.Errorf("the build is told %s", got)
		}
	}
}
