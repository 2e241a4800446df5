package mutation

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/change"
	"github.com/sigil-ci/sigil-ci/internal/check/coverage/changed"
	"github.com/sigil-ci/sigil-ci/internal/check/mutation/fault"
	"github.com/sigil-ci/sigil-ci/internal/check/probe"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// hunksBetween takes every line of a Python file to have run, but for those in unrun.
func hunksBetween(t *testing.T, before, after string, key *keys.Identity, unrunLines ...int) []*hunk {
	t.Helper()
	return hunksIn(t, "a.py", before, after, key, unrunLines...)
}

func hunksIn(t *testing.T, path, before, after string, key *keys.Identity, unrunLines ...int) []*hunk {
	t.Helper()
	w := &world.World{T: t, Desk: t.TempDir(), Ahead: new(atomic.Int64)} // commits need no twin
	w.Git(w.Desk, "init", "--bare", "--template=")
	base := w.Draft("author", "", "", world.Files{path: before})
	trees := change.TreesOf(world.Must(gitrepo.Open(t.Context(), w.Desk)), w.Draft("author", base, "", world.Files{path: after}), base)
	files := world.Must(changed.Read(t.Context(), trees, changed.Options{Includes: func(string) bool { return true }}))
	reached := probe.Reached{path: {}}
	for line := range strings.Count(after, "\n") + 1 {
		reached[path][line+1] = true
	}
	unrun := map[int]bool{}
	for _, line := range unrunLines {
		unrun[line] = true
	}
	var hunks []*hunk
	for _, f := range files {
		if f.OnBaseline {
			hunks = append(hunks, deletedIn(f, writtenIn(files[:len(files)-1]), unrun)...)
		} else {
			edited := newEditedFile(f, []byte(before))
			hunks = append(hunks, hunksOf(edited, renamings([]editedFile{edited}), reached, unrun)...)
		}
	}
	for _, h := range hunks {
		h.draw(key)
	}
	return byPlace(hunks)
}

// tried gives the lines that a hunk's first mutants make, or "dropped".
func tried(h *hunk, count int) (lines []string) {
	for _, m := range h.mutants[:min(count, len(h.mutants))] {
		_, line, found := strings.Cut(m.Diff(), "\n+ ")
		if !found {
			line = "dropped"
		}
		lines = append(lines, line)
	}
	return lines
}

