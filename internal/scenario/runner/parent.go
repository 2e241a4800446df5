package runner

import (
	"encoding/json"
	"io"
	"os"
	"sync"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// parent is the process that started the runner. It is safe for concurrent use.
type parent struct {
	holdouts chan wire.HoldoutPhase
	answers  chan wire.Answer
	// asking lets one question be open at a time.
	asking sync.Mutex

	sending sync.Mutex
	reports *json.Encoder
	sendErr error
}

// followParent delivers the parent's messages, and exits when the pipe closes. The
// parent holds it open for as long as it lives, so this works on any system,
// and however the parent died.
func followParent(inputs *json.Decoder, reports io.Writer) *parent {
	p := &parent{holdouts: make(chan wire.HoldoutPhase, 1), answers: make(chan wire.Answer, 1), reports: json.NewEncoder(reports)}
	go func() {
		for {
			var input wire.Input
			switch err := inputs.Decode(&input); {
			case err == nil && input.Answer != nil:
				p.answers <- *input.Answer
			case err == nil && input.Holdouts != nil:
				p.holdouts <- *input.Holdouts
			default:
				os.Exit(exitBroken)
			}
		}
	}()
	return p
}

func (p *parent) send(report wire.Report) {
	p.sending.Lock()
	defer p.sending.Unlock()
	if p.sendErr == nil {
		p.sendErr = p.reports.Encode(report)
	}
}

// ask needs no time-out: a parent that has no answer ends this process.
func (p *parent) ask(question wire.Report) wire.Answer {
	p.asking.Lock()
	defer p.asking.Unlock()
	p.send(question)
	return <-p.answers
}
