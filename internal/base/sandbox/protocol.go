package sandbox

import (
	"errors"
	"os"
	"strconv"
	"time"
)

// The descriptors that a supervisor inherits.
const (
	controlFD = 3 + iota
	eventsFD
	listenerFD
)

// A plan is the one message from the gate to a supervisor. It travels by pipe,
// since anyone on the machine can read a command line.
type plan struct {
	Args    []string
	Dir     string
	Env     []string
	Port    int
	Forward bool
	// Outlets are the ports of Confinement.Outlets.
	Outlets []int
	Grace   time.Duration
}

// An event is a message from a supervisor to the gate. One field is set.
type event struct {
	// Group is the started program's process group.
	Group     int
	Listening string
	End       *Exit
}

// childFiles is the files that a child gets, from descriptor 3 on.
type childFiles []*os.File

// connect adds the supervisor's ends of its two pipes, and returns the gate's.
func (f *childFiles) connect() (control, events *os.File, err error) {
	theirControl, control, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	*f = append(*f, theirControl)
	events, theirEvents, err := os.Pipe()
	if err != nil {
		return nil, nil, errors.Join(err, control.Close())
	}
	*f = append(*f, theirEvents)
	return control, events, nil
}

// text returns the number of a descriptor that reads as content, which must
// fit in a pipe's buffer.
func (f *childFiles) text(content string) (string, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return "", err
	}
	*f = append(*f, r)
	_, err = w.WriteString(content)
	return strconv.Itoa(controlFD + len(*f) - 1), errors.Join(err, w.Close())
}

func (f *childFiles) close() {
	for _, file := range *f {
		_ = file.Close()
	}
}
