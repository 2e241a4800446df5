package engine

import (
	"fmt"
	"io"
	"net/http"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

func listParts(w http.ResponseWriter, r *http.Request) {
	reader, err := r.MultipartReader()
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	for part, err := reader.NextPart(); err == nil; part, err = reader.NextPart() {
		content, _ := io.ReadAll(part)
		_, _ = fmt.Fprintf(w, "%s,%s,%s,%s;", part.FormName(), part.FileName(), part.Header.Get("Content-Type"), content)
	}
}

func TestMultipart(t *testing.T) {
	b := newBench(t)
	b.helper("parts", `return function(form, headers) return sigil.post("/parts", nil, { multipart = form, headers = headers }).body end`)
	b.holds(t, `
local photo = { filename = "é.png", content = "\0\255\r\n", content_type = "image/png" } \
	expect(require("lib.parts")({ z = { 2, true }, a = photo, y = "" }) == "y,,,;z,,,2;z,,,true;a,é.png,image/png,\0\255\r\n;")
local files = { { filename = 'b"\r\n', content = "1" }, { filename = "a", content = "" } } \
	expect(require("lib.parts")({ f = files }) == "f,b%22%0D%0A,application/octet-stream,1;f,a,application/octet-stream,;")
local text = "\r\n--sigil-ci-boundary\r\n--sigil-ci-boundary-1--\r\n" expect(require("lib.parts")({ a = text }) == "a,,," .. text .. ";")
expect(require("lib.parts")({ a = 1 }, { ["content-type"] = "multipart/form-data" }) == "a,,,1;")
local function sent() local j = sigil.post("/echo", nil, { multipart = { a = 1, b = 2, c = 3, d = 4 } }).json return j.type .. j.body end \
	expect(sent() == sent())`)
	for arguments, want := range map[string]string{
		`"x", { multipart = {} }`:                                       "both a body and opts.multipart",
		`nil, { multipart = {}, form = {} }`:                            "put the fields in opts.multipart",
		`nil, { multipart = { "a" } }`:                                  "must map names",
		`nil, { multipart = { a = print } }`:                            "opts.multipart.a is a function",
		`nil, { multipart = { a = { name = "a" } } }`:                   `has the key "name"`,
		`nil, { multipart = { a = { content = "a" } } }`:                "opts.multipart.a.filename is a nil",
		`nil, { multipart = {}, headers = { ["Content-Type"] = "a" } }`: "leave that header out",

		`nil, { multipart = { a = { content = "", filename = "", content_type = "a\nb: c" } } }`: "must be one line",
	} {
		wantFailure(t, arguments, b.run(t, "", `sigil.post("/parts", `+arguments+`)`).Failure, wire.Crash, want)
	}
}
