// Package firstgc puts off the first garbage collection of a program that imports it, until the heap is about 12 MB.
// Go would make it at 4 MB, which the libraries' initialisers alone pass, and most starts of this program end before they need one.
//
// It has to be initialised before those libraries. Go initialises each package as early as its imports and the order of
// import paths allow, so this one must import little. TestAShortCommandCollectsNoGarbage checks that.
package firstgc

import (
	"runtime"
	"runtime/debug"
)

// Go's least heap is 4 MB for each 100 percent.
const usualPercent, startPercent = 100, 300

func init() {
	if before := debug.SetGCPercent(startPercent); before != usualPercent {
		debug.SetGCPercent(before) // GOGC is set
		return
	}
	// The first collection finds this value unreachable. It holds a pointer, so it shares its memory with no other.
	runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, usualPercent)
}
