package rest

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/sigil-ci/sigil-ci/twins/internal/hub"
	"github.com/sigil-ci/sigil-ci/twins/internal/wire"
)

// listActivity pages by a cursor, and not by number.
func listActivity(c *call) (any, error) {
	ref, kind := c.query("ref"), c.query("activity_type")
	after, _ := strconv.ParseInt(c.query("after"), 10, 64)
	moves := slices.DeleteFunc(c.repo.Activity(), func(a *hub.Activity) bool {
		return ref != "" && a.Ref != ref && a.Ref != "refs/heads/"+ref || kind != "" && a.Type != kind || after != 0 && a.ID >= after
	})
	if size := c.pageSize(); len(moves) > size {
		moves = moves[:size]
		query := c.request.URL.Query()
		query.Set("after", strconv.FormatInt(moves[size-1].ID, 10))
		c.header.Set("Link", fmt.Sprintf(`<%s%s?%s>; rel="next"`, c.site.Web, c.request.URL.EscapedPath(), query.Encode()))
	}
	return wire.Each(moves, c.site.Activity), nil
}
