package docker

import (
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

// Build describes an image. The caller has checked that its paths stay in the side's files.
type Build struct {
	Tag, Context, Target string
	// Dockerfile is the path of the file that holds Text.
	Dockerfile string
	Text       []byte
	Args       map[string]string
	// SecretArgs are build arguments that are kept off the command line.
	SecretArgs map[string]string
	// Pull asks the registry for the base images even if the engine holds them.
	Pull bool
	// Offline gives its steps no network. Platform is "" for the engine's own.
	Offline  bool
	Platform string
}

const cacheNamespace = "BUILDKIT_CACHE_MOUNT_NS"

// Build builds an image with no cache, as the last to write it may have been any pull request.
func (c Client) Build(ctx context.Context, b Build, output io.Writer) error {
	cmd := Command(ctx, output, "docker", "build", "--no-cache", "--force-rm", "--label", c.Label(), "--tag", b.Tag)
	if _, err := Run(ctx, "buildx", "version"); err == nil {
		// Builds that run at once share their cache mounts, even with --no-cache, unless each has a name for its own.
		cmd.Args = append(cmd.Args, "--load", "--file", b.Dockerfile, "--build-arg", cacheNamespace+"="+rand.Text())
	} else {
		cmd.Args = append(cmd.Args, "--file", "-")
		cmd.Stdin = strings.NewReader(labelStages(b.Text, c.Label()))
	}
	if b.Pull {
		cmd.Args = append(cmd.Args, "--pull")
	}
	if b.Offline {
		cmd.Args = append(cmd.Args, "--network", "none")
	}
	if b.Platform != "" {
		cmd.Args = append(cmd.Args, "--platform", b.Platform)
	}
	if b.Target != "" {
		cmd.Args = append(cmd.Args, "--target", b.Target)
	}
	for _, name := range slices.Sorted(maps.Keys(b.Args)) {
		if name != cacheNamespace {
			cmd.Args = append(cmd.Args, "--build-arg", name+"="+b.Args[name])
		}
	}
	for name, value := range b.SecretArgs {
		cmd.Args = append(cmd.Args, "--build-arg", name)
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.Args = append(cmd.Args, b.Context)
	return cmd.Run()
}

var fromInstruction = lazyregexp.New(`(?i)^\x{FEFF}?\s*FROM\s`)

var baseImage = lazyregexp.New(`(?im)^\x{FEFF}?\s*FROM\s+(?:--\S+\s+)*(\S+)(?:[ \t]+AS[ \t]+(\S+))?`)

// Bases lists the images that a Dockerfile's stages start from, as they are written.
func Bases(dockerfile []byte) (images []string) {
	stages := []string{"scratch"}
	for _, from := range baseImage.FindAllStringSubmatch(string(dockerfile), -1) {
		if !slices.Contains(stages, strings.ToLower(from[1])) {
			images = append(images, from[1])
		}
		stages = append(stages, strings.ToLower(from[2]))
	}
	return images
}

// IsLocal reports whether the engine holds an image that came from no registry.
func IsLocal(ctx context.Context, image string) bool {
	digests, err := Run(ctx, "image", "inspect", "--format", "{{range .RepoDigests}}{{.}} {{end}}", "--", image)
	return err == nil && len(digests) == 0
}

// labelStages labels each stage from its start. The classic builder keeps an
// image for every step, and those of an earlier stage or a failed build would
// otherwise belong to nobody.
func labelStages(dockerfile []byte, label string) string {
	var out strings.Builder
	var continued, from bool
	for line := range strings.Lines(string(dockerfile)) {
		out.WriteString(line)
		text := strings.TrimSpace(line)
		if text == "" || text[0] == '#' {
			continue
		}
		if !continued {
			from = fromInstruction.MatchString(text)
		}
		continued = strings.HasSuffix(text, `\`)
		if from && !continued {
			out.WriteString("\nLABEL " + label + "=\"\"\n")
		}
	}
	return out.String()
}

// Fetch pulls an image unless the engine has it. platform may be "".
func Fetch(ctx context.Context, image, platform string) error {
	_, err := Run(ctx, "image", "inspect", "--format", "{{.Id}}", "--", image)
	if err != nil {
		_, err = Run(ctx, "pull", "--quiet", "--platform="+platform, "--", image)
	}
	return err
}

// IsMisnamed reports whether an error of [Fetch] says that there is no such image, as opposed to a registry that did not answer.
func IsMisnamed(err error) bool {
	return regexp.MustCompile(`(?i)not found|manifest unknown|no matching manifest|denied|unauthorized|invalid reference`).
		MatchString(err.Error())
}

// EmptyImage makes an image with no files.
func (c Client) EmptyImage(ctx context.Context, tag string) error {
	const emptyTarSize = 1024
	cmd := Command(ctx, nil, "docker", "import", "--change", "LABEL "+c.Label()+`=""`, "-", tag)
	cmd.Stdin = bytes.NewReader(make([]byte, emptyTarSize))
	_, err := words(ctx, cmd)
	return err
}
