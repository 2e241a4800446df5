package sarif

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/check/reportpath"
)

func read(text string) ([]Result, error) {
	return Read(map[string][]byte{"scan.sarif": []byte(text)}, reportpath.NewTree([]string{"a.js", "src/a.js", "my lib/é.js"}))
}

func logOf(results string) string {
	return `{"version": "2.1.0", "runs": [{
	"tool": {
		"driver": {"rules": [
			{"id": "quiet", "defaultConfiguration": {"level": "note"}},
			{"id": "loud", "defaultConfiguration": {"level": "error"}, "messageStrings": {"m": {"text": "{0} is unused"}}}]},
		"extensions": [{"rules": [{"id": "added", "defaultConfiguration": {"level": "none"}}]}]},
	"invocations": [{"executionSuccessful": true}],
	"originalUriBaseIds": {"ROOT": {"uri": "file:///sigil/src/"}, "SRC": {"uri": "src/", "uriBaseId": "ROOT"},
		"LOOP": {"uriBaseId": "LOOP"}},
	"artifacts": [{"location": {"uri": "a.js", "uriBaseId": "SRC"}}],
	"results": [` + results + `]}]}`
}

func TestWhichResultsCount(t *testing.T) {
	for fields, want := range map[string]bool{
		`"ruleId": "unlisted"`:                                true,
		`"ruleId": "loud"`:                                    true,
		`"ruleId": "quiet"`:                                   false,
		`"ruleId": "quiet", "level": "warning"`:               true,
		`"ruleId": "loud", "level": "note"`:                   false,
		`"level": "critical"`:                                 true,
		`"ruleIndex": 0`:                                      false,
		`"ruleIndex": 0, "ruleId": "loud"`:                    true,
		`"ruleIndex": -1`:                                     true,
		`"ruleId": "added"`:                                   false,
		`"rule": {"index": 0, "toolComponent": {"index": 0}}`: false,
		`"ruleId": "loud", "kind": "pass"`:                    false,
		`"ruleId": "loud", "kind": "notApplicable"`:           false,
		`"level": "error", "kind": "open"`:                    true,
		`"baselineState": "absent"`:                           false,
		`"baselineState": "unchanged"`:                        true,

		`"suppressions": [{"kind": "inSource", "status": "accepted"}]`:    true,
		`"suppressions": [{"kind": "external"}]`:                          false,
		`"suppressions": [{"kind": "external", "status": "underReview"}]`: true,
	} {
		if got, err := read(logOf("{" + fields + "}")); err != nil || (len(got) == 1) != want {
			t.Errorf("%s: got %v, %v; want it to count: %v", fields, got, err, want)
		}
	}
}

func TestLocations(t *testing.T) {
	for location, want := range map[string]string{
		`"uri": "my%20lib/%C3%A9.js"`:             "my lib/é.js",
		`"uri": "file:///sigil/src/a.js"`:         "a.js",
		`"uri": "a.js", "uriBaseId": "SRC"`:       "src/a.js",
		`"uri": "a.js", "uriBaseId": "%SRCROOT%"`: "a.js",
		`"uri": "a.js", "uriBaseId": "LOOP"`:      "a.js",
		`"index": 0`:                              "src/a.js",
		`"uri": "a.js", "index": 0`:               "a.js",
		`"index": 7`:                              "",
		`"uri": "node_modules/x/a.js"`:            "node_modules/x/a.js",
	} {
		got, err := read(logOf(`{"ruleIndex": 1, "message": {"id": "m", "arguments": ["x"]}, "locations": [{"physicalLocation":
			{"artifactLocation": {` + location + `}, "region": {"startLine": 3, "snippet": {"text": "a secret"}}}}]}`))
		result := Result{Rule: "loud", Message: "x is unused", File: want, Line: 3, EndLine: 3}
		if diff := cmp.Diff([]Result{result}, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", location, err, diff)
		}
	}
}

func TestEveryLogOnStandardOutputIsRead(t *testing.T) {
	const banner = "> lint {src}\n{\"level\": \"info\"}\nscanning... "
	got, err := read(banner + logOf(`{"ruleId": "a"}`) + "\n" + logOf(`{"ruleId": "b"}`) + "2 issues\n")
	if diff := cmp.Diff([]Result{{Rule: "a"}, {Rule: "b"}}, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestReadRefuses(t *testing.T) {
	for _, c := range []struct{ report, want string }{
		{"", "is empty"},
		{logOf("")[:200], "cut short"},
		{logOf("") + "\n{", "cut short"},
		{`{"runs": [{"results": [1]}]}`, "damaged"},
		{`{"runs": ` + strings.Repeat("[", 100_000), "damaged"},
		{logOf(strings.Repeat("0,", maxValues)), "JSON values"},
		{`{"runs": []}`, "no run"},
		{`{"runs": [{"results": null}]}`, "did not scan"},
		{`{"version": "1.0.0", "runs": []}`, "SARIF 2.1"},
		{`{"runs": [{"results": [], "invocations": [{"executionSuccessful": false,
			"toolExecutionNotifications": [{"message": {"text": "no rules"}}]}]}]}`, "it failed: no rules"},
		{`{"issues": []}`, "looks like JSON"},
		{`<testsuites/>`, `format = "junit"`},
	} {
		_, err := read(c.report)
		if err == nil || !strings.HasPrefix(err.Error(), "scan.sarif: ") || !strings.Contains(err.Error()+hint.Of(err), c.want) {
			t.Errorf("%.80q: got %v; want %q", c.report, err, c.want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(logOf(`{"ruleId": "loud", "locations": [{"physicalLocation": {"artifactLocation": {"index": 0}, "region": {"startLine": 2}}}]}`))
	f.Fuzz(func(t *testing.T, text string) {
		results, err := read(text)
		if err != nil && hint.Of(err) == "" {
			t.Fatalf("no hint: %v", err)
		}
		for _, r := range results {
			if r.Line < 0 || r.EndLine < r.Line || len(r.Message) > maxMessage+len("…") {
				t.Fatalf("%+v", r)
			}
		}
	})
}
