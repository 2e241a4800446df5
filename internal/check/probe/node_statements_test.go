package probe_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/need"
)

// throwing is JavaScript and TypeScript alike. Each function is called once with a user whom check refuses.
const throwing = `function check(user) { // ran
  if (user !== 'ann') throw new Error('é 🎁'); // ran
  return user; // ran
}
function refund(user, order) { // ran
  order.tried = true; // ran
  const name = String( // ran
    check(user), // ran
  );
  order.total = 0; // unrun
  order.items.forEach((item) => { // unrun
    item.back = true; // unrun
  }, order); // unrun
  return { // unrun
    name, // unrun
  };
}
function caught(user, order) { // ran
  try { // ran
    check(user); // ran
    order.total = 1; // unrun
  } catch { // ran
    order.total = 2; // ran
  }
  const half = (n) => n / 2; // ran
  const { tax = half(2) } = order; // ran
  for (const item of order.items) { // ran
    item.tax = tax; // unrun
  }
  order.note = '🎁'; check(user); order.note = ''; // unrun
}
function beforeTry(user, order) { // ran
  check(user); // ran
  try { // any
    order.total = 3; // unrun
  } finally {
    order.done = true; // unrun
  }
}
async function later(user, order) { // ran
  await order; // ran
  check(user); // ran
  order.total = 4; // unrun
}
function sometimes(user, order) { // ran
  check(user); // ran
  order.total = 5; // ran
}
function named(user) { // ran
  const name = check(user); // ran
  return name; // unrun
}
function unbound(user, order, { rate }) { // any
  return order.total * rate; // unrun
}
function* pages(user, order) { // any
  yield order.total; // unrun
}
function kept(user) { // ran
  const name = String(user); // ran
  return name; // ran
}
function leave(order) { // ran
  order.exit(0); // ran
  order.total = 6; // unrun
}
for (const act of [refund, caught, beforeTry, sometimes, named, unbound, pages, kept]) { // ran
  try { // ran
    Reflect.apply(act, null, ['bob', { items: [] }]); // ran
  } catch { // ran
    sometimes('ann', {}); // ran
  }
}
later('bob', {}).catch(() => leave(eval('process'))); // ran
`

func TestWhatFollowsACallThatThrowsHasNotRun(t *testing.T) {
	need.Program(t, "node")
	files := map[string]string{
		"plain.js": throwing, "module.mjs": throwing, "windows.js": "\ufeff" + strings.ReplaceAll(throwing, "\n", "\r\n"),
	}
	s := build(t, project{files: files, watched: []string{"plain.js", "module.mjs", "windows.js"}})
	s.run("node plain.js && node module.mjs && node windows.js")
	s.expectLines(s.watched...)
}

func TestWhatFollowsACallThatThrowsHasNotRunInTypeScript(t *testing.T) {
	need.Slow(t)
	for _, program := range []string{"node", "tsc", "ts-node", "esbuild"} {
		need.Program(t, program)
	}
	files := testdata(t, "typescript")
	// A source map has no point for some lines, which then go with their statements.
	files["src/main.ts"] = strings.NewReplacer("try { // ran", "try { // any", "catch { // ran", "catch { // any").Replace(throwing)
	files["tsconfig.json"] = strings.Replace(files["tsconfig.json"], "es5", "es2020", 1)
	s := build(t, project{files: files, watched: []string{"src/main.ts"}})
	s.env["NODE_PATH"] = "/usr/share/nodejs" // where Debian's ts-node has its modules
	s.each(map[string]string{
		"tsc":     "tsc --sourceMap; node dist/main.js",
		"ts-node": "ts-node -T src/main.ts",
		"bundled": "esbuild src/main.ts --bundle --sourcemap --outfile=out/all.js; node out/all.js",
	}, func(s *subject) { s.expectLines("src/main.ts") })
}

func TestAStatementIsConfirmedOnceInEachCommand(t *testing.T) {
	need.Program(t, "node")
	const pay = "exports.pay = (check) => { // ran\n  check(); // ran\n  return 1; // %s\n};\n"
	s := build(t, project{watched: []string{"pay.js"}, files: map[string]string{"pay.js": fmt.Sprintf(pay, "ran")}})
	const passes, throws = `node -e "require('./pay.js').pay(String)"`, `! node -e "require('./pay.js').pay(assert.fail)"`
	rollBack := s.probe.Checkpoint()
	s.run(passes + ` && grep -c . ~/.sigil-probe/node_modules/begun >once && ` + passes +
		` && grep -c . ~/.sigil-probe/node_modules/begun | cmp - once`)
	s.expectLines("pay.js")

	rollBack()
	s.run(throws)
	s.files["pay.js"] = fmt.Sprintf(pay, "unrun")
	s.expectLines("pay.js")
}

// Node 20 crashes if it stops in this static block.
func TestAStaticBlockGetsNoBreakpoint(t *testing.T) {
	need.Program(t, "node")
	s := build(t, project{watched: []string{"cart.js"}, files: map[string]string{"cart.js": `class Cart extends Error { // ran
  size = () => this.items; // ran
  static { // ran
    Cart.max = 2; // ran
    Cart.min = 1; // ran
  }
}
new Cart().size(); // ran
`}})
	s.run("node cart.js")
	s.expectLines("cart.js")
}

func TestAScriptWithTooManyStatementsToConfirmIsUnmeasured(t *testing.T) {
	need.Program(t, "node")
	files := map[string]string{"long.js": strings.Repeat("String(1);\n", 2002), "short.js": throwing}
	s := build(t, project{files: files, watched: []string{"long.js", "short.js"}})
	s.run("node long.js && node short.js")
	s.expectState("unmeasured", "long.js")
	s.expectLines("short.js")
}
