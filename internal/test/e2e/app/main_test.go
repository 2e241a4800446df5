// Package app tests the GitHub App: its loop, its pages, and what it survives.
package app

import (
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }
