package judge

import "testing"

func TestAScenarioHasOnlyLostItsAwaiting(t *testing.T) {
	const now = "return {\n  priority = 'P1',\n  run = f,\n}"
	for old, want := range map[string]bool{
		"return {\n  priority = 'P1',\n  awaiting = \"refunds\",\n  run = f,\n}":                true,
		"return { awaiting='refunds'; replaces = {\n 'a',\n 'b' }, priority = 'P1', run = f, }": true,
		"return {\n  priority = 'P0',\n  awaiting = 'refunds',\n  run = f,\n}":                  false,
		"return {\n  priority = 'P1',\n  awaiting = name,\n  run = f,\n}":                       false,
	} {
		if got := onlyLostAwaiting([]byte(old), []byte(now)); got != want {
			t.Errorf("got %v for %s", got, old)
		}
	}
}
