package changed

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"gopkg.in/yaml.v3"
)

// onlyComments reports whether a YAML file, a Makefile or a Dockerfile surely means the same as before. SQL never does:
// tools read its comments, and keep checksums of it.
func onlyComments(e edit) bool {
	var meaning func(text string) (string, bool)
	switch stem, ext := split(e.path); {
	case !e.old.exists() || !e.new.exists():
		return false
	case ext == "yaml" || ext == "yml":
		meaning = yamlMeaning
	case ext == "mk", ext == "" && oneOf(stem, "makefile dockerfile containerfile"):
		meaning = withoutCommentLines
	default:
		return false
	}
	before, sureBefore := meaning(string(e.old.content))
	after, sureAfter := meaning(string(e.new.content))
	return sureBefore && sureAfter && before == after
}

// withoutCommentLines keeps a comment that could be a directive, or part of a longer line.
func withoutCommentLines(text string) (meaning string, sure bool) {
	var kept strings.Builder
	continued, first := false, true
	for line := range strings.Lines(text) {
		continues := strings.HasSuffix(strings.TrimSpace(line), `\`)
		isComment := line == "\n" || line == "#\n" || strings.HasPrefix(line, "# ") && !strings.Contains(line, "=")
		// A Dockerfile's directives count only at its very start.
		if !isComment || continued || continues || first && strings.Contains(text, "# syntax") {
			kept.WriteString(line)
		}
		continued, first = continues, false
	}
	return kept.String(), !strings.Contains(text, "<<") && !strings.Contains(text, "define") && !strings.Contains(text, "escape")
}

func yamlMeaning(text string) (meaning string, sure bool) {
	// A template acts inside comments too, and a first line such as "#cloud-config" is read.
	if strings.Contains(strings.ReplaceAll(text, "${{", ""), "{{") || strings.Contains(text, "{%") || strings.Contains(text, "<%") ||
		strings.Contains(text, "#@") || strings.HasPrefix(text, "#") && !strings.HasPrefix(text, "# ") {
		return "", false
	}
	var out bytes.Buffer
	for documents := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if err := documents.Decode(&document); err != nil {
			return out.String(), errors.Is(err, io.EOF)
		}
		writeYAML(&out, &document)
	}
}

func writeYAML(out *bytes.Buffer, n *yaml.Node) {
	out.Write([]byte{0, byte(n.Kind), byte(n.Style)})
	out.WriteString(strings.Join([]string{n.Tag, n.Anchor, n.Value}, "\x00"))
	for _, child := range n.Content {
		writeYAML(out, child)
	}
	out.WriteString("\x00end")
}
