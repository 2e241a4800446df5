package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
)

var releaseTag = regexp.MustCompile(`^v\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?$`)

func releaseCommand() *cobra.Command {
	var (
		version, out string
		platforms    []string
	)
	cmd := leaf("release", "Build the archives and checksums that the Action downloads", func(t tree) error {
		if !releaseTag.MatchString(version) {
			return errors.New("--version is a tag such as v1.2.3")
		}
		dir, err := t.folder(out)
		if err != nil {
			return err
		}
		var checksums []byte
		for _, platform := range platforms {
			system, processor, _ := strings.Cut(platform, "/")
			name := fmt.Sprintf("sigil-ci_%s_%s_%s.tar.gz", version[1:], system, processor)
			archive, err := t.with("GOOS="+system, "GOARCH="+processor).archive(version)
			if err == nil {
				err = os.WriteFile(filepath.Join(dir, name), archive, 0o644)
			}
			if err != nil {
				return err
			}
			fmt.Println(filepath.Join(dir, name))
			checksums = fmt.Appendf(checksums, "%x  %s\n", sha256.Sum256(archive), name)
		}
		return os.WriteFile(filepath.Join(dir, "checksums.txt"), checksums, 0o644)
	})
	cmd.Flags().StringVar(&version, "version", "", "the release's tag (required)")
	cmd.Flags().StringVar(&out, "out", "dist", "the folder to write")
	cmd.Flags().StringSliceVar(&platforms, "platform", []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64"},
		"what to build for")
	return cmd
}

// buildRelease returns the command, with nothing in it of where or when it was built.
func (t tree) buildRelease(version string) ([]byte, error) {
	binary := filepath.Join(t.scratch, "sigil-ci")
	defer os.Remove(binary) // or the next build could take it for up to date
	if err := t.with("CGO_ENABLED=0").run("go", "build", "-trimpath", "-buildvcs=false", "-o", binary,
		"-ldflags=-s -w -X github.com/sigil-ci/sigil-ci/internal/cli.stampedVersion="+version, "./cmd/sigil-ci"); err != nil {
		return nil, err
	}
	return os.ReadFile(binary)
}

func (t tree) archive(version string) ([]byte, error) {
	binary, buildErr := t.buildRelease(version)
	licence, err := os.ReadFile(filepath.Join(t.dir, "LICENSE"))
	if err = errors.Join(buildErr, err); err != nil {
		return nil, err
	}
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	files := tar.NewWriter(zipped)
	add := func(name string, mode int64, content []byte) error {
		headerErr := files.WriteHeader(&tar.Header{Name: name, Mode: mode, Size: int64(len(content))})
		_, err := files.Write(content)
		return errors.Join(headerErr, err)
	}
	err = errors.Join(add("sigil-ci", 0o755, binary), add("LICENSE", 0o644, licence), files.Close(), zipped.Close())
	return packed.Bytes(), err
}
