package store

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/sigil-ci/sigil-ci/ledger/internal/filetree"
)

const (
	maxObjectSize = 64 << 20
	maxMemory     = 16 << 20
)

// ErrGone means that an object is neither in the cache nor on the remote.
var ErrGone = errors.New("the remote no longer has it")

// memory keeps the objects that were used lately. It starts afresh when full.
type memory struct {
	mu      sync.Mutex
	objects map[string][]byte
	size    int
}

func (m *memory) get(id string) []byte {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.objects[id]
}

func (m *memory) put(id string, data []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.objects == nil || m.size+len(data) > maxMemory {
		m.objects, m.size = map[string][]byte{}, 0
	}
	m.objects[id], m.size = data, m.size+len(data)
}

// Write stores objects, as one pack.
func (s *Store) Write(ctx context.Context, hash filetree.Hash, objects []filetree.Object) error {
	pack := bytes.NewBuffer(binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), uint32(len(objects))))
	deflate := zlib.NewWriter(pack)
	for _, object := range objects {
		header := []byte{byte(object.Type)<<4 | byte(len(object.Data)&0xf)}
		if rest := len(object.Data) >> 4; rest > 0 {
			header = binary.AppendUvarint([]byte{header[0] | 0x80}, uint64(rest))
		}
		pack.Write(header)
		deflate.Reset(pack)
		_, _ = deflate.Write(object.Data) // a buffer takes every write
		_ = deflate.Close()
	}
	sum := hash.New()
	_, _ = sum.Write(pack.Bytes())
	pack.Write(sum.Sum(nil))
	if _, err := s.local.RunInput(ctx, pack, "index-pack", "--stdin"); err != nil {
		return err
	}
	for _, object := range objects {
		s.memory.put(hash.ID(object), object.Data)
	}
	return nil
}

// Reader reads objects through at most one git process, and fetches those that
// are missing. It is for one goroutine and one context, and must be closed.
type Reader struct {
	store *Store
	git   *exec.Cmd
	in    io.WriteCloser
	pipe  io.ReadCloser
	out   *bufio.Reader
}

// Reader returns a new reader.
func (s *Store) Reader() *Reader { return &Reader{store: s} }

// Hash returns the cache's object format.
func (r *Reader) Hash(ctx context.Context) (filetree.Hash, error) { return r.store.hash(ctx) }

// Close ends the reader's process.
func (r *Reader) Close() {
	if r.git != nil {
		_, _ = r.in.Close(), r.pipe.Close()
		_ = r.git.Wait() // all that matters has been read
		r.git = nil
	}
}

// Read returns the contents of the objects, in order.
func (r *Reader) Read(ctx context.Context, ids []string) ([][]byte, error) {
	contents := make([][]byte, len(ids))
	missing, err := r.fill(ctx, ids, contents)
	if err != nil || len(missing) == 0 {
		return contents, err
	}
	// Whether the objects arrived counts, and not how git ended.
	fetchErr := r.store.fetchObjects(ctx, missing)
	if missing, err = r.fill(ctx, ids, contents); err != nil || len(missing) == 0 {
		return contents, err
	}
	if fetchErr == nil || says(fetchErr, gone) {
		fetchErr = ErrGone
	}
	return nil, fmt.Errorf("fetch the ledger's object %s: %w", missing[0], fetchErr)
}

// fill sets the contents that are nil and can be had locally, and returns the other ids.
func (r *Reader) fill(ctx context.Context, ids []string, contents [][]byte) (missing []string, err error) {
	for i, id := range ids {
		if contents[i] == nil {
			contents[i] = r.store.memory.get(id)
		}
		if contents[i] != nil {
			continue
		}
		if contents[i], err = r.readLocal(ctx, id); err != nil {
			r.Close()
			if ctx.Err() != nil {
				err = context.Cause(ctx)
			}
			return nil, fmt.Errorf("read %s from the ledger's cache: %w", id, err)
		}
		if contents[i] == nil {
			missing = append(missing, id)
		} else {
			r.store.memory.put(id, contents[i])
		}
	}
	slices.Sort(missing)
	return slices.Compact(missing), nil
}

// readLocal returns nil for an object that is not in the cache.
func (r *Reader) readLocal(ctx context.Context, id string) ([]byte, error) {
	if err := r.start(ctx); err != nil {
		return nil, err
	}
	if _, err := io.WriteString(r.in, id+"\n"); err != nil {
		return nil, err
	}
	header, err := r.out.ReadString('\n')
	if err != nil || strings.HasSuffix(header, " missing\n") {
		return nil, err
	}
	size, err := strconv.Atoi(strings.TrimSpace(header))
	if err != nil {
		return nil, err
	}
	if size > maxObjectSize {
		return nil, fmt.Errorf("it has %d bytes, and the limit is %d", size, maxObjectSize)
	}
	data := make([]byte, size+1) // a newline follows
	_, err = io.ReadFull(r.out, data)
	return data[:size:size], err
}

func (r *Reader) start(ctx context.Context) (err error) {
	if r.git != nil {
		return nil
	}
	git := r.store.local.Command(ctx, "cat-file", "--batch=%(objectsize)")
	if r.in, err = git.StdinPipe(); err != nil {
		return err
	}
	if r.pipe, err = git.StdoutPipe(); err != nil {
		return err
	}
	if err := git.Start(); err != nil {
		return err
	}
	r.git, r.out = git, bufio.NewReaderSize(r.pipe, 1<<16)
	return nil
}
