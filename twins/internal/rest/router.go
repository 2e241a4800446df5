// Package rest serves GitHub's REST API from a hub.Hub, and answers 501 on a route that it lacks.
package rest

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/sigil-ci/sigil-ci/twins/internal/hub"
	"github.com/sigil-ci/sigil-ci/twins/internal/wire"
)

// Handler serves the API at the root and under /api/v3.
type Handler struct{ Hub *hub.Hub }

// handler returns a reply's body, or nil for 204.
type handler func(*call) (any, error)

type route struct {
	method string
	path   *regexp.Regexp
	serve  handler
}

// on compiles "METHOD /path", in which {name} is one segment and {name...} several.
func on(pattern string, serve handler) route {
	method, path, _ := strings.Cut(pattern, " ")
	path = strings.NewReplacer("{", "(?P<", "...}", ">.+)", "}", ">[^/]+)").Replace(path)
	return route{method, regexp.MustCompile("^" + path + "$"), serve}
}

// inRepo is a route under a repository, which is locked while it is served.
func inRepo(pattern string, need hub.Access, serve handler) route {
	return underRepo(pattern, func(c *call) (any, error) {
		if err := c.repo.Authorize(c.actor, need); err != nil {
			return nil, err
		}
		return serve(c)
	})
}

// underRepo is inRepo for a handler that authorises by itself.
func underRepo(pattern string, serve handler) route {
	method, rest, _ := strings.Cut(pattern, " ")
	return on(method+" /(?:repos/{owner}/{repo}|repositories/{repo_id})"+rest, func(c *call) (any, error) {
		name := c.params["owner"] + "/" + c.params["repo"]
		if c.repo = c.hub.Repo(name); c.params["repo_id"] != "" {
			c.repo = c.hub.RepoByID(c.id("repo_id"))
		}
		if c.repo == nil {
			return nil, hub.ErrNotFound
		}
		c.repo.Lock()
		defer c.repo.Unlock()
		if c.params["repo_id"] == "" && !strings.EqualFold(name, c.repo.FullName()) {
			return c.redirect(name)
		}
		return serve(c)
	})
}

// inPull is inRepo for a route with a pull request's {number}.
func inPull(pattern string, need hub.Access, serve func(*call, *hub.Pull) (any, error)) route {
	return inRepo(pattern, need, with(namedPull, serve))
}

// with serves a request with the thing that it names, unless find refuses it.
func with[T any](find func(*call) (T, error), serve func(*call, T) (any, error)) handler {
	return func(c *call) (any, error) {
		found, err := find(c)
		if err != nil {
			return nil, err
		}
		return serve(c, found)
	}
}

// withBody serves a request with its JSON body.
func withBody[B any](serve func(*call, B) (any, error)) handler { return with(bodyOf[B], serve) }

// andBody is withBody for a handler that takes the thing which the request names too.
func andBody[T, B any](serve func(*call, T, B) (any, error)) func(*call, T) (any, error) {
	return func(c *call, found T) (any, error) {
		handle := withBody(func(c *call, body B) (any, error) { return serve(c, found, body) })
		return handle(c)
	}
}

// reply renders what a change gave, unless it was refused.
func reply[T any](result T, err error, render func(T) wire.Object) (any, error) {
	if err != nil {
		return nil, err
	}
	return render(result), nil
}

// redirect sends a request for a renamed repository to its id, as GitHub does.
func (c *call) redirect(oldName string) (any, error) {
	_, rest, _ := strings.Cut(c.request.URL.RequestURI(), "/repos/"+oldName)
	location := c.site.API + "/repositories/" + strconv.FormatInt(c.repo.ID, 10) + rest
	c.header.Set("Location", location)
	c.status = http.StatusTemporaryRedirect
	if c.request.Method == http.MethodGet {
		c.status = http.StatusMovedPermanently
	}
	return wire.Object{"message": "Moved Permanently", "url": location}, nil
}

func (h Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c := &call{hub: h.Hub, request: r, header: w.Header(), site: wire.SiteOf(r), params: map[string]string{}}
	switch body, err := c.dispatch(); {
	case err != nil:
		wire.WriteError(w, err)
	case body == nil:
		w.WriteHeader(http.StatusNoContent)
	case r.Method == http.MethodPost:
		wire.WriteJSON(w, cmp.Or(c.status, http.StatusCreated), body)
	default:
		wire.WriteJSON(w, cmp.Or(c.status, http.StatusOK), body)
	}
}

func (c *call) dispatch() (_ any, err error) {
	r := c.request
	if c.actor, err = c.hub.Authenticate(wire.Token(r)); err != nil {
		return nil, err
	}
	path := strings.TrimPrefix(r.URL.EscapedPath(), wire.EnterprisePrefix)
	for _, route := range routes() {
		if route.method != r.Method {
			continue
		}
		if match := route.path.FindStringSubmatch(path); match != nil {
			for i, name := range route.path.SubexpNames() {
				c.params[name], _ = url.PathUnescape(match[i]) // EscapedPath is well formed
			}
			return route.serve(c)
		}
	}
	return nil, hub.Refuse(http.StatusNotImplemented, "The twin does not implement %s %s", r.Method, path)
}
