package changed

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestWhatMayHaveBeenAGuardIsNamedWhenItIsDropped(t *testing.T) {
	const (
		view, class = "def view(user):\n  a()\n", "class V(%s):\n  x = 1\n"
		python      = "from m import auth, show, LIMIT\n"
		script      = "const { auth, role, list } = require('m')\nconst size = 5\n"
		golang      = "package p\n"
		ignores     = "the check of the error from "
	)
	inherits := func(bases string) string { return strings.Replace(class, "%s", bases, 1) }
	guarded := func(condition string) string { return "def f(user):\n  if " + condition + ":\n    raise No()\n" }
	inGo := func(body string) string { return "func f(mux M, n int) {\n" + body + "\n}\n" }
	for head, cases := range map[string][]oneFile{
		python: {
			{"a decorator", "@route('/')\n@login_required\n" + view, "@route('/')\n" + view, "the decorator @login_required"},
			{"beside a new parameter", "@auth.need('a')\n" + view, "def view(user, n):\n  a()\n", "the decorator @auth.need"},
			{"one that gives way to a cache", "@auth\n" + view, "@cache\n" + view, "the decorator @auth"},
			{"a cache", "@functools.lru_cache(1)\n" + view, view, ""},
			{"one that is replaced", "@auth\n" + view, "@admin\n" + view, ""},
			{"one that goes with its function", "@auth\n" + view, "", ""},
			{"a base", inherits("LoginRequiredMixin, View"), inherits("View"), "the base class LoginRequiredMixin"},
			{"object", inherits("object"), "class V:\n  x = 1\n", ""},
			{"another base", inherits("View"), inherits("ListView"), ""},
			{"an operand", guarded("not user or not user.admin"), guarded("not user"), "the condition on user.admin"},
			{"the first", guarded("not user or not user.admin"), guarded("not user.admin"), "the condition on user"},
			{"beside a respelling", guarded("not user or user.banned"), guarded("user is None"), "the condition on user.banned"},
			{"into a helper", guarded("not user or not user.admin"), guarded("not allowed(user)"), ""},
			{"into a nested if", guarded("user and user.banned"), "def f(user):\n  if user:\n    if user.banned:\n      raise No()\n", ""},
			{"into a second if", guarded("not user or user.banned"), guarded("not user") + "  if user.banned:\n    raise No()\n", ""},
			{"a default", "x = a or {}", "x = a", ""},
			{"a wrapper", "urls = [path('a', auth(show))]", "urls = [path('a', show)]", "the function auth"},
			{"an item", "checks = [auth, show]", "checks = [show]", "the function auth"},
			{"a constant", "a(show, LIMIT)", "a(show)", ""},
			{"a local value", "def f(show):\n  a(1, show)", "def f(show):\n  a(1)", ""},
			{"a parameter and its argument", "def f(a, b):\n  a()\nf(show, auth)", "def f(a):\n  a()\nf(show)", ""},
		},
		script: {
			{"middleware", "app.get(p, auth, list)", "app.get(p, list)", "the function auth"},
			{"made by a call", "app.get(p, role('a'), (req) => {\na()\n})", "app.get(p, (req) => {\na()\n})", "the function role"},
			{"a wrapper", "app.get(p, auth(list))", "app.get(p, list)", "the function auth"},
			{"one around a literal", "app.get(p, auth(() => {\na()\n}))", "app.get(p, () => {\na()\n})", "the function auth"},
			{"its installation", "app.use(auth)\napp.get(p, list)", "app.get(p, list)", "the call app.use(auth)"},
			{"where a route now is", "app.use(auth)", "app.get(p, list)", "the call app.use(auth)"},
			{"into an installation", "app.get(p, auth, list)", "app.use(auth)\napp.get(p, list)", ""},
			{"a local one", "function f(need) {\napp.get('/', need, list)\n}", "function f(need) {\napp.get('/', list)\n}",
				"the function need"},
			{"a route", "app.get(p, auth, list)", "", ""},
			{"a value", "a(list, size)", "a(list)", ""},
			{"an operand", "if (a && (b || c.d())) e()", "if (a && b) e()", "the condition on c.d()"},
			{"optional chaining", "x = a && a.b", "x = a?.b", ""},
			{"a base", "class A extends B {\nx = 1\n}", "class A {\nx = 1\n}", "the base class B"},
		},
		golang: {
			{"a wrapper", inGo(`mux.Handle("/", auth(list))`), inGo(`mux.Handle("/", list)`), "the function auth"},
			{"one around a literal", inGo("mux.Get(auth(func() { a() }))"), inGo("mux.Get(func() { a() })"), "the function auth"},
			{"an operand", inGo("if n < 0 || n > most {\na()\n}"), inGo("if n < 0 {\na()\n}"), "the condition on n > most"},
			{"a local value", inGo("a(1, n)"), inGo("a(1)"), ""},
			{"one around a local handler", inGo("serve(auth(mux))"), inGo("serve(mux)"), "the function auth"},
			{"methods on a route", inGo(`mux.Handle("GET /", n.auth(n.list))`), inGo(`mux.Handle("GET /", n.list)`), "the function n.auth"},
			{"an error's check", inGo("if err := s.save(n); err != nil {\nreturn err\n}"), inGo("s.save(n)"), ignores + "s.save"},
			{"one beside a value", inGo("v, err := parse(n)\ncheck(err)"), inGo("v, _ := parse(n)"), ignores + "parse"},
			{"a returned error", "func f() error {\nreturn save()\n}", "func f() error {\n_ = save()\nreturn nil\n}", ignores + "save"},
			{"one that is returned instead", "func f() error {\nerr := save()\nreturn err\n}", "func f() error {\nreturn save()\n}", ""},
			{"an unused value", inGo("n = size(n)"), inGo("size(n)"), ""},
			{"a function with no more error", "func g() error { return nil }\n" + inGo("err := g()"), "func g() {}\n" + inGo("g()"), ""},
			{"a conversion", inGo("a(int64(limit))"), inGo("a(limit)"), ""},
		},
	} {
		path := map[string]string{python: "a.py", script: "a.js", golang: "a.go"}[head]
		for _, c := range cases {
			var got []string
			for _, f := range compare(editsOf(files{path: head + c.before}, files{path: head + c.after}), false) {
				got = append(got, mapped(f.Drops, func(d Drop) string { return d.What })...)
			}
			if strings.Join(got, "; ") != c.want {
				t.Errorf("%s, %s: got %q, want %q", path, c.name, got, c.want)
			}
		}
	}
}

