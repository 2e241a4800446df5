// Package stub carries a service's outbound calls to whoever answers for its stubs.
//
// The gate runs a [Gateway] for each started side. It hands each call over a Unix socket to the runner, which listens there with
// [Answer] while a scenario runs. At any other time the call gets 501. The gateway keeps nothing, and connects to nothing else.
package stub

import (
	"encoding/gob"
	"errors"
	"io/fs"
	"mime"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
)

const (
	// MaxBody is the largest body of a call or a reply.
	MaxBody = 4 << 20
	// timeout bounds each step of a call, so that a stalled one gives up its place.
	timeout = 10 * time.Second
)

// Address says where the stubs of one started side are.
type Address struct {
	// Socket is where to listen for their calls. The side cannot see it.
	Socket string `json:"socket"`
	// URLs are what the service was given, by the stub's name.
	URLs map[string]string `json:"urls"`
}

// Call is a request that a service sent to a stub. All but Stub is untrusted.
type Call struct {
	Stub, Method string
	// Target is the path and the query, as they were sent.
	Target string
	Header http.Header
	Body   []byte
	// TooLarge is true if the body passed MaxBody. It is then left out.
	TooLarge bool
	// At is when it came.
	At time.Time
	// Unplanned is for whoever answers it to set, if there was no reply to give.
	Unplanned bool
}

// Path is the target without its query.
func (c Call) Path() string {
	path, _, _ := strings.Cut(c.Target, "?")
	return path
}

// Query is the rest of the target, after its "?".
func (c Call) Query() string {
	_, query, _ := strings.Cut(c.Target, "?")
	return query
}

// Form returns the fields of a body that is a well-formed, URL-encoded form.
func (c Call) Form() (_ url.Values, isForm bool) {
	if media, _, _ := mime.ParseMediaType(c.Header.Get("Content-Type")); media != "application/x-www-form-urlencoded" {
		return nil, false
	}
	fields, err := url.ParseQuery(string(c.Body))
	return fields, err == nil
}

// Reply is a stub's answer. Its status must be from 200 to 599.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// Refusal is a reply in the gate's own words.
func Refusal(status int, why string) Reply {
	return Reply{status, http.Header{"Content-Type": {"text/plain; charset=utf-8"}}, []byte("sigil-ci: " + why + "\n")}
}

// Answer has answer reply to the calls at a socket, one at a time. Once stop returns, it is not called again.
func Answer(socket string, answer func(Call) Reply) (stop func(), _ error) {
	// A runner that was killed leaves its socket behind.
	if err := os.Remove(socket); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return nil, err
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		for {
			conn, err := listener.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			} else if err == nil {
				answerOne(conn, answer)
			}
		}
	}()
	return func() {
		_ = listener.Close()
		<-done
	}, nil
}

// answerOne drops its errors: a gateway that gets no reply gives 501.
func answerOne(conn net.Conn, answer func(Call) Reply) {
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(timeout))
	var call Call
	if gob.NewDecoder(conn).Decode(&call) == nil {
		_ = gob.NewEncoder(conn).Encode(answer(call))
	}
}

// ask is the other end of answerOne. It uses gob, as JSON would mend the headers that are not UTF-8.
func ask(socket string, call Call) (reply Reply, _ error) {
	conn, err := net.Dial("unix", socket)
	if err != nil {
		return reply, err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(timeout))
	if err := gob.NewEncoder(conn).Encode(call); err != nil {
		return reply, err
	}
	err = gob.NewDecoder(conn).Decode(&reply)
	return reply, err
}
