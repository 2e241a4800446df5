package vary

import (
	"bytes"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/textproto"
	"slices"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/httpclient"
)

// multipartForm is a body of the type multipart/form-data. A file is a field whose value is its content.
type multipartForm struct {
	boundary string
	parts    []formPart
}

type formPart struct {
	httpclient.Part
	place Place
}

func readMultipart(r diff.Request) (_ multipartForm, ok bool) {
	media, parameters, err := mime.ParseMediaType(r.Header.Get("Content-Type"))
	form := multipartForm{boundary: parameters["boundary"]}
	if err != nil || media != "multipart/form-data" || multipart.NewWriter(nil).SetBoundary(form.boundary) != nil {
		return form, false
	}
	for reader := multipart.NewReader(bytes.NewReader(r.Body), form.boundary); ; {
		part, err := reader.NextRawPart()
		if err != nil {
			return form, errors.Is(err, io.EOF) && len(form.parts) > 0
		}
		content, err := io.ReadAll(part)
		if err != nil {
			return form, false
		}
		read := httpclient.Part{Header: part.Header, Content: string(content)}
		form.parts = append(form.parts, formPart{read, Named(Field, part.FormName())})
	}
}

func (f multipartForm) slots() (slots []Slot) {
	for _, part := range f.parts {
		if len(slots) < maxFields && !slices.ContainsFunc(slots, func(s Slot) bool { return s.Place == part.place }) {
			slots = append(slots, Slot{Place: part.place, Text: part.Content})
		}
	}
	return slots
}

// inMultipart leaves one part of the edit's name, or none.
func (e Edit) inMultipart(form multipartForm) []byte {
	isEdited := func(part formPart) bool { return part.place == e.Place }
	at, edited := slices.IndexFunc(form.parts, isEdited), formPart{}
	if at >= 0 {
		edited = form.parts[at]
	} else {
		at = 0 // some servers read no field after a file
		edited.Header = textproto.MIMEHeader{"Content-Disposition": {"form-data; name=" + string(quoted(e.Place.Label()))}}
	}
	parts := slices.DeleteFunc(form.parts, isEdited)
	if edited.Content = e.Value.plain(edited.Content); !e.Drops() {
		parts = slices.Insert(parts, at, edited)
	}
	var encoded []httpclient.Part
	for _, part := range parts {
		encoded = append(encoded, part.Part)
	}
	return httpclient.Multipart(form.boundary, encoded)
}
