// Package postgres gives a test a database of its own, on the server that SIGIL_TEST_POSTGRES names.
package postgres

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/sigil-ci/sigil-ci/internal/test/need"
)

// NewDatabase returns the address of an empty database, which is dropped after the test.
func NewDatabase(t testing.TB) string {
	t.Helper()
	need.Slow(t)
	server := os.Getenv("SIGIL_TEST_POSTGRES")
	address, err := url.Parse(server)
	if server == "" || err != nil {
		need.Skip(t, "SIGIL_TEST_POSTGRES does not name a PostgreSQL server")
	}
	run := func(statement string) {
		conn, err := pgx.Connect(context.Background(), server)
		if err == nil {
			defer conn.Close(context.Background())
			_, err = conn.Exec(context.Background(), statement)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	name := "test_" + strings.ToLower(rand.Text())
	run("CREATE DATABASE " + name)
	t.Cleanup(func() { run("DROP DATABASE " + name + " WITH (FORCE)") })
	address.Path = "/" + name
	return address.String()
}

// OnBoth runs a test with no address, which stands for SQLite, and with that of a new database.
func OnBoth(t *testing.T, test func(t *testing.T, address string)) {
	t.Run("SQLite", func(t *testing.T) { t.Parallel(); test(t, "") })
	t.Run("PostgreSQL", func(t *testing.T) { t.Parallel(); test(t, NewDatabase(t)) })
}
