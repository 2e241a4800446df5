package stub_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/base/stub"
)

// serve returns the address of the stub pay, and the socket to answer for it at.
func serve(t *testing.T) (address, socket string) {
	t.Helper()
	folder, err := os.MkdirTemp("", "stub") // the test's own has too long a name for a socket
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	socket = filepath.Join(folder, "calls")
	go stub.NewGateway(socket, 1).Serve(t.Context(), "pay", listener)
	return listener.Addr().String(), socket
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// send writes a request as it is, and returns the reply's status and body.
func send(t *testing.T, address, request string) string {
	t.Helper()
	conn, err := net.Dial("tcp", address)
	must(t, err)
	defer conn.Close()
	go func() { _, _ = io.WriteString(conn, request) }() // a refusal may come before its end
	reply, err := http.ReadResponse(bufio.NewReader(conn), nil)
	must(t, err)
	defer reply.Body.Close()
	body, _ := io.ReadAll(reply.Body)
	return fmt.Sprint(reply.StatusCode, " ", string(body))
}

func echo(c stub.Call) stub.Reply {
	text := fmt.Sprintf("%s %s %s %q %d %t", c.Stub, c.Method, c.Target, c.Header.Get("X"), len(c.Body), c.TooLarge)
	return stub.Reply{Status: http.StatusAccepted, Body: []byte(text)}
}

func post(size int) string {
	return fmt.Sprintf("POST / HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n%s", size, strings.Repeat("x", size))
}

func TestCallsPassAsTheyAreAndGoNowhereElse(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a stub passed a call on") }))
	defer other.Close()
	host := other.Listener.Addr().String()
	address, socket := serve(t)
	stop, err := stub.Answer(socket, echo)
	must(t, err)
	defer stop()
	head := func(line, headers string) string {
		return line + " HTTP/1.1\r\nHost: " + host + "\r\n" + headers + "\r\n"
	}
	chunked := head("PUT /", "Transfer-Encoding: chunked\r\n") + "2\r\nab\r\n0\r\n\r\n"
	long := head("GET /", "X: "+strings.Repeat("x", 24<<10)+"\r\n")
	for request, want := range map[string]string{
		head("GET /a/../%2f?b=;%zz", "X: \xff\r\n"): `202 pay GET /a/../%2f?b=;%zz "\xff" 0 false`,
		head("OPTIONS *", ""):                       `202 pay OPTIONS * "" 0 false`,
		head("GET "+other.URL+"/", ""):              "202 pay GET " + other.URL + `/ "" 0 false`,
		head("CONNECT "+host, ""):                   "202 pay CONNECT " + host + ` "" 0 false`,
		chunked:                                     `202 pay PUT / "" 2 false`,
		long:                                        "431 431 Request Header Fields Too Large",
		post(stub.MaxBody):                          `202 pay POST / "" 4194304 false`,
		post(stub.MaxBody + 1):                      `202 pay POST / "" 0 true`,
	} {
		if got := send(t, address, request); got != want {
			t.Errorf("%.60q: got %q, want %q", request, got, want)
		}
	}
}

func TestACallGets501UnlessSomeoneAnswers(t *testing.T) {
	address, socket := serve(t)
	want := func(when, status string) {
		t.Helper()
		if got := send(t, address, post(1)); !strings.HasPrefix(got, status) {
			t.Errorf("%s: got %q", when, got)
		}
	}
	want("at first", "501")
	killed, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket})
	must(t, err)
	killed.SetUnlinkOnClose(false)
	must(t, killed.Close())
	want("after a runner was killed", "501")

	stop, err := stub.Answer(socket, echo)
	must(t, err)
	for range 150 { // more than may be connected at once
		want("during a run", "202")
	}
	stop()
	want("after it", "501")
}
