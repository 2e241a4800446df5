package cache

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// Results keeps what checks found on trusted commits, for as long as a build is kept. The zero value keeps nothing.
type Results struct {
	Dir string
	// Recipe is how sides are built, and by which version of the gate.
	Recipe string
	// Writable must be true only for a commit that is already on a gated branch.
	Writable bool
}

func (r Results) folder() string { return filepath.Join(r.Dir, "results") }

func resultPath[Key any](r Results, key Key) (string, error) {
	encoded, err := json.Marshal(key)
	return filepath.Join(r.folder(), fmt.Sprintf("%.16x.json", sha256.Sum256(append(encoded, r.Recipe...)))), err
}

// Load returns what was saved under a key. What cannot be read is not found.
func Load[Value, Key any](r Results, key Key) (value Value, found bool) {
	path, err := resultPath(r, key)
	if err != nil || r.Dir == "" {
		return value, false
	}
	info, err := os.Stat(path)
	if err != nil || time.Since(info.ModTime()) >= builtLife {
		return value, false
	}
	data, err := os.ReadFile(path)
	return value, err == nil && json.Unmarshal(data, &value) == nil
}

// Save keeps a value under a key, and removes those that have expired.
func Save[Value, Key any](r Results, key Key, value Value) error {
	if r.Dir == "" || !r.Writable {
		return nil
	}
	path, keyErr := resultPath(r, key)
	data, err := json.Marshal(value)
	if err := errors.Join(keyErr, err, os.MkdirAll(r.folder(), 0o700)); err != nil {
		return err
	}
	entries, _ := os.ReadDir(r.folder())
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) >= builtLife {
			_ = os.Remove(filepath.Join(r.folder(), entry.Name())) // the next save tries again
		}
	}
	file, err := os.CreateTemp(r.folder(), "")
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
