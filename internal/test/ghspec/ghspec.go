// Package ghspec holds the traffic of a test to GitHub's own descriptions of its
// API, so that neither the twin nor the client can drift from the real thing.
//
// The descriptions, rest.openapi.json and schema.graphql, are not part of the
// project. They are read from the folder in $SIGIL_GITHUB_SPEC. Without them
// nothing is checked, and the tests that call [Need] skip to say so.
package ghspec

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/validator"
)

var folder = os.Getenv("SIGIL_GITHUB_SPEC")

// Need skips a test whose purpose is the check, if the descriptions are absent.
// SIGIL_TEST_STRICT allows this skip, since no installation step can supply them.
func Need(t testing.TB) {
	t.Helper()
	if folder == "" {
		t.Skip("nothing is checked against GitHub's descriptions: SIGIL_GITHUB_SPEC names no folder with them")
	}
}

// Check returns h, with t.Errorf called for each request or reply that breaks
// the descriptions. It passes over git, /__twin/, routes that are not described
// and replies that the twin spoiled on purpose.
func Check(t testing.TB, h http.Handler) http.Handler {
	if folder == "" {
		return h
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		report := func(what string, err error) {
			if err != nil {
				t.Errorf("ghspec: %s %s: %s: %v", r.Method, r.URL.Path, what, err)
			}
		}
		isGraphQL := r.URL.Path == "/graphql" || r.URL.Path == "/api/graphql"
		var op *operation
		if !isGraphQL {
			var err error
			if op, err = findOperation(r); op == nil {
				report("load the description", err)
				h.ServeHTTP(w, r)
				return
			}
		}
		body, err := io.ReadAll(r.Body)
		if err != nil {
			panic(http.ErrAbortHandler) // the client left
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		if isGraphQL {
			report("query", checkQuery(body))
			h.ServeHTTP(w, r)
			return
		}
		report("request", op.checkRequest(body))
		reply := &recorder{ResponseWriter: w}
		h.ServeHTTP(reply, r)
		if reply.status != 0 && w.Header().Get("X-Twin-Fault") == "" {
			report("reply", op.checkReply(reply.status, w.Header(), reply.body.Bytes()))
		}
	})
}

// recorder keeps a copy of a reply. Its status stays 0 if the connection is hijacked.
type recorder struct {
	http.ResponseWriter
	status int
	body   bytes.Buffer
}

func (r *recorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }

func (r *recorder) WriteHeader(status int) {
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}

func (r *recorder) Write(data []byte) (int, error) {
	r.status = cmp.Or(r.status, http.StatusOK)
	r.body.Write(data)
	return r.ResponseWriter.Write(data)
}

var loadSchema = sync.OnceValues(func() (*ast.Schema, error) {
	text, err := os.ReadFile(filepath.Join(folder, "schema.graphql"))
	if err != nil {
		return nil, err
	}
	return gqlparser.LoadSchema(&ast.Source{Name: "schema.graphql", Input: string(text)})
})

func checkQuery(body []byte) error {
	schema, err := loadSchema()
	if err != nil {
		return err
	}
	var request struct {
		Query     string
		Variables map[string]any
	}
	if err := json.Unmarshal(body, &request); err != nil {
		return err
	}
	document, problems := gqlparser.LoadQueryWithRules(schema, request.Query, nil)
	if problems != nil {
		return problems
	}
	if len(document.Operations) == 1 {
		_, err = validator.VariableValues(schema, document.Operations[0], request.Variables)
	}
	return err
}
