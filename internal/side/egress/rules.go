package egress

import (
	"errors"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"code.dny.dev/ssrf"
)

// errPrivate is the one reason for which the proxy refuses a connection.
var errPrivate = errors.New("not a public address")

// azureHost serves a virtual machine's own settings, as on GitHub's runners, at an address that is otherwise public.
var azureHost = netip.MustParsePrefix("168.63.129.16/32")

// isPublic is false for this machine's own addresses too, since its ports answer there.
func isPublic(address netip.Addr, own []net.Addr) bool {
	address = address.Unmap().WithZone("")
	if ssrf.IPv6NAT64Prefix.Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	isOwn := slices.ContainsFunc(own, func(a net.Addr) bool {
		network, isIP := a.(*net.IPNet)
		return isIP && network.IP.Equal(address.AsSlice())
	})
	guardian := ssrf.New(ssrf.WithAnyNetwork(), ssrf.WithAnyPort(), ssrf.WithDeniedV4Prefixes(azureHost))
	return !isOwn && guardian.Safe("tcp", netip.AddrPortFrom(address, 0).String(), nil) == nil
}

func requirePublic(addresses ...netip.Addr) error {
	own, err := net.InterfaceAddrs()
	if err == nil && slices.ContainsFunc(addresses, func(a netip.Addr) bool { return !isPublic(a, own) }) {
		return errPrivate
	}
	return err
}

// looksPublic reports whether a name has a top-level domain that the internet could have. Other
// resolvers take "2130706433" and "0x7f.1" for addresses.
func looksPublic(name string) bool {
	domain := regexp.MustCompile(`\.([a-z][a-z0-9-]*)$`).FindStringSubmatch(canonical(name))
	return domain != nil && !slices.Contains([]string{"localhost", "local", "localdomain", "internal", "arpa"}, domain[1])
}

// lists reports whether one of hosts, each a name, "*.name" or an address, with or without a port, covers "host:port".
func lists(hosts []string, target string) bool {
	name, port := split(target)
	return slices.ContainsFunc(hosts, func(host string) bool {
		wanted, wantedPort := split(host)
		domain, below := strings.CutPrefix(wanted, "*")
		// An address can end in anything, as its zone.
		below = below && strings.HasSuffix(name, domain) && !strings.ContainsAny(name, ":%")
		return (wantedPort == "" || wantedPort == port) && (name == wanted || below)
	})
}

func split(host string) (name, port string) {
	name, port, err := net.SplitHostPort(host)
	if err != nil {
		name = host
	}
	return canonical(name), port
}

func canonical(name string) string { return strings.TrimSuffix(strings.ToLower(name), ".") }
