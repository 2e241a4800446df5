package engine

import (
	"cmp"
	"net/textproto"
	"slices"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/httpclient"
)

// usualBoundary is fixed, so that both sides and all runs get the same bytes.
const usualBoundary = "sigil-ci-boundary"

var fileKeys = []string{"filename", "content", "content_type"}

// formPart is a field, or a file if it has a content type.
type formPart struct{ name, content, filename, contentType string }

// setMultipart gives a request the body and the Content-Type for opts.multipart.
func (r *run) setMultipart(state *lua.LState, form *lua.LTable, req *request) {
	media := cmp.Or(req.Header.Get("Content-Type"), "multipart/form-data")
	if lower := strings.ToLower(media); !strings.HasPrefix(lower, "multipart/") || strings.Contains(lower, "boundary=") {
		state.RaiseError("opts.multipart sets the Content-Type and its boundary: leave that header out, or send the body as a string")
	}
	parts := r.readParts(state, form)
	boundary := usualBoundary
	for n := 1; slices.ContainsFunc(parts, func(p formPart) bool { return strings.Contains(p.content, boundary) }); n++ {
		boundary = usualBoundary + "-" + strconv.Itoa(n)
	}
	var encoded []httpclient.Part
	for _, part := range parts {
		encoded = append(encoded, httpclient.Part{Header: part.header(), Content: part.content})
	}
	req.Body = httpclient.Multipart(boundary, encoded)
	req.Header.Set("Content-Type", media+"; boundary="+boundary)
}

// readParts puts the fields before the files, which is what servers that stream an upload need, and each by name.
func (r *run) readParts(state *lua.LState, form *lua.LTable) []formPart {
	var fields, files []formPart
	filled(form).ForEach(func(key, value lua.LValue) {
		if key.Type() != lua.LTString {
			state.RaiseError("opts.multipart must map names to values, files or lists of them")
		}
		add := func(_, item lua.LValue) {
			if file, isTable := item.(*lua.LTable); isTable {
				files = append(files, r.readFile(state, key.String(), filled(file)))
			} else if lua.LVCanConvToString(item) || item.Type() == lua.LTBool {
				fields = append(fields, formPart{name: key.String(), content: item.String()})
			} else {
				state.RaiseError("opts.multipart.%s is a %s (want a string, a number, a boolean or a file)", key, item.Type())
			}
		}
		if list, isTable := value.(*lua.LTable); isTable && isList(filled(list)) {
			list.ForEach(add)
		} else {
			add(key, value)
		}
	})
	byName := func(a, b formPart) int { return cmp.Compare(a.name, b.name) }
	slices.SortStableFunc(fields, byName)
	slices.SortStableFunc(files, byName)
	return append(fields, files...)
}

func isList(table *lua.LTable) bool {
	onlyNumbers := true
	table.ForEach(func(key, _ lua.LValue) { onlyNumbers = onlyNumbers && key.Type() == lua.LTNumber })
	return onlyNumbers
}

func (r *run) readFile(state *lua.LState, name string, file *lua.LTable) formPart {
	if key := unknownKey(file, fileKeys); key != lua.LNil {
		state.RaiseError("the file opts.multipart.%s has the key %s (want %s)", name, r.render(key, maxLine), strings.Join(fileKeys, ", "))
	}
	text := func(key, otherwise string) string {
		value := file.RawGetString(key)
		if value == lua.LNil && otherwise != "" {
			return otherwise
		} else if value.Type() != lua.LTString {
			state.RaiseError("opts.multipart.%s.%s is a %s (want a string)", name, key, value.Type())
		}
		return value.String()
	}
	part := formPart{name, text("content", ""), text("filename", ""), text("content_type", "application/octet-stream")}
	if part.contentType == "" || strings.ContainsAny(part.contentType, "\r\n") {
		state.RaiseError("opts.multipart.%s.content_type must be one line of text, such as \"image/png\"", name)
	}
	return part
}

// quotedName escapes a name as browsers do.
func quotedName(name string) string {
	return `"` + strings.NewReplacer(`"`, "%22", "\r", "%0D", "\n", "%0A").Replace(name) + `"`
}

func (p formPart) header() textproto.MIMEHeader {
	disposition := "form-data; name=" + quotedName(p.name)
	if p.contentType == "" {
		return textproto.MIMEHeader{"Content-Disposition": {disposition}}
	}
	return textproto.MIMEHeader{
		"Content-Disposition": {disposition + "; filename=" + quotedName(p.filename)}, "Content-Type": {p.contentType},
	}
}
