package httpclient_test

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/httpclient"
)

// serveInTurn handles one connection at a time, and then closes it.
func serveInTurn(t *testing.T, handle func(net.Conn)) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			handle(conn)
			_ = conn.Close()
		}
	}()
	return "http://" + listener.Addr().String()
}

// answerOne replies to a request with no word about closing.
func answerOne(conn net.Conn) bool {
	req, err := http.ReadRequest(bufio.NewReader(conn))
	if err != nil {
		return false
	}
	_, _ = io.Copy(io.Discard, req.Body)
	_, err = io.WriteString(conn, "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok")
	return err == nil
}

func TestARequestIsNeverSentTwice(t *testing.T) {
	var requests atomic.Int32
	client := newClient(t, httpclient.Reach{Own: serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		if requests.Add(1)%2 == 0 {
			panic(http.ErrAbortHandler)
		}
	}))})
	for n := int32(1); n <= 6; n++ {
		_, err := client.Do(t.Context(), httpclient.Request{})
		if dropped := httpclient.NoReplyIn(err) == httpclient.Disconnected; dropped != (n%2 == 0) || requests.Load() != n {
			t.Fatalf("request %d: got %v, and the service has had %d", n, err, requests.Load())
		}
	}
}

func TestServersThatTakeOneConnectionAtATime(t *testing.T) {
	for name, handle := range map[string]func(net.Conn){
		"closes after each reply": func(conn net.Conn) { answerOne(conn) },
		"never closes first": func(conn net.Conn) {
			for answerOne(conn) {
				continue
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			client := newClient(t, httpclient.Reach{Own: serveInTurn(t, handle)})
			for range 100 {
				wantBody(t, client, httpclient.Request{Method: http.MethodPost, Body: []byte("text")}, "ok")
			}
		})
	}
}

// The sandbox's forwarder does this once the service has gone.
func TestAConnectionThatIsClosedAtOnceIsADisconnection(t *testing.T) {
	client := newClient(t, httpclient.Reach{Own: serveInTurn(t, func(net.Conn) {})})
	for range 200 {
		if _, err := client.Do(t.Context(), httpclient.Request{}); httpclient.NoReplyIn(err) != httpclient.Disconnected {
			t.Fatalf("got %v", err)
		}
	}
}
