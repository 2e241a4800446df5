package cache

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// blockSize is the unit of a file's count of blocks.
const blockSize = 512

type inode struct{ device, number uint64 }

func statOf(info fs.FileInfo) *syscall.Stat_t { return info.Sys().(*syscall.Stat_t) }

func inodeOf(info fs.FileInfo) inode {
	return inode{uint64(statOf(info).Dev), statOf(info).Ino} //nolint:unconvert // it is 32 bits on macOS
}

// A hardLink is one name of a file. present says that the mirror already has the file there.
type hardLink struct {
	path    string
	info    fs.FileInfo
	present bool
}

func (m *mirror) noteLinked(path string, info fs.FileInfo, present bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.linked == nil {
		m.linked = map[inode][]hardLink{}
	}
	m.linked[inodeOf(info)] = append(m.linked[inodeOf(info)], hardLink{path, info, present})
}

// makeLinked links files within the mirror as they are linked within its source, and never the two to each other.
func (m *mirror) makeLinked(from, to *os.Root) error {
	for _, links := range m.linked {
		if slices.ContainsFunc(links, func(l hardLink) bool { return !l.present }) {
			m.workers.Go(func() error { return copyLinked(from, to, links) })
		}
	}
	return m.workers.Wait()
}

// copyLinked makes those names of one file that are missing.
func copyLinked(from, to *os.Root, links []hardLink) (err error) {
	first := links[max(0, slices.IndexFunc(links, func(l hardLink) bool { return l.present }))]
	if !first.present {
		err = copyFile(from, to, first.path, first.info)
	}
	for _, link := range links {
		if err == nil && !link.present && link.path != first.path {
			err = to.Link(first.path, link.path)
		}
	}
	return err
}

// copyFile drops set-user-ID bits. On Linux, io.Copy shares the blocks where
// the file system can, and the copy is still a file of its own.
func copyFile(from, to *os.Root, name string, info fs.FileInfo) error {
	// O_NONBLOCK means nothing to an ordinary file, and spares Go four system calls to set and clear it.
	source, err := from.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := to.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL|syscall.O_NONBLOCK, 0o600)
	if err != nil {
		return err
	}
	if statOf(info).Blocks*blockSize < info.Size() {
		err = copySparse(target, source, info.Size())
	} else {
		_, err = io.CopyN(target, source, info.Size())
	}
	if err = errors.Join(err, target.Chmod(info.Mode().Perm()), target.Close()); err != nil {
		return err
	}
	return to.Chtimes(name, info.ModTime(), info.ModTime())
}

// copySparse leaves a file's holes as holes.
func copySparse(target, source *os.File, size int64) error {
	for end := int64(0); ; {
		start, err := source.Seek(end, unix.SEEK_DATA)
		if errors.Is(err, unix.ENXIO) {
			return target.Truncate(size)
		}
		if err == nil {
			end, err = source.Seek(start, unix.SEEK_HOLE)
		}
		if err == nil {
			_, err = io.Copy(io.NewOffsetWriter(target, start), io.NewSectionReader(source, start, end-start))
		}
		if err != nil {
			return err
		}
	}
}

func copyLink(from, to *os.Root, name string) error {
	target, err := from.Readlink(name)
	if err != nil {
		return err
	}
	return to.Symlink(target, name)
}
