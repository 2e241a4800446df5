package side

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// longestTick is how long the file system's clock is waited for. Linux moves it at least every 10 ms.
const longestTick = 25 * time.Millisecond

// A changeClock reads the time that a file system gives to changes, from a file there that has no name.
type changeClock struct{ file *os.File }

func openChangeClock(folder string) (changeClock, error) {
	info, err := os.Stat(folder)
	if err != nil {
		return changeClock{}, err
	}
	// A build may have left the folder read-only.
	if err := os.Chmod(folder, info.Mode()|0o700); err != nil {
		return changeClock{}, err
	}
	file, err := os.CreateTemp(folder, "")
	if err != nil {
		return changeClock{}, err
	}
	return changeClock{file}, errors.Join(os.Remove(file.Name()), os.Chmod(folder, info.Mode()))
}

func (c changeClock) close() { _ = c.file.Close() }

// nextTick returns a change time that is later than all those given so far. It returns 0 if the clock is too
// coarse, or misses a write through a memory mapping, as that of tmpfs does.
func (c changeClock) nextTick() (int64, error) {
	if _, err := c.file.Write([]byte{0}); err != nil {
		return 0, err
	}
	start, err := c.read()
	for deadline := time.Now().Add(longestTick); err == nil; time.Sleep(time.Millisecond) {
		late := time.Now().After(deadline)
		if !c.writeMapped() {
			break
		}
		var now int64
		if now, err = c.read(); now > start {
			return now, err
		} else if late {
			break
		}
	}
	return 0, err
}

func (c changeClock) read() (int64, error) {
	var stat unix.Stat_t
	err := unix.Fstat(int(c.file.Fd()), &stat)
	return stat.Ctim.Nano(), err
}

// writeMapped reads before it writes, since the page is then already mapped and the write may go unnoticed.
func (c changeClock) writeMapped() bool {
	page, err := unix.Mmap(int(c.file.Fd()), 0, 1, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return false
	}
	if page[0] == 0 {
		page[0] = 1
	} else {
		page[0] = 0
	}
	return unix.Munmap(page) == nil
}
