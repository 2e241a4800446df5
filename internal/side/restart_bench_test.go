package side_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/side"
)

// BenchmarkFreshStart starts a service again among 5,000 files of 8 KiB.
func BenchmarkFreshStart(b *testing.B) {
	for _, row := range []struct{ name, command string }{
		{"writes nothing", helper + " serve"},
		{"writes two files", "echo x >new; echo x >>0/0; " + helper + " serve"},
		{"ignores SIGTERM", "trap : TERM; while :; do " + helper + " serve; done"},
	} {
		b.Run(row.name, func(b *testing.B) {
			check := func(err error) {
				if err != nil {
					b.Fatal(err)
				}
			}
			c, err := config.Parse(fmt.Appendf(nil, "[deploy]\nbackend = 'process'\nprocess.command = %q", row.command))
			check(err)
			spec := side.Spec{Config: *c.Deploy, Tree: b.TempDir(), Scratch: b.TempDir(), Restartable: true}
			for i := range 5000 {
				folder := filepath.Join(spec.Tree, fmt.Sprint(i/20))
				check(os.MkdirAll(folder, 0o755))
				check(os.WriteFile(filepath.Join(folder, fmt.Sprint(i)), make([]byte, 8<<10), 0o644))
			}
			subject, err := side.New(spec)
			check(err)
			defer func() { check(subject.Stop(b.Context())) }()
			_, err = bringUp(b.Context(), subject)
			check(err)
			for b.Loop() {
				_, err = subject.Start(b.Context())
				check(err)
			}
		})
	}
}
