package command_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// scanner reports each line that holds "unsafe", with the line as its snippet.
const scanner = `printf '{"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "grep"}}, "results": ['
grep -rn unsafe src | while IFS=: read -r file line text; do
	printf '%s{"ruleId": "U1", "message": {"text": "not safe"}, "locations": [{"physicalLocation": {' "$comma"
	printf '"artifactLocation": {"uri": "file://%s/%s"}, ' "$PWD" "$file"
	printf '"region": {"startLine": %s, "snippet": {"text": "%s"}}}}]}' "$line" "$text"
	comma=,
done
echo ']}]}'
! grep -rq unsafe src
`

func TestWhichOfAScannersResultsAreNew(t *testing.T) {
	t.Parallel()
	const old = "one\nunsafe old\n"
	g := newGate(t, world.Files{"scan.sh": scanner, "src/a": old, "src/b": "two\n"}, "format = 'sarif'\ncommand = 'sh scan.sh'")
	for _, c := range []struct {
		name  string
		edits world.Files
		want  []string
	}{
		{"a moved line", world.Files{"src/a": "zero\none\n    unsafe  old\n"}, nil},
		{"a renamed file", world.Files{"src/a": world.Deleted, "src/é c": old}, nil},
		{"a fix", world.Files{"src/a": "one\n"}, nil},
		{"another line in its place", world.Files{"src/a": "one\nunsafe hunter2\n"}, []string{"scan_finding: src/a:2: U1: not safe"}},
		{"a second of the same", world.Files{"src/a": old + "unsafe old\n"}, []string{"scan_finding: src/a:3: "}},
		{"the same in another file", world.Files{"src/a": "one\n", "src/b": old}, []string{"scan_finding: src/b:2: "}},
		{"a scanner that fails", world.Files{"scan.sh": scanner + "exit 2", "src/a": ""}, []string{"eval_incomplete: .*status 2"}},
		{"no report", world.Files{"scan.sh": "echo fine"}, []string{"eval_incomplete: .*cannot be read"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := g.judge(c.edits).Result
			want(t, r, c.want...)
			if all := string(world.Must(json.Marshal(r))); strings.Contains(all, "hunter2") || r.Checks[0].Counted {
				t.Errorf("a snippet is shown, or a scan counts as tests: %s", all)
			}
		})
	}
}

func TestAScannerThatFailsHalfwayShowsNoSnippet(t *testing.T) {
	t.Parallel()
	g := newGate(t, world.Files{"scan.sh": scanner, "src/a": "one\n"}, "format = 'sarif'\ncommand = 'sh scan.sh | head -c -3'")
	r := g.judge(world.Files{"src/a": "unsafe hunter2\n"}).Result
	if all := string(world.Must(json.Marshal(r))); strings.Contains(all, "hunter2") || r.Complete() {
		t.Errorf("got %s", all)
	}
}
