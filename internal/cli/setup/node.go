package setup

import (
	"cmp"
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/shell"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

type packageFile struct {
	Main, PackageManager          string
	Engines, Workspaces           json.RawMessage
	Bin                           json.RawMessage
	Scripts                       map[string]string
	Dependencies, DevDependencies map[string]string
}

func (p project) node() language {
	var manifest packageFile
	described := json.Unmarshal([]byte(p.read("package.json")), &manifest) == nil
	l := language{kind: "a Node package"}
	manager := "npm"
	switch {
	case len(manifest.Dependencies)+len(manifest.DevDependencies)+len(manifest.Workspaces) == 0:
	case p.first("pnpm-lock.yaml") != "":
		manager, l.prepare, l.cache = "pnpm", []string{"pnpm install --frozen-lockfile"}, []string{"~/.local/share/pnpm"}
	case p.first("yarn.lock") != "":
		manager, l.prepare, l.cache = "yarn", []string{"yarn install --frozen-lockfile"}, []string{"~/.cache/yarn"}
	case p.first("package-lock.json", "npm-shrinkwrap.json") != "":
		l.prepare, l.cache = []string{"npm ci --include=dev"}, []string{"~/.npm"}
	default:
		l.prepare, l.cache = []string{"npm install --include=dev"}, []string{"~/.npm"}
	}
	l.toolchain, l.programs, l.bin = p.nodeToolchain(manifest, manager), `node|npm|npx|yarn|pnpm|next`, "node_modules/.bin"
	if manifest.Scripts["build"] != "" {
		l.prepare = append(l.prepare, "npm run build")
	}
	if l.tests = p.nodeTests(manifest, manager); !described && l.tests == nil {
		return language{}
	}

	entry := cmp.Or(p.first(path.Clean(manifest.Main), "server.js", "index.js", "app.js", "src/server.js", "src/index.js"), "server.js")
	start := manifest.Scripts["start"]
	if l.command = cmp.Or(start, "node "+shell.Word(entry)); !strings.HasPrefix(l.command, "node ") {
		l.command = "npm start"
	}
	// A framework's own command listens where the project's code does not show it.
	const listens = `\.listen\(`
	byFramework := l.command == "npm start" && manifest.Bin == nil && matches(`\b(start|serve|preview)\b`, start)
	l.serves = byFramework || matches(listens, p.read(entry)) ||
		start != "" && matches(listens, p.code(".js", ".cjs", ".mjs", ".ts", ".mts"))
	return l
}

// nodeToolchain also installs the package manager, as a hosted runner has no pnpm, and only the first Yarn.
func (p project) nodeToolchain(manifest packageFile, manager string) []string {
	wanted := firstGroup(`"node"\s*:\s*"([^"]*)"`, string(manifest.Engines))
	steps := []string{usesStep(setupNode, "node-version", firstVersion(p.read(".nvmrc"), p.read(".node-version"), wanted, "lts/*"))}
	switch version := firstGroup(`^`+manager+`@([\d.]+)`, manifest.PackageManager); {
	case manager == "pnpm":
		byLock := map[string]string{"5": "7", "6": "8"}[firstGroup(`lockfileVersion: '?(\d+)`, p.read("pnpm-lock.yaml"))]
		steps = append(steps, "- run: npm install --global pnpm@"+cmp.Or(version, byLock, "10"))
	case manager == "yarn" && version != "" && !strings.HasPrefix(version, "1."):
		steps = append(steps, "- run: npm install --global --force corepack")
	}
	return steps
}

// nodeTests asks Node's own runner for a JUnit report. Others may need a plug-in for that, so their exit status has to do.
func (p project) nodeTests(manifest packageFile, manager string) *suite {
	script := strings.TrimSpace(manifest.Scripts["test"])
	if script == "" || strings.Contains(script, "no test specified") {
		usesRunner := func(name string) bool { return matches(`["']node:test["']`, p.read(name)) }
		if !slices.ContainsFunc(p.matching(`test.*\.[cm]?[jt]s$`), usesRunner) {
			return nil
		}
		script = "node --test"
	}
	tests := exitSuite(manager+"-test", "CI=true "+manager+" test")
	hooked := manifest.Scripts["pretest"]+manifest.Scripts["posttest"] != "" || matches("[;&|<>$`\n]|--test-reporter|--watch", script)
	if m := regexp.MustCompile(`^((?:\w+=\S* +)*node(?: +\S+)*? +--test)( .*)?$`).FindStringSubmatch(script); m != nil && !hooked {
		const reporters = " --test-reporter=spec --test-reporter-destination=stdout --test-reporter=junit --test-reporter-destination="
		tests = &suite{Name: "node-test", Command: m[1] + reporters + junitFile + m[2], Format: config.FormatJUnit, Report: junitFile}
	}
	// Node's runners also take these for tests.
	for _, glob := range []config.Glob{"**/test.{js,cjs,mjs}", "**/test-*.{js,cjs,mjs}", "**/*-test.{js,cjs,mjs}"} {
		missed := func(name string) bool {
			return config.MatchAny([]config.Glob{glob}, name) && !config.MatchAny(config.UsualTests, name)
		}
		if slices.ContainsFunc(p.matching("test"), missed) {
			if tests.Tests == nil {
				tests.Tests = config.UsualTests
			}
			tests.Tests = append(slices.Clone(tests.Tests), glob)
		}
	}
	return tests
}
