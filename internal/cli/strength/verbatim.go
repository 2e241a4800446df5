package strength

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"strings"
)

// verbatimListener gets a path with a lone % past Go's server, by escaping each % in the
// request line. A connection must carry one request.
type verbatimListener struct{ net.Listener }

func (l verbatimListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &verbatimConn{Conn: conn}, nil
}

type verbatimConn struct {
	net.Conn
	escaped io.Reader
}

func (c *verbatimConn) Read(p []byte) (int, error) {
	if c.escaped == nil {
		rest := bufio.NewReader(c.Conn)
		line, err := rest.ReadString('\n')
		if err != nil {
			return 0, err
		}
		c.escaped = io.MultiReader(strings.NewReader(strings.ReplaceAll(line, "%", "%25")), rest)
	}
	return c.escaped.Read(p)
}

// asSent returns the path and the query of a request that came through a verbatimListener.
func asSent(r *http.Request) (path, query string) {
	return r.URL.Path, strings.ReplaceAll(r.URL.RawQuery, "%25", "%")
}
