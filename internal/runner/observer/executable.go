package observer

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"sync"
)

// hashes holds, for each executable's path, the function that hashes it once.
var hashes = struct {
	sync.Mutex
	of map[string]func() (string, error)
}{of: map[string]func() (string, error){}}

// hashInBackground starts hashing the executable, unless this process already
// has, and returns a function that waits for the answer.
func hashInBackground(path string) func() (string, error) {
	hashes.Lock()
	defer hashes.Unlock()
	hash, started := hashes.of[path]
	if !started {
		hash = sync.OnceValues(func() (string, error) { return hashFile(path) })
		hashes.of[path] = hash
		go func() { _, _ = hash() }()
	}
	return hash
}

func hashFile(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, f); err != nil {
		return "", err
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}
