package config

import (
	"errors"
	"fmt"
	"math"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

// Size is a number of bytes.
type Size uint64

// leastMemory is more than the gate's own part of a side needs. It also catches a number in the wrong unit.
const leastMemory = 64 << 20

// A comma is left out, as "1,500 MB" is 1.5 to some and 1500 to others.
var sizeWithUnit = lazyregexp.New(`^(?i)\d+(\.\d+)? ?[kmgt](i?b?)$`)

func (s *Size) read(raw any) error {
	const next = `write it in quotes with a unit, such as "512 MiB" or "1.5 GiB"`
	text, _ := raw.(string)
	text = strings.Join(strings.Fields(decide.Trimmed(text)), " ")
	bytes, err := humanize.ParseBytes(text)
	if err != nil || !sizeWithUnit.MatchString(text) {
		return wrongType("a size", raw, next)
	}
	if bytes < leastMemory || bytes > math.MaxInt64 {
		return hint.With(fmt.Errorf("%q is out of range (want at least %s)", text, humanize.IBytes(leastMemory)), next)
	}
	*s = Size(bytes)
	return nil
}

// Host is a name, "*.name" or an address, in lower case, with or without a port.
type Host string

// LowestPort is the first that a process without privileges can listen on.
const LowestPort = 1024

var hostName = lazyregexp.New(`^(\*\.)?[a-z0-9_-]+(\.[a-z0-9_-]+)*$`)

// UnmarshalText refuses a URL, and a host on loopback whose port a sandbox could not stand in for.
func (h *Host) UnmarshalText(text []byte) error {
	written := strings.ToLower(decide.Trimmed(string(text)))
	name, portText, err := net.SplitHostPort(written)
	if err != nil {
		name = strings.Trim(written, "[]")
	}
	name = strings.TrimSuffix(name, ".")
	port, badPort := strconv.ParseUint(portText, 10, 16)
	address, notAddress := netip.ParseAddr(name)
	switch {
	case notAddress != nil && !hostName.MatchString(name), err == nil && (badPort != nil || port == 0):
		// The text is not repeated, as it may hold a password.
		return hint.With(errors.New("want a host, with no scheme, path or credentials"),
			`write it like "npm.corp.example", "*.corp.example" or "10.0.0.7:8081"`)
	case (name == "localhost" || address.IsLoopback()) && port < LowestPort:
		return hint.With(fmt.Errorf("%q is this machine, and needs a port of %d or above", written, LowestPort),
			`write it like "localhost:4873"`)
	}
	if *h = Host(name); port != 0 {
		*h = Host(net.JoinHostPort(name, strconv.FormatUint(port, 10)))
	}
	return nil
}
