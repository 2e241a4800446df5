package dictionary

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/check/coverage/changed"
)

const (
	goService = `package main

type order struct {
	Count int ` + "`json:\"count\"`" + `
}

func routes() {
	mux.HandleFunc("POST /orders/{id}/items", add)
}

func add(w http.ResponseWriter, r *http.Request) {
	var o order
	if r.Header.Get("X-Role") == "admin" {
		return
	}
	if o.Count >= Bulk {
		http.Error(w, "too many of them", 400)
	}
}

func other() bool { return get("far") > 99 }
`
	express = `const MAX = 4 * 1024;
app.get('/notes/:id', (req, res) => {
  const { sort, page = 1 } = req.query;
  if (req.body.text.length > MAX) return res.status(413).end();
  res.json(load(req.headers['x-tenant']));
});
`
	flask = `@app.route("/users/<int:id>", methods=["DELETE"])
@login_required
def remove(id):
    if request.args.get("mode") in ("hard", "soft") and id > -2.5:
        abort(404)
`
)

func TestWhatAnEditBringsIn(t *testing.T) {
	for name, c := range map[string]struct{ path, source, old, new, want string }{
		"a constant in another file, and the route of the function": {
			"main.go", goService, ">= Bulk", "> Bulk",
			"{[37] [] [admin] [count] [X-Role] [{POST /orders/{id}/items false}]}",
		},
		"deleted lines": {
			"main.go", goService, "return get(\"far\") > 99", "return true", "{[99] [] [] [far] [] []}",
		},
		"the uses of a changed constant": {
			"app.js", express, "4 * 1024", "2_000", "{[2000 4096 1] [2000 4096] [] [text page sort] [X-Tenant] [{GET /notes/{id} false}]}",
		},
		"a new route": {
			"app.js", "", "", "if (/^\\/a\\/(\\d+)\\/b$/.test(path)) run();\napp.put(`/c`, c);\n",
			"{[] [] [] [] [] [{ /a/{id}/b true} {PUT /c true}]}",
		},
		"a dropped decorator": {
			"app.py", flask, "@login_required\n", "", "{[-2.5] [] [hard soft] [mode] [] [{DELETE /users/{id} false}]}",
		},
	} {
		side := func(source string) map[string][]byte {
			return map[string][]byte{c.path: []byte(source), "limits.go": []byte("package main\n\nconst (\n\tRest = 5\n\tBulk = 37\n)\n")}
		}
		d, _ := of([]changed.File{{Path: c.path}}, side(c.source), side(strings.Replace(c.source, c.old, c.new, 1)))
		if got := fmt.Sprint(d); got != c.want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestLinesAreNearWithinTheirFunction(t *testing.T) {
	edited := strings.Replace(goService, ">= Bulk", "> Bulk", 1)
	_, near := of([]changed.File{{Path: "a.go"}}, map[string][]byte{"a.go": []byte(goService)}, map[string][]byte{"a.go": []byte(edited)})
	lines := near["a.go"]
	if _, isNear := lines[21]; isNear || lines[16] != 0 || lines[17] == 0 || lines[17] >= lines[12] {
		t.Errorf("got %v", lines)
	}
}
