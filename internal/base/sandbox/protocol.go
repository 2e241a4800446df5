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
	Grace   time.Duration
}

// An event is a message from a supervisor to the gate. One field is set.
type event struct {
	// Group is the started program's process group.
	Group     int
	Listening string
	End       *ending
}

type ending struct {
	// Failure is "" for status 0.
	Failure string
}

// childFiles is the files that a child gets, from descriptor 3 on.
type childFiles struct {
	files []*os.File
	owned []*os.File
}

// connect adds the supervisor's ends of its two pipes, and returns the gate's.
func (in *childFiles) connect() (control, events *os.File, err error) {
	theirControl, control, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	in.give(theirControl)
	events, theirEvents, err := os.Pipe()
	if err != nil {
		return nil, nil, errors.Join(err, control.Close())
	}
	in.give(theirEvents)
	return control, events, nil
}

// text returns the number of a descriptor that reads as content, which must
// fit in a pipe's buffer.
func (in *childFiles) text(content string) (string, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return "", err
	}
	in.give(r)
	_, err = w.WriteString(content)
	return strconv.Itoa(controlFD + len(in.files) - 1), errors.Join(err, w.Close())
}

func (in *childFiles) lend(file *os.File) { in.files = append(in.files, file) }

func (in *childFiles) give(file *os.File) {
	in.lend(file)
	in.owned = append(in.owned, file)
}

func (in *childFiles) close() {
	for _, file := range in.owned {
		_ = file.Close()
	}
}
