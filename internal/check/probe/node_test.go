package probe_test

import (
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/check/coverage/source"
	"github.com/sigil-ci/sigil-ci/internal/check/probe"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
)

func nodeShop(t *testing.T) project {
	need.Program(t, "node")
	return project{files: testdata(t, "node"), watched: []string{"cart.js", "mödule one.mjs", "limits.cjs", "unused.js"}}
}

func expectNodeShop(s *subject) {
	s.Helper()
	s.expectLines("cart.js", "mödule one.mjs", "limits.cjs")
	s.expectState("not loaded", "unused.js")
}

func TestNodeIsMeasured(t *testing.T) {
	bothWays(t, nodeShop(t), func(s *subject) {
		s.run("node --test")
		expectNodeShop(s)
	})
}

func TestNodeIsMeasuredByItsCountsAlone(t *testing.T) {
	p := nodeShop(t)
	p.isChanged = noStatement
	s := build(t, p)
	s.run("node --test")
	expectNodeShop(s)
}

func TestNodeTestsAreMeasuredHoweverTheyAreStarted(t *testing.T) {
	need.Slow(t)
	need.Program(t, "npm")
	build(t, nodeShop(t)).each(map[string]string{
		"npm, with NODE_OPTIONS replaced": "npm test --no-update-notifier",
		"with its own coverage":           "node --test --experimental-test-coverage",
		"with NODE_V8_COVERAGE":           "NODE_V8_COVERAGE=out node cart.test.js",
	}, expectNodeShop)
}

func TestNodeKeepsTheUsersOwnCoverage(t *testing.T) {
	need.Slow(t)
	p := nodeShop(t)
	p.isChanged = func(u *source.Unit) bool { return u.Parent.Name == "branches" }
	p.files["plain.test.js"] = "require('node:test')('a', () => { [1, 2].forEach(require('./cart.js').branches) })"
	s := build(t, p)
	const line = "node --test --experimental-test-coverage plain.test.js | grep -F '|' | tr -d ' '"
	probed := s.run(line)
	s.env[probe.OffVariable] = "1"
	if bare := s.run(line); probed != bare || !strings.Contains(bare, "cart.js") || strings.Contains(bare, "cjs") {
		t.Errorf("with the probe:\n%s\nwithout:\n%s", probed, bare)
	}
}

func TestNodeReportsHoweverItEnds(t *testing.T) {
	need.Slow(t)
	const start = `node -e "require('./limits.cjs').limit(); `
	build(t, nodeShop(t)).each(map[string]string{
		"a false exit first":    `node -e "process.emit('exit'); require('./limits.cjs').limit()"`,
		"process.exit":          start + `process.exit(3)" || [ $? = 3 ]`,
		"an exit in a listener": start + `process.on('exit', () => process.exit(4))" || [ $? = 4 ]`,
		"an uncaught exception": start + `setTimeout(() => { throw new Error() })" || [ $? = 1 ]`,
		"a rejected promise":    start + `Promise.reject(new Error())" || [ $? = 1 ]`,
		"a signal to itself":    start + `process.kill(process.pid)" || [ $? = 143 ]`,
	}, func(s *subject) { s.expectLines("limits.cjs") })
}

func TestTypeScriptIsMeasuredThroughSourceMaps(t *testing.T) {
	need.Slow(t)
	for _, program := range []string{"node", "tsc", "ts-node", "esbuild"} {
		need.Program(t, program)
	}
	s := build(t, project{files: testdata(t, "typescript"), watched: []string{"src/price.ts", "src/unused.ts"}})
	s.env["NODE_PATH"] = "/usr/share/nodejs" // where Debian's ts-node has its modules
	s.each(map[string]string{
		"tsc":     "tsc --sourceMap; node dist/main.js",
		"ts-node": "ts-node -T src/main.ts",
		"bundled": "esbuild src/main.ts --bundle --tree-shaking=false --minify --sourcemap --outfile=out/all.js; node out/all.js",
	}, func(s *subject) {
		s.expectLines("src/price.ts")
		s.expectState("not loaded", "src/unused.ts")
	})
	s.run("rm dist/*.map; node dist/main.js")
	s.expectState("unmeasured", "src/price.ts", "src/unused.ts")
}

