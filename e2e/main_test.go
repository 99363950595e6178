// Package e2e drives the built binary against fake providers on loopback.
package e2e

import (
	"os"
	"sync"
	"testing"

	"parley/proof/node"
)

// programs builds Parley and the examples' shop once, and returns their folder.
var programs func() (string, error)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "parley-e2e-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	programs = sync.OnceValues(func() (string, error) { return dir, node.Build(dir, "parley/cmd/parley", "parley/examples/shop") })
	m.Run()
}
