//go:build !unix

package edit

import (
	"io/fs"
	"os"
)

// Windows has no numeric owners, and cannot sync a folder.

func keepOwner(*os.File, fs.FileInfo) {}

func syncFolder(string) error { return nil }