func TestScriptThatRunsAsOtherTextIsUnmeasured(t *testing.T) {
	need.Slow(t)
	s := build(t, nodeShop(t))
	s.run(`node -e "require('vm').runInThisContext('1 + 1', process.cwd() + '/cart.js')"; echo >>unused.js 'x = 1'; node unused.js`)
	s.expectState("unmeasured", "cart.js", "unused.js")
}

func TestScriptThatARunnerWrapsIsMeasured(t *testing.T) {
	need.Slow(t)
	p := nodeShop(t)
	p.files["runner.js"] = `const path = require.resolve('./cart.js'), m = {};
		const text = require('fs').readFileSync(path, 'utf8').replace(/^#!.*/, '');
		require('vm').runInThisContext('({"Object.<anonymous>":function(module){' + text + '\n}});', path)['Object.<anonymous>'](m);
		[1, 2, 10].forEach(m.exports.branches);
		['later', 'atExit', 'inWorker', 'inChild'].forEach((name) => m.exports[name]());`
	s := build(t, p)
	s.run("node runner.js")
	s.expectLines("cart.js")
}

// The gate needs the debugger to read a wrapped script, and a signal makes the program report.
func TestWrappedScriptIsStillMeasuredAfterAReport(t *testing.T) {
	need.Program(t, "node")
	s := build(t, project{isChanged: noStatement, watched: []string{"sign.js"}, files: map[string]string{
		"sign.js": "return (n) => { // ran\n  if (n < 0) { // ran\n    return -1; // ran\n  }\n  return 1; // ran\n};\n",
		"runner.js": `const path = require.resolve('./sign.js'), text = require('fs').readFileSync(path, 'utf8');
			const sign = require('vm').runInThisContext('(function(){' + text + '})', path)();
			sign(1); process.kill(process.pid, 'SIGCONT'); sign(-1);`,
	}})
	s.run("node runner.js")
	s.expectLines("sign.js")
}

func TestNodeLeavesOutNamedTests(t *testing.T) {
	need.Slow(t)
	p := nodeShop(t)
	p.files["some.test.mjs"] = `import test, { describe, it } from 'node:test'; import limits from './limits.cjs';
		const bad = () => { limits.x(); throw new Error() };
		test('good', async (t) => { limits.limit(); await t.test('bad', bad) }); test('bad', bad);
		describe('all', () => { it('bad', bad) });`
	s := build(t, p)
	s.env[probe.SkipVariable] = `["bad"]`
	s.run("node --test some.test.mjs >out; grep 'skipped 3' out")
	s.expectLines("limits.cjs")
}

const nodeService = `async function slow(reply) { // ran
  await new Promise((done) => setTimeout(done, 1)); // ran
  reply.end(() => 0); // ran
  process.on('never', () => { // ran
    reply.end(); // unrun
  });
}
require('http').createServer((request, reply) => { // ran
  if (request.url === '/slow') return slow(reply); // ran
  if (request.url === '/crash') throw new Error(); // ran
  if (request.url === '/busy') for (reply.end(); ; ); // any
  if (request.url === '/other') reply.write('x'); // unrun
  reply.end(); // ran
}).listen(process.env.PORT, '127.0.0.1'); // ran
`

func TestNodeServiceReportsWhenAsked(t *testing.T) {
	need.Slow(t)
	need.Program(t, "node")
	p := project{files: map[string]string{"app.js": nodeService}, watched: []string{"app.js"}, service: "node app.js"}
	bothWays(t, p, func(s *subject) {
		s.serve("/busy")
		if err := s.probe.Missing(nil); err == nil {
			s.Error("a service that never reported is not missed")
		}
		s.serve("/slow")
		s.serve("/crash")
		s.expectLines("app.js")
		must(s.T, s.probe.Missing(nil))
	})
}
