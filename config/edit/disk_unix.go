//go:build unix

package edit

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// keepOwner does what it may: only root gives a file away, but a member of a
// group can still keep that.
func keepOwner(file *os.File, old fs.FileInfo) {
	if stat, ok := old.Sys().(*syscall.Stat_t); ok {
		_ = file.Chown(-1, int(stat.Gid))
		_ = file.Chown(int(stat.Uid), -1)
	}
}

func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
