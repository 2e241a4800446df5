package ghspec

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
)

type route struct {
	routers.Route
	pattern *regexp.Regexp
}

// GitHub lets three parameters hold slashes, which OpenAPI cannot say.
var toPattern = strings.NewReplacer(
	"{ref}", "(?P<ref>.+)", "{path}", "(?P<path>.+)", "{branch}", "(?P<branch>.+)",
	"{", "(?P<", "}", ">[^/]+)",
)

var loadRoutes = sync.OnceValues(func() ([]*route, error) {
	spec, err := openapi3.NewLoader().LoadFromFile(filepath.Join(folder, "rest.openapi.json"))
	if err != nil {
		return nil, err
	}
	mend(spec)
	var routes []*route
	for path, item := range spec.Paths.Map() {
		pattern := regexp.MustCompile("^" + toPattern.Replace(path) + "$")
		for method, op := range item.Operations() {
			routes = append(routes, &route{routers.Route{Spec: spec, Path: path, PathItem: item, Method: method, Operation: op}, pattern})
		}
	}
	// Of two routes that match, the one with more fixed text is meant.
	parameter := regexp.MustCompile(`\{\w+\}`)
	fixed := func(r *route) int { return len(parameter.ReplaceAllString(r.Path, "")) }
	slices.SortFunc(routes, func(a, b *route) int { return cmp.Or(fixed(b)-fixed(a), cmp.Compare(a.Path, b.Path)) })
	return routes, nil
})

// mend corrects the places where the description forbids what GitHub does.
func mend(spec *openapi3.T) {
	schemas := spec.Components.Schemas
	// An installation's account is a user or an enterprise, not both.
	account := schemas["installation"].Value.Properties["account"].Value
	account.AnyOf, account.AllOf = append(account.AnyOf, account.AllOf...), nil
	// Labels may be sent as a bare list, as the description's own prose says.
	addLabels := spec.Paths.Value("/repos/{owner}/{repo}/issues/{issue_number}/labels").Post
	labels := addLabels.RequestBody.Value.Content["application/json"].Schema.Value
	labels.AnyOf, labels.OneOf = openapi3.SchemaRefs{labels.OneOf[0], labels.OneOf[0].Value.Properties["labels"]}, nil
	// The repository of a deleted fork is null, and so is the archive date of a label in use.
	for _, name := range []string{"pull-request", "pull-request-simple"} {
		pull := schemas[name].Value.Properties
		head, label := pull["head"].Value, pull["labels"].Value.Items.Value
		for _, property := range []*openapi3.SchemaRef{head.Properties["repo"], label.Properties["archived_at"]} {
			if property != nil {
				nullable := *property.Value
				nullable.Nullable = true
				property.Value = &nullable
			}
		}
	}
}

// operation is a request to a route that is described.
type operation struct {
	input openapi3filter.RequestValidationInput
}

// findOperation returns nil for a request that is not described, which git's and /__twin/ never are.
func findOperation(r *http.Request) (*operation, error) {
	routes, err := loadRoutes()
	path := strings.TrimPrefix(r.URL.EscapedPath(), "/api/v3")
	for _, route := range routes {
		if route.Method != r.Method {
			continue
		}
		match := route.pattern.FindStringSubmatch(path)
		if match == nil {
			continue
		}
		params := map[string]string{}
		for i, name := range route.pattern.SubexpNames() {
			params[name], _ = url.PathUnescape(match[i]) // EscapedPath is well formed
		}
		options := &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, SkipSettingDefaults: true}
		options.WithCustomSchemaErrorFunc(func(e *openapi3.SchemaError) string {
			return "/" + strings.Join(e.JSONPointer(), "/") + ": " + e.Reason
		})
		return &operation{openapi3filter.RequestValidationInput{
			Request: r.Clone(r.Context()), PathParams: params, Route: &route.Route, Options: options,
		}}, nil
	}
	return nil, err
}

func (o *operation) checkRequest(body []byte) error {
	r := o.input.Request
	r.Body = io.NopCloser(bytes.NewReader(body))
	r.Header.Set("Content-Type", "application/json") // GitHub reads JSON whatever the header says
	described := o.input.Route.Operation.RequestBody
	o.input.Options.ExcludeRequestBody = len(body) == 0 && (described == nil || !described.Value.Required)
	return openapi3filter.ValidateRequest(r.Context(), &o.input)
}

func (o *operation) checkReply(status int, header http.Header, body []byte) error {
	// GitHub sends many errors that it does not list, but no such success.
	options := *o.input.Options
	options.IncludeResponseStatus = status < http.StatusMultipleChoices
	return openapi3filter.ValidateResponse(o.input.Request.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &o.input, Status: status, Header: header, Body: io.NopCloser(bytes.NewReader(body)), Options: &options,
	})
}
