package ghclient_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sigil-ci/sigil-ci/ghclient"
)

// overloaded is a GitHub with 120 pull requests, which fails on a page of more than 15.
func overloaded(t *testing.T, fail inMemory) inMemory {
	const total, largest = 120, 15
	return func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			Query     string
			Variables struct {
				Size  int
				Pulls string
			}
		}
		succeed(t, json.NewDecoder(r.Body).Decode(&request))
		if size := request.Variables.Size; size < 1 || size > largest {
			fail(w, r)
			return
		}
		last, _ := strconv.Atoi(request.Variables.Pulls)
		var nodes []string
		for len(nodes) < request.Variables.Size && last < total {
			last++
			nodes = append(nodes, fmt.Sprintf(`{"number":%d,"headRefOid":%q}`, last, someSHA))
		}
		identity, count := `"id":"R"`, ""
		if strings.Contains(request.Query, "totalCount") {
			identity, count = `"nameWithOwner":"acme/api"`, fmt.Sprintf(`"totalCount":%d,`, total)
		}
		fmt.Fprintf(w, `{"data":{"repository":{%s,"pullRequests":{%s"nodes":[%s],"pageInfo":{"hasNextPage":%v,"endCursor":"%d"}}}}}`,
			identity, count, strings.Join(nodes, ","), last < total, last)
	}
}

func TestAPageThatIsTooMuchForGitHubShrinks(t *testing.T) {
	for name, fail := range map[string]inMemory{
		"502":       always(502, ""),
		"504":       always(504, `{"message":"We couldn't respond to your request in time."}`),
		"in a 200":  always(200, `{"errors":[{"message":"Something went wrong while executing your query."}]}`),
		"too large": always(200, strings.Repeat(" ", 64<<20+1)),
		"silence":   func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				client, ctx := scripted(t, overloaded(t, fail)), t.Context()
				survey, err := client.Survey(ctx, acmeAPI, ghclient.WithoutStatuses)
				succeed(t, err)
				sharing, err := client.PullsWithHead(ctx, acmeAPI, someSHA)
				succeed(t, err)
				// Smaller pages must not shorten how far back the list goes.
				closed, reached, err := client.ClosedPulls(ctx, acmeAPI, time.Time{}, 2)
				succeed(t, err)
				same(t, "open, sharing a head, closed, reached",
					fmt.Sprint(len(survey.Open), len(sharing), len(closed), reached), "120 120 100 false")
			})
		})
	}
	synctest.Test(t, func(t *testing.T) {
		client := scripted(t, overloaded(t, always(503, "")))
		wantKind(t, errOf(client.Survey(t.Context(), acmeAPI, ghclient.WithoutStatuses)), ghclient.ErrUnavailable)
	})
}
