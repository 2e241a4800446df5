package wire

import (
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"github.com/sigil-ci/sigil-ci/twins/internal/hub"
)

// EnterprisePrefix is where GitHub Enterprise Server keeps its REST API.
const EnterprisePrefix = "/api/v3"

// SiteOf returns the addresses as the sender of r knows them.
func SiteOf(r *http.Request) Site {
	web := "http://" + r.Host
	if r.TLS != nil {
		web = "https://" + r.Host
	}
	if strings.HasPrefix(r.URL.Path, EnterprisePrefix+"/") {
		return Site{Web: web, API: web + EnterprisePrefix}
	}
	return Site{Web: web, API: web}
}

// Token returns the credential that r carries, or "".
func Token(r *http.Request) string {
	if user, password, ok := r.BasicAuth(); ok {
		if password == "" || password == "x-oauth-basic" {
			return user
		}
		return password
	}
	header := r.Header.Get("Authorization")
	if scheme, token, _ := strings.Cut(header, " "); strings.EqualFold(scheme, "bearer") || strings.EqualFold(scheme, "token") {
		return token
	}
	return header
}

// WriteJSON sends a reply.
func WriteJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // it fails only if the client has left
}

// WriteError sends a hub.Refusal as GitHub would, and any other error as a 500.
func WriteError(w http.ResponseWriter, err error) {
	refusal := AsRefusal(err)
	body := Object{"message": refusal.Message, "documentation_url": "https://docs.github.com/rest", "status": strconv.Itoa(refusal.Status)}
	if refusal.Fields != nil {
		body["errors"] = refusal.Fields
	} else if refusal.Notes != nil {
		body["errors"] = refusal.Notes
	}
	WriteJSON(w, refusal.Status, body)
}

// AsRefusal returns the hub.Refusal in err, or a 500.
func AsRefusal(err error) *hub.Refusal {
	if refusal, ok := errors.AsType[*hub.Refusal](err); ok {
		return refusal
	}
	return &hub.Refusal{Status: http.StatusInternalServerError, Message: "The twin broke: " + err.Error()}
}
