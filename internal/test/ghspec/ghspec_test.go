package ghspec_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/ghspec"
)

// spy collects what would fail a test.
type spy struct {
	testing.TB
	complaints string
}

func (s *spy) Errorf(format string, args ...any) { s.complaints += fmt.Sprintf(format, args...) }

func TestCheck(t *testing.T) {
	ghspec.Need(t)
	const merge, merged = "PUT /repos/o/r/pulls/1/merge", `{"merged":true,"sha":"s","message":"m"}`
	for name, c := range map[string]struct {
		route, request string
		status         int
		reply, fault   string
		complaint      string
	}{
		"good exchange":       {merge, `{"merge_method":"squash"}`, 200, merged, "", ""},
		"bad request body":    {merge, `{"merge_method":"octopus"}`, 200, merged, "", "request: "},
		"bad parameter":       {"GET /api/v3/repos/o/r/pulls?state=merged", "", 200, "[]", "", "request: "},
		"reply lacks a field": {merge, "", 200, `{"merged":true,"message":"m"}`, "", `"sha" is missing`},
		"unlisted success":    {merge, "", 201, merged, "", "reply: "},
		"slash in a ref":      {"GET /repos/o/r/commits/a/b/statuses", "", 200, "[{}]", "", "is missing"},
		"spoiled on purpose":  {merge, "", 200, `{"mer`, "cut", ""},
		"git":                 {"POST /o/r.git/git-upload-pack", "0000", 200, "0000", "", ""},
		"good query":          {"POST /graphql", `{"query":"{viewer{login}}"}`, 200, "{}", "", ""},
		"unknown field":       {"POST /api/graphql", `{"query":"{viewer{shoeSize}}"}`, 200, "{}", "", "shoeSize"},
		"missing variable":    {"POST /graphql", `{"query":"query($id:ID!){node(id:$id){id}}"}`, 200, "{}", "", "must be defined"},
	} {
		t.Run(name, func(t *testing.T) {
			s, recorder := &spy{TB: t}, httptest.NewRecorder()
			method, target, _ := strings.Cut(c.route, " ")
			ghspec.Check(s, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if body, _ := io.ReadAll(r.Body); string(body) != c.request {
					t.Errorf("the handler read %q, want %q", body, c.request)
				}
				w.Header().Set("Content-Type", "application/json")
				w.Header().Set("X-Twin-Fault", c.fault)
				w.WriteHeader(c.status)
				fmt.Fprint(w, c.reply)
			})).ServeHTTP(recorder, httptest.NewRequest(method, target, strings.NewReader(c.request)))
			if !strings.Contains(s.complaints, c.complaint) || c.complaint == "" && s.complaints != "" {
				t.Errorf("complaints = %q, want %q", s.complaints, c.complaint)
			}
			if recorder.Code != c.status || recorder.Body.String() != c.reply {
				t.Errorf("the client got %d %q", recorder.Code, recorder.Body)
			}
		})
	}
}
