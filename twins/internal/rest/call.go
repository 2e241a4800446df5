package rest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/sigil-ci/sigil-ci/twins/internal/hub"
	"github.com/sigil-ci/sigil-ci/twins/internal/wire"
)

// call is one request.
type call struct {
	hub     *hub.Hub
	request *http.Request
	actor   hub.Actor
	site    wire.Site
	params  map[string]string
	repo    *hub.Repo

	header http.Header
	status int // 0: 201 for a POST, else 200
}

// id returns a numeric path parameter, or 0, which nothing has.
func (c *call) id(name string) int64 {
	id, _ := strconv.ParseInt(c.params[name], 10, 64)
	return id
}

func (c *call) query(name string) string { return c.request.URL.Query().Get(name) }

// filtersOut reports whether the query has the filter, with another value.
func (c *call) filtersOut(filter, value string) bool { return cmp.Or(c.query(filter), value) != value }

// decode reads the JSON body, if there is one, over what body already holds.
func (c *call) decode(body any) error {
	err := json.NewDecoder(c.request.Body).Decode(body)
	if _, refused := errors.AsType[*hub.Refusal](err); refused {
		return err
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return hub.Unprocessable("Invalid request.\n\nFor 'properties/%s', a %s is not allowed.", mismatch.Field, mismatch.Value)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return hub.Refuse(http.StatusBadRequest, "Problems parsing JSON")
	}
	return nil
}

func bodyOf[B any](c *call) (body B, err error) {
	err = c.decode(&body)
	return body, err
}

func (c *call) pageSize() int {
	size, _ := strconv.Atoi(c.query("per_page"))
	if size < 1 {
		return 30
	}
	return min(size, 100)
}

// link is an item of a Link header: this request, with one parameter set.
func (c *call) link(rel, parameter string, value int) string {
	query := c.request.URL.Query()
	query.Set(parameter, strconv.Itoa(value))
	return fmt.Sprintf("<%s%s?%s>; rel=%q", c.site.Web, c.request.URL.EscapedPath(), query.Encode(), rel)
}

// page renders the requested page of items, and links to the others.
func page[T, R any](c *call, items []T, render func(T) R) []R {
	size := c.pageSize()
	last := max(1, (len(items)+size-1)/size)
	number, _ := strconv.Atoi(c.query("page"))
	number = min(max(number, 1), last+1)

	var links []string
	if number > 1 {
		links = append(links, c.link("prev", "page", number-1))
	}
	if number < last {
		links = append(links, c.link("next", "page", number+1), c.link("last", "page", last))
	}
	if number > 1 {
		links = append(links, c.link("first", "page", 1))
	}
	if links != nil {
		c.header.Set("Link", strings.Join(links, ", "))
	}
	return wire.Each(items[min((number-1)*size, len(items)):min(number*size, len(items))], render)
}
