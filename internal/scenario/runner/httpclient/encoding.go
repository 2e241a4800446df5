package httpclient

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
)

const maxEncodings = 5

// ErrEncoding is a body whose Content-Encoding cannot be undone. No check of its bytes would mean anything.
var ErrEncoding = errors.New("the reply's Content-Encoding cannot be undone")

// encodings lists what was applied to a body, in order.
func encodings(header http.Header) (names []string) {
	for name := range strings.SplitSeq(strings.Join(header.Values("Content-Encoding"), ","), ",") {
		if name = strings.ToLower(strings.TrimSpace(name)); name != "" && name != "identity" {
			names = append(names, name)
		}
	}
	return names
}

// Decode undoes the header's Content-Encoding. An empty body, such as that of a HEAD or a 304, stays empty.
func Decode(body []byte, header http.Header) (_ []byte, err error) {
	names := encodings(header)
	if len(names) > maxEncodings && len(body) > 0 {
		return nil, fmt.Errorf("%w: it has more than %d layers", ErrEncoding, maxEncodings)
	}
	for _, name := range slices.Backward(names) {
		if len(body) == 0 {
			break
		}
		switch body, err = undo(name, body); {
		case errors.Is(err, ErrReplyTooLarge):
			return nil, err
		case err != nil && header.Get("Content-Range") != "":
			return nil, fmt.Errorf("%w: this is only a range of the %.40q body", ErrEncoding, name)
		case err != nil:
			return nil, fmt.Errorf("%w: %.40q: %w", ErrEncoding, name, err)
		}
	}
	return body, nil
}

func undo(encoding string, body []byte) ([]byte, error) {
	source := bytes.NewReader(body)
	var plain io.Reader
	var err error
	switch encoding {
	case "gzip", "x-gzip":
		plain, err = gzip.NewReader(source)
	case "deflate":
		// It should have zlib's header, and some servers leave that out.
		if plain, err = zlib.NewReader(source); err != nil {
			source.Reset(body)
			plain, err = flate.NewReader(source), nil
		}
	case "br":
		plain = brotli.NewReader(source)
	case "zstd":
		// With a concurrency of 1 it starts no goroutine, and needs no Close.
		plain, err = zstd.NewReader(source, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(2*maxReply))
	default:
		err = errors.New("want gzip, deflate, br or zstd")
	}
	if err != nil {
		return nil, err
	}
	decoded, err := readBounded(plain)
	if err == nil && source.Len() > 0 {
		return nil, errors.New("more follows its end")
	}
	return decoded, err
}

func readBounded(body io.Reader) ([]byte, error) {
	all, err := io.ReadAll(io.LimitReader(body, maxReply+1))
	if len(all) > maxReply {
		return nil, ErrReplyTooLarge
	}
	return all, err
}
