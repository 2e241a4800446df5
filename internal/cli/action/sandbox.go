package action

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"sync"

	"github.com/sigil-ci/sigil-ci/internal/base/sandbox"
)

// ProbeSandbox returns a probe that first prepares a hosted Ubuntu runner, which
// lacks bubblewrap and forbids user namespaces. A team's own machine is not ours to change.
func (s *Step) ProbeSandbox(progress func(string)) func(context.Context) error {
	var once sync.Once
	return func(ctx context.Context) error {
		err := sandbox.Probe(ctx)
		if err == nil || s.getenv("RUNNER_ENVIRONMENT") != "github-hosted" || s.getenv("RUNNER_OS") != "Linux" {
			return err
		}
		var prepareErr error
		once.Do(func() {
			progress("preparing the sandbox")
			prepareErr = prepareSandbox(ctx)
		})
		if err = sandbox.Probe(ctx); err != nil {
			return errors.Join(err, prepareErr)
		}
		return nil
	}
}

func prepareSandbox(ctx context.Context) error {
	sudo := func(args ...string) error {
		if out, err := exec.CommandContext(ctx, "sudo", append([]string{"-n"}, args...)...).CombinedOutput(); err != nil {
			return fmt.Errorf("sudo %s: %w: %s", strings.Join(args, " "), err, bytes.TrimSpace(out))
		}
		return nil
	}
	var err error
	if _, missing := exec.LookPath("bwrap"); missing != nil {
		install := []string{"apt-get", "install", "-y", "-qq", "--no-install-recommends", "bubblewrap"}
		// The image's package lists are usually fresh enough, and updating them is slow.
		if sudo(install...) != nil {
			err = errors.Join(sudo("apt-get", "update", "-qq"), sudo(install...))
		}
	}
	return errors.Join(err, sudo("sysctl", "-w", "kernel.apparmor_restrict_unprivileged_userns=0"))
}
