package httpclient_test

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/httpclient"
)

var packers = map[string]func(io.Writer) io.WriteCloser{
	"gzip":    func(w io.Writer) io.WriteCloser { packer, _ := gzip.NewWriterLevel(w, gzip.BestSpeed); return packer },
	"deflate": func(w io.Writer) io.WriteCloser { packer, _ := zlib.NewWriterLevel(w, zlib.BestSpeed); return packer },
	"bare":    func(w io.Writer) io.WriteCloser { packer, _ := flate.NewWriter(w, flate.BestSpeed); return packer },
	"br":      func(w io.Writer) io.WriteCloser { return brotli.NewWriterLevel(w, brotli.BestSpeed) },
	"zstd":    func(w io.Writer) io.WriteCloser { packer, _ := zstd.NewWriter(w); return packer },
}

func pack(body []byte, layers ...string) []byte {
	for _, layer := range layers {
		var packed bytes.Buffer
		packer := packers[layer](&packed)
		_, _ = packer.Write(body)
		_ = packer.Close()
		body = packed.Bytes()
	}
	return body
}

// mirror sends the request's body back, with the status in its path and the encodings in its query.
func mirror(t *testing.T) *httpclient.Client {
	return newClient(t, httpclient.Reach{Own: serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		status, _ := strconv.Atoi(r.URL.Path[1:])
		w.Header()["Content-Encoding"] = r.URL.Query()["as"]
		w.WriteHeader(status)
		_, _ = w.Write(body)
	}))})
}

func TestEveryEncodingIsUndoneWhoeverAskedForIt(t *testing.T) {
	client, text := mirror(t), strings.Repeat("a dummy secret ", 20)
	for query, layers := range map[string][]string{
		"as=gzip": {"gzip"}, "as=X-GZIP": {"gzip"}, "as=br": {"br"}, "as=zstd": {"zstd"}, "as=deflate": {"deflate"}, "as=Deflate": {"bare"},
		"as=identity": nil, "as=": nil, "as=gzip, identity,br": {"gzip", "br"}, "as=gzip&as=gzip": {"gzip", "gzip"},
	} {
		for _, header := range []http.Header{nil, {"Accept-Encoding": {"gzip"}}, {"Range": {"bytes=0-"}}} {
			wantBody(t, client, httpclient.Request{Path: "/200?" + query, Header: header, Body: pack([]byte(text), layers...)}, text)
		}
	}
	for _, req := range []httpclient.Request{
		{Path: "/200?as=gzip", Method: http.MethodHead}, {Path: "/204?as=br"}, {Path: "/304?as=zstd"}, {Path: "/200?as=unknown"},
	} {
		wantBody(t, client, req, "")
	}
	for accept, want := range map[string]string{"": "", "gzip": "gzip"} {
		req := httpclient.Request{Path: "/200?as=gzip", Header: http.Header{"Accept-Encoding": {accept}}, Body: pack([]byte(text), "gzip")}
		if reply, err := client.Do(t.Context(), req); err != nil || reply.Header.Get("Content-Encoding") != want {
			t.Errorf("accepting %q: got %+v, %v", accept, reply, err)
		}
	}
}

func TestABodyThatCannotBeDecodedIsAnError(t *testing.T) {
	client, text := mirror(t), []byte(strings.Repeat("a dummy secret ", 20))
	refused := func(path string, body []byte, want error) {
		t.Helper()
		_, err := client.Do(t.Context(), httpclient.Request{Path: path, Body: body})
		if !errors.Is(err, want) || httpclient.NoReplyIn(err) != httpclient.Replied {
			t.Errorf("%s with %d bytes: got %v, want %v", path, len(body), err, want)
		}
	}
	refused("/200?as=compress", text, httpclient.ErrEncoding)
	refused("/200?as=gzip"+strings.Repeat(",gzip", 5), pack(text, "gzip", "gzip", "gzip", "gzip", "gzip", "gzip"), httpclient.ErrEncoding)
	for layer := range packers {
		query, packed := "?as="+strings.Replace(layer, "bare", "deflate", 1), pack(text, layer)
		for size := 1; size < len(packed); size++ {
			refused("/206"+query, packed[:size], httpclient.ErrEncoding)
		}
		refused("/200"+query, append(packed, text...), httpclient.ErrEncoding)
	}
	refused("/200?as=zstd,br", pack(make([]byte, 32<<20+1), "zstd", "br"), httpclient.ErrReplyTooLarge)
}
