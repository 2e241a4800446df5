package changed

import (
	"bytes"
	"encoding/json"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// manifest says how a project's description is written, and under which keys it may have its own version.
type manifest struct {
	decode func([]byte, any) error
	places [][]string
}

func manifestOf(name string) (m manifest, found bool) {
	switch path.Base(name) {
	case "package.json":
		m = manifest{json.Unmarshal, [][]string{{}}}
	case "package-lock.json":
		m = manifest{json.Unmarshal, [][]string{{}, {"packages", ""}}}
	case "pyproject.toml":
		m = manifest{toml.Unmarshal, [][]string{{"project"}, {"tool", "poetry"}}}
	case "Cargo.toml":
		m = manifest{toml.Unmarshal, [][]string{{"package"}, {"workspace", "package"}}}
	}
	return m, m.decode != nil && !inFolder(name, "node_modules vendor")
}

// read returns a manifest without its own version, and that version, which is "" if it has none or cannot be read.
func (m manifest) read(content []byte) (rest map[string]any, own string) {
	if m.decode(bytes.TrimPrefix(content, []byte("\ufeff")), &rest) != nil {
		return nil, ""
	}
	for _, keys := range m.places {
		table := rest
		for _, key := range keys {
			table, _ = table[key].(map[string]any)
		}
		if text, isText := table["version"].(string); isText {
			table["version"], own = "", text
		}
	}
	return rest, own
}

// onlyOwnVersion reports whether all that changed in a manifest is the version of the project itself.
func onlyOwnVersion(e edit) bool {
	m, found := manifestOf(e.path)
	if !found {
		return false
	}
	before, was := m.read(e.old.content)
	after, is := m.read(e.new.content)
	if was == "" || !regexp.MustCompile(`^\d[\w.+!-]*$`).MatchString(is) || !reflect.DeepEqual(before, after) {
		return false
	}
	// Decoding loses the order of keys, which matters in "exports".
	masked := func(v version) []string {
		return regexp.MustCompile(`\bversion"?\s*[:=]\s*["'][^"']*["']`).Split(strings.ReplaceAll(string(v.content), "\r\n", "\n"), -1)
	}
	return slices.Equal(masked(e.old), masked(e.new))
}