func TestTheBranchOfADeletedGoCheckHasToHaveRunIfItsCallOnlyRefuses(t *testing.T) {
	const branch = "err != nil {\nreturn err\n}\n"
	try(t, "a.go", goBody, []oneFile{
		{"one statement", "if err := authorize(u); " + branch + "a()", "a()", "-if err := authorize(u); err != nil { | -return err"},
		{"two", "err := s.authorize(u)\nif " + branch + "a()", "a()", "-err := s.authorize(u) | -if err != nil { | -return err"},
		{"a call that gives more", "v, err := load(u)\nif " + branch + "a()", "a()", "-v, err := load(u) | -if err != nil {"},
		{"a call that stays", "if err := save(u); " + branch + "return nil", "return save(u)",
			"+return save(u) | -if err := save(u); err != nil {"},
	})
}

func TestAnyTokensCanBeDropped(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	pieces := strings.Split("a|b|a.b|.|,|=|:=|=>|:|;|@|@a|or|&&|not|if|for|as|import|from|def|class|extends|const|function|return|"+
		"\n|\n  |()|(a)|(a, b)|(a(b))|[a]|{}|{a()}|f'{a}'", "|")
	for i := range 6000 {
		words := mapped(make([]int, 1+random.IntN(8)), func(int) string { return pieces[random.IntN(len(pieces))] })
		path, gone := []string{"a.py", "a.js", "a.ts", "a.java"}[i%4], random.IntN(len(words))
		before, after := strings.Join(words, " "), strings.Join(slices.Delete(words, gone, gone+1), " ")
		for _, f := range compare(editsOf(files{path: before}, files{path: after}), false) {
			for _, d := range f.Drops {
				if !f.OnBaseline || d.Line < 1 || d.Line > 1+strings.Count(before, "\n") {
					t.Fatalf("%s, %q to %q: got %+v", path, before, after, d)
				}
			}
		}
	}
}
