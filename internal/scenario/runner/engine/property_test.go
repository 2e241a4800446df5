package engine

import (
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

const mayUseAll = `policy = { capabilities = { "http", "property", "exec" } },`

func TestGeneratorsKeepToTheirBounds(t *testing.T) {
	b := newBench(t)
	for generator, holds := range map[string]string{
		`gen.int(-3, 7)`:                                     `x >= -3 and x <= 7 and x % 1 == 0`,
		`gen.float(0.5, 2)`:                                  `x >= 0.5 and x <= 2`,
		`gen.bool()`:                                         `type(x) == "boolean"`,
		`gen.uuid()`:                                         `#x == 36 and x:match("^%x+-%x+-4%x+-[89ab]%x+-%x+$")`,
		`gen.email({ domain = "shop.test" })`:                `x:match("^%w+@shop%.test$")`,
		`gen.string(2, 4, "hex")`:                            `#x >= 2 and #x <= 4 and x:match("^%x+$")`,
		`gen.string(3, 3, "äß")`:                             `utf8.len(x) == 3 and #x == 6`,
		`gen.bytes(1, 2)`:                                    `#x == 1 or #x == 2`,
		`gen.one_of({ "a", gen.const("b") })`:                `x == "a" or x == "b"`,
		`gen.int(1, 9):map(function(n) return 2 * n end)`:    `x % 2 == 0`,
		`gen.int(1, 9):filter(function(n) return n > 5 end)`: `x > 5`,
		`gen.bool():list(0, 2)`:                              `#x <= 2 and sigil.json.encode(x):sub(1, 1) == "["`,
	} {
		body := `local gen = sigil.gen invariant("bounds", { for_all = { x = ` + generator +
			` }, check = function(case) local x = case.x expect(` + holds + `) end })`
		if run := b.run(t, mayUseAll, body); !run.Passed {
			t.Errorf("%s: %s", generator, run.Failure.Text())
		}
	}
}

func TestASampleDependsOnlyOnTheSeed(t *testing.T) {
	b := newBench(t)
	draw := func(seed byte) string {
		run, _ := b.file(t, around("", `sigil.log(sigil.gen.sample(sigil.gen.uuid()), sigil.gen.sample(sigil.gen.string(9, 9)))`), seed)
		return run.Logs[0]
	}
	if first, again, other := draw(1), draw(1), draw(2); first != again || first == other {
		t.Errorf("got %q, %q and %q", first, again, other)
	}
}

func TestAnInvariantReportsTheSmallestCase(t *testing.T) {
	b := newBench(t)
	for property, smallest := range map[string]string{
		`{ x = gen.int(0, 1e6) }, check = function(c) expect(c.x < 1234) end`:                                      "case.x = 1234\n",
		`{ x = gen.int(-1000, 1000) }, check = function(c) return c.x > -17 end`:                                   "case.x = -17\n",
		`{ x = gen.string(0, 20, "lower") }, check = function(c) expect(not c.x:find("z")) end`:                    `case.x = "z"`,
		`{ x = gen.int(0, 99):list(0, 9) }, check = function(c) for _, n in ipairs(c.x) do expect(n < 50) end end`: "case.x = {50}",
		`{ x = gen.int(0, 999):filter(function(n) return n > 99 end) }, check = function(c) expect(c.x < 500) end`: "case.x = 500\n",
		`{ x = gen.int(0, 999):map(tostring), y = gen.bool() }, check = function(c) expect(tonumber(c.x) < 100) end`: "case.x = \"100\"\n" +
			"  case.y = false",
		`{ x = gen.int(0, 999) }, check = function(c) pcall(expect, c.x < 10) end`:                                     "case.x = 10\n",
		`{ x = gen.int(0, 999) }, check = function(c) expect(sigil.post("/mirror", { n = c.x }).json.n < 42, "n") end`: "case.x = 42\n",
	} {
		for seed := range byte(5) {
			run, problem := b.file(t, around(mayUseAll, `local gen = sigil.gen invariant("small", { for_all = `+property+` })`), seed)
			if problem != nil || run.Passed || !strings.Contains(run.Failure.Text()+"\n", smallest) {
				t.Fatalf("%s with the seed %d: want %q, got %+v %+v", property, seed, smallest, problem, run.Failure)
			}
		}
	}
}

func TestMisuseOfPropertiesIsTheScenariosFault(t *testing.T) {
	b := newBench(t)
	for body, want := range map[string]string{
		`sigil.gen.int(5, 1)`:  "is empty",
		`sigil.gen.one_of({})`: "something in it",
		`sigil.gen.sample(sigil.gen.bool():filter(function() end))`:             "refused 100 values",
		`invariant("a", { for_all = { x = 1 }, check = print })`:                "each name a generator",
		`invariant("a", { for_all = {}, check = print, cases = 0 })`:            "at least 1",
		`invariant("a", { for_all = {}, check = print, shrinks = nil, n = 1 })`: "no option",
	} {
		_, problem := b.file(t, around(mayUseAll, body), 0)
		wantFailure(t, body, problem, wire.Crash, want)
	}
	_, problem := b.file(t, around("", `invariant("a", { for_all = {}, check = print })`), 0)
	wantFailure(t, "undeclared", problem, wire.Capability, "property")
}

func TestEventually(t *testing.T) {
	b := newBench(t)
	b.holds(t, `local n = 0 local last = sigil.eventually(function() n = n + 1 expect(n == 3) return n end, { interval_ms = 1 }) \
		expect(last == 3)
		local n = 0 sigil.eventually(function() n = n + 1 sigil.get(n < 2 and "/hangup" or "/echo") end, { interval_ms = 1 }) \
			expect(n == 2)`)
	run := b.run(t, "", `sigil.eventually(function() expect(1 == 2) end, { timeout_ms = 20, interval_ms = 5 })`)
	wantFailure(t, "never", run.Failure, wire.Assertion, "still, after 20ms")
	run = b.run(t, "", `sigil.eventually(function() return sigil.get("/echo").json.absent end, { timeout_ms = 0 })`)
	wantFailure(t, "nil", run.Failure, wire.Assertion, "returned nil")
	run = b.run(t, "", `sigil.eventually(function() sigil.get("/", { base_url = "http://elsewhere.invalid" }) end)`)
	wantFailure(t, "pinning", run.Failure, wire.Pinning, "elsewhere.invalid")
}

func TestChecksAndAttachmentsNeverFailARun(t *testing.T) {
	run := newBench(t).run(t, "", `sigil.check(1 == 1, "holds") sigil.check(1 == 2, "fails") sigil.check((nil).field, "raises")
		sigil.attach("table", { n = 1 }) sigil.attach("bytes", "\255") sigil.attach("large", ("x"):rep(2 ^ 21))`)
	lines := run.Lines()
	want := []string{
		"check failed: fails", `attachment table: {"n":1}`, "attachment bytes (base64): /w==",
		"attachment large: (left out: logs and attachments are cut at 1 MiB)",
	}
	if !run.Passed || len(lines) != 5 || !strings.HasPrefix(lines[1], "check failed: raises: ") ||
		!slices.Equal(slices.Delete(lines, 1, 2), want) {
		t.Errorf("got %q, %+v", lines, run.Failure)
	}
}

func TestExec(t *testing.T) {
	t.Setenv("DUMMY_SECRET", "dummy")
	b := newBench(t)
	b.Exec = wire.Exec{Scratch: t.TempDir(), Service: "api"}
	for _, body := range []string{
		`local r = sigil.exec("cat; echo $A >&2; exit 3", { stdin = "in", env = { A = "b" } }) ` +
			`expect(r.status == 3 and r.stdout == "in" and r.stderr == "b\n")`,
		`expect(sigil.exec("echo $SIGIL_SERVICE $SIGIL_SCENARIO_ID $SIGIL_ENV_URL $DUMMY_SECRET").stdout == "api a ` +
			b.Targets[0].Origin + `\n")`,
		`sigil.exec("mkdir sub && touch sub/made") expect(sigil.exec("ls", { cwd = "sub" }).stdout == "made\n")`,
		`local r = sigil.exec("head -c 2000000 /dev/zero") expect(#r.stdout == 2 ^ 20 and r.stdout_truncated and not r.stderr_truncated)`,
	} {
		if run := b.run(t, mayUseAll, body); !run.Passed {
			t.Error(run.Failure.Text())
		}
	}
	wantFailure(t, "slow", b.run(t, mayUseAll+"budget = { max_seconds = 0.05 },", `sigil.exec("sleep 60")`).Failure,
		wire.Timeout, "in sigil.exec")
}
