package testreport

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/clip"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
)

const (
	maxTests   = 500_000
	maxMessage = 4 << 10
	maxName    = 300
)

// builder gathers the tests of all of a command's reports.
type builder struct {
	Report
	roots []string
	// uses counts the tests that have asked for each id.
	uses   map[string]int
	broken map[string]bool
	// namesakes holds the places in Tests of all that have asked for an id.
	namesakes map[string][]int
}

func newBuilder(roots []string) *builder {
	return &builder{roots: roots, uses: map[string]int{}, broken: map[string]bool{}, namesakes: map[string][]int{}}
}

// add appends a test, with a suffix such as " #2" if its id is taken.
func (b *builder) add(t Test) error {
	if len(b.Tests) == maxTests {
		return hint.With(fmt.Errorf("it has more than %d tests", maxTests), "split the command into several checks")
	}
	b.namesakes[t.ID] = append(b.namesakes[t.ID], len(b.Tests))
	for asked := t.ID; b.uses[t.ID] > 0; {
		b.uses[asked]++
		t.ID = fmt.Sprintf("%s #%d", asked, b.uses[asked])
	}
	b.uses[t.ID] = 1
	b.Tests = append(b.Tests, t)
	return nil
}

// orderNamesakes deals out the ids of tests that share a name by their statuses and not by their
// places, so that adding one gives no other a different id. No test may have one of them as its parent.
func (b *builder) orderNamesakes() {
	order := []Status{Failed, Passed, Skipped}
	for _, places := range b.namesakes {
		if len(places) == 1 {
			continue
		}
		var ids []string
		for _, i := range places {
			ids = append(ids, b.Tests[i].ID)
		}
		slices.SortStableFunc(places, func(i, j int) int {
			return slices.Index(order, b.Tests[i].Status) - slices.Index(order, b.Tests[j].Status)
		})
		for n, i := range places {
			b.Tests[i].ID = ids[n]
		}
	}
}

func (b *builder) addBroken(suite, message string) {
	if !b.broken[suite] {
		b.broken[suite] = true
		b.Broken = append(b.Broken, Broken{suite, message})
	}
}

// stable makes a name fit for an id: the same on both sides, and short.
func (b *builder) stable(name string) string {
	for _, root := range b.roots {
		if root = strings.TrimRight(root, "/"); root != "" {
			name = strings.ReplaceAll(strings.ReplaceAll(name, root+"/", ""), root, ".")
		}
	}
	if len(name) <= maxName {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s%x", clip.Text(name, maxName-20), sum[:6])
}

// excerpt keeps both ends of a text, since the cause of a failure may come before or after much logging.
type excerpt struct {
	head, tail []byte
	size       int
}

func (e *excerpt) add(text string) {
	const half = maxMessage / 2
	e.size += len(text)
	n := min(len(text), half-len(e.head))
	e.head, e.tail = append(e.head, text[:n]...), append(e.tail, text[max(n, len(text)-half):]...)
	e.tail = e.tail[max(0, len(e.tail)-half):]
}

func (e *excerpt) String() string {
	gap := ""
	if e.size > len(e.head)+len(e.tail) {
		gap = "\n…\n"
	}
	return strings.TrimSpace(strings.ToValidUTF8(string(e.head)+gap+string(e.tail), ""))
}
