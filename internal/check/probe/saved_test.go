package probe_test

import (
	"encoding/json"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/check/probe"
)

func TestWhatOneProbeSavedGivesAnotherTheSameProfile(t *testing.T) {
	first, second := build(t, pythonShop(t)), build(t, pythonShop(t))
	first.run("PYTHONPATH=src python3 tests/test_cart.py")
	encoded, err := json.Marshal(first.probe.Save())
	must(t, err)
	var saved probe.Saved
	must(t, json.Unmarshal(encoded, &saved))
	if first.probe.ID() != second.probe.ID() {
		t.Fatal("two probes of the same files have other ids")
	}
	second.probe.Add(saved)
	expectPythonShop(second)
	must(t, second.probe.Missing([]string{"python3 tests/test_cart.py"}))
}

func TestAProbeOfOtherCodeHasAnotherID(t *testing.T) {
	ids := map[string]bool{}
	for _, sources := range []map[string][]byte{{"a.py": nil}, {"b.py": nil}, {"a.py": []byte("x = 1")}, {"a.py": nil, "b.py": nil}} {
		ids[probe.New(sources).ID()] = true
	}
	if len(ids) != 4 {
		t.Errorf("four probes have the ids %v", ids)
	}
}
