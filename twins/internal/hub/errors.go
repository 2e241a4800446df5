package hub

import (
	"fmt"
	"net/http"
)

// Refusal is GitHub saying no, in its own words.
type Refusal struct {
	Status  int
	Message string
	Fields  []FieldError
	// Notes takes the place of Fields where GitHub lists plain strings.
	Notes []string
}

// FieldError is one item of a 422's "errors".
type FieldError struct {
	Resource string `json:"resource"`
	Code     string `json:"code"`
	Field    string `json:"field,omitempty"`
	Message  string `json:"message,omitempty"`
}

func (r *Refusal) Error() string { return r.Message }

// Refusals that many routes share.
var (
	ErrNotFound       = Refuse(http.StatusNotFound, "Not Found")
	ErrBadCredentials = Refuse(http.StatusUnauthorized, "Bad credentials")
	ErrAnonymous      = Refuse(http.StatusUnauthorized, "Requires authentication")
	ErrIntegration    = Refuse(http.StatusForbidden, "Resource not accessible by integration")
)

// Refuse returns a Refusal with a formatted message.
func Refuse(status int, format string, args ...any) error {
	return &Refusal{Status: status, Message: fmt.Sprintf(format, args...)}
}

// Unprocessable is a 422 with nothing but a message.
func Unprocessable(format string, args ...any) error {
	return Refuse(http.StatusUnprocessableEntity, format, args...)
}

// Invalid is a 422 about one field. With no message, the code is "invalid".
func Invalid(resource, field, message string) error {
	problem := FieldError{Resource: resource, Code: "custom", Field: field, Message: message}
	if message == "" {
		problem.Code = "invalid"
	}
	return &Refusal{Status: http.StatusUnprocessableEntity, Message: "Validation Failed", Fields: []FieldError{problem}}
}

func unprocessableNote(note string) error {
	return &Refusal{Status: http.StatusUnprocessableEntity, Message: "Unprocessable Entity", Notes: []string{note}}
}
