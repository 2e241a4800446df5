package cache

import (
	"errors"
	"os"
	"testing"
	"time"
)

func TestResultsAreKeptByKeyAndRecipeForADay(t *testing.T) {
	kept := Results{Dir: t.TempDir(), Recipe: "make", Writable: true}
	readOnly, other := Results{Dir: kept.Dir, Recipe: "make"}, Results{Dir: kept.Dir, Recipe: "make all"}
	if err := errors.Join(Save(kept, "a", 1), Save(readOnly, "b", 2)); err != nil {
		t.Fatal(err)
	}
	load := func(from Results, key string) int {
		value, _ := Load[int](from, key)
		return value
	}
	if load(readOnly, "a") != 1 || load(kept, "b") != 0 || load(other, "a") != 0 {
		t.Errorf("got %d, %d and %d", load(readOnly, "a"), load(kept, "b"), load(other, "a"))
	}
	path, _ := resultPath(kept, "a")
	if err := os.Chtimes(path, time.Time{}, time.Now().Add(-builtLife)); err != nil || load(kept, "a") != 0 {
		t.Errorf("an old result is still found: %v", err)
	}
	if err := Save(kept, "c", 3); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(path); err == nil {
		t.Error("an old result is never removed")
	}
}
