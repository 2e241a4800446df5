// Package graph serves the part of GitHub's GraphQL API that schema.graphql
// declares. A query that strays outside it is an error, sent with HTTP 200.
package graph

import (
	_ "embed" // for the schema
	"encoding/json"
	"net/http"
	"sync"

	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"
	"github.com/vektah/gqlparser/v2/validator"

	"github.com/sigil-ci/sigil-ci/twins/internal/hub"
	"github.com/sigil-ci/sigil-ci/twins/internal/wire"
)

//go:embed schema.graphql
var schemaText string

var schema = sync.OnceValue(func() *ast.Schema { return gqlparser.MustLoadSchema(&ast.Source{Input: schemaText}) })

// Handler serves the GraphQL endpoint.
type Handler struct{ Hub *hub.Hub }

type requestBody struct {
	Query, OperationName string
	Variables            map[string]any
}

func (h Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	actor, err := h.Hub.Authenticate(wire.Token(r))
	var body requestBody
	switch {
	case err != nil:
	case actor.Account == nil:
		err = hub.ErrAnonymous
	case actor.App != nil && actor.Grant == nil:
		err = hub.ErrBadCredentials
	case json.NewDecoder(r.Body).Decode(&body) != nil:
		err = hub.Refuse(http.StatusBadRequest, "Problems parsing JSON")
	}
	if err != nil {
		wire.WriteError(w, err)
		return
	}
	wire.WriteJSON(w, http.StatusOK, (&request{hub: h.Hub, actor: actor, site: wire.SiteOf(r)}).run(body))
}

// request is what resolvers know of the query that they serve.
type request struct {
	hub    *hub.Hub
	actor  hub.Actor
	site   wire.Site
	locked *hub.Repo
}

// hold locks r, or nothing if it is nil, in place of the repository held so
// far. Fields run depth first, so the lock lasts for one top-level field.
func (q *request) hold(r *hub.Repo) {
	if q.locked != nil {
		q.locked.Unlock()
	}
	q.locked = r
	if r != nil {
		r.Lock()
	}
}

func (q *request) run(body requestBody) wire.Object {
	document, problems := gqlparser.LoadQueryWithRules(schema(), body.Query, nil)
	if problems != nil {
		return wire.Object{"errors": problems}
	}
	operation := document.Operations.ForName(body.OperationName)
	if operation == nil {
		return wire.Object{"errors": gqlerror.List{{Message: "An operation name is required"}}}
	}
	variables, err := validator.VariableValues(schema(), operation, body.Variables)
	if err != nil {
		return wire.Object{"errors": gqlerror.List{gqlerror.WrapIfUnwrapped(err)}}
	}
	root := q.query()
	if operation.Operation == ast.Mutation {
		root = q.mutation()
	}
	defer q.hold(nil)
	e := &executor{variables: variables}
	reply := wire.Object{"data": e.object(root, operation.SelectionSet, nil)}
	if e.failures != nil {
		reply["errors"] = e.failures
	}
	return reply
}
