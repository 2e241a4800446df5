package faults

import (
	"bytes"
	"cmp"
	"maps"
	"net/http"
	"strconv"
	"time"

	"github.com/sigil-ci/sigil-ci/twins/internal/hub"
	"github.com/sigil-ci/sigil-ci/twins/internal/wire"
)

// Reply is a whole reply, held back so that it can be traced or spoiled.
type Reply struct {
	// Status is 0 if there is no reply to send.
	Status int
	header http.Header
	body   bytes.Buffer
	cut    bool
}

// Header implements http.ResponseWriter.
func (r *Reply) Header() http.Header { return r.header }

// WriteHeader implements http.ResponseWriter.
func (r *Reply) WriteHeader(status int) { r.Status = status }

func (r *Reply) Write(data []byte) (int, error) {
	r.Status = cmp.Or(r.Status, http.StatusOK)
	return r.body.Write(data)
}

// Send writes the reply, or breaks the connection if there is none or it is to be cut.
func (r *Reply) Send(w http.ResponseWriter) {
	if r.Status == 0 {
		panic(http.ErrAbortHandler)
	}
	maps.Copy(w.Header(), r.header)
	if r.body.Len() > 0 {
		w.Header().Set("Content-Length", strconv.Itoa(r.body.Len()))
	}
	w.WriteHeader(r.Status)
	if r.cut {
		r.body.Truncate(r.body.Len() / 2)
	}
	_, _ = r.body.WriteTo(w) // it fails only if the client has left
	if r.cut {
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	}
}

// Serve has next answer the request, as far as the fault lets it. now is the twin's clock.
func (f Fault) Serve(next http.Handler, r *http.Request, now func() time.Time) *Reply {
	reply := &Reply{header: http.Header{}}
	if f.Kind != "" {
		reply.header.Set("X-Twin-Fault", string(f.Kind))
	}
	select {
	case <-time.After(f.Wait(0)):
	case <-r.Context().Done():
		return reply
	}
	refuse := func(status int, message string) {
		wire.WriteError(reply, hub.Refuse(cmp.Or(f.Status, status), "%s", cmp.Or(f.Message, message)))
	}
	switch retryAfter := cmp.Or(f.RetryAfter, 1); f.Kind {
	case Drop:
	case Timeout:
		<-r.Context().Done()
	case Error:
		refuse(http.StatusInternalServerError, cmp.Or(http.StatusText(f.Status), "Server Error"))
	case RateLimit:
		reset := strconv.FormatInt(now().Unix()+int64(retryAfter), 10)
		for name, value := range map[string]string{"Limit": "5000", "Used": "5000", "Remaining": "0", "Reset": reset} {
			reply.header.Set("X-RateLimit-"+name, value)
		}
		refuse(http.StatusForbidden, "API rate limit exceeded")
	case SecondaryRateLimit:
		reply.header.Set("Retry-After", strconv.Itoa(retryAfter))
		wire.WriteJSON(reply, cmp.Or(f.Status, http.StatusForbidden), wire.Object{
			"message":           "You have exceeded a secondary rate limit. Please wait a few minutes before you try again.",
			"documentation_url": "https://docs.github.com/rest/overview/rate-limits-for-the-rest-api#about-secondary-rate-limits",
		})
	case GraphQLError:
		message := cmp.Or(f.Message, "Something went wrong while executing your query.")
		problem := wire.Object{"type": cmp.Or(f.Type, "INTERNAL"), "message": message}
		wire.WriteJSON(reply, http.StatusOK, wire.Object{"data": nil, "errors": []wire.Object{problem}})
	case LostReply:
		next.ServeHTTP(&Reply{header: http.Header{}}, r)
		if f.Status != 0 {
			refuse(f.Status, http.StatusText(f.Status))
		}
	default:
		next.ServeHTTP(reply, r)
		reply.cut = f.Kind == Cut
	}
	return reply
}
