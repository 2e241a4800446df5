package diff

import (
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

// anID stands for an id in an endpoint.
const anID = "{id}"

// likeAnID matches a path segment that names one thing: a number, or a long mix with a digit or an @ in it.
var likeAnID = lazyregexp.New(`^\d+$|^[0-9a-fA-F-]{16,}$|@|%40|^(?:.{7,}\d.*|.*\d.{7,})$`)

// Endpoint names what a request was for, as in "GET /orders/{id}". It takes the
// first of a scenario's declared endpoints that fits, and otherwise guesses at the ids.
func Endpoint(method, path string, declared []string) string {
	path, _, _ = strings.Cut(path, "?")
	if _, rest, absolute := strings.Cut(path, "://"); absolute {
		_, path, _ = strings.Cut(rest, "/")
	}
	segments := strings.Split(strings.TrimPrefix(path, "/"), "/")
	for _, endpoint := range declared {
		if pattern, ok := strings.CutPrefix(endpoint, method+" /"); ok && slices.EqualFunc(strings.Split(pattern, "/"), segments, fits) {
			return endpoint
		}
	}
	for i, segment := range segments {
		if likeAnID.MatchString(segment) {
			segments[i] = anID
		}
	}
	return method + " /" + strings.Join(segments, "/")
}

func fits(part, segment string) bool { return part == segment || IsID(part) }

// IsID reports whether a segment of an endpoint stands for an id, as {id} and :id do.
func IsID(segment string) bool {
	return strings.HasPrefix(segment, "{") || strings.HasPrefix(segment, ":")
}

// WithIDs takes for ids the segments of an endpoint's path in which another run's differs.
func WithIDs(endpoint, other string) string {
	segments := strings.Split(endpoint, "/")
	for i, segment := range strings.Split(other, "/") {
		if i > 0 && i < len(segments) && segments[i] != segment {
			segments[i] = anID
		}
	}
	return strings.Join(segments, "/")
}

// IsJSON reports whether a content type is JSON's, or ends in +json.
func IsJSON(contentType string) bool {
	media := mediaType(contentType)
	return strings.HasSuffix(media, "/json") || strings.HasSuffix(media, "+json")
}

func mediaType(contentType string) string {
	media, _, _ := strings.Cut(strings.ToLower(contentType), ";")
	return strings.TrimSpace(media)
}
