package httpclient

import (
	"bytes"
	"io"
	"mime/multipart"
	"net/textproto"
)

// Part is one part of a multipart body.
type Part struct {
	Header  textproto.MIMEHeader
	Content string
}

// Multipart returns the body that holds the parts. The boundary must be a valid one.
func Multipart(boundary string, parts []Part) []byte {
	var body bytes.Buffer // it takes all that is written
	writer := multipart.NewWriter(&body)
	_ = writer.SetBoundary(boundary)
	for _, part := range parts {
		content, _ := writer.CreatePart(part.Header)
		_, _ = io.WriteString(content, part.Content)
	}
	_ = writer.Close()
	return body.Bytes()
}
