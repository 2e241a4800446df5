package outbound

import (
	"bytes"
	"compress/gzip"
	"net/http"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/base/stub"
)

func TestABodyThatIsTooLargeToDecompressIsRefused(t *testing.T) {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = packer.Write(make([]byte, 33<<20)) // a buffer takes it all
	_ = packer.Close()
	var r Recorder
	call := stub.Call{Stub: "pay", Header: http.Header{"Content-Encoding": {"gzip"}}, Body: packed.Bytes()}
	if got := r.answer(call).Status; got != http.StatusInsufficientStorage || len(r.Calls("pay")) > 0 {
		t.Errorf("got %d, and %d calls", got, len(r.Calls("pay")))
	}
}

func TestAnotherRunsSuccessesAnswerOnlyWhatIsNotPlanned(t *testing.T) {
	plan := func(r *Recorder, path string, statuses ...int) {
		p := Plan{Stub: "pay", Method: http.MethodPost, Path: path}
		for _, status := range statuses {
			p.Replies = append(p.Replies, stub.Reply{Status: status})
		}
		r.Plan(p)
	}
	var other, r Recorder
	plan(&other, "/retried", 503, 201, 409)
	plan(&other, "/down", 503)
	plan(&other, "/own", 200)
	plan(&r, "/own", 402)
	r.FallBackOn(other.Successes())
	for path, want := range map[string]int{"/retried": 201, "/down": 501, "/own": 402, "/other": 501} {
		if got := r.answer(stub.Call{Stub: "pay", Method: http.MethodPost, Target: path}).Status; got != want {
			t.Errorf("%s: got %d, want %d", path, got, want)
		}
	}
}
