package doctor

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check/probe"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

// coverage says which of a service's code the gate can see run.
func (c *checker) coverage(ctx context.Context, service config.Service) {
	const review = `set mode = "review" in [coverage]`
	switch service.Coverage.Mode {
	case config.CoverageOff:
		c.add("coverage", Warning, review, "it is off for %s, so an ALLOW may not have run the change", service.Name)
		return
	case config.CoverageReport:
		c.add("coverage", Warning, review, "it is only reported for %s, so an ALLOW may not have run the change", service.Name)
	case config.CoverageReview:
	}
	probed, others, err := c.sourceFiles(ctx, service)
	if !c.must("coverage", err, "") {
		return
	}
	tests, backend := testChecks(service), service.Deploy.Backend
	if backend != config.BackendProcess && backend != config.BackendNone {
		fix := "keep the code covered by [[checks]], or use the process backend"
		if len(tests) == 0 {
			fix = addTests + ", or use the process backend"
		}
		c.add("coverage", Warning, fix, "the %s backend hides which lines of %s its scenarios run, so only [[checks]] count",
			backend, service.Name)
	}
	if len(probed) > 0 && (len(tests) > 0 || backend == config.BackendProcess) {
		c.ok("coverage", "the gate itself measures %s", countsOf(probed))
	}
	switch reported := slices.IndexFunc(tests, func(check config.Check) bool { return check.Coverage != "" }); {
	case len(others) == 0:
	case reported >= 0:
		c.add("coverage", Skipped, "sigil-ci eval names each changed file that no report describes",
			"whether %s describes %s shows only when it has run", tests[reported].Coverage, countsOf(others))
	default:
		c.add("coverage", Warning,
			`have a check write an LCOV, Cobertura or JaCoCo report, and name it in its coverage key; or add them to ignore in [coverage]`,
			"nothing measures %s, so each change there needs a person", countsOf(others))
	}
}

// sourceFiles counts by language the files whose changes have to run: those that a probe measures, and the others.
func (c *checker) sourceFiles(ctx context.Context, service config.Service) (probed, others map[string]int, _ error) {
	j := c.target.Judge
	entries, err := j.Clone.Repo.ListTree(ctx, j.Rules.Commit)
	exempt, inScope := slices.Clone(service.Coverage.Ignore), c.config.ScopeOf(service.Name).Includes()
	for _, check := range service.Checks {
		exempt = append(exempt, check.Tests...)
	}
	probed, others = map[string]int{}, map[string]int{}
	for _, e := range entries {
		switch language := languageOf(e.Path); {
		case language == "" || !inScope(e.Path) || config.MatchAny(exempt, e.Path):
		case probe.Measures(e.Path):
			probed[language]++
		default:
			others[language]++
		}
	}
	return probed, others, err
}

func countsOf(files map[string]int) string {
	var parts []string
	for _, language := range slices.Sorted(maps.Keys(files)) {
		parts = append(parts, fmt.Sprintf("%s (%s)", language, decide.Count(files[language], "file")))
	}
	return strings.Join(parts, ", ")
}

// languages lists each language with its extensions.
const languages = `Go .go, JavaScript .js .cjs .mjs, JSX .jsx .tsx, TypeScript .ts .cts .mts, Python .py, C .c .h, C++ .cc .cpp .cxx .hpp,
	C# .cs, Clojure .clj, Dart .dart, Elixir .ex, Erlang .erl, F# .fs, Groovy .groovy, Haskell .hs, Java .java, Kotlin .kt,
	Lua .lua, OCaml .ml, Perl .pl .pm, PHP .php, Ruby .rb, Rust .rs, Scala .scala, Shell .sh .bash, SQL .sql,
	Svelte .svelte, Swift .swift, Vue .vue, Zig .zig`

// languageOf returns "" for a file that is not known to be code.
func languageOf(file string) string {
	extension := path.Ext(file)
	for entry := range strings.SplitSeq(languages, ",") {
		if words := strings.Fields(entry); slices.Contains(words[1:], extension) {
			return words[0]
		}
	}
	return ""
}
