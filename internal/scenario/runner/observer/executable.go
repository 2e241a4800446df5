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

// hashOf returns a function that hashes the executable. Few runs ask, so it is only opened
// here, which keeps it the same file even if an upgrade replaces it.
func hashOf(path string) func() (string, error) {
	hashes.Lock()
	defer hashes.Unlock()
	if hashes.of[path] == nil {
		file, err := os.Open(path)
		hashes.of[path] = sync.OnceValues(func() (string, error) {
			if err != nil {
				return "", err
			}
			defer file.Close()
			sum := sha256.New()
			_, err := io.Copy(sum, file)
			return hex.EncodeToString(sum.Sum(nil)), err
		})
	}
	return hashes.of[path]
}
