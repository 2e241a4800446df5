package twins

import (
	"net/http"
	"strconv"

	"github.com/sigil-ci/sigil-ci/twins/internal/hub"
	"github.com/sigil-ci/sigil-ci/twins/internal/wire"
)

// metered charges a request to its actor's quota, and refuses it as GitHub does once that is used up.
func (s *Server) metered(next http.Handler, actor hub.Actor, api hub.API, cost int) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		quota, allowed := s.hub.Spend(actor, api, cost)
		if quota.Limit > 0 {
			for name, value := range map[string]string{
				"Limit": strconv.Itoa(quota.Limit), "Used": strconv.Itoa(quota.Used), "Remaining": strconv.Itoa(quota.Limit - quota.Used),
				"Reset": strconv.FormatInt(quota.Reset.Unix(), 10), "Resource": string(api),
			} {
				w.Header().Set("X-RateLimit-"+name, value)
			}
		}
		const exceeded = "API rate limit exceeded for installation"
		switch {
		case allowed, cost == 0:
			next.ServeHTTP(w, r)
		case api == hub.GraphQL:
			wire.WriteJSON(w, http.StatusOK, wire.Object{"errors": []wire.Object{{"type": "RATE_LIMITED", "message": exceeded}}})
		default:
			wire.WriteError(w, hub.Refuse(http.StatusForbidden, exceeded))
		}
	})
}
