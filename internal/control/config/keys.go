package config

import (
	"fmt"
	"slices"

	"filippo.io/age"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
)

// CheckKeyKinds reports a [keys] that age cannot seal to. Parse accepts one,
// because a stored config must open, and it works until something is sealed.
func (c *Config) CheckKeyKinds() error {
	names := sortedKeys(c.Keys)
	quantum := slices.IndexFunc(names, func(name string) bool { return c.Keys[name].postQuantum() })
	classic := slices.IndexFunc(names, func(name string) bool { return !c.Keys[name].postQuantum() })
	if quantum < 0 || classic < 0 {
		return nil
	}
	const mixed = "%s has a post-quantum key and %s a classic one, and age cannot seal a file to both kinds"
	return hint.With(fmt.Errorf(mixed, names[quantum], names[classic]),
		`list keys of one kind in [keys]: age-keygen makes a classic key, and age-keygen -pq one that starts with "age1pq1"`)
}

func (r Recipient) postQuantum() bool {
	_, err := age.ParseHybridRecipient(string(r))
	return err == nil
}
