package diff_test

import (
	"encoding/json"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
)

func TestHowAnEndpointIsNamed(t *testing.T) {
	declared := []string{"POST /users/{name}", "GET /users/:login", "GET /users/{other}"}
	for path, want := range map[string]string{
		"/users/ann?tab=1":        "GET /users/:login",
		"/users/ann/keys":         "GET /users/ann/keys",
		"orders/42/items":         "GET /orders/{id}/items",
		"/v2/orders/ord_9f3k2m1x": "GET /v2/orders/{id}",
		"/mail/ann%40example.com": "GET /mail/{id}",
		"http://shop.invalid/a/7": "GET /a/{id}",
		"":                        "GET /",
	} {
		if got := diff.Endpoint("GET", path, declared); got != want {
			t.Errorf("%q: got %q, want %q", path, got, want)
		}
	}
}

func TestWhichContentTypesAreJSON(t *testing.T) {
	for contentType, want := range map[string]bool{
		"application/json": true, "Text/JSON ; charset=utf-8": true, "application/problem+json": true,
		"": false, "application/jsonl": false, "text/plain; x=a/json": false,
	} {
		if diff.IsJSON(contentType) != want {
			t.Errorf("%q: want %v", contentType, want)
		}
	}
}

func TestDecodeTakesExactlyOneValue(t *testing.T) {
	if got, err := diff.Decode([]byte("\ufeff 9007199254740993\n")); err != nil || got != json.Number("9007199254740993") {
		t.Errorf("got %v, %v", got, err)
	}
	for _, body := range []string{"", " ", "{", "1 2", "{}]", "{},", `1 "`, "nul"} {
		if got, err := diff.Decode([]byte(body)); err == nil {
			t.Errorf("%q gave %v", body, got)
		}
	}
}

func TestOnlyAPathsSegmentsAreTakenForIDs(t *testing.T) {
	if got := diff.WithIDs("GET /users/ann/orders", "PUT /users/bob/orders/more"); got != "GET /users/{id}/orders" {
		t.Errorf("got %s", got)
	}
}
