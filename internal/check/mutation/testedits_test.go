package mutation

import (
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/check/probe"
)

const oldTests = `import shop

CASES = [
    (1, 5),
    (50, 0),
]

def test_shipping():
    for total, cost in CASES:
        assert shop.shipping(total) == cost

def test_refund():
    reply = shop.refund("bob")
    assert reply.status == 403
    assert reply.reason == "stranger"
`

func lostBy(old, edited string) []testLine {
	file := func(text string) map[string][]byte { return map[string][]byte{"test_shop.py": []byte(text)} }
	return lostLines(file(oldTests), file(strings.Replace(oldTests, old, edited, 1)))
}

func TestWhichLinesATestHasLost(t *testing.T) {
	const status = "    assert reply.status == 403\n"
	for name, c := range map[string]struct {
		old, edited string
		want        []int
	}{
		"a removed assertion":      {status, "", []int{14}},
		"an assertion that is lax": {"== 403", "== 403 or True", []int{14}},
		"one that is caught":       {status, "    try:\n    " + status + "    except: pass\n", []int{14}},
		"an early return":          {status, "    if reply: return\n" + status, []int{14, 15}},
		"a removed row":            {"    (50, 0),\n", "", []int{5}},
		"an added row":             {"(50, 0),", "(50, 0),\n    (51, 0),", nil},
		"an added assertion":       {status, status + "    assert reply.body\n", nil},
		"layout and imports":       {"import shop\n", "import os, shop  # the code\n\n", nil},
	} {
		var got []int
		for _, line := range lostBy(c.old, c.edited) {
			got = append(got, line.number)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got lines %v, want %v", name, got, c.want)
		}
	}
}

func TestTheFaultThatALostLineWasForComesFirst(t *testing.T) {
	const code = `def refund(user):
    count = 1 + len(user)
    if count > 100:
        save(count)
    return Reply(
        status=HTTPStatus.FORBIDDEN,
        reason="stranger",
    )
`
	trace := probe.Trace{{}: {"shop.py": {2: true, 3: true, 5: true, 6: true, 7: true}}}
	for lost, line := range map[string]int{`    assert reply.reason == "stranger"`: 7, `    assert reply.status == 403`: 6} {
		faults := likelyFaults(lostBy(lost, ""), map[string][]byte{"shop.py": []byte(code)}, trace, trace)
		if faults[0].Line() != line {
			t.Errorf("for %s, the first is\n%s", lost, faults[0].Diff())
		}
	}
}

func TestAnEditedFileNeedsAPersonUntilSomeCommandHasComparedIt(t *testing.T) {
	lost, c := lostBy("== 403", "> 0"), newComparisons()
	if found := c.findings(lost); len(found) != 1 || found[0].Line != 14 || !strings.HasSuffix(found[0].Message, string(noTimeLeft)) {
		t.Errorf("before any, got %+v", found)
	}
	c.note(lost, noObstacle)
	if c.note(lost, noMutantsLeft); c.findings(lost) != nil {
		t.Errorf("after one, got %+v", c.findings(lost))
	}
}
