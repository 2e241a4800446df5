package languages

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// workload is a language's share of a project of 10 modules with 20 tests each. A module counts primes, so that
// its tests spend all their time in its lines, which is the worst case for a probe. Each text takes the module's number.
type workload struct {
	language
	file, source, testFile, testHead, oneTest string
	// bare runs every test, as the gate does.
	bare string
}

var workloads = []workload{
	{
		language: languages[0], bare: "go test -count=1 -json ./...",
		file: "m%d/m.go", testFile: "m%d/m_test.go", testHead: "package m // %d\n\nimport \"testing\"\n",
		source: `package m // %d

func Primes(below int) (count int) {
	for n := 2; n < below; n++ {
		prime := true
		for d := 2; d*d <= n; d++ {
			if n %% d == 0 {
				prime = false
				break
			}
		}
		if prime {
			count += 1 + 0
		}
	}
	return count
}
`,
		oneTest: "\nfunc Test%d(t *testing.T) {\n\tif Primes(200000) != 17984 {\n\t\tt.Fail()\n\t}\n}\n",
	},
	{
		language: languages[1], bare: "node --test --test-reporter=junit",
		file: "m%d.js", testFile: "test/m%d.test.js",
		testHead: "const assert = require('node:assert'), { test } = require('node:test'), primes = require('../m%d.js');\n",
		source: `// %d
module.exports = function (below) {
  let count = 0;
  for (let n = 2; n < below; n++) {
    let prime = true;
    for (let d = 2; d * d <= n; d++) {
      if (n %% d === 0) {
        prime = false;
        break;
      }
    }
    if (prime) {
      const one = Math.sign(n); // so that the next line needs a breakpoint
      count += one * 1 + 0;
    }
  }
  return count;
};
`,
		oneTest: "test('primes %d', () => assert.equal(primes(200000), 17984));\n",
	},
	{
		language: languages[2], bare: "pytest --junitxml=out/junit.xml",
		file: "m%d.py", testFile: "test_m%d.py", testHead: "from m%d import primes\n",
		source: `# %d
def primes(below):
    count = 0
    for n in range(2, below):
        prime, d = True, 2
        while d * d <= n:
            if n %% d == 0:
                prime = False
                break
            d += 1
        if prime:
            count += 1 + 0
    return count
`,
		oneTest: "\n\ndef test_%d():\n    assert primes(20000) == 2262\n",
	},
}

func (w workload) files() world.Files {
	files := world.Files{}
	for m := range 10 {
		tests := fmt.Sprintf(w.testHead, m)
		for i := range 20 {
			tests += fmt.Sprintf(w.oneTest, 20*m+i)
		}
		files[fmt.Sprintf(w.file, m)], files[fmt.Sprintf(w.testFile, m)] = fmt.Sprintf(w.source, m), tests
	}
	return files
}

// BenchmarkGoalTests compares the gate with the bare test command after the same edit of one line, both with warm caches.
// x-check is the time of the check and of coverage, and x-ci that of the whole run with its builds, git and GitHub.
func BenchmarkGoalTests(b *testing.B) {
	for _, w := range workloads {
		b.Run(w.folder, func(b *testing.B) {
			need.Slow(b)
			need.Program(b, w.program)
			p, dir := newProject(b, w.folder, w.library(""), w.files()), b.TempDir()
			env := world.Files{"HOME": b.TempDir()}
			var bare, checks, whole time.Duration
			measure := func(n int) {
				pull, files := p.open(b, edit{fmt.Sprintf(w.file, 5), "1 + 0", fmt.Sprintf("1 + 0*%d", n)})
				world.WriteFiles(b, dir, files)
				began := time.Now()
				e2e.RunProgram(b, dir, env, strings.Fields(w.bare)...)
				bare += time.Since(began)

				began = time.Now()
				doc := pull.CI().Want(clean)
				whole += time.Since(began)
				for _, c := range doc.Checks {
					if c.Seconds != nil {
						checks += time.Duration(*c.Seconds * float64(time.Second))
					}
				}
				if doc.Coverage.RunLines != 1 {
					b.Fatalf("the line was not measured: %+v", doc.Coverage)
				}
			}
			measure(0)
			bare, checks, whole = 0, 0, 0
			edits := 0
			for b.Loop() {
				for range 5 {
					edits++
					measure(edits)
				}
			}
			b.ReportMetric(checks.Seconds()/bare.Seconds(), "x-check")
			b.ReportMetric(whole.Seconds()/bare.Seconds(), "x-ci")
			b.ReportMetric(bare.Seconds()/float64(edits), "s/bare")
		})
	}
}
