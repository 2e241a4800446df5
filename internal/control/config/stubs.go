package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

// MaxStubs bounds the stubs of a service.
const MaxStubs = 16

// StubName names a stand-in for something that the service calls.
type StubName string

var (
	stubName = lazyregexp.New(`^[a-z][a-z0-9_-]{0,39}$`)
	stubUse  = lazyregexp.New(`\$\{(STUB_\w+)\}`)
)

// UnmarshalText refuses a name that would not make a variable's.
func (n *StubName) UnmarshalText(text []byte) error {
	if !stubName.Match(text) {
		return hint.With(fmt.Errorf("%q is not a stub's name", text),
			`write it like "payments": up to 40 lower-case letters, digits, "-" and "_", with a letter first`)
	}
	*n = StubName(text)
	return nil
}

// Variable is the one that gives the service the stub's URL.
func (n StubName) Variable() string {
	return "STUB_" + strings.ToUpper(strings.ReplaceAll(string(n), "-", "_"))
}

func (r *reader) checkStubs(deploy *place, d *Deploy) {
	at := deploy.key("stubs")
	switch {
	case len(d.Stubs) == 0:
		return
	case d.Backend == BackendExternal || d.Backend == BackendNone:
		r.require(false, at, fmt.Sprintf("cannot be used with backend = %q: the gate must start the service", d.Backend),
			`remove it, or use the "process", "container" or "compose" backend`)
		return
	case len(d.Stubs) > MaxStubs:
		r.require(false, at, fmt.Sprintf("lists more than %d stubs", MaxStubs),
			"let one stub stand for several services, each under a path")
		return
	}
	var variables []string
	for i, name := range d.Stubs {
		variable := name.Variable()
		r.require(!slices.Contains(variables, variable), at.item(i),
			fmt.Sprintf("lists %q, whose variable %s is that of an earlier stub", name, variable), "remove or rename one of them")
		if value, set := d.Process.Env[variable]; set {
			r.require(value == "${"+variable+"}", deploy.key("process", "env", variable), "is set by the gate", "remove it")
		}
		variables = append(variables, variable)
	}
	checkUses := func(at *place, text string) {
		for _, use := range stubUse.FindAllStringSubmatch(text, -1) {
			r.require(slices.Contains(variables, use[1]), at, fmt.Sprintf("uses %s, which is no stub's variable", use[0]),
				"add the stub to stubs, or use one of "+strings.Join(variables, ", "))
		}
	}
	for _, name := range sortedKeys(d.Process.Env) {
		checkUses(deploy.key("process", "env", name), d.Process.Env[name])
	}
	for i, arg := range d.Process.Args {
		checkUses(deploy.key("process", "args").item(i), arg)
	}
}