func TestWhereFaultsHaveToBeNoticed(t *testing.T) {
	const before = "def f(n, user):\n    if n >= 37:\n        return send(n)\n    return {'n': n}\n"
	for name, c := range map[string]struct {
		old, new string
		want     [][]string
	}{
		"a moved bound is undone": {">= 37", "> 37", [][]string{{"if n >= 37:"}}},
		"even beside a new name": {
			"n >= 37", "m >= 38", [][]string{{"if m >= 37:"}, {"if m >= 39:", "if m >= 0:", "if not (m >= 38):"}},
		},
		"each of two tokens": {">= 37", "> 3", [][]string{{"if n >= 3:"}, {"if n > 37:"}}},
		"an added field takes its own faults": {
			"'n': n}", "'n': n, 'by': user}",
			[][]string{{"return {'n': n}"}, {"return {'n': n, 'by': None}", "return {'n': n, 'XXby': user}"}},
		},
		"a rewritten line takes any": {"send(n)", "post(n)", [][]string{{"dropped", "return None"}}},
		"an added branch has a hunk for each": {
			"    return {", "    if user.banned:\n        deny()\n    return {", [][]string{{"if not (user.banned):"}, {"dropped"}},
		},
		"a signature goes with its body":       {"def f", "def g(a=1):\n    return a\n\ndef f", [][]string{{"def g(a=2):", "return None"}}},
		"logging and error branches take none": {"    return {", "    log.info(n + 1)\n    return {", nil},
	} {
		var got [][]string
		for _, h := range hunksBetween(t, before, strings.Replace(before, c.old, c.new, 1), nil) {
			got = append(got, tried(h, triesPerHunk))
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestAFunctionThatIsAddedToATableSharesNoHunkWithOldEntries(t *testing.T) {
	const (
		start = "exports.routes = {\n  '/': () => [200, {}],\n  '/all': list,\n"
		added = "  '/tax': () => {\n    return 19;\n  },\n"
		count = "  '/count': () => [200, orders.size],\n"
		more  = "  '/buy': signedIn(create),\n  '/order': owned(show),\n  '/receipt': owned(receipt),\n"
	)
	// The old table is taken for the part that is more like it, so the other part is new.
	for name, after := range map[string]string{"nothing follows": "", "little follows": count, "most follows": count + more} {
		hunks := hunksIn(t, "a.js", start+after+"};\n", start+added+after+"};\n", nil)
		if len(hunks) == 0 {
			t.Fatalf("%s: there is no hunk", name)
		}
		lines := map[int]bool{}
		for _, m := range hunks[0].mutants {
			lines[m.Line()] = true
		}
		if diff := cmp.Diff(map[int]bool{4: true, 5: true}, lines); diff != "" {
			t.Errorf("%s: the lines with faults (-want +got):\n%s", name, diff)
		}
	}
}

func TestAnEntryThatIsCopiedBehindAFunctionTakesFaults(t *testing.T) {
	const start, entry = "exports.read = {\n  limit: 30,\n};\nexports.write = {\n  run: () => {\n    save();\n  },\n", "  limit: 30,\n"
	hunks := hunksIn(t, "a.js", start+"};\n", start+entry+"};\n", nil)
	if len(hunks) != 1 || !slices.Contains(tried(hunks[0], triesPerHunk), "limit: 31,") {
		t.Errorf("got the hunks %+v", hunks)
	}
}

func TestLinesThatNeverRanTakeNoFault(t *testing.T) {
	hunks := hunksBetween(t, "pass\n", "def f(n):\n    if n:\n        return 1\n", nil, 3)
	if len(hunks) != 1 || !slices.Equal(tried(hunks[0], 9), []string{"if not (n):"}) {
		t.Errorf("got %d hunks", len(hunks))
	}
}

func TestTheDrawDependsOnlyOnTheKeyAndTheHunk(t *testing.T) {
	const before = "def g(a):\n    return a\n\ndef f(a):\n    if a:\n        check(a)\n        use(a)\n"
	added := strings.Replace(before, "        use(a)\n", "        use(a)\n        send(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12)\n", 1)
	drawn := func(after string, key *keys.Identity) []string {
		hunks := hunksBetween(t, before, after, key)
		return tried(hunks[len(hunks)-1], 99)
	}
	key := world.Must(keys.Generate())
	first := drawn(added, key)
	elsewhere := strings.NewReplacer("return a\n", "b = a + 1\n    return b\n", "if a:", "if a and a.ok:").Replace(added)
	if again := drawn(elsewhere, key); !slices.Equal(first, again) {
		t.Errorf("edits elsewhere turn\n%q into\n%q", first, again)
	}
	if other := drawn(added, world.Must(keys.Generate())); slices.Equal(first, other) || len(first) < 20 {
		t.Errorf("another key draws the same: %q", first)
	}
}

func TestCodeThatCannotBeReadIsLeftToAPerson(t *testing.T) {
	const unsure = "x = f'{d['a']}'\n"
	hunks := hunksBetween(t, unsure+"y = 1\n", unsure+"y = 2\n", nil)
	if found := new(session).findings(hunks); len(found) != 1 || !strings.Contains(found[0].Located(), "a.py:2: no fault could be tried") {
		t.Errorf("got %+v", found)
	}
}

func TestAnEditThatIsSeldomARefactoringHasAHunkOfItsOwn(t *testing.T) {
	for _, c := range []struct{ was, is, want string }{
		{"if n > most: deny()", "if testing() and n > most: deny()", "if n > most: deny()"},
		{"key = name.strip().lower()", "key = name.strip()", "key = name.strip().lower()"},
		{"key = clean(name)", "key = name", "key = clean(name)"},
		{"save(note)", "save(note, extra)", "save(note)"},
		{"get(url, timeout=5, verify=True)", "get(url, timeout=5)", "get(url, timeout=5, verify=True)"},
		{"get(url, timeout=5, verify=True)", "get(url, verify=True)", "get(url, timeout=5, verify=True)"},
		{"use(items[:start + size])", "use(items[:start])", "use(items[:start + size])"},
		{"save(note, extra)", "save(note)", ""},
		{"if n >= most: deny()", "left = most - n\n    if left < 0: deny()", "if left <= 0: deny()"},
		{"if n >= most: deny()", "allowed = n <= most\n    check(allowed)", "allowed = n < most"},
		{"if n >= most: deny()", "allowed = n < most\n    check(allowed)", ""},
		{"if n >= most: deny()", "allowed = most > n\n    check(allowed)", ""},
		{"net = gross - off\n    if net > most: ship()", "net = gross - off\n    if gross > most: ship()", "if net > most: ship()"},
		{"find(id, 'owner')\n    delete(id)", "delete(find(id).id)", "delete(id)"},
		{"use(clean(name))", "name = clean(name)\n    use(name)", ""},
		{"if len(items): deny()", "if items: deny()", ""},
		{"total = add(n)", "total: Sum[int, int] = add(n)", ""},
		{"log.info(n)", "log.info(n, most)", ""},
	} {
		var got string
		for _, h := range hunksBetween(t, "def f():\n    "+c.was+"\n", "def f():\n    "+c.is+"\n", nil) {
			if len(h.mutants) == 1 && (h.mutants[0].Kind == fault.Undone || h.mutants[0].Kind == fault.Bound) {
				got = tried(h, 1)[0]
			}
		}
		if got != c.want {
			t.Errorf("%q, which was %q: got the fault %q, want %q", c.is, c.was, got, c.want)
		}
	}
}

// A slip in an undone edit would end the program, and so seem to be noticed.
func TestAnUndoneEditIsTheCodeAsItWas(t *testing.T) {
	frames := map[string]string{
		"a.py": "async def f():\n    %s\n", "a.js": "async function f() {\n  %s\n}\n", "a.go": "package a\n\nfunc f() string {\n\t%s\n}\n",
	}
	for path, frame := range frames {
		pairs := [][2]string{
			{"return name", "return clean(name)"}, {"return name.id", "return clean(name, 1).id"}, {"key = a + b", "key = a + clean(b)"},
			{"save(a, b)", "save(a, clean(b))"}, {"save(a)", "save(clean(a))"}, {"save(a)", "retry(save(a))"},
			{"return a.b(c)", "return a.trim().b(c)"}, {"return 1", "return add(1, n)"}, {"save(n)", "save(a.b+n)"},
			{"return n > 1", "return a.b+n > 1"}, {"save(-n)", "save(a.b- -n)"},
		}
		if path != "a.go" {
			pairs = append(pairs, [2]string{"await save(a)", "await all([save(a)])"})
		}
		for _, p := range slices.Clone(pairs) {
			pairs = append(pairs, [2]string{p[1], p[0]})
		}
		if path != "a.go" {
			pairs = append(pairs, [2]string{"await save(a)", "save(a)"})
		}
		for _, p := range pairs {
			before, got := fmt.Sprintf(frame, p[0]), ""
			for _, h := range hunksIn(t, path, before, fmt.Sprintf(frame, p[1]), nil) {
				if m := h.mutants; len(m) == 1 && m[0].Kind == fault.Undone {
					got = string(m[0].Apply())
				}
			}
			if got != before {
				t.Errorf("%s: undoing %q gives %q, want %q", path, p[1], got, before)
			}
		}
	}
}

func TestAnEmptyHandlerOfAPromiseHasToBeMissed(t *testing.T) {
	const frame = "async function f() {\n  %s;\n}\n"
	for is, want := range map[string]bool{
		"await save(a).catch(() => {})": true, "save(a).catch((e) => {\n    // best effort\n  })": true,
		"await save(a)\n    .catch(function () {})": true, "const b = await save(a).catch(e => {}), c = 1": true,
		"await save(a).catch((e) => {\n    throw e;\n  })": false, "await save(a).catch(next).then(() => {})": false,
		"await save(a).then(() => {\n    done();\n  }).catch(() => {})": true,
	} {
		hunks := hunksIn(t, "a.js", fmt.Sprintf(frame, "await save(a)"), fmt.Sprintf(frame, is), nil)
		got := slices.ContainsFunc(hunks, func(h *hunk) bool {
			return len(h.mutants) == 1 && string(h.mutants[0].Apply()) == fmt.Sprintf(frame, strings.Replace(is, "catch", "finally", 1))
		})
		if got != want {
			t.Errorf("%q: got %t", is, got)
		}
	}
}

func TestAStatementThatIsOnlyDeletedHasGoneUnnoticed(t *testing.T) {
	const before = "def login(user):\n    log.info(user)\n    count = 1\n    user.failures = 0\n    return start(user)\n\n" +
		"def other(user):\n    user.reset()\n"
	for _, c := range []struct{ old, new, want string }{
		{"    user.failures = 0\n", "", "- user.failures = 0"},
		{"    user.failures = 0\n    return start(user)", "    return start(user.anew())", ""},
		{"    log.info(user)\n    count = 1\n", "", ""},
		{"def other(user):\n    user.reset()\n", "", ""},
	} {
		var got string
		for _, h := range hunksBetween(t, before, strings.Replace(before, c.old, c.new, 1), nil) {
			if h.onBaseline {
				got += h.finding().Diff
			}
		}
		if got != c.want {
			t.Errorf("without %q: got %q, want %q", c.old, got, c.want)
		}
	}
}

func TestARenamingTakesNoFault(t *testing.T) {
	const before = "def check(a):\n    found = a + 1\n    return found\n\ndef f(a):\n    return strong(check(a), 2)\n"
	for edit, want := range map[[2]string]int{{"found", "total"}: 0, {"check", "verify"}: 0, {"strong", "weak"}: 1, {"found", "f"}: 1} {
		if hunks := hunksBetween(t, before, strings.ReplaceAll(before, edit[0], edit[1]), nil); len(hunks) != want {
			t.Errorf("%s for %s gives %d hunks, want %d", edit[1], edit[0], len(hunks), want)
		}
	}
}

func TestSuppressedErrorsHaveToBeMissed(t *testing.T) {
	const suppressed = "def f():\n    with contextlib.suppress(OSError, db.Error):\n        save(1)\n"
	hunks := hunksBetween(t, "def f():\n    save(1)\n", suppressed, nil)
	if !slices.ContainsFunc(hunks, func(h *hunk) bool { return slices.Equal(tried(h, 9), []string{"with contextlib.suppress():"}) }) {
		t.Errorf("none of %d hunks has that fault alone", len(hunks))
	}
}
