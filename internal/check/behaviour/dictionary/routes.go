package dictionary

import (
	"net/http"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
	"github.com/sigil-ci/sigil-ci/internal/check/coverage/source"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/vary"
)

var (
	methods = []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}
	// namedMethod matches one as a call that takes a route, as a string, as the start of a pattern, or as Go's constant.
	namedMethod = lazyregexp.New(
		`\. (?i:(get|post|put|patch|delete)) \( r?["'` + "`" + `]/|` +
			`["'](GET|POST|PUT|PATCH|DELETE)["' ]|Method(Get|Post|Put|Patch|Delete)\b`)
	// pattern matches a JavaScript one that starts as a path does.
	pattern = lazyregexp.New(`/\^\\/\S*/`)
	// variable matches each way to write a path's variable segment.
	variable = lazyregexp.New(`\([^()]*\)|\$?\{[^}]*\}|<[^>]*>|:\w+|\\[dw]\+|\[[^\]]*\]\+|\*|%[sdv]`)
	route    = lazyregexp.New(`^(/([\w.~-]+|\{id\}))+/?$`)
)

// routesIn returns the paths that a unit names, each with every method that it does.
func routesIn(u *source.Unit) (routes []vary.Route) {
	var named []string
	for _, m := range namedMethod.FindAllStringSubmatch(u.Text, -1) {
		named = append(named, strings.ToUpper(m[1]+m[2]+m[3]))
	}
	if named == nil {
		named = []string{""}
	}
	mayBeDjango := strings.Contains(u.Text, "path ( ")
	for _, quoted := range slices.Concat(quotation.FindAllString(u.Text, -1), pattern.FindAllString(u.Text, -1)) {
		path, own := strings.TrimSuffix(quoted[1:len(quoted)-1], "{$}"), named
		if method, rest, found := strings.Cut(path, " "); found && slices.Contains(methods, method) {
			path, own = rest, []string{method}
		}
		if path = strings.ReplaceAll(strings.Trim(path, "^$"), `\/`, "/"); mayBeDjango && strings.Contains(u.Text, "path ( "+quoted+" ,") {
			path = "/" + path // as Django has it
		}
		if path = variable.ReplaceAllString(strings.TrimSuffix(path, "?"), "{id}"); route.MatchString(path) {
			for _, method := range own {
				routes = append(routes, vary.Route{Method: method, Path: path})
			}
		}
	}
	return routes
}
