package policytest

import (
	"fmt"
	"regexp"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

// Timestamp is a time in any spelling that YAML has for one. The library reads only some. With no zone it is in UTC.
type Timestamp struct{ time.Time }

// timeOfDay matches what follows the date, and takes the clock and the zone without the space around them.
var timeOfDay = lazyregexp.New(`(?:[Tt]|\s+)(\d\d?:\d\d(?::\d\d(?:\.\d+)?)?)\s*(?:Z|z|UTC|([-+][\d:]+))?$`)

// UnmarshalYAML implements [yaml.Unmarshaler].
func (t *Timestamp) UnmarshalYAML(node *yaml.Node) (err error) {
	text := timeOfDay.ReplaceAllString(node.Value, "T${1}${2}")
	text = regexp.MustCompile(`(T.*[-+])(\d(:\d\d)?)$`).ReplaceAllString(text, "${1}0${2}")
	for _, clock := range []string{"", "T15:04", "T15:04:05"} {
		for _, zone := range []string{"", "-07", "-07:00", "-0700"} {
			if t.Time, err = time.Parse("2006-1-2"+clock+zone, text); err == nil {
				t.Time = t.UTC()
				return nil
			}
		}
	}
	return fmt.Errorf("line %d: %q is not a time (want one like 2030-01-31 10:00:00Z)", node.Line, node.Value)
}
