package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/sigil-ci/sigil-ci/twins"
)

func twinCommand(out *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "twin",
		Short: "Serve a fake GitHub to try the gate against",
		Long: `Serve a fake GitHub with real git repositories, until interrupted. It prints its
address. The token twin-LOGIN is that user, so listen only where everyone is trusted.`,
		Example: "  sigil-ci twin --listen 127.0.0.1:8777",
		Args:    takes(),
	}
	address := cmd.Flags().String("listen", "127.0.0.1:0", "the address to listen on")
	seed := cmd.Flags().Uint64("seed", 0, "the seed of its random faults")
	return withRun(cmd, func(ctx context.Context, _ []string) error {
		return withTwin(*address, *seed, func(twin string) error {
			fmt.Fprintln(out.stdout, twin)
			<-ctx.Done()
			return nil
		})
	})
}

// withTwin serves a twin for as long as use runs, and then removes it.
func withTwin(address string, seed uint64, use func(address string) error) (err error) {
	listener, err := listen("--listen", address)
	if err != nil {
		return err
	}
	defer listener.Close()
	dir, err := os.MkdirTemp("", "sigil-twin-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	twin, err := twins.New(twins.Options{Dir: dir, Seed: seed})
	if err != nil {
		return err
	}
	server := &http.Server{Handler: twin, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }() // it ends with Close
	return errors.Join(use("http://"+listener.Addr().String()), server.Close(), twin.Close())
}
