package side

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

// A missingFile is the path of a file that a side lacks.
type missingFile string

func (m missingFile) Error() string { return string(m) + " does not exist" }
func (m missingFile) Unwrap() error { return fs.ErrNotExist }

// inTree works on one of the side's files, and follows no link out of them.
func (s *containerSide) inTree(name string, work func(tree *os.Root, name string) error) error {
	tree, err := os.OpenRoot(s.spec.Tree)
	if err != nil {
		return err
	}
	defer tree.Close()
	switch err := work(tree, path.Clean(name)); {
	case errors.Is(err, fs.ErrNotExist):
		return missingFile(name)
	case errors.Is(err, ErrTooLarge):
		return fmt.Errorf("%s is larger than %d MiB", name, config.MaxSize>>20)
	case err != nil:
		return fmt.Errorf("%s does not lead to one of the side's own files", name)
	}
	return nil
}

// locate follows links to where one of the side's files really is. Nothing can
// change the answer before it is used: no build line or command is running, and mounts are read-only.
func (s *containerSide) locate(name string) (string, error) {
	if err := s.inTree(name, func(tree *os.Root, name string) error {
		_, err := tree.Stat(name)
		return err
	}); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(filepath.Join(s.spec.Tree, name))
}

func (s *containerSide) readFile(name string) (data []byte, err error) {
	err = s.inTree(name, func(tree *os.Root, name string) (err error) {
		data, err = treeFS{tree}.read(name, config.MaxSize)
		return err
	})
	return data, err
}

func (s *containerSide) makeFolder(name string) error {
	return s.inTree(name, func(tree *os.Root, name string) error { return tree.MkdirAll(name, 0o755) })
}

// saveFile writes a file that any user of a container can read. The folder around it keeps everyone else out.
func (s *containerSide) saveFile(content string) (string, error) {
	file, err := os.CreateTemp(s.lock.Path, "given-")
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(content)
	return file.Name(), errors.Join(err, file.Chmod(0o444), file.Close())
}
