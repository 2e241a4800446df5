package sandbox

import (
	"os"
	"strings"
	"testing"
)

func pipeInto(t *testing.T, output *strings.Builder) (*outputPipe, *os.File) {
	t.Helper()
	pipe, program, err := newOutputPipe(output)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = program.Close(), pipe.reader.Close() })
	return pipe, program
}

func printTo(t *testing.T, program *os.File, text string) {
	t.Helper()
	if _, err := program.WriteString(text); err != nil {
		t.Fatal(err)
	}
}

func TestAFlushDoesNotDependOnTheCarrier(t *testing.T) {
	var output strings.Builder
	pipe, program := pipeInto(t, &output)
	pipe.flush() // with nothing to read, it must not wait
	trace := strings.Repeat("a line of a trace\n", 200)
	printTo(t, program, trace)
	if pipe.flush(); output.String() != trace {
		t.Errorf("got %d of %d bytes", output.Len(), len(trace))
	}
}

func TestFlushesLoseAndReorderNothing(t *testing.T) {
	var output, want strings.Builder
	pipe, program := pipeInto(t, &output)
	go pipe.carry()
	for i := range 2000 {
		line := strings.Repeat(string(rune('a'+i%26)), i) + "\n"
		want.WriteString(line)
		if printTo(t, program, line); i%3 == 0 {
			pipe.flush()
		}
	}
	// The program's end stays open, as an escaped process would keep it.
	if pipe.finish(); output.String() != want.String() {
		t.Errorf("got %d bytes that differ from the %d printed", output.Len(), want.Len())
	}
}
